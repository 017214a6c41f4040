"""Methods, written from the resolved plan, so that they cannot differ from what ran."""

from collections.abc import Callable, Iterable, Iterator

from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import NOT_INHERITED, Analysis
from prespec.plan.traits import has_inference, needs_regression
from prespec.report import statements
from prespec.report.blocks import Block, Paragraph, Section
from prespec.report.context import AnalysisReport, Report
from prespec.report.sections import (
    effects,
    imputation_methods,
    multiplicity,
    null_benchmark,
    prediction,
    selection_methods,
    sensitivity,
    stability,
    validation_methods,
    variables,
)
from prespec.report.statements import Statements
from prespec.report.words import listed, sentence

# Each feature's paragraphs, with the keys of an analysis that they describe, in the order in which things are done.
_FEATURES: tuple[tuple[Callable[[Report, AnalysisReport], list[Block]], tuple[str, ...]], ...] = (
    (
        imputation_methods.methods,
        ("missing", "selection", "penalty", "components", "averaging", "stability", "validation"),
    ),
    (selection_methods.methods, ("selection",)),
    (prediction.methods, ("penalty", "shrinkage", "components", "averaging")),
    (stability.methods, ("stability",)),
    (effects.methods, ("effects", "inference")),
    (validation_methods.methods, ("validation",)),
    (sensitivity.methods, ("sensitivity",)),
    (null_benchmark.methods, ("null_benchmark",)),
)
# What a variation lacks, where the primary analysis has it.
_TOPICS = {
    "strata": "strata",
    "exposure": "designated exposure",
    "separation": "fallback to Firth’s method",
    "signs": "expected signs",
}
_SECTIONS = {
    "selection": "variable selection",
    "penalty": "penalty",
    "shrinkage": "uniform shrinkage",
    "components": "components",
    "averaging": "model averaging",
    "effects": "means or contrasts",
}


def section(report: Report) -> list[Block]:
    """The body of the section."""
    return [*analyses(report), Section("variables", "Variables", variables.section(report))]


def analyses(report: Report) -> list[Section]:
    return [
        Section("methods-primary", "Primary analysis", _primary(report)),
        Section("methods-variations", "Other analyses", _variations(report)),
        Section("methods-multiplicity", "Multiplicity", multiplicity.methods(report)),
    ]


def _primary(report: Report) -> list[Block]:
    analysis, spec = report.primary, report.primary.spec
    paragraphs = {
        "Population.": statements.population(report, spec).values(),
        "Model.": [*statements.model(report, spec).values(), statements.coding(report, spec)],
        "Intervals and tests.": _inference(report, analysis).values(),
    }
    return [
        *(Paragraph(text, lead=lead) for lead, sentences in paragraphs.items() if (text := _joined(sentences))),
        *(block for methods, _ in _FEATURES for block in methods(report, analysis)),
    ]


def _variations(report: Report) -> list[Block]:
    if not report.analyses[1:]:
        return []
    opening = "Each is the same as the primary analysis except where stated."
    if any(getattr(report.primary.spec, key) for key in NOT_INHERITED):
        opening += " Stability, validation and further checks of an analysis are done only where they are described."
    return [Paragraph(opening), *(_variation(report, each) for each in report.analyses[1:])]


def _variation(report: Report, analysis: AnalysisReport) -> Section:
    spec, primary, said = analysis.spec, report.primary.spec, _primary(report)
    features = [
        _unrepeated(block, said)
        for methods, keys in _FEATURES
        if any(getattr(spec, key) and getattr(spec, key) != getattr(primary, key) for key in keys)
        or any(getattr(spec, key) for key in keys if key in NOT_INHERITED)
        for block in methods(report, analysis)
    ]
    differences = list(_differences(report, analysis))
    if not differences and not features:
        differences = ["Its methods are those of the primary analysis."]
    opening = _joined([sentence(spec.reason or ""), *differences])
    return Section(f"methods-{analysis.key}", analysis.title, [*([Paragraph(opening)] if opening else []), *features])


def _unrepeated(block: Block, said: list[Block]) -> Block:
    if isinstance(block, Paragraph) and block in said:
        return Paragraph("As in the primary analysis.", block.lead)
    return block


def _differences(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    own, primary = _statements(report, analysis), _statements(report, report.primary)
    own["terms"] = _changed_terms(report, analysis.spec.model, own["terms"])
    yield from (text for topic, text in own.items() if text and text != primary.get(topic))
    model = analysis.spec.model
    for name in report.primary.spec.model.shape:
        if name in model.predictors and name not in model.shape:
            yield f"{report.label(name)} enters as a straight line."
    lacking = [name for topic, name in _TOPICS.items() if primary.get(topic) and not own.get(topic)]
    if lacking := [*lacking, *_dropped_sections(analysis.spec, report.primary.spec)]:
        yield f"The analysis has {listed(f'no {name}' for name in lacking)}."


def _dropped_sections(spec: Analysis, primary: Analysis) -> Iterator[str]:
    # A lasso selects too, so "no variable selection" would be untrue of it.
    names = _SECTIONS | ({"selection": "search for terms"} if spec.penalty or spec.averaging else {})
    yield from (name for key, name in names.items() if getattr(primary, key) and not getattr(spec, key))
    if spec.effects and primary.effects and primary.effects.subgroups and not spec.effects.subgroups:
        yield "subgroups"


def _statements(report: Report, analysis: AnalysisReport) -> Statements:
    spec = analysis.spec
    return statements.population(report, spec) | statements.model(report, spec) | _inference(report, analysis)


def _inference(report: Report, analysis: AnalysisReport) -> Statements:
    spec, said = analysis.spec, statements.inference(report, analysis)
    if not (has_inference(spec) and needs_regression(spec) and spec.model.may_need_correction):
        return said
    if spec.model.small_sample == "none":
        return said | {"small_sample": "Intervals and tests are not corrected for a small sample."}
    corrected = "Where few rows decide an estimate, its interval and test are corrected, and the report says how."
    return said | {"small_sample": corrected}


def _changed_terms(report: Report, model: Model, whole_list: str) -> str:
    """What is added and dropped, where that is shorter than the new list."""
    primary = report.primary.spec.model
    changes = {
        "adds": [term for term in model.terms if term not in primary.all_terms and term != model.exposure],
        "omits": [term for term in primary.all_terms if term not in model.all_terms],
    }
    count = sum(map(len, changes.values()))
    if count and count >= len(model.terms):
        return whole_list
    clauses = (f"{verb} {statements.named(report, terms)}" for verb, terms in changes.items() if terms)
    return f"The model {', and '.join(clauses)}." if count else ""


def _joined(sentences: Iterable[str]) -> str:
    return " ".join(filter(None, sentences))
