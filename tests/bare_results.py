"""The least that makes a valid result, for tests that are about one of its parts."""

from prespec.results.analysis import AnalysisResult

ROWS = {
    "flow": {"read": 0, "filters": [], "population": 0, "incomplete": 0, "analysed": 0},
    "missing": [],
    "baseline": {"by": None, "groups": [], "variables": [], "outcomes": []},
}


def bare_analysis(analysis, **fields):
    least = {"n": 0, "events": None, "coefficients": {}, "checks": [], "decisions": [], "rows": ROWS}
    return AnalysisResult.model_validate(least | {"plan": analysis} | fields)


def bare_effects(name, p, **fields):
    """One contrast, with only a p-value."""
    contrast = dict.fromkeys(("estimate", "se", "ci_low", "ci_high")) | {"p": p} | fields
    return {"method": "conditional", "measure": "mean_difference", "arms": {}, "contrasts": {name: contrast}}


def bare_frame(given):
    """All of results.json but its analyses, from a resolved plan and any of the rest."""
    history = dict.fromkeys(("versions", "locks", "post_hoc_sections", "reworded", "earlier_results", "deviations"), ())
    history |= dict.fromkeys(("baseline", "registered_multiplicity", "prior_access"))
    history |= {"unblinded": False, "proof": {"timestamp": None, "signature": None}}
    least = {"prespec": 1, "status": "unregistered", "software": {}, "withheld": (), "data": {}}
    plan = {"hash": "", "version": None, "text": ""} | given["plan"]
    return least | given | {"plan": plan, "history": history | given.get("history", {})}
