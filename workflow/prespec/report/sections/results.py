"""The fitted models."""

from collections.abc import Sequence

from prespec.files import Record
from prespec.plan.schema.model import parts
from prespec.plan.traits import is_weighted
from prespec.report import numbers
from prespec.report.blocks import Block, Notice, Paragraph, Ref, Row, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.model_words import EXPLORATORY, FEATURED, exposure_effects, test_names, test_statement
from prespec.report.sections.curves import curve_figure, survival_blocks
from prespec.report.words import capitalised, listed

_P_NOTE = "Each p is two-sided, and by the same method as its interval."


def results(report: Report, analysis: AnalysisReport) -> list[Block]:
    """Under this analysis's heading in the results. Penalised coefficients have a section of their own."""
    if "design" not in analysis.raw:
        return _notices(report, analysis) if "empty_levels" in analysis.raw else []
    exposure, blocks = analysis.spec.model.exposure, _notices(report, analysis)
    shaped = list(analysis.spec.model.shape)
    if exposure not in analysis.terms:
        blocks += [*_fit(analysis), *_coefficients(report, analysis)]
    else:
        shaped = [name for name in shaped if name == exposure]
        blocks += [] if analysis.spec.effects else _exposure(report, analysis)
        if _has_appendix(analysis):
            blocks.append(_pointer(report, analysis))
    return [*blocks, *curve_figure(report, analysis, shaped, "curves"), *survival_blocks(report, analysis)]


def appendix(report: Report) -> list[Block]:
    """Sections for the appendix of further results."""
    blocks = [
        block
        for analysis in report.with_role(*FEATURED)
        if _has_appendix(analysis) and not _repeats_primary(report, analysis)
        for block in (*_fit(analysis), *_coefficients(report, analysis))
    ]
    return [Section("all-coefficients", "All coefficients", blocks)]


def _has_appendix(analysis: AnalysisReport) -> bool:
    more = len(analysis.terms) > 1 or analysis.spec.effects or analysis.spec.model.shape
    return "design" in analysis.raw and analysis.spec.model.exposure in analysis.terms and bool(more)


def _repeats_primary(report: Report, analysis: AnalysisReport) -> bool:
    """As where a variation only draws other effects from the same fit."""
    primary = report.primary
    same = all(analysis.raw[key] == primary.raw.get(key) for key in ("coefficients", "tests"))
    return analysis is not primary and same and _has_appendix(primary)


def _pointer(report: Report, analysis: AnalysisReport) -> Paragraph:
    if _repeats_primary(report, analysis):
        return Paragraph(["The model is that of the primary analysis (", Ref("coefficients-primary"), ")."])
    caveat = " The covariates are there only for adjustment, and their coefficients should not be read as effects."
    return Paragraph(
        [Ref(f"coefficients-{analysis.key}"), " gives every coefficient." + caveat * (len(analysis.terms) > 1)]
    )


def _notices(report: Report, analysis: AnalysisReport) -> list[Block]:
    notices = [EXPLORATORY] * analysis.is_exploratory
    for name, levels in analysis.raw.get("empty_levels", {}).items():
        named = listed([f"‘{level}’" for level in levels], "or")
        notices.append(f"No analysed row has {named} for {report.label(name)}, so it is left out of the model.")
    decisions = analysis.raw.get("decisions", ())
    notices += [
        f"Some estimates rest on few rows. {each['choice']}." for each in decisions if each["topic"] == "small_sample"
    ]
    if analysis.raw.get("fit", {}).get("standard_errors") == "robust" and not analysis.spec.model.is_robust:
        notices.append("The counts vary more than Poisson counts, so standard errors are robust, as planned.")
    if analysis.used_firth:
        found = [each["details"].get("finding", "") for each in decisions]
        notices.append(" ".join([*filter(None, found), "As the plan provides, the model is fitted by Firth’s method."]))
    return [Notice(text) for text in notices]


def _exposure(report: Report, analysis: AnalysisReport) -> list[Block]:
    exposure, joint = str(analysis.spec.model.exposure), analysis.raw.get("exposure")
    effects, label, tests = exposure_effects(report, analysis), report.label(exposure), analysis.raw["tests"]
    sentences = []
    if joint:
        sentences.append(f"No one coefficient gives the effect of {label}, so it is shown as comparisons.")
        sentences.append(f"The test of all its terms together gives {test_statement(joint['test'])}.")
        for product in (term for term in joint["terms"] if ":" in term):
            sentences.append(f"That of {report.term(product)} gives {test_statement(tests[product])}.")
    elif not effects:
        sentences.append(f"No one coefficient gives the effect of {label}; its terms are tested in the appendix.")
    else:
        scale, unit = analysis.scale, _unit(report, analysis)
        for name, effect in list(effects.items())[:3]:
            estimate, limits = scale.cells(effect)
            sentences.append(
                f"The {scale.name} ({name}) was {f'{estimate} {unit}'.strip()}, {analysis.level} CI {limits}."
            )
        sentences.append(f"The {test_names([tests[exposure]])} of {label} gives {test_statement(tests[exposure])}.")
    table = Table(
        f"exposure-{analysis.key}",
        f"{capitalised(analysis.scale.name)} for {label}: {analysis.name}",
        ["Comparison", *effect_columns(report, analysis)],
        [[name, *_cells(analysis, effect)] for name, effect in effects.items()],
        [report.note(analysis), _P_NOTE, *(["Values of continuous variables are their quartiles."] if joint else [])],
    )
    return [Paragraph(" ".join(sentences)), *([table] if effects else [])]


def effect_columns(report: Report, analysis: AnalysisReport) -> list[str]:
    """The headings after a row's label; they read no results, so the plan document's shells can share them."""
    unit = _unit(report, analysis)
    return [capitalised(analysis.scale.name) + f" ({unit})" * bool(unit), f"{analysis.level} CI", "p"]


def _unit(report: Report, analysis: AnalysisReport) -> str:
    outcome = report.variable(str(analysis.spec.model.outcome))
    return outcome.unit if outcome and outcome.unit and not analysis.scale.ratio else ""


def _cells(analysis: AnalysisReport, effect: Record) -> list[str]:
    return [*analysis.scale.cells(effect), numbers.p_value(effect.get("p"))]


def _coefficients(report: Report, analysis: AnalysisReport) -> list[Block]:
    found, rows = analysis.raw, list[Row | Sequence[str]]()
    for term, names in found["design"]["terms"].items():
        test, several = numbers.p_value(found["tests"][term]["p"]), len(names) > 1
        if several:
            rows.append([report.term(term), "", "", "", test])
        for name in names:
            cells = [report.coefficient(name, analysis), *_cells(analysis, found["coefficients"][name])]
            rows.append(Row([*cells, "" if several else test], indent=several))
    if not rows:
        return [Paragraph("The model has no terms; its intercept, if any, is in the raw model output.")]
    notes = [report.note(analysis), _P_NOTE]
    notes.append(f"Term p is from the {test_names(found['tests'].values())} of the whole term, given all others.")
    if is_weighted(analysis.spec):
        notes.append("This regression is given for comparison, and plays no part in the weighted effects.")
    is_robust = found["fit"].get("standard_errors") in ("robust", "cluster")
    if is_robust and any(each.get("se") is None for each in found["coefficients"].values()):
        unit = "cluster" if analysis.spec.model.cluster else "row"
        notes.append(f"An estimate that a single {unit} decides has no valid interval or test.")
    if any(len(parts(term)) > 1 for term in analysis.terms):
        notes.append(
            "A variable that is also in a product has its own row, and its own test, only where the variable that "
            "multiplies it is 0 or at its reference level; neither is an overall effect."
        )
    if any(name in analysis.spec.model.shape for name in analysis.terms):
        notes.append("The coefficients of a spline or polynomial mean nothing singly: see its curve.")
    title, columns = f"All terms of the {analysis.name}", ["Term", *effect_columns(report, analysis), "Term p"]
    return [Table(f"coefficients-{analysis.key}", title, columns, rows, notes)]


def _fit(analysis: AnalysisReport) -> list[Block]:
    fit, sentences = analysis.raw["fit"], []
    if overall := fit.get("overall"):
        sentences.append(f"The {test_names([overall])} of all terms together gives {test_statement(overall)}.")
    shares = {"R²": "r2", "adjusted R²": "adj_r2", "predicted R²": "predicted_r2"}
    shown = [f"{name} = {numbers.fixed(fit[key], 3)}" for name, key in shares.items() if fit.get(key) is not None]
    sizes, sums = {"residual SD": "sigma", "θ": "theta"}, {"log-likelihood": "loglik", "AIC": "aic"}
    shown += [f"{name} = {numbers.number(fit[key], 4)}" for name, key in sizes.items() if fit.get(key) is not None]
    shown += [f"{name} = {numbers.fixed(fit[key])}" for name, key in sums.items() if fit.get(key) is not None]
    sentences += [f"Fit: {', '.join(shown)}."] if shown else []
    return [Paragraph(" ".join(sentences), lead=f"Model of the {analysis.name}.")] if sentences else []
