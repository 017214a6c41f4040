"""The variance of weighted effects after imputation, against its value in theory."""

import numpy as np
import pytest
from pytest import approx

from imputation.incomplete import context_of, generated, plan_of, with_gaps
from prespec.effects.analyse import estimate_effects
from prespec.effects.pooled import effects_result
from prespec.imputation.rubin import averaging_excess, pool
from prespec.imputation.stack import completed
from prespec.plan.migrations import changed_defaults, stored_analysis


def variance_of(study, method, **missing):
    found = context_of(study, "linear", ["x"], model={"exposure": "arm"}, missing=missing, effects={"method": method})
    fitted = found.fit()
    each = [estimate_effects(found.analysis, fitted.regression.design, rows) for rows in completed(fitted.rows)]
    return effects_result(found.analysis, each).contrasts["active - control"].se ** 2


@pytest.mark.parametrize("method", ["weighted", "doubly_robust"])
def test_the_imputed_part_of_what_weights_add_is_averaged_away(method):
    rng, n, share = np.random.default_rng(3), 4000, 0.4
    whole = generated(n=n) | {"x": rng.uniform(-3, 3, n)}
    whole |= {"arm": 1.0 * (1.6 * whole["x"] > rng.logistic(size=n)), "y": whole["noise"]}
    regression, weighted = (variance_of(whole, each) for each in ("standardised", method))
    gapped, many = with_gaps(whole, "y", share=share), {"imputations": 60, "iterations": 1}
    expected = regression / (1 - share) + (weighted - regression) * (1 - share)
    by_rubin = regression / (1 - share) + (weighted - regression) * (1 + share)
    assert by_rubin > 1.25 * expected
    assert variance_of(gapped, method, **many) == approx(expected, rel=0.12)
    assert variance_of(gapped, method, **many, variance="rubin") == approx(by_rubin, rel=0.12)


def test_the_excess_is_subtracted_but_still_counts_as_monte_carlo_error():
    efficient, excess = np.array([[1.0, 1, -1, -1]]).T, np.array([[1.0, -1, 1, -1]]).T + 5
    steady, within = averaging_excess(efficient + excess, excess, np.array([[10.0]]))
    pooled = pool(steady[:, 0], within[0, 0], np.inf).allowing_for((efficient + excess)[:, 0])
    assert (pooled.estimate, pooled.variance) == approx((5, 10 - 4 / 3 + 4 / 3 + 8 / 3 / 4))
    assert pooled.record()["monte_carlo_se"] == approx((8 / 3 / 4) ** 0.5)


def test_at_most_half_the_variance_goes_in_any_direction():
    within, excess = np.array([[1, 0.9, 0], [0.9, 1, 0], [0, 0, np.nan]]), np.outer([1, -1] * 50, [0.5, -0.5, 1])
    left = averaging_excess(excess, excess, within)[1][:2, :2]
    assert np.linalg.eigvalsh(left) == approx([0.05 + 0.5 / 99, 1.9])


def test_a_registered_plan_keeps_rubins_variance():
    today = plan_of(model={"exposure": "arm"}, effects={"method": "weighted"}).top_level
    stored = today.model_dump(mode="json", by_alias=True)
    del stored["missing"]["variance"]
    assert changed_defaults(stored_analysis(stored), today) == [("missing", "variance", "rubin", "corrected")]
