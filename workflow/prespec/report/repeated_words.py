"""A mixed model for repeated measures, in words."""

from prespec.plan.schema.model import Model
from prespec.plan.schema.repeated import STRUCTURE_WORDS, DfMethod, Repeated, StructureName
from prespec.report.words import listed

DF_NAMES: dict[DfMethod, str] = {"kenward_roger": "Kenward–Roger", "satterthwaite": "Satterthwaite"}
ERRORS: dict[DfMethod, str] = {
    "kenward_roger": "Standard errors and degrees of freedom are Kenward and Roger’s, in their linear (first-order) "
    "form, from the observed information.",
    "satterthwaite": "Standard errors are model-based, and degrees of freedom are Satterthwaite’s.",
}
MODEL_NAME = "mixed model for repeated measures"
MISSING = (
    "Every visit with an outcome and all the model’s terms is used, and nothing is imputed; anyone with no such visit "
    "is left out. The estimates are valid if the other visits are missing at random, given the terms and the outcomes "
    "that were observed."
)


def covariance_name(repeated: Repeated, used: StructureName | None) -> str:
    """Such as "unstructured covariance by arm". Before there is a fit, it is the plan's first."""
    return f"{STRUCTURE_WORDS[used or repeated.covariance[0]]} covariance{' by arm' if repeated.by_arm else ''}"


def covariance_statement(model: Model, visit: str) -> str:
    if not (repeated := model.repeated):
        return ""
    first, *others = (STRUCTURE_WORDS[name] for name in repeated.covariance)
    text = (
        f"The model is fitted by restricted maximum likelihood (REML). The covariance between the levels of {visit} is "
        f"{first}, and {'is estimated in each arm' if repeated.by_arm else 'is the same for everyone'}. "
    )
    if not others:
        return f"{text}If it does not converge, the analysis gives no estimate."
    tried = ", and failing that the ".join(others)
    return f"{text}If it does not converge, the {tried} structure is used. The report records each step."


def at_visits(visits: tuple[str, ...], variable: str) -> str:
    """Such as " at Week 24", or nothing. A bare number follows the variable's label."""
    visits = tuple(visit if any(map(str.isalpha, visit)) else f"{variable} {visit}" for visit in visits)
    if len(visits) < 2:
        return f" at {visits[0]}" if visits else ""
    return f" averaged over {listed(visits)}"
