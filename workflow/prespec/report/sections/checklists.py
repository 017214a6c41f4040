"""Where the report answers each item of the reporting guidelines. The topics are paraphrased."""

from collections.abc import Sequence

from prespec.report.blocks import Block, Paragraph, Section, Table
from prespec.report.context import Report
from prespec.report.document import Document
from prespec.report.sections.metrics import external_results
from prespec.report.words import listed

AUTHORS = "For the authors"

Item = tuple[str, str, object]
"""A number, a topic, and the keys of the sections that answer it, between spaces; or anything false."""


def appendix(report: Report, document: Document) -> list[Block]:
    if not report.plan.data:
        return []
    places = {
        each.block.key: each.label for each in document.placed("Section", "Appendix") if isinstance(each.block, Section)
    }
    lists = _guidelines(report)
    text = report.say("note.guidelines")
    if len(lists) > 1:
        text += " Use whichever list suits the study’s design."
    return [Paragraph(text), *(_table(key, title, items, places) for key, title, items in lists)]


def _guidelines(report: Report) -> list[tuple[str, str, list[Item]]]:
    """No key says whether a study is a trial. An ICH estimand suggests so, and a causal diagram suggests not."""
    plan, has_exposure = report.plan, bool(report.primary.spec.model.exposure)
    lists = []
    if plan.intent == "prediction":
        lists.append(("tripod-ai", "TRIPOD+AI (2024)", _tripod(report)))
    elif plan.diagram or not (plan.estimand and has_exposure):
        lists.append(("strobe", "STROBE (2007), for observational studies", _strobe(report)))
    if has_exposure and (plan.estimand or not plan.diagram):
        lists.append(("ich-e3", "ICH E3 section 11.4.2, for clinical trials", _ich_e3(report)))
    return lists


def _table(key: str, title: str, items: Sequence[Item], places: dict[str, str]) -> Table:
    rows = [
        (number, topic, listed(place for key, place in places.items() if key in str(keys or "").split()) or AUTHORS)
        for number, topic, keys in items
    ]
    return Table(f"checklist-{key}", f"Items of {title}", ("Item", "Topic", "Where"), rows)


def _has_subgroups(report: Report) -> bool:
    return any(each.spec.effects and each.spec.effects.subgroups for each in report.analyses)


def _strobe(report: Report) -> list[Item]:
    plan = report.plan
    has_further_results = (
        _has_subgroups(report) or len(report.with_role("primary", "secondary", "supplementary", "exploratory")) > 1
    )
    return [
        ("1", "Title and abstract", "synopsis"),
        ("2", "Background", plan.background and "objectives"),
        ("3", "Objectives", plan.objectives and "objectives"),
        ("4", "Design", plan.design and "objectives methods"),
        ("5", "Setting and dates", None),
        ("6", "Eligibility", report.primary.spec.population and "participants"),
        ("7", "Variables", "methods plan-text"),
        ("8", "Sources and measurement", None),
        ("9", "Steps against bias", (plan.diagram or report.with_role("sensitivity")) and "methods sensitivity"),
        ("10", "Study size", plan.sample_size and "methods"),
        ("11", "Handling of quantitative variables", "methods"),
        ("12", "Statistical methods", "methods"),
        ("13", "Numbers at each stage", "participants"),
        ("14", "Characteristics and missing values", "participants"),
        ("15", "Outcome data", "participants results"),
        ("16", "Main estimates", "results"),
        ("17", "Other analyses", "results sensitivity" if has_further_results else "sensitivity"),
        ("18", "Key results", "synopsis"),
        ("19–21", "Limitations, interpretation and generalisability", None),
        ("22", "Funding", None),
    ]


def _tripod(report: Report) -> list[Item]:
    plan, validation = report.plan, report.primary.spec.validation
    external = bool(plan.external and external_results(report, report.primary))
    is_updated = any(each.model.update for each in plan.analyses) or (
        external and validation and validation.recalibrate
    )
    return [
        ("1", "Title", None),
        ("2", "Abstract", "synopsis"),
        ("3", "Background", plan.background and "objectives"),
        ("4", "Objectives", plan.objectives and "objectives"),
        ("5", "Origin and dates of the data", None),
        ("6a, 6c", "Setting and treatments", None),
        ("6b", "Eligibility", report.primary.spec.population and "participants"),
        ("7", "Preparation and checking of the data", "data"),
        ("8a, 9b", "Definitions of the outcome and predictors", "methods plan-text"),
        ("8b, 8c, 9a, 9c", "Assessors, blinding and the choice of candidate predictors", None),
        ("10", "Sample size", plan.sample_size and "methods"),
        ("11", "Missing data", "participants methods"),
        ("12", "Analytical methods", "methods"),
        ("13", "Class imbalance", None),
        ("14", "Fairness", validation and validation.subgroups and "validation"),
        ("15", "Output of the model", "methods final-model"),
        ("16", "Differences between development and evaluation data", external and plan.development and "validation"),
        ("17", "Ethical approval", None),
        ("18a–e", "Funding, interests, protocol, public registration and data sharing", None),
        ("18f", "Code", "plan-text software"),
        ("19", "Patient and public involvement", None),
        ("20", "Participants", "participants"),
        ("21", "Participants and events in each analysis", "results validation"),
        ("22", "The full model", "final-model"),
        ("23", "Performance", validation and "validation"),
        ("24", "Model updating", is_updated and "further-results"),
        ("25–27", "Interpretation, limitations and use in care", None),
    ]


def _ich_e3(report: Report) -> list[Item]:
    margin = any(each.spec.inference.any_margin is not None for each in report.analyses)
    return [
        ("11.4.2.1", "Adjustment for covariates", "methods results"),
        ("11.4.2.2", "Dropouts and missing data", "participants methods"),
        ("11.4.2.3", "Interim analyses and data monitoring", bool(report.plan.planned_looks) and "methods results"),
        ("11.4.2.4", "Multicentre studies", None),
        ("11.4.2.5", "Multiplicity", report.plan.multiplicity and "methods results"),
        ("11.4.2.6", "An efficacy subset of patients", None),
        ("11.4.2.7", "Equivalence to an active control", margin and "methods results"),
        ("11.4.2.8", "Subgroups", _has_subgroups(report) and "results"),
    ]
