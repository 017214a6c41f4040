"""Mixed models for repeated measures, against mmrm and emmeans."""

import pytest
from numpy.testing import assert_allclose

from support import reference

R = reference("repeated")
CONTRAST = "TRT - PBO"
TOLERANCE = 2e-5  # of R's optimiser


def assert_agree(found, expected):
    assert_allclose(
        [[each.estimate, each.se, each.df] for each in found],
        [[each["estimate"], each["se"], each["df"]] for each in expected],
        rtol=TOLERANCE,
        atol=TOLERANCE,
    )


@pytest.mark.parametrize("case", R["fits"], ids=lambda case: f"{case['structure']}, {case['df']}, {case['by_arm']}")
def test_each_structure(fev, case):
    fitted = fev.fitted(repeated=f"covariance: {case['structure']}, df: {case['df']}, by_arm: {case['by_arm']}")
    result, joint = fitted.result(), case["interaction"]
    assert_agree(result.coefficients.values(), case["coefficients"])
    assert_allclose(
        [result.fit.loglik, result.fit.aic, result.fit.bic], [case[key] for key in ("loglik", "aic", "bic")]
    )
    assert_allclose(fitted.fit.matrices, case["covariance"], rtol=TOLERANCE, atol=1e-3)
    test = result.tests["ARMCD:AVISIT"]
    assert_allclose(
        [test.statistic, test.df_residual, test.p], [joint[k] for k in ("f_stat", "denom_df", "p_val")], 1e-4
    )
    assert max(result.fit.second_fit.differences.values()) < 1e-4


@pytest.mark.parametrize("weights", ["proportional", "equal"])
def test_means_and_contrasts(fev, weights):
    result, expected = fev.result(f"effects: {{weights: {weights}, visit: [VIS3, VIS4]}}"), R["means"][weights]
    effects = result.effects
    for name, found in {"visits": effects.visits.values(), "last_two": [effects], "average": [effects.average]}.items():
        assert_agree([mean for each in found for mean in each.means.values()], expected[name]["means"])
        assert_agree([each.contrasts[CONTRAST] for each in found], expected[name]["contrasts"])
    assert (result.n, result.fit.repeated.observations) == (197, 537)
    assert sum(arm.n for arm in effects.arms.values()) == 197


def test_subgroups_have_their_own_course(fev):
    effects = fev.result("effects: {subgroups: [SEX]}").effects
    found = effects.subgroups["SEX"]
    assert_agree([level.contrasts[CONTRAST] for level in found.levels.values()], R["subgroups"]["contrasts"])
    assert found.interaction[CONTRAST].p == pytest.approx(R["subgroups"]["p"], rel=1e-4)
    assert sum(level.n for level in found.levels.values()) == 197
    assert effects.contrasts[CONTRAST].estimate == effects.visits["VIS4"].contrasts[CONTRAST].estimate
