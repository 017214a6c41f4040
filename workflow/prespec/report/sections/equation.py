"""The final model, written out so that its predictions can be reproduced by hand."""

from prespec.disclosure import SMALLEST_GROUP
from prespec.families import FAMILIES
from prespec.families.responses import BINARY
from prespec.files import Record
from prespec.plan.schema.model import parts
from prespec.report import numbers
from prespec.report.blocks import Block, Bullets, Code, Notice, Paragraph, Ref, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.words import listed


def section(report: Report) -> list[Block]:
    """The primary model's equation follows the validation."""
    return [_section(report, report.primary)]


def appendix(report: Report) -> list[Block]:
    return [_section(report, analysis) for analysis in report.analyses[1:]]


def _section(report: Report, analysis: AnalysisReport) -> Section:
    return Section(f"equation-{analysis.key}", f"The final model of the {analysis.name}", _model(report, analysis))


def _exact(value: float) -> str:
    """Ten digits, and a hyphen for the minus, so that it can be pasted into a program."""
    return f"{value + 0:.10g}"


def _model(report: Report, analysis: AnalysisReport) -> list[Block]:
    model = analysis.raw.get("equation")
    if not model:
        return []
    if not model["exportable"]:
        return [Notice(f"This model cannot be written out or exported. {model['reason']}", "note")]
    path = "model.json" if analysis is report.primary else f"models/{analysis.key}.json"
    exported = f" The file {path} holds the model in full precision, and ‘prespec predict’ scores new rows with it."
    blocks: list[Block] = [Paragraph(_how_to_predict(report, model) + exported)]
    for equation in model["equations"]:
        if equation["candidate"]:
            blocks.append(Paragraph(f"Its weight is {_exact(equation['weight'])}.", lead=f"‘{equation['candidate']}’."))
        blocks.append(Code("\n".join(_lines(model, equation))))
    if model["components"]:
        blocks += [Paragraph("The scores are:"), Code("\n".join(_score_lines(model["components"])))]
    definitions = {name: _definition(report, name, variable) for name, variable in model["variables"].items()}
    if explained := [f"{name}: {definition}." for name, definition in definitions.items() if definition]:
        blocks.append(Bullets(explained))
    if analysis.spec.model.response.is_censored and not model["baselines"]:
        blocks.append(Notice(f"No baseline survival is given: no stratum has {SMALLEST_GROUP} rows.", "note"))
    return blocks + (_baseline(report, analysis, model) if model["baselines"] else [])


def _how_to_predict(report: Report, model: Record) -> str:
    model_type = FAMILIES[model["family"]]
    text = f"The linear predictor, LP, is given below. {model_type.words.prediction}"
    if model["equations"][0]["candidate"]:
        averaged = "LP is the weighted mean of the candidates’" if model_type.response.is_censored else (
            "The model’s prediction is the weighted mean of the candidates’ predictions"
        )  # fmt: skip
        text = f"Each candidate’s linear predictor, LP, is given below. {model_type.words.prediction} {averaged}."
    if model_type.response is BINARY:
        text += f" The event is {report.label(model['outcome'])} = {model['outcome_levels'][1]}."
    if any(shape["spline"] for equation in model["equations"] for shape in equation["shape"].values()):
        text += " In a spline, pos(x) is x where that is positive, and otherwise 0."
    return text


def _added(multiple: float, column: str) -> str:
    return f"     {'-' if multiple < 0 else '+'} {_exact(abs(multiple))} * {column}"


def _lines(model: Record, equation: Record) -> list[str]:
    lines = [f"LP = {_exact(equation['intercept'])}"]
    lines += [_added(value, _product(equation, name)) for name, value in equation["coefficients"].items() if value]
    if model["time"] and FAMILIES[model["family"]].response.time == "person_time":
        lines.append(f"     + log({model['time']})")
    for name, shape in equation["shape"].items():
        lines += _spline_lines(name, shape["spline"]) if shape["spline"] else []
    cuts = [f"cut-point {name} = {_exact(value)}" for name, value in equation["cut_points"].items()]
    return [*lines, "", *cuts] if cuts else lines


def _product(equation: Record, coefficient: str) -> str:
    """A product's columns joined by *. A level's label may itself hold a colon, so only those before a name count."""
    for name in {name for term in equation["terms"] for name in parts(term)[1:]}:
        coefficient = coefficient.replace(f":{name}", f" * {name}")
    return coefficient


def _spline_lines(name: str, knots: list[float]) -> list[str]:
    *inner, last_but_one, last = knots
    lines = ["", f"{name} has knots at {', '.join(map(_exact, knots))}:"]
    for at, knot in enumerate(inner):
        # The two outer cubes cancel the others' beyond the last knot, which leaves a straight line there.
        scale, gap = (last - knots[0]) ** 2, last - last_but_one
        multiples = (1 / scale, (knot - last) / gap / scale, (last_but_one - knot) / gap / scale)
        cubes = (f"pos({name} {'+' if each < 0 else '-'} {_exact(abs(each))})^3" for each in (knot, last_but_one, last))
        lines += [name + "'" * (at + 1) + " =", *map(_added, multiples, cubes)]
    return lines


def _score_lines(components: list[Record]) -> list[str]:
    lines = []
    for scores in components:
        standardised = [
            f"({name} {'+' if mean < 0 else '-'} {_exact(abs(mean))}) / {_exact(sd)}"
            for name, mean, sd in zip(scores["variables"], scores["means"], scores["sds"], strict=True)
        ]
        for score, weights in scores["weights"].items():
            lines += [f"{score} =", *map(_added, weights, standardised)]
    return lines


def _definition(report: Report, name: str, variable: Record) -> str:
    labels = [level["label"] for level in variable["levels"]]
    label = report.label(name, unit=True)
    facts = [] if label == name else [label]
    if variable["from"]:
        facts.append(f"derived as {variable['from']}")
    if variable["type"] == "binary" and labels != ["0", "1"]:
        facts.append(f"1 for ‘{labels[1]}’ and 0 for ‘{labels[0]}’")
    elif variable["type"] == "categorical":
        facts.append(f"{name}[level] is 1 at that level and otherwise 0; the levels are {listed(labels)}")
    return "; ".join(facts)


def _baseline(report: Report, analysis: AnalysisReport, model: Record) -> list[Block]:
    key, strata = f"baseline-survival-{analysis.key}", model["strata"]
    rows = [
        [
            *(baseline["stratum"][name] for name in strata),
            numbers.stated(point["time"]) + " (horizon)" * (point["time"] == model["horizon"]),
            numbers.fixed(point["survival"], 8),
        ]
        for baseline in model["baselines"]
        for point in baseline["survival"]
    ]
    columns = [*map(report.label, strata), report.label(model["time"], unit=True), "Baseline survival, S(t)"]
    note = "For a row whose LP is 0, which is the mean in the development data. Times past the follow-up are left out."
    table = Table(key, f"Baseline survival: {analysis.name}", columns, rows, [report.note(analysis, False), note])
    text = " gives S(t) at some times; the model’s file has it at more."
    if strata:
        text += f" Both leave out any stratum of fewer than {SMALLEST_GROUP} rows."
    return [Paragraph([Ref(key), text]), table]
