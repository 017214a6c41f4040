"""The specification curve."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from prespec.plan.schema.sensitivity import Specifications
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Column, Columns, Figure, Paragraph, Section, Table
from prespec.report.context import Report
from prespec.report.sensitivity_context import PlannedSensitivity, SensitivityReport
from prespec.report.words import capitalised, joined, listed
from prespec.results.diagram import AdjustmentVerdict
from prespec.results.sensitivity import SpecificationCurve, SpecificationRefit

PDF_ROWS = 32
MAX_TERMS_DRAWN = 20
MAX_CONTRASTS = 6

_Judged = tuple[SpecificationRefit, bool | None]
"""With whether any causal diagram justifies the set."""


def method(report: Report, curve: Specifications) -> str:
    text = f"A specification curve repeats the analysis with {len(curve.all_sets())} sets of covariates, all in the "
    text += f"{report.noun} who are complete for every one: "
    if curve.sets:
        text += "; ".join(report.terms(terms) for terms in curve.sets) + "."
    else:
        groups = (report.term(each) if isinstance(each, str) else f"({report.terms(each)})" for each in curve.optional)
        text += f"every combination of {listed(groups)}."
    return f"{text} Each set also has {report.terms(curve.always)}." if curve.always else text


def section(sensitivity: SensitivityReport) -> list[Block]:
    if not (curve := sensitivity.result.specifications):
        return []
    report, analysis = sensitivity.report, sensitivity.analysis
    judged = _judged(sensitivity)
    refits: list[_Judged] = [(each, judged[at] if judged else None) for at, each in enumerate(curve.refits)]
    texts = [*synopsis(sensitivity)[:MAX_CONTRASTS], report.say("note.specifications")]
    if judged:
        texts.append(f"The causal diagram justifies {sum(judged)} of the {len(refits)}.")
    if curve.left_out:
        texts.append(f"Every set leaves out the {report.people(curve.left_out)} missing a covariate of any set.")
    blocks: list[Block] = [Paragraph(joined(texts))]
    for number, name in enumerate(sensitivity.effects, 1):
        known = [each for each in refits if _estimate(each[0], name) is not None]
        ranked = sorted(known, key=lambda each: _estimate(each[0], name) or 0)
        shown = _filled(sensitivity, curve, name, ranked + [each for each in refits if each not in known])
        blocks.append(_figure(sensitivity, curve, name, ranked, shown) if ranked and number <= MAX_CONTRASTS else shown)
    return [Section(f"specifications-{analysis.key}", f"Covariate sets in the {analysis.name}", blocks)]


def _judged(sensitivity: PlannedSensitivity) -> Sequence[bool]:
    diagram = sensitivity.report.results.diagram
    verdict = diagram.analyses.get(sensitivity.analysis.key) if diagram else None
    return verdict.specifications if isinstance(verdict, AdjustmentVerdict) else ()


def synopsis(sensitivity: SensitivityReport) -> list[str]:
    curve, sentences = sensitivity.result.specifications, list[str]()
    if not curve:
        return []
    about = "roughly " if any(each.rounded_to for each in curve.planned.contrasts.values()) else ""
    for name, found in curve.ranges.items():
        scale, effect, failed = sensitivity.scale, sensitivity.effects[name], len(curve.refits) - found.count
        rejected = {0: "none", found.count: "all"}.get(found.rejected, str(found.rejected))
        shown = f"the treatment was shown to be {effect.claim}" if effect.margin_test else "the test was significant"
        text = (
            f"Over {numbers.counted(found.count, 'set')} of covariates, the {scale.name} ({effect.comparison}) "
            f"ranged {about}{sensitivity.span(found)}, with median {scale.point(found.median)}; {shown} in {rejected}"
        )
        sentences.append(
            f"{text}{sensitivity.unadjusted(name)}." + (f" Another {failed} gave no estimate." if failed else "")
        )
    return sentences


def _estimate(refit: SpecificationRefit, name: str) -> float | None:
    return refit.contrasts[name].estimate if name in refit.contrasts else None


def table(sensitivity: PlannedSensitivity, name: str) -> Table:
    """Of one comparison, with no rows yet."""
    columns: Columns = [Column("Rank", "count"), "Covariates", *sensitivity.columns]
    if _judged(sensitivity):
        columns = [*columns, "Justified by\nthe diagram"]
    key = f"specifications-{sensitivity.analysis.key}-{list(sensitivity.effects).index(name) + 1}-table"
    return sensitivity.table(key, f"specification curve, {sensitivity.effects[name].comparison}", columns)


def _filled(sensitivity: SensitivityReport, curve: SpecificationCurve, name: str, refits: list[_Judged]) -> Table:
    planned, answers = curve.planned, {None: "", True: "Yes", False: "No"}
    rows = [[numbers.DASH, "As planned", *sensitivity.cells(name, planned.contrasts, planned.failure)]]
    for rank, (refit, justified) in enumerate(refits, 1):
        terms = sensitivity.report.terms(refit.terms, "None")
        rows.append([str(rank), terms, *sensitivity.cells(name, refit.contrasts, refit.failure), answers[justified]])
    empty = table(sensitivity, name)
    rows = [row[: len(empty.columns)] for row in rows]
    ends = rows if len(rows) <= PDF_ROWS + 1 else [*rows[: PDF_ROWS // 2 + 1], *rows[-PDF_ROWS // 2 :]]
    same = f"Each set takes the place of the model’s covariates, in the same {sensitivity.report.people(planned.n)}."
    notes = [same, *sensitivity.notes(curve.refits)]
    return replace(empty, rows=rows, notes=notes, pdf_rows=ends)


def _figure(
    sensitivity: SensitivityReport, curve: SpecificationCurve, name: str, ranked: list[_Judged], shown: Table
) -> Figure:
    counts = Counter(term for refit, _ in ranked for term in refit.terms)
    varying = [term for term, count in counts.most_common() if count < len(ranked)]
    terms = varying[:MAX_TERMS_DRAWN]
    notes = [
        "Above, each set’s estimate and interval; the solid line is the planned set’s. Below, the terms that it holds.",
        f"The {len(terms)} commonest of {len(varying)} are shown." if len(terms) < len(varying) else "",
        "Hollow points are sets that the diagram does not justify." if ranked[0][1] is not None else "",
        *shown.notes,
    ]

    def draw(canvas: plots.Canvas) -> None:
        above, below = canvas.subplots(2, sharex=True, height_ratios=(1.4, 0.17 * len(terms) + 0.1))
        size = max(min(300 / len(ranked), 5), 1.4)
        _draw_estimates(above, sensitivity, name, ranked, size)
        if (planned := sensitivity.scale.limits(curve.planned.contrasts.get(name))[0]) is not None:
            above.axhline(planned, color=plots.ACCENT, linewidth=0.6, zorder=1)
        _draw_terms(below, sensitivity.report, terms, ranked, size)

    return Figure(
        shown.key.removesuffix("-table"), shown.title, draw, notes, 2 + 0.17 * len(terms), shown.provenance, shown
    )


def _draw_terms(axes: plots.Axes, report: Report, terms: list[str], ranked: list[_Judged], size: float) -> None:
    held = ((rank, term) for rank, (each, _) in enumerate(ranked, 1) for term in each.terms)
    marks = [(rank, terms.index(term)) for rank, term in held if term in terms]
    ticks_x = [value for rank, _ in marks for value in (rank, rank, float("nan"))]
    ticks_y = [value for _, row in marks for value in (row - 0.28, row + 0.28, float("nan"))]
    axes.plot(ticks_x, ticks_y, color=plots.INK, linewidth=size * 0.8, solid_capstyle="butt")
    axes.set_yticks(range(len(terms)), [plots.wrapped(report.term(term), 28, 1) for term in terms])
    axes.set(ylim=(len(terms) - 0.4, -0.6), xlim=(0.3, len(ranked) + 0.7), xlabel="Rank of the set")
    axes.locator_params(axis="x", integer=True)


def _draw_estimates(
    axes: plots.Axes, sensitivity: SensitivityReport, name: str, ranked: list[_Judged], size: float
) -> None:
    scale = sensitivity.scale
    limits = [scale.limits(each.contrasts[name]) for each, _ in ranked]
    bars_x = [value for rank in range(1, len(ranked) + 1) for value in (rank, rank, float("nan"))]
    bars_y = [float("nan") if value is None else value for _, *ends in limits for value in (*ends, None)]
    axes.plot(bars_x, bars_y, color="#9aa9b8", linewidth=min(size * 0.6, 1.2))
    for hollow in (False, True):
        at = [at for at, (_, justified) in enumerate(ranked) if (justified is False) == hollow]
        face = "white" if hollow else plots.ACCENT
        shown = [limits[each][0] or 0 for each in at]
        axes.plot([each + 1 for each in at], shown, "o", color=plots.ACCENT, mfc=face, mew=0.6, markersize=size + 0.5)
    plots.reference_line(axes, y=scale.null)
    axes.set_ylabel(plots.wrapped(f"{capitalised(scale.name)} ({sensitivity.analysis.level} CI)", 24))
    if scale.ratio:
        plots.log_axis(axes, "y")
