"""Direct comparisons and named tests, in words."""

from prespec.plan.schema.effects import Effects, NamedTest
from prespec.plan.schema.model import Model

# With no strata, and within them.
_TESTS: dict[NamedTest, tuple[str, str]] = {
    "log_rank": ("the log-rank test", "the stratified log-rank test"),
    "gray": ("Gray’s test", "Gray’s stratified test"),
    "cmh": ("the Cochran–Mantel–Haenszel test", "the Cochran–Mantel–Haenszel test"),
    "fisher": ("Fisher’s exact test", "the exact conditional test"),
    "rank_sum": ("Wilcoxon’s rank-sum test", "van Elteren’s test"),
}


def test_name(name: NamedTest, model: Model) -> str:
    plain, stratified = _TESTS[name]
    test = stratified if model.strata else plain
    return f"{test} of the cause-specific hazard" if model.competing and name == "log_rank" else test


def planned_test(effects: Effects, model: Model) -> str:
    """With its fallback."""
    assert effects.test
    fallback = f", or in a sparse table {test_name('fisher', model)}" if effects.exact_below else ""
    return test_name(effects.test, model) + fallback


def interval_kind(effects: Effects, model: Model) -> str:
    """Goes before "confidence intervals"."""
    if effects.measure == "location_shift":
        return "Hodges–Lehmann"
    if effects.measure == "rmst_difference" and model.strata:
        return "t-based"
    if effects.measure == "odds_ratio":
        return "Robins–Breslow–Greenland"
    return "Miettinen–Nurminen score" if effects.scores(exposure_has_levels=True) else "Wald"
