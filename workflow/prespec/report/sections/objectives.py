"""Objectives and estimand."""

from prespec.report.blocks import Block, Facts, Paragraph
from prespec.report.context import Report
from prespec.report.declared import measure_scale
from prespec.report.rewording import reworded
from prespec.report.words import capitalised, listed, sentence

_PURPOSES = {
    "explanation": "The study is explanatory: it estimates how {outcome} depends on {subject}.",
    "prediction": "The study develops a model that predicts {outcome}. Its coefficients are not causal effects.",
    "exploration": "The study is exploratory: what it finds about {outcome} is a hypothesis for other data to test.",
}


def section(report: Report) -> list[Block]:
    """The body of the section."""
    design = _prose(report.plan.design, "Design.")
    return [*aims(report), *design, *estimand(report)]


def aims(report: Report) -> list[Block]:
    plan = report.plan
    objectives = _prose(plan.objectives, "Objectives.")
    return [*_prose(plan.background, "Background."), *objectives, Paragraph(_purpose(report), lead="Purpose.")]


def estimand(report: Report) -> list[Block]:
    return [*_estimand(report), *_as_registered(report)]


def _as_registered(report: Report) -> list[Block]:
    changes = [each for each in reworded(report.raw) if each["part"] == "estimand" or each["subject"] == "objectives"]
    words = [(capitalised(each["subject"].replace("_", " ")), each["registered"] or "Not stated") for each in changes]
    text = "These parts were rewritten after the lock, so their words above are post hoc. The registered words follow."
    return [Paragraph(text, lead="As registered."), Facts(words)] if words else []


def _estimand(report: Report) -> list[Block]:
    if stated := report.plan.estimand:
        attributes = [
            ("Population", stated.population),
            ("Treatment", stated.treatment),
            ("Variable", stated.variable),
            ("Intercurrent events", stated.intercurrent_events),
            ("Summary measure", stated.summary),
        ]
        return [Paragraph("The plan states the five attributes of ICH E9(R1).", lead="Estimand."), Facts(attributes)]
    if not report.plan.data:
        return []
    if report.plan.intent == "explanation" and report.primary.spec.model.exposure:
        lead, text = "Estimand.", "The plan states no ICH E9(R1) estimand. Its primary analysis implies this one."
    else:
        lead, text = "Target.", "The primary analysis has this scope."
    return [Paragraph(text, lead=lead), Facts([(name, text) for name, text in _implied(report) if text])]


def _prose(text: str | None, lead: str) -> list[Block]:
    paragraphs = (paragraph for paragraph in (text or "").split("\n\n") if paragraph.strip())
    return [Paragraph("\n\n".join(map(sentence, paragraphs)), lead=lead)] if text else []


def _purpose(report: Report) -> str:
    model = report.primary.spec.model
    if not report.plan.data or not model.outcome:
        return "The study measures how its analyses perform on simulated data, where the truth is known."
    subject = report.label(model.exposure) if model.exposure else "the terms of the model"
    return _PURPOSES[report.plan.intent].format(outcome=report.label(model.outcome), subject=subject)


def _implied(report: Report) -> list[tuple[str, str | None]]:
    spec = report.primary.spec
    outcome = report.label(spec.model.outcome or "", unit=True)
    if spec.model.time:
        timed = "timed by" if spec.model.follow_up else "per unit of"
        outcome += f", {timed} {report.label(spec.model.time, unit=True)}"
    return [
        ("Population", capitalised(report.population(report.primary))),
        ("Exposure", spec.model.exposure and _exposure(report, spec.model.exposure)),
        ("Outcome", outcome),
        ("Summary measure", _summary_measure(report)),
    ]


def _exposure(report: Report, name: str) -> str:
    variable = report.variable(name)
    if not variable or not variable.labels:
        return report.label(name, unit=True)
    return f"{report.label(name)}: {listed(variable.labels[1:])} against {variable.labels[0]}"


def _summary_measure(report: Report) -> str:
    spec, scale = report.primary.spec, report.primary.scale
    if report.plan.intent == "prediction":
        return "Each subject’s predicted outcome"
    if spec.effects and spec.effects.method != "conditional":
        measure = measure_scale(spec.effects.measure).name
        return capitalised(f"{measure}, marginal: for the whole population under each exposure")
    adjusted = len(spec.model.all_terms) > 1
    return capitalised(scale.name) + (", conditional on the other terms of the model" if adjusted else "")
