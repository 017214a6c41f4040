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
