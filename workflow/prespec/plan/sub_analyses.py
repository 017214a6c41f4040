"""The analyses within an analysis: a candidate for averaging, and a point of a specification curve."""

from prespec.plan.schema.model import parts
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.prediction import Candidate


def candidate_analysis(candidate: Candidate, analysis: Analysis) -> Analysis:
    """The analysis that would fit this candidate by itself."""
    own = _candidate_terms(candidate, analysis)
    terms = tuple(term for term in analysis.model.terms if term in own)
    used = {name for term in (*terms, analysis.model.exposure or "") for name in parts(term)}
    shape = {name: shape for name, shape in analysis.model.shape.items() if name in used}
    model = analysis.model.model_copy(update={"terms": terms, "shape": shape})
    method = {"model": model, "selection": candidate.selection, "penalty": candidate.penalty, "averaging": None}
    return analysis.model_copy(update=method)


def _candidate_terms(candidate: Candidate, analysis: Analysis) -> tuple[str, ...]:
    if candidate.terms is not None:
        return candidate.terms
    return tuple(term for term in analysis.model.terms if ":" not in term or not candidate.has_no_products)


def analysis_with_terms(terms: tuple[str, ...], analysis: Analysis) -> Analysis:
    """A variable keeps the shape that it has in the analysis."""
    model = analysis.model.model_copy(update={"terms": terms, "expected_signs": {}})
    shape = {name: shape for name, shape in model.shape.items() if name in model.predictors}
    return analysis.model_copy(update={"model": model.model_copy(update={"shape": shape})})
