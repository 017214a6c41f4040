"""An average of candidate models."""

from prespec.families.responses import CONTINUOUS
from prespec.files import Record
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.prediction import Candidate
from prespec.plan.sub_analyses import candidate_analysis
from prespec.report import numbers
from prespec.report.blocks import Block, Bullets, Notice, Paragraph, Ref, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.sections import penalty, selection_methods
from prespec.report.words import capitalised

MOST_TERMS_NAMED = 12
_METHODS = {
    "regression": "regression",
    "penalised": "penalised regression",
    "additive": "additive model",
    "forest": "random forest",
    "discriminant": "linear discriminant analysis",
}
_WEIGHTS = {
    "equal": "The weights are equal.",
    "aic": "The weights are in proportion to exp(−AIC/2).",
    "bic": "The weights are in proportion to exp(−BIC/2), and approximate the candidates’ posterior probabilities.",
    "stacking": "The weights, none negative and with sum 1, are those that give the least deviance when every "
    "candidate is developed afresh in {folds}-fold cross-validation (stacking).",
}


def methods(report: Report, spec: Analysis) -> list[Block]:
    if not spec.averaging:
        return []
    text = (
        f"The model is a weighted average of the following candidates’ {spec.model.response.averaged}. "
        f"{_WEIGHTS[spec.averaging.weights].format(folds=spec.averaging.folds)} "
        "If a candidate cannot be fitted, the average fails."
    )
    return [
        Paragraph(text, lead="Model averaging."),
        Bullets([_described(report, spec, candidate) for candidate in spec.averaging.candidates]),
    ]


def _described(report: Report, spec: Analysis, candidate: Candidate) -> str:
    alone = candidate_analysis(candidate, spec)
    terms = alone.model.all_terms
    named = "all the terms" if terms == spec.model.all_terms else report.terms(terms, "no terms")
    text = [f"‘{candidate.id}’: {_METHODS[candidate.method]} with {named}."]
    if candidate.penalty:
        text.append(penalty.described(report, alone))
    if candidate.selection:
        text.append(selection_methods.described(report, alone))
    if candidate.knots:
        text.append(
            f"A term with no stated shape and at least 10 distinct values is a restricted cubic spline with "
            f"{candidate.knots} knots."
        )
    if candidate.trees:
        tried = "a third" if spec.model.response is CONTINUOUS else "the square root"
        text.append(
            f"It has {numbers.count(candidate.trees)} regression trees, with leaves of at least {candidate.leaf} rows, "
            f"and tries {tried} of the number of columns at each split. The overall mean counts as one more tree."
        )
    return " ".join(text)


def results(report: Report, analysis: AnalysisReport) -> list[Block]:
    averaging, found = analysis.spec.averaging, analysis.raw["averaging"]["candidates"]
    assert averaging
    headings = {"aic": "AIC", "bic": "BIC", "deviance": "Cross-validated\ndeviance"}
    statistics = [key for key in headings if key in found[averaging.candidates[0].id]]
    rows = [
        [
            candidate.id,
            capitalised(_METHODS[candidate.method]),
            _fitted(report, found[candidate.id]),
            *(numbers.number(found[candidate.id][key], 5) for key in statistics),
            numbers.fixed(found[candidate.id]["weight"], 3),
        ]
        for candidate in averaging.candidates
    ]
    columns = ["Candidate", "Method", "Terms in the fitted model", *map(headings.__getitem__, statistics), "Weight"]
    notes = [report.note(analysis, False, model=False), _WEIGHTS[averaging.weights].format(folds=averaging.folds)]
    table = Table(f"weights-{analysis.key}", f"Candidates and their weights: {analysis.name}", columns, rows, notes)
    text: list[str | Ref] = ["The model is a weighted average of the candidates in ", Ref(table.key), "."]
    return [Paragraph(text, lead="Model averaging."), table, *_forest_caution(analysis.spec)]


def _forest_caution(spec: Analysis) -> list[Block]:
    has_forest = spec.averaging and any(each.method == "forest" for each in spec.averaging.candidates)
    if not (has_forest and spec.validation and spec.validation.bootstrap):
        return []
    text = (
        "A random forest fits its own rows so closely that the bootstrap underestimates its optimism. The corrected "
        "performance of the forest, and of the average, is still too favourable; cross-validation is the better guide."
    )
    return [Notice(text)]


def _fitted(report: Report, candidate: Record) -> str:
    terms, chosen = candidate["terms"], candidate["penalty"]
    text = report.terms(terms) if len(terms) <= MOST_TERMS_NAMED else numbers.counted(len(terms), "term")
    return text + (f" (λ = {numbers.number(chosen['lambda'])}, mix {numbers.stated(chosen['mix'])})" if chosen else "")
