"""The specification curve."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from prespec.files import Record
from prespec.plan.schema.sensitivity import Specifications
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Paragraph, Section, Table
from prespec.report.context import Report
from prespec.report.declared import outside_family
from prespec.report.probed import Probed
from prespec.report.words import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

PDF_ROWS = 32
MAX_TERMS_DRAWN = 20
MAX_CONTRASTS = 6


def method(report: Report, curve: Specifications) -> str:
    text = (
        f"A specification curve repeats the analysis with {len(curve.all_sets())} sets of covariates, all on the rows"
    )
    text += " that are complete for every one: "
    if curve.sets:
        text += "; ".join(report.terms(terms) for terms in curve.sets) + "."
    else:
        groups = (report.term(each) if isinstance(each, str) else f"({report.terms(each)})" for each in curve.optional)
        text += f"every combination of {listed(groups)}."
    return text + f" Each set also has {report.terms(curve.always)}." * bool(curve.always)


def section(probed: Probed) -> list[Block]:
    if not (curve := probed.results.get("specifications")):
        return []
    analysis = probed.analysis
    judged = probed.report.raw.get("diagram", {}).get("analyses", {}).get(analysis.key, {}).get("specifications")
    refits = [each | {"justified": judged[at] if judged else None} for at, each in enumerate(curve["refits"])]
    text = "The sets are not independent tests, and are not equally credible."
    text += f" The causal diagram justifies {sum(judged)} of the {len(refits)}." if judged else ""
    if curve["left_out"]:
        text += f" Every set leaves out the {numbers.counted(curve['left_out'], 'row')} missing a covariate of any set."
    blocks: list[Block] = [Paragraph(" ".join([*synopsis(probed)[:MAX_CONTRASTS], text]))]
    for number, (name, label) in enumerate(probed.comparisons.items(), 1):
        key = f"specifications-{analysis.key}-{number}"
        ranked = sorted((each for each in refits if _estimate(each, name) is not None), key=partial(_rank, name))
        if ranked and number <= MAX_CONTRASTS:
            blocks.append(_figure(probed, key, name, ranked))
        unranked = [each for each in refits if _estimate(each, name) is None]
        blocks.append(_table(probed, f"{key}-table", label, name, ranked + unranked))
    return [Section(f"specifications-{analysis.key}", f"Covariate sets in the {analysis.name}", blocks)]


def synopsis(probed: Probed) -> list[str]:
    curve, sentences = probed.results.get("specifications", {}), []
    for name, found in curve.get("ranges", {}).items():
        has_margin = "non_inferiority" in probed.results["contrasts"][name]
        rejected = {0: "none", found["count"]: "all"}.get(found["rejected"], found["rejected"])
        own = outside_family(probed.analysis.raw.get("effects", {}).get("contrasts", {}).get(name, {}))
        failed = len(curve["refits"]) - found["count"]
        sentences.append(
            f"Over {numbers.counted(found['count'], 'set')} of covariates, the {probed.scale.name} "
            f"({probed.comparisons[name]}) ranged {probed.span(found)}, with median "
            f"{probed.shown(found['median'])}; "
            f"{'non-inferiority was shown' if has_margin else 'the test was significant'} in {rejected}{own}."
            + f" Another {failed} gave no estimate."
            * bool(failed)
        )
    return sentences


def _estimate(refit: Record, name: str) -> float | None:
    estimate: float | None = refit.get("contrasts", {}).get(name, {}).get("estimate")
    return estimate


def _rank(name: str, refit: Record) -> float:
    return _estimate(refit, name) or 0


def _table(probed: Probed, key: str, label: str, name: str, refits: list[Record]) -> Table:
    planned, judged = probed.results["specifications"]["planned"], refits[0]["justified"] is not None
    rows = [["–", "As planned, on these rows", *probed.cells(planned, name), *["–"] * judged]]
    for rank, refit in enumerate(refits, 1):
        terms = probed.report.terms(refit["terms"], "None")
        rows.append([str(rank), terms, *probed.cells(refit, name), *["Yes" if refit["justified"] else "No"] * judged])
    columns = ["Rank", "Covariates", "n", probed.heading, probed.test_heading, *["Justified by\nthe diagram"] * judged]
    ends = rows if len(rows) <= PDF_ROWS + 1 else [*rows[: PDF_ROWS // 2 + 1], *rows[-PDF_ROWS // 2 :]]
    title = f"{label}, with each set of covariates"
    return Table(key, title, columns, rows, [*probed.notes(refits), _rows_note(probed)], "rlrrrl"[: len(columns)], ends)


def _rows_note(probed: Probed) -> str:
    rows = numbers.counted(probed.results["specifications"]["planned"]["n"], "row")
    return f"Each set takes the place of that model’s covariates, and is fitted to the same {rows}."


def _figure(probed: Probed, key: str, name: str, ranked: list[Record]) -> Figure:
    counts = Counter(term for refit in ranked for term in refit["terms"])
    varying = [term for term, count in counts.most_common() if count < len(ranked)]
    terms = varying[:MAX_TERMS_DRAWN]
    key_text = (
        "Above, each set’s estimate and interval, in rising order; the solid line is the planned set’s estimate. "
    )
    key_text += "Below, the terms that the set holds, of those that vary."
    key_text += f" The {len(terms)} commonest of {len(varying)} are shown." * (len(terms) < len(varying))
    key_text += " Hollow points are sets that the diagram does not justify." * (ranked[0]["justified"] is not None)
    draw = partial(_draw, probed=probed, name=name, ranked=ranked, terms=terms)
    title = f"Specification curve for {probed.comparisons[name]}"
    return Figure(key, title, draw, [key_text, *probed.notes([]), _rows_note(probed)], 2.9 + 0.19 * len(terms))


def _draw(canvas: Canvas, probed: Probed, name: str, ranked: list[Record], terms: list[str]) -> None:
    above, below = canvas.subplots(2, sharex=True, height_ratios=(2.2, 0.19 * len(terms) + 0.1))
    size = max(min(300 / len(ranked), 5), 1.4)
    _draw_estimates(above, probed, name, ranked, size)
    marks = [
        (rank, terms.index(term)) for rank, each in enumerate(ranked, 1) for term in each["terms"] if term in terms
    ]
    ticks_x = [value for rank, _ in marks for value in (rank, rank, float("nan"))]
    ticks_y = [value for _, row in marks for value in (row - 0.28, row + 0.28, float("nan"))]
    below.plot(ticks_x, ticks_y, color=plots.INK, linewidth=size * 0.8, solid_capstyle="butt")
    below.set_yticks(range(len(terms)), [plots.wrapped(probed.report.term(term), 28, 1) for term in terms])
    below.set(ylim=(len(terms) - 0.4, -0.6), xlim=(0.3, len(ranked) + 0.7), xlabel="Rank of the set")
    below.locator_params(axis="x", integer=True)


def _draw_estimates(axes: Axes, probed: Probed, name: str, ranked: list[Record], size: float) -> None:
    scale = probed.scale
    limits = [scale.limits(each["contrasts"][name]) for each in ranked]
    bars_x = [value for rank in range(1, len(ranked) + 1) for value in (rank, rank, float("nan"))]
    bars_y = [float("nan") if value is None else value for _, *ends in limits for value in (*ends, None)]
    axes.plot(bars_x, bars_y, color="#9aa9b8", linewidth=min(size * 0.6, 1.2))
    for hollow in (False, True):
        at = [at for at, each in enumerate(ranked) if (each["justified"] is False) == hollow]
        face = "white" if hollow else plots.ACCENT
        shown = [limits[each][0] or 0 for each in at]
        axes.plot([each + 1 for each in at], shown, "o", color=plots.ACCENT, mfc=face, mew=0.6, markersize=size + 0.5)
    if (planned := scale.shown(_estimate(probed.results["specifications"]["planned"], name))) is not None:
        axes.axhline(planned, color=plots.ACCENT, linewidth=0.6, zorder=1)
    plots.reference_line(axes, y=scale.null)
    axes.set_ylabel(plots.wrapped(probed.heading, 32))
    if scale.ratio:
        plots.log_axis(axes, "y")
