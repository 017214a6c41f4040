"""E-values."""

from prespec.families.responses import CONTINUOUS
from prespec.files import Record
from prespec.plan.schema.sensitivity import RARE_BELOW, EValue
from prespec.report import numbers
from prespec.report.blocks import Block, Paragraph, Row, Section, Table
from prespec.report.context import AnalysisReport
from prespec.report.declared import measure_scale
from prespec.report.probed import Probed
from prespec.report.words import capitalised

_CONVERSIONS = {
    "none": "The {measure} is used as it is.",
    "rare": "The outcome is rare ({ground}), so the {measure} is taken as the risk ratio.",
    "common_odds": "The outcome is common ({ground}), so the risk ratio is taken as the square root of the {measure}.",
    "common_hazards": "The outcome is common ({ground}), so the risk ratio is taken as "
    "(1 − 0.5^√HR) / (1 − 0.5^√(1/HR)).",
    "standardised_difference": "The risk ratio is taken as exp(0.91 d), where d is the difference, or its limit, "
    "divided by the outcome’s standard deviation ({ground}).",
}


def method(options: EValue, analysis: AnalysisReport) -> str:
    text = "E-values (VanderWeele and Ding, 2017) are given for the estimate and for the confidence limit nearer to no "
    text += "effect."
    effects, model_type = analysis.spec.effects, analysis.spec.model.type
    if model_type.response is CONTINUOUS:
        return f"{text} Differences are standardised by the outcome’s standard deviation."
    if effects and effects.method != "conditional" and effects.measure not in ("hazard_ratio", "common_odds_ratio"):
        return f"{text} They are those of the {effects.method} risk or rate ratio."
    if options.outcome or not model_type.response.has_events:
        return f"{text} The outcome is treated as {options.outcome or 'common'}."
    rule = f" The outcome is treated as rare if under {numbers.percent(RARE_BELOW, 0)} of the rows have it."
    return text + rule if model_type.overstates_risk_ratio else text


def e_value_columns(analysis: AnalysisReport) -> list[str]:
    level = f"({analysis.level} CI)"
    return [
        "Contrast",
        f"Estimate\n{level}",
        f"As a risk ratio\n{level}",
        "E-value of\nthe estimate",
        "E-value of\nthe limit",
    ]


def section(probed: Probed) -> list[Block]:
    if not (found := probed.results.get("e_value")):
        return []
    analysis, scale, ratios = probed.analysis, measure_scale(found["measure"]), measure_scale("risk_ratio")
    rows = [
        Row([label, scale.cell(each["effect"]), ratios.cell(each["risk_ratio"]), *_pair(each)])
        for name, label in probed.comparisons.items()
        for each in [found["contrasts"][name]]
    ]
    meaning = (
        "An unmeasured confounder could explain the estimate away only if, beyond the terms of the model, it were "
        "associated with the exposure or the outcome by a risk ratio of at least the E-value; it could do so if both "
        "associations were that strong. The E-value of the limit is the strength that would make the interval include "
        "no effect, and is 1 if it does already. E-values say nothing of selection bias or measurement error."
    )
    name = probed.scale.name.replace(measure_scale(probed.results["measure"]).name, scale.name)
    notes = [*probed.notes([]), f"Estimate: {name}. {_conversion(found)}"]
    title = f"E-values of the {analysis.name}"
    table = Table(f"e-values-{analysis.key}", title, e_value_columns(analysis), rows, notes, "lrrrr")
    return [
        Section(
            f"unmeasured-{analysis.key}",
            capitalised(f"unmeasured confounding in the {analysis.name}"),
            [Paragraph(meaning), table],
        )
    ]


def _pair(contrast: Record) -> list[str]:
    return numbers.ratios(contrast["estimate"]) + numbers.ratios(contrast["limit"])


def _conversion(found: Record) -> str:
    ground = f"{numbers.percent(found['share'])} of rows" if "share" in found else "by the plan"
    ground = numbers.number(found["sd"]) if "sd" in found else ground
    return _CONVERSIONS[found["conversion"]].format(measure=measure_scale(found["measure"]).name, ground=ground)


def synopsis(probed: Probed) -> list[str]:
    contrasts = probed.results.get("e_value", {}).get("contrasts", {})
    return [
        "The E-value ({}) was {} for the estimate, and {} for the confidence limit.".format(label, *_pair(each))
        for name, label in probed.comparisons.items()
        if (each := contrasts.get(name)) and each["estimate"]
    ]
