"""How performance metrics are named, defined and tabulated."""

from collections.abc import Iterator, Mapping

from prespec.families.responses import BINARY, CONTINUOUS
from prespec.files import Record
from prespec.plan import schemes
from prespec.plan.schema.validation import WITHOUT_HORIZON, Validation, net_benefit_name
from prespec.report import numbers
from prespec.report.context import AnalysisReport, Report
from prespec.report.failures import causes
from prespec.report.words import capitalised, listed

SCHEMES = {"apparent": "Apparent"} | {key: each.title for key, each in schemes.SCHEMES.items() if each.validates}
_LABELS = {
    "c_index": "C statistic",
    "uno_c": "Uno’s C",
    "auc": "AUC",
    "r2": "R²",
    "rmse": "RMSE",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "observed_expected": "Observed/expected",
    "ici": "ICI",
}
_ABBREVIATIONS = {
    "auc": "AUC, area under the ROC curve",
    "rmse": "RMSE, root mean squared error",
    "ici": "ICI, integrated calibration index",
}


def planned(analysis: AnalysisReport) -> Validation:
    return analysis.spec.validation or Validation()


def labels(analysis: AnalysisReport) -> dict[str, str]:
    """Of the analysis's metrics, in order. A binary outcome's AUC is its C statistic, so it is shown once."""
    model, validation = analysis.spec.model, planned(analysis)
    known = {**_LABELS, **model.response.metric_labels}
    known |= {net_benefit_name(each): f"Net benefit at {numbers.level(each)}" for each in validation.thresholds}
    return {name: known[name] for name in validation.metrics(model.family) if (model.response, name) != (BINARY, "auc")}


def headline(analysis: AnalysisReport) -> tuple[str, ...]:
    """The few metrics that fit across a table of centres or subgroups."""
    names = labels(analysis)
    level = next((name for name in ("observed_expected", "calibration_intercept") if name in names), "r2")
    return (analysis.spec.model.response.headline_metric, "calibration_slope", level)


def cell(
    analysis: AnalysisReport, name: str, metric: Record | None, key: str = "estimate", interval: bool = True
) -> str:
    """Such as "0.720 (0.668 to 0.772)"."""
    if not metric or metric.get(key) is None:
        return numbers.DASH
    estimate, low, high = shown(analysis, name, metric[key], metric.get("ci_low"), metric.get("ci_high"))
    return estimate if metric.get("ci_low") is None or not interval else f"{estimate} ({low} to {high})"


def shown(analysis: AnalysisReport, name: str, *values: float | None) -> list[str]:
    """With three decimals, unless the metric is in the outcome's units."""
    in_units = name in analysis.spec.model.response.metrics_in_units
    sizes = [abs(each) for each in values if each is not None]
    if max(sizes, default=0) >= 1000 or (in_units and max(sizes, default=0) > 1e-9):
        return numbers.aligned(*values)
    return [numbers.fixed(each, 3) for each in values]


def horizon(report: Report, analysis: AnalysisReport) -> str:
    """Such as "5 years"."""
    return report.time(analysis, planned(analysis).horizon)


def quantity(report: Report, analysis: AnalysisReport) -> str:
    """What the model predicts: "risk of Death by 5 years"."""
    model = analysis.spec.model
    outcome, variable = report.label(str(model.outcome), unit=True), report.variable(str(model.outcome))
    middle = variable.labels[len(variable.labels) // 2] if variable and variable.labels else None
    time = horizon(report, analysis) if model.response.is_censored else None
    return model.response.predictand.format(outcome=outcome, middle=middle, horizon=time)


def key_note(report: Report, analysis: AnalysisReport) -> str:
    """What a reader of the table alone needs: abbreviations, ideal values and the horizon."""
    model = analysis.spec.model
    names = planned(analysis).metrics(model.family)
    spelt = "; ".join(words for name, words in _ABBREVIATIONS.items() if name in names)
    if model.response.is_censored and not planned(analysis).horizon:
        absent = [_LABELS[name] for name in model.response.metrics if name not in WITHOUT_HORIZON]
        return f"The plan states no horizon, so these are left out, as are the plots: {', '.join(absent)}."
    ratio = " and an observed/expected ratio" if "observed_expected" in names else ""
    note = f"{spelt}. Perfect calibration is a slope{ratio} of 1, and an intercept and ICI of 0."
    if model.response.is_censored:
        note += f" Harrell’s C, R² and the slope use all follow-up; the others are at {horizon(report, analysis)}."
    return note


def ended_notes(analysis: AnalysisReport, records: Mapping[str, Record], intervals: bool = True) -> Iterator[str]:
    """The metrics that use all follow-up, had it ended at the horizon."""
    names = labels(analysis)
    for heading, record in records.items():
        if ended := record.get("ended_at_horizon"):
            cells = {name: cell(analysis, name, ended[name], interval=intervals) for name in WITHOUT_HORIZON}
            values = "; ".join(f"{names[name]} {text}" for name, text in cells.items())
            yield f"With follow-up ended at the horizon ({heading}): {values}."


def gaps(analysis: AnalysisReport, columns: Mapping[str, Record], names: tuple[str, ...] = ()) -> Iterator[str]:
    """A note for each reason that metrics have no value, or none in some resamples."""
    found, family = dict[tuple[str, str], list[str]](), analysis.spec.model.family
    for heading, record in columns.items():
        for name, label in labels(analysis).items():
            metric = (record.get(name) or {}) if name in names or not names else {}
            if cause := metric.get("undefined"):
                found.setdefault((heading, f"no value ({cause})"), []).append(label)
            elif "se" in metric and metric["se"] is None and planned(analysis).has_interval(name, family):
                found.setdefault((heading, "no interval (too few rows bear on it)"), []).append(label)
            if counts := metric.get("undefined_in"):
                unit = "repeat" if "between_repeats" in metric else "resample"
                absent = numbers.counted(sum(counts.values()), unit)
                found.setdefault((heading, f"no value in {absent} ({causes(counts)})"), []).append(label)
    headings: dict[str, list[str]] = {}
    for (heading, reason), affected in found.items():
        whom = "Every metric" if len(affected) == len(names or labels(analysis)) > 1 else listed(affected)
        headings.setdefault(f"{whom} had {reason}", []).append(heading)
    return (f"{capitalised(listed(where))}: {text}." for text, where in headings.items())


def no_interval_note(analysis: AnalysisReport) -> Iterator[str]:
    validation, model = planned(analysis), analysis.spec.model
    for name in validation.metrics(model.family):
        if not validation.has_interval(name, model.family):
            yield f"The {_LABELS[name]} has no interval, because {model.type.metrics_without_interval[name]}."


def size(record: Record) -> str:
    """Such as "686 (285)": rows, and events where the family has them."""
    events = record.get("events")
    return numbers.count(record.get("n")) + ("" if events is None else f" ({numbers.count(events)})")


def size_heading(analysis: AnalysisReport) -> str:
    return "n (events)" if analysis.spec.model.has_events else "n"


def error_note(analysis: AnalysisReport) -> str:
    """How the intervals of fixed predictions are found."""
    model = analysis.spec.model
    if not planned(analysis).is_wald:
        if model.cluster:
            return "standard errors from the jackknife of whole clusters"
        slope = ", or for the slope from its own model" if model.response.predicts_probabilities else ""
        return f"standard errors from the jackknife{slope}"
    if model.cluster:
        return "standard errors from resampling whole clusters"
    if model.response is CONTINUOUS:
        return (
            "standard errors from the infinitesimal jackknife for concordance, least squares for the slope and "
            "intercept, and resampling the rows for the rest"
        )
    concordance = "DeLong’s method" if model.response is BINARY else "the infinitesimal jackknife"
    counted = model.response is BINARY or planned(analysis).horizon
    ratio = ", the number of events for observed/expected" if counted else ""
    recalibration = "the slope and intercept" if model.response.has_mean else "the slope"
    return (
        f"standard errors from {concordance} for concordance, the recalibration model for {recalibration}{ratio}, "
        "and resampling the rows for the rest"
    )
