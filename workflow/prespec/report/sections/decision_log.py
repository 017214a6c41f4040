"""The choices that the data made, other than the steps of a search, which selection.py prints."""

from prespec.report import numbers
from prespec.report.blocks import Block, Table
from prespec.report.context import Report
from prespec.report.words import capitalised, sentence

_PDF_ROWS = 40


def appendix(report: Report) -> list[Block]:
    # Variations often repeat the primary analysis's choices, such as its knots.
    made: dict[tuple[str, str, str], list[str]] = {}
    for analysis in report.analyses:
        for decision in (
            *analysis.raw.get("decisions", ()),
            *analysis.raw.get("sensitivity", {}).get("decisions", ()),
        ):
            if decision["topic"] != "selection":
                rule = capitalised(sentence(decision["rule"]))
                if decision["threshold"] is not None:
                    rule += f" Threshold: {numbers.number(decision['threshold'])}."
                variable = decision["details"].get("variable")
                topic = capitalised(decision["topic"].replace("_", " "))
                topic += f": {report.label(variable)}" if variable else ""
                made.setdefault((topic, rule, decision["choice"]), []).append(analysis.key)
    rows = [(", ".join(keys), *decision) for decision, keys in made.items()]
    notes = ["Recorded as each choice was made. Candidates and their statistics are in results.json, under decisions."]
    columns = ("Analyses", "Decision", "Rule", "Choice")
    return (
        [Table("decisions", "Choices made from the data", columns, rows, notes, "llll", rows[:_PDF_ROWS])]
        if rows
        else []
    )
