"""Empty tables, which show the plan's signatories what the report will hold."""

from prespec.plan.schema.effects import has_inference
from prespec.plan.schema.model import parts
from prespec.plan.terms import coefficient_names
from prespec.report.blocks import Block, Paragraph, Row, Table
from prespec.report.context import Report, Reported
from prespec.report.sections import metrics
from prespec.report.statements import conditions, measure_name
from prespec.report.words import capitalised

MAX_ROWS = 40
COUNT, SHARE, ESTIMATE, INTERVAL, P_VALUE = "xxx", "xxx (xx.x%)", "x.xx", "x.xx to x.xx", "x.xxx"


def shells(report: Report) -> list[Block]:
    if not report.plan.data:
        return [_simulation(report)]
    featured = [each for each in report.analyses if each.spec.role in ("primary", "secondary")]
    tables = [
        _flow(report),
        _baseline(report),
        *(table for each in featured for table in (_estimates(report, each), _contrasts(report, each))),
        _variations(report),
        _performance(report),
    ]
    opening = Paragraph("The main tables of the report have these contents. Each x stands for a digit.")
    return [opening, *(table for table in tables if table and table.rows)]


def _flow(report: Report) -> Table:
    spec = report.primary.spec
    steps = [*(f"Keep: {conditions((rule,))}" for rule in spec.population), "Keep: no required value missing"]
    rows = [("Rows read", "", COUNT), *((step, COUNT, COUNT) for step in steps), ("Analysed", "", COUNT)]
    return Table("shell-flow", "Participant flow", ("Step", "Removed", "Remaining"), rows, align="lrr")


def _baseline(report: Report) -> Table:
    model = report.primary.spec.model
    exposure = report.variable(model.exposure or "")
    groups = [*(exposure.labels if exposure else ()), "All"]
    rows: list[Row] = []
    for name in (*model.predictors, *model.strata):
        variable = report.variable(name)
        if not variable or (name == model.exposure and variable.levels) or len(rows) > MAX_ROWS:
            continue
        summaries = dict.fromkeys(variable.labels, SHARE) or {
            "Mean (SD)": "xx.x (xx.x)",
            "Median (quartiles)": "xx.x (xx.x, xx.x)",
        }
        rows.append(Row([report.label(name, unit=True)]))
        rows += [Row([summary, *[cell] * len(groups)], indent=True) for summary, cell in summaries.items()]
    columns = ["Characteristic", *(f"{group}\nn = {COUNT}" for group in groups)]
    notes = [report.note(report.primary, intervals=False, model=False)]
    notes += ["Groups are not compared by significance tests."] if groups[1:] else []
    return Table("shell-baseline", "Baseline characteristics", columns, rows, notes, align="l" + "r" * len(groups))


def _estimates(report: Report, analysis: Reported) -> Table | None:
    spec = analysis.spec
    if spec.averaging:
        return None
    exposure = spec.model.exposure
    terms = [term for term in spec.model.all_terms if not exposure or exposure in parts(term)]
    names = [name for term in terms for name in coefficient_names(term, report.plan.variables, spec.model.shape)]
    tested = has_inference(spec)
    columns = ["Term", capitalised(analysis.scale.name), f"{analysis.level} CI", "p-value"][: 4 if tested else 2]
    rows = [[report.coefficient(name, analysis), ESTIMATE, INTERVAL, P_VALUE][: len(columns)] for name in names]
    notes = [report.note(analysis, intervals=tested)]
    notes += ["Only the terms that are selected appear."] if spec.selection else []
    notes += [f"The first {MAX_ROWS} of {len(rows):,} rows are shown."] if len(rows) > MAX_ROWS else []
    title = f"Estimates of the {analysis.name}"
    return Table(f"shell-{analysis.key}", title, columns, rows[:MAX_ROWS], notes, align="lrrr"[: len(columns)])


def _contrasts(report: Report, analysis: Reported) -> Table | None:
    if not (effects := analysis.spec.effects):
        return None
    rows = [(f"{first} vs {second}", ESTIMATE, INTERVAL, P_VALUE) for first, second in effects.contrasts]
    columns = ("Contrast", measure_name(effects), f"{analysis.level} CI", "p-value")
    title = f"{capitalised(effects.method)} effects in the {analysis.name}"
    return Table(f"shell-effects-{analysis.key}", title, columns, rows, [report.note(analysis, False)], align="lrrr")


def _variations(report: Report) -> Table | None:
    others = [each for each in report.analyses if each.spec.role == "sensitivity"]
    if not others:
        return None
    rows = [(each.title, COUNT, ESTIMATE, INTERVAL, P_VALUE) for each in (report.primary, *others)]
    columns = ("Analysis", "n", "Estimate", "Confidence interval", "p-value")
    return Table("shell-sensitivity", "Sensitivity analyses beside the primary result", columns, rows, align="lrrrr")


def _performance(report: Report) -> Table | None:
    spec = report.primary.spec
    if not (validation := spec.validation):
        return None
    schemes = {
        "Apparent": True,
        "Bootstrap-corrected": validation.bootstrap,
        "Cross-validated": validation.cross_validation,
        "Split sample": validation.split,
        "Each centre left out": validation.leave_out,
        **{f"External: {name}": True for name in report.plan.external},
    }
    columns = [scheme for scheme, planned in schemes.items() if planned]
    rows = [[label, *["x.xxx"] * len(columns)] for label in metrics.labels(report.primary).values()]
    notes = [report.note(report.primary, intervals=False)]
    align = "l" + "r" * len(columns)
    return Table("shell-performance", "Predictive performance", ["Metric", *columns], rows, notes, align=align)


def _simulation(report: Report) -> Table:
    assert report.plan.simulation
    rows = [
        (scenario.id, each.key, "xx.x%", "xx.x")
        for scenario in report.plan.simulation.scenarios
        for each in report.analyses
    ]
    columns = ("Scenario", "Analysis", "Correct model", "Noise terms selected")
    return Table("shell-simulation", "Performance in simulation", columns, rows[:MAX_ROWS], align="llrr")
