"""How the choice of terms varied over resamples."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from prespec.files import Record
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Notice, Paragraph, Row, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.failures import lost_replicates
from prespec.report.words import sentence

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

INCLUSION_COLUMNS = ("Term", "In the model", "Bootstrap", "Half-samples")
_PLOTTED = 30
_PDF_TERMS = 60
_PDF_ROWS = 10
_MEASURES = (
    "Sign changes: of the resamples that chose the term, those in which its sign was the opposite of the selected "
    "model’s (or else the full model’s). RMSD ratio: the root mean squared difference from the full model’s "
    "estimate, over its standard error; above 1, selection adds variability. Conditional bias: by how much the "
    "estimate exceeds the full model’s, on average, when it is chosen."
)


def methods(report: Report, analysis: AnalysisReport) -> list[Block]:
    """This analysis's method in words, from the plan alone."""
    spec = analysis.spec
    if spec.stability is None:
        turned_off = spec.selection and spec.role == "primary" and report.plan.data
        return [Paragraph("The plan turns off the assessment of stability.", lead="Stability.")] if turned_off else []
    drawn = f", drawing each {report.label(spec.model.cluster)} whole" if spec.model.cluster else ""
    text = (
        f"The whole choice of terms is repeated in {numbers.count(spec.stability.resamples)} bootstrap resamples and "
        f"as many half-samples{drawn}."
    )
    if analysis is report.primary or not report.primary.spec.stability:
        text += (
            " The report gives how often each term, pair of terms and model is chosen, and how the coefficients vary "
            "about the full model’s, by the measures of Heinze, Wallisch and Dunkler (2018). Resamples that give no "
            "model are counted by cause and left out."
        )
    return [Paragraph(text, lead="Stability.")]


def blocks(report: Report, analysis: AnalysisReport) -> list[Block]:
    found = analysis.raw.get("stability")
    if not found:
        unassessed = analysis.spec.selection and analysis.raw and not analysis.spec.stability
        return [Paragraph("The stability of this selection was not assessed.")] if unassessed else []
    if failure := found.get("failure"):
        return [Notice(f"Stability could not be assessed. {sentence(failure['message'])}", "failed")]
    if "inclusion" not in found:
        return list(_failures(found))
    return [
        Paragraph(_overview(found), lead="Stability."),
        *_failures(found),
        *_inclusion(report, analysis, found),
        _models(report, analysis, found),
        *_pairs(report, analysis, found),
        *_coefficients(report, analysis, found),
    ]


def synopsis(analysis: AnalysisReport) -> list[str]:
    found = analysis.raw.get("stability")
    if not found:
        return []
    if "inclusion" not in found or not found["replicates"]["reliable"]:
        return ["Too many resamples failed for the stability of the choice of terms to be assessed reliably."]
    return [_overview(found)]


def _overview(found: Record) -> str:
    resamples = numbers.counted(found["replicates"]["used"], "bootstrap resample")
    models = numbers.counted(found["distinct_models"], "different model")
    share = numbers.percent(found["selected_share"])
    return f"Exactly the reported set of terms was chosen in {share} of {resamples}, which gave {models}."


def _failures(found: Record) -> Iterator[Notice]:
    yield from lost_replicates(found["replicates"], "bootstrap resample")
    yield from lost_replicates(found["half_samples"]["replicates"], "half-sample")


def _notes(report: Report, analysis: AnalysisReport, *more: str) -> list[str]:
    counts = analysis.raw["stability"]["replicates"]
    source = f"From {numbers.counted(counts['used'], 'bootstrap resample')}, each repeating the whole choice of terms."
    source += "" if counts["reliable"] else " Too many others failed for these figures to be relied on."
    return [report.note(analysis, intervals=False), " ".join([source, *more])]


def _inclusion(report: Report, analysis: AnalysisReport, found: Record) -> list[Block]:
    shares, halves = found["inclusion"], found["half_samples"].get("inclusion", {})
    terms = sorted(shares, key=lambda term: -shares[term])
    if not terms:
        return []
    forced = {*analysis.spec.selection.force, analysis.spec.model.exposure} if analysis.spec.selection else set()
    rows = [
        (
            report.term(term),
            "Always" if term in forced else "Yes" if term in found["selected"] else "No",
            *map(numbers.percent, (shares[term], halves.get(term))),
        )
        for term in terms
    ]
    plotted = terms[:_PLOTTED]

    def draw(canvas: Canvas) -> None:
        axes, places = canvas.add_subplot(), range(len(plotted))
        for label, chosen, colour in (("In the model", True, plots.ACCENT), ("Left out", False, plots.BAND)):
            if at := [place for place in places if (plotted[place] in found["selected"]) == chosen]:
                axes.barh(at, [100 * shares[plotted[place]] for place in at], 0.6, color=colour, label=label)
        if halves:
            style: Record = {"color": plots.INK, "markerfacecolor": "white", "markersize": 5, "clip_on": False}
            axes.plot([100 * halves[term] for term in plotted], places, "o", label="Half-samples", **style)
        axes.set_yticks(places, [plots.wrapped(report.term(term), 40, 1) for term in plotted])
        axes.set(xlim=(0, 100), ylim=(len(plotted) - 0.4, -0.6), xlabel="Resamples that chose the term (%)")
        plots.legend(axes, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)

    used = numbers.counted(found["half_samples"]["replicates"]["used"], "half-sample")
    notes = _notes(report, analysis, f"The bootstrap favours inclusion, so {used} are shown as a stricter view.")
    title = f"How often each term was chosen: {analysis.name}"
    key = "Bars are the bootstrap’s" + (f", for the {_PLOTTED} chosen most often." if len(terms) > _PLOTTED else ".")
    return [
        Table(f"inclusion-{analysis.key}", title, INCLUSION_COLUMNS, rows, notes, "llrr", rows[:_PDF_TERMS]),
        Figure(f"inclusion-plot-{analysis.key}", title, draw, [*notes, key], _height(plotted)),
    ]


def _models(report: Report, analysis: AnalysisReport, found: Record) -> Table:
    rows = [
        Row(
            [
                report.terms(model["terms"], "None") + (" (selected)" if model["selected"] else ""),
                str(len(model["terms"])),
                numbers.percent(model["share"]),
            ],
            strong=model["selected"],
        )
        for model in found["models"]
    ]
    title, notes = f"The models chosen most often: {analysis.name}", _notes(report, analysis, _overview(found))
    return Table(f"models-{analysis.key}", title, ("Terms", "Size", "Chosen"), rows, notes, "lrr", rows[:_PDF_ROWS])


def _pairs(report: Report, analysis: AnalysisReport, found: Record) -> list[Block]:
    rows = [
        (*map(report.term, pair["terms"]), numbers.percent(pair["share"]), numbers.percent(pair["expected"]))
        for pair in found["pairs"]
    ]
    reading = "The pairs furthest from independence are first. "
    reading += "Two terms compete if they are together less often than independence gives."
    title, notes = f"How often two terms were chosen together: {analysis.name}", _notes(report, analysis, reading)
    columns = ("Term", "With", "Together", "If independent")
    return [Table(f"pairs-{analysis.key}", title, columns, rows, notes, "llrr", rows[:_PDF_ROWS])] if rows else []


def _coefficients(report: Report, analysis: AnalysisReport, found: Record) -> list[Block]:
    slopes = {name: each for name, each in found.get("coefficients", {}).items() if name != "intercept"}
    if not slopes:
        return []
    rows = [(report.coefficient(name, analysis), *_coefficient_cells(each)) for name, each in slopes.items()]
    percentiles = f"Bootstrap median\n({analysis.level} percentile interval)"
    measures = ("Sign\nchanges", "RMSD\nratio", "Conditional\nbias")
    columns = ("Coefficient", "Selected\nmodel", "Full\nmodel", percentiles, *measures)
    more = [f"Coefficients are {analysis.scale.link}s, and count as zero where they were left out.", _MEASURES]
    if any(":" in term for term in found["inclusion"]):
        more.append("The coefficient of a product’s part means one thing beside the product, and another without it.")
    if relearnt := found["not_comparable"]:
        more.append(f"Not shown, since each resample makes their columns anew: {report.terms(relearnt)}.")
    if found["no_full_model"]:
        more.append(f"There is no full model to compare with. {sentence(found['no_full_model']['message'])}")
    title, notes = f"Stability of the coefficients: {analysis.name}", _notes(report, analysis, *more)
    table = Table(f"coefficient-stability-{analysis.key}", title, columns, rows, notes, "lrrrrrr", rows[:_PDF_TERMS])
    scaled = {name: each for name, each in slopes.items() if each.get("full_se")}
    return [table, _spread_figure(report, analysis, scaled)] if scaled else [table]


def _coefficient_cells(found: Record) -> tuple[str, ...]:
    return (
        numbers.number(found["estimate"]),
        numbers.number(found.get("full_estimate")),
        numbers.with_interval(found["median"], found["ci_low"], found["ci_high"]),
        numbers.percent(found["sign_changes"]),
        numbers.fixed(found.get("rmsd_ratio")),
        numbers.percent(found.get("conditional_bias"), 0),
    )


def _spread_figure(report: Report, analysis: AnalysisReport, slopes: dict[str, Record]) -> Figure:
    names = sorted(slopes, key=lambda name: -abs(slopes[name]["full_estimate"] / slopes[name]["full_se"]))[:_PLOTTED]

    def draw(canvas: Canvas) -> None:
        axes, places = canvas.add_subplot(), range(len(names))

        def scaled(key: str) -> list[float]:
            return [slopes[name][key] / slopes[name]["full_se"] for name in names]

        axes.hlines(places, scaled("ci_low"), scaled("ci_high"), color=plots.BAND, linewidth=6, label="Resamples")
        axes.plot(scaled("estimate"), places, "s", color=plots.ACCENT, markersize=5, label="Selected model")
        axes.plot(scaled("full_estimate"), places, "x", color=plots.INK, markersize=6, label="Full model")
        plots.reference_line(axes, x=0)
        axes.set_yticks(places, [plots.wrapped(report.coefficient(name, analysis), 40, 1) for name in names])
        axes.set(ylim=(len(names) - 0.4, -0.6), xlabel="Coefficient, in the full model’s standard errors")
        plots.legend(axes, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)

    more = [f"Bands are {analysis.level} percentile intervals, with a term that was left out counted as zero."]
    more += [f"The {_PLOTTED} largest are shown."] if len(slopes) > _PLOTTED else []
    title = f"Coefficients over the resamples: {analysis.name}"
    return Figure(f"coefficient-spread-{analysis.key}", title, draw, _notes(report, analysis, *more), _height(names))


def _height(rows: list[str]) -> float:
    return 1.1 + 0.2 * len(rows)
