"""Plans on the real data sets, to which a test adds its own sections."""

import json
from pathlib import Path

from prespec.data.load import load_table
from prespec.data.population import analysis_rows
from prespec.files import plain
from prespec.plan.load import parse_plan
from prespec.report.context import Report
from prespec.results.results import Results
from prespec.strategy.context import Context
from support import ROOT, data_file

NUMBER, COUNT, BINARY = {"type": "continuous"}, {"type": "count"}, {"type": "binary"}
VARIABLES = {
    "birthwt": {
        **dict.fromkeys(("bwt", "age", "lwt"), NUMBER),
        **dict.fromkeys(("ptl", "ftv"), COUNT),
        **dict.fromkeys(("low", "smoke", "ht", "ui"), BINARY),
        "race": {"type": "categorical", "levels": ["white", "black", "other"]},
    },
    "gbsg": {
        **dict.fromkeys(("age", "size", "pgr", "er", "rfstime"), NUMBER),
        **dict.fromkeys(("grade", "nodes"), COUNT),
        **dict.fromkeys(("meno", "hormon", "status"), BINARY),
    },
    "insurance": {
        "claims": COUNT,
        "holders": NUMBER,
        "district": {"type": "categorical", "levels": ["1", "2", "3", "4"]},
        "age": {"type": "categorical", "levels": ["<25", "25-29", "30-35", ">35"]},
    },
}


def declared(data, path=None, **variables):
    """A plan's `data` and `variables`. Those given, each as a mapping or as YAML, add to or replace the usual ones."""
    source = {"path": str(path or data_file(data))} | ({"id": "subject"} if data == "birthwt" else {})
    entries = "".join(
        f"  {name}: {spec if isinstance(spec, str) else json.dumps(spec)}\n"
        for name, spec in (VARIABLES[data] | variables).items()
    )
    return f"data: {json.dumps({'study': source})}\nvariables:\n{entries}"


def plan_of(text, intent="explanation"):
    return parse_plan(f"prespec: 1\nid: test\ntitle: Test\nintent: {intent}\n{text}", Path("plan.yaml")).plan


def context_of(plan, analysis="primary", folder=ROOT):
    chosen = plan.analysis(analysis)
    return Context(plan, chosen, analysis_rows(load_table(plan, "study", folder), plan, chosen))


HISTORY = {
    **dict.fromkeys(("versions", "locks", "post_hoc_sections", "reworded", "earlier_results", "deviations"), ()),
    **dict.fromkeys(("baseline", "registered_multiplicity", "prior_access")),
    "unblinded": False,
    "proof": {"timestamp": None, "signature": None},
}


def report_of(plan, entries=(), **results):
    """A report of these parts of results.json, with whatever else the file requires."""
    frame = {
        "prespec": 1,
        "status": "unregistered",
        "plan": {"hash": "0" * 64, "version": None, "text": "", "resolved": plan.model_dump(mode="json")},
        "software": {"prespec": "0"},
        "withheld": [],
        "data": {},
    }
    results = plain(results)
    analyses = {key: _whole(plan, key, found) for key, found in results.get("analyses", {}).items()}
    whole = frame | results | {"history": HISTORY | results.get("history", {}), "analyses": analyses}
    return Report(Results.model_validate(whole), entries)


def _whole(plan, key, found):
    planned = {"status": "unregistered", "plan": plan.analysis(found.get("original_of", key)).model_dump(mode="json")}
    if "failure" in found:
        return planned | found
    n = found.get("n", 100)
    rows = {
        "flow": {"read": n, "filters": [], "population": n, "incomplete": 0, "analysed": n},
        "missing": [],
        "baseline": {"by": None, "groups": [{"level": None, "n": n}], "variables": [], "outcomes": []},
    }
    return planned | {"n": n, "events": None, "coefficients": {}, "checks": [], "decisions": [], "rows": rows} | found
