"""Stored results in today's format.

0.2.0 published single participants' points. They move to the private key, and the groups that have replaced them are
left empty.
"""

from prespec.files import Record
from prespec.plan.migrations import stored_analysis, stored_plan
from prespec.results.base import PRIVATE_KEY

NOT_IN_0_2 = {"reworded": (), "registered_multiplicity": None, "earlier_results": ()}
"""What its history lacked."""


def migrated(stored: Record) -> Record:
    """Changes `stored`, and returns it with its plans read."""
    if "earlier_results" not in stored["history"]:
        _from_0_2(stored)
    stored["plan"]["resolved"] = stored_plan(stored["plan"]["resolved"])
    for analysis in (*stored["analyses"].values(), *stored.get("current_defaults", {}).values()):
        analysis["plan"] = stored_analysis(analysis["plan"])
    return stored


def _from_0_2(stored: Record) -> None:
    history = stored["history"]
    history |= NOT_IN_0_2
    if family := stored.get("multiplicity"):
        is_late = "multiplicity" in history["post_hoc_sections"]
        status = "post_hoc" if is_late else "prespecified" if stored["status"] == "amended" else stored["status"]
        family |= {"status": status, "plan": stored["plan"]["resolved"]["multiplicity"]}
    for analysis in stored["analyses"].values():
        if rows := analysis.get("rows"):
            rows["baseline"].setdefault("outcomes", [])
        _hide_points(analysis.get("diagnostics", {}))
        if instability := analysis.get("validation", {}).get("bootstrap", {}).get("instability"):
            instability[PRIVATE_KEY] = instability.pop("individuals")
            instability["groups"] = dict.fromkeys(("original", "low", "high"), ())


def _hide_points(diagnostics: Record) -> None:
    residuals = diagnostics.get("residuals", {})
    scatters = [residuals.get("qq"), diagnostics.get("influence", {}).get("points")]
    scatters += residuals.get("scatters", {}).values()
    scatters += diagnostics.get("proportional_hazards", {}).get("plots", {}).values()
    for scatter in filter(None, scatters):
        scatter[PRIVATE_KEY] = {key: scatter.pop(key) for key in ("x", "y", "of")}
        scatter["groups"] = dict.fromkeys(("n", "x", "y", "sd"), ())
    for curve in diagnostics.get("kaplan_meier", {}).get("curves", {}).values():
        curve[PRIVATE_KEY] = {key: curve.pop(key) for key in ("time", "survival", "low", "high", "end")}
        curve |= dict.fromkeys(("time", "survival", "low", "high"), ())
