"""Direct comparisons and named tests: against R, and where the data are at their limits."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from prespec.analysis.fit import fit_analysis
from prespec.data.analysis_data import AnalysisData
from prespec.effects.direct.ranks import RankSum
from prespec.effects.direct.strata import Stratum
from prespec.effects.direct.tables import TwoByTwoTables
from prespec.errors import FitFailure, Refusal
from prespec.sensitivity.analyses import sensitivity_analyses
from prespec.strategy.context import Context
from real_studies import context_of
from support import reference

R = reference("direct")
NAME = "Lev+5FU - Obs"
VARIABLES = "  site: {type: categorical, column: extent, levels: [1, 2, 3, 4]}\n  nodes: {type: count}\n"
DEATH = "family: logistic, outcome: status"
DAYS = "family: linear, outcome: time"
SURVIVAL = "family: cox, outcome: status, time: months"
SITES = ", strata: [site]"


@pytest.fixture
def context(colon):
    def context(model, effects, rest="", change=lambda rows: rows):
        plan = colon.plan(f"{VARIABLES}model: {{exposure: rx, {model}}}\neffects: {{{effects}}}\n{rest}")
        return Context.of(plan, plan.top_level, change(context_of(plan).rows))

    return context


@pytest.fixture
def direct(context):
    def direct(model, effects="", *others, **options):
        return fit_analysis(context(model, f"method: direct, {effects}", *others, **options))

    return direct


def interval(effect):
    return [effect.estimate, effect.ci_low, effect.ci_high]


def test_stratified_tables_agree_with_r(direct):
    effects = direct(DEATH + SITES, "test: cmh").effects
    contrast, others = effects.contrasts[NAME], effects.other_measures
    assert_allclose([contrast.test.statistic, contrast.p], [R["cmh"]["statistic"], R["cmh"]["p"][0]])
    assert_allclose(interval(contrast)[1:], R["risk_difference"], atol=1e-7)
    assert_allclose(interval(others["risk_ratio"][NAME])[1:], R["risk_ratio"], atol=1e-7)
    assert_allclose(interval(others["odds_ratio"][NAME]), R["odds_ratio"])
    assert_allclose(interval(effects.means["Obs"])[1:], R["clopper_pearson"])


@pytest.mark.parametrize(
    ("model", "test", "expected"),
    [
        (DEATH + SITES, "cmh", R["cmh"]["p"]),
        (DEATH, "fisher", R["fisher"]),
        (DEATH + SITES, "fisher", R["exact_in_strata"]),
    ],
)
def test_each_side_has_the_p_value_of_r(direct, model, test, expected):
    found = (direct(model, f"test: {test}", f"inference: {{sides: {side}}}") for side in ("two", "less", "greater"))
    assert_allclose([each.effects.contrasts[NAME].p for each in found], expected)


def test_ranks_agree_with_r(direct):
    assert direct("family: linear, outcome: age").effects.contrasts[NAME].p == pytest.approx(R["rank_sum"])
    assert_allclose(interval(direct(DAYS).effects.contrasts[NAME]), R["location_shift"])
    stratified = direct(DAYS + SITES, "test: rank_sum").effects.contrasts[NAME]
    assert stratified.test.statistic == pytest.approx(R["van_elteren"]["statistic"])
    assert_allclose(interval(stratified), R["van_elteren"]["shift"], atol=1e-4)


@given(*[st.lists(st.integers(-30, 30).map(lambda tenths: tenths / 10), min_size=1, max_size=9)] * 2)
def test_the_shift_is_the_median_of_all_differences(first, second):
    found = RankSum.of([Stratum(*(AnalysisData.of({"y": arm}) for arm in (first, second)))], "y").hodges_lehmann()
    assert found.estimate == pytest.approx(np.median(np.subtract.outer(first, second)), abs=1e-12)


def test_the_log_rank_test_stands_beside_a_hazard_ratio(context):
    found = [fit_analysis(context(SURVIVAL + strata, "test: log_rank")).effects for strata in ("", SITES)]
    assert_allclose([each.contrasts[NAME].test.statistic for each in found], R["log_rank"])
    assert found[0].measure == "hazard_ratio"


def test_the_log_rank_test_outlives_an_infinite_hazard_ratio(context, direct):
    def cured(rows):
        return rows.replace({"status": rows["status"] * (rows["rx"] != 2)})

    found = fit_analysis(context(SURVIVAL, "test: log_rank", change=cured))
    beside = direct(SURVIVAL, "measure: risk_difference, horizon: 24, test: log_rank", change=cured)
    assert found.effects.contrasts[NAME].estimate is None
    assert found.effects.contrasts[NAME].test == beside.effects.contrasts[NAME].test
    assert [check.check for check in found.checks] == ["Outcome regression"]


def test_survival_summaries_agree_with_r(direct):
    effects = direct(SURVIVAL, "measure: rmst_difference, horizon: 60, landmarks: [12, 60, 500]").effects
    assert_allclose([[mean.estimate, mean.se] for mean in effects.means.values()], R["restricted_means"])
    quartiles = [[interval(each) for each in arm.quartiles.values()] for arm in effects.survival.values()]
    assert np.transpose(quartiles, (2, 0, 1)).tolist() == list(R["quartiles"].values())
    rates = [each for arm in effects.survival.values() for each in arm.landmarks[:2]]
    assert_allclose(
        [[each.estimate, each.se, each.ci_low, each.ci_high, each.at_risk] for each in rates], R["landmarks"]
    )
    assert effects.survival["Obs"].landmarks[2].estimate is None


def test_a_risk_by_the_horizon_is_one_less_the_curve(direct):
    contrast = direct(SURVIVAL, "horizon: 60").effects.contrasts[NAME]
    control, treated = R["landmarks"][1], R["landmarks"][5]
    assert_allclose([contrast.estimate, contrast.se], [control[0] - treated[0], math.hypot(control[1], treated[1])])
    assert contrast.ci_high - contrast.ci_low == pytest.approx(3.92 * contrast.se, rel=0.01)


def test_an_arms_restricted_mean_has_a_logit_interval_unless_walds_is_asked_for(direct):
    asked = "measure: rmst_difference, horizon: 60"
    plain, usual = (direct(SURVIVAL, asked + more).effects.means.values() for more in (", interval: wald", ""))
    for (mean, se), wald, found in zip(R["restricted_means"], plain, usual, strict=True):
        half_width = np.array([-1, 1]) * 1.959964 * se
        assert_allclose([wald.ci_low, wald.ci_high], mean + half_width, rtol=1e-6)
        odds = mean / (60 - mean) * np.exp(half_width * 60 / (mean * (60 - mean)))
        assert_allclose([found.ci_low, found.ci_high], 60 * odds / (1 + odds), rtol=1e-6)


def test_restricted_means_in_strata_have_mantel_haenszel_weights(direct):
    contrast = direct(SURVIVAL + ", strata: [sex]", "measure: rmst_difference, horizon: 60").effects.contrasts[NAME]
    mean, se, n = np.reshape(np.transpose(R["restricted_by_sex"]), (3, 2, 2))
    weights = n.prod(axis=0) / n.sum(axis=0) / np.sum(n.prod(axis=0) / n.sum(axis=0))
    variance = weights**2 @ (se**2 * n / (n - 1)).sum(axis=0)
    assert_allclose([contrast.estimate, contrast.se**2], [weights @ (mean[0] - mean[1]), variance])


def test_a_one_sided_log_rank_test_follows_the_measure(direct):
    effects = "measure: rmst_difference, horizon: 60, test: log_rank"
    contrast = direct(SURVIVAL, effects, "inference: {sides: greater}").effects.contrasts[NAME]
    assert contrast.estimate > 0 and contrast.p == pytest.approx(contrast.p_two_sided / 2)


@pytest.mark.parametrize("strata", ["", SITES])
@pytest.mark.parametrize("outcome", [0, 1])
def test_an_arm_at_its_bound_has_a_result(direct, strata, outcome):
    def bounded(rows):
        return rows.replace({"status": np.where(rows["rx"] == 2, outcome, rows["status"])})

    effects = direct(DEATH + strata, "measure: odds_ratio", change=bounded).effects
    odds = effects.contrasts[NAME]
    assert odds.estimate is None and odds.p < 1e-20 and (odds.ci_low > 3 if outcome else odds.ci_high < -3)
    assert effects.means["Lev+5FU"].estimate == outcome and effects.other_measures["risk_difference"][NAME].rejected


def test_no_events_at_all_still_bound_the_difference(direct):
    contrast = direct(DEATH + SITES, "test: cmh", change=lambda rows: rows.replace({"status": 0})).effects.contrasts[
        NAME
    ]
    assert -0.03 < contrast.ci_low < 0 == contrast.estimate < contrast.ci_high < 0.03 and contrast.p == 1


@given(
    st.lists(st.tuples(*[st.integers(0, 6)] * 4).filter(lambda t: t[0] + t[1] and t[2] + t[3]), min_size=1, max_size=4)
)
def test_every_score_test_of_no_effect_is_the_cmh_test(cells):
    a, b, c, d = np.array(cells, dtype=float).T
    tables = TwoByTwoTables(a, a + b, c, c + d)
    for measure in ("risk_difference", "risk_ratio", "odds_ratio"):
        assert tables.score_test(measure).statistic(0.0) == pytest.approx(tables.cmh().z, abs=1e-5)


@pytest.mark.parametrize(("model", "effects"), [(DEATH, ""), (DAYS, ""), (SURVIVAL, "horizon: 24")])
def test_a_stratum_with_one_arm_adds_nothing_and_is_reported(direct, model, effects):
    one_arm = direct(model + SITES, effects, change=lambda rows: rows.take((rows["site"] > 0) | (rows["rx"] == 0)))
    without = direct(model + SITES, effects, change=lambda rows: rows.take(rows["site"] > 0))
    assert one_arm.effects.contrasts == without.effects.contrasts
    cautions = ([check.check for check in each.checks if check.is_caution] for each in (one_arm, without))
    assert list(cautions) == [["Arms within strata"], []]


def _cut_short(site, event):
    """One arm's follow-up at this site ends before the horizon."""

    def change(rows):
        short = (rows["site"] == site) & (rows["rx"] == 0)
        ended = {"months": np.minimum(rows["months"], 12), "status": event}
        return rows.replace({name: np.where(short, value, rows[name]) for name, value in ended.items()})

    return change


@pytest.mark.parametrize("effects", ["horizon: 24", "horizon: 24, measure: rmst_difference"])
def test_only_a_small_stratum_may_be_left_out_for_short_follow_up(direct, effects):
    short = direct(SURVIVAL + SITES, effects, change=_cut_short(0, event=0))
    without = direct(SURVIVAL + SITES, effects, change=lambda rows: rows.take(rows["site"] > 0))
    assert short.effects.contrasts[NAME].estimate == pytest.approx(without.effects.contrasts[NAME].estimate)
    assert ["follow-up to the horizon" in check.message for check in short.checks if check.is_caution] == [True]
    assert not any(
        check.is_caution for check in direct(SURVIVAL + SITES, effects, change=_cut_short(0, event=1)).checks
    )
    with pytest.raises(FitFailure, match=r"strata of site that have 8\d% of the weight"):
        direct(SURVIVAL + SITES, effects, change=_cut_short(2, event=0))


def test_a_stratum_that_lacks_an_arm_in_a_subgroup_is_reported(direct):
    found = direct(
        DEATH + SITES,
        "subgroups: [sex]",
        change=lambda rows: rows.take((rows["site"] > 0) | (rows["rx"] == 0) | (rows["sex"] == 0)),
    )
    (caution,) = (check for check in found.checks if check.is_caution)
    assert "is ‘1’: A stratum that lacks an arm" in caution.message


def test_a_small_arms_times_are_not_given_away(direct):
    def cut_to(size):
        return lambda rows: rows.take((rows["rx"] != 1) | (np.cumsum(rows["rx"] == 1) <= size))

    found = direct(SURVIVAL, "horizon: 12", change=cut_to(9)).effects.survival
    assert {arm: len(each.quartiles) for arm, each in found.items()} == {"Obs": 3, "Lev": 0, "Lev+5FU": 3}
    with pytest.raises(FitFailure, match="‘Lev’ has fewer than 5 rows"):
        direct(SURVIVAL, "horizon: 12, measure: rmst_difference", change=cut_to(4))


def test_strata_that_are_the_arms_give_no_result(direct):
    with pytest.raises(FitFailure, match="No stratum of site has both arms"):
        direct(DEATH + SITES, change=lambda rows: rows.replace({"site": rows["rx"]}))


@pytest.mark.parametrize(("model", "measure"), [(DEATH + SITES, "risk_difference"), (DAYS + SITES, "location_shift")])
def test_the_test_against_a_margin_agrees_with_the_interval(direct, model, measure):
    side, sign = ("greater", -1) if model.startswith(DEATH) else ("less", 1)
    plain = direct(model).effects.contrasts[NAME]
    limit = plain.ci_low if sign < 0 else plain.ci_high
    for scale in (0.99, 1.01):
        margin = f"{{value: {limit * scale}, measure: {measure}, contrast: [Lev+5FU, Obs]}}"
        found = direct(model, "", f"inference: {{alpha: 0.025, sides: {side}, margin: {margin}}}")
        assert found.effects.contrasts[NAME].non_inferiority.rejected == (scale > 1)


@pytest.mark.parametrize(
    ("model", "effects"),
    [(DEATH + SITES, "test: fisher"), (DAYS, "test: rank_sum"), (SURVIVAL, "measure: rmst_difference, horizon: 60")],
)
def test_a_subgroup_is_the_analysis_of_its_rows(direct, model, effects):
    found = direct(model, f"{effects}, subgroups: [sex]").effects.subgroups["sex"]
    alone = direct(model, effects, "population: [{keep: sex == 1}]").effects
    assert found.levels["1"].contrasts == alone.contrasts
    women, men = (level.contrasts[NAME] for level in found.levels.values())
    wald = (women.estimate - men.estimate) ** 2 / sum(((e.ci_high - e.ci_low) / 3.92) ** 2 for e in (women, men))
    assert found.interaction[NAME].statistic == pytest.approx(wald, rel=0.25)


def test_ties_make_no_false_interaction(direct):
    def p(seed):
        def simulate(rows):
            return rows.replace({"time": np.random.default_rng(seed).poisson(1 + rows["sex"]) + (rows["rx"] == 2)})

        found = direct(DAYS, "subgroups: [sex], contrasts: [[Lev+5FU, Obs]]", change=simulate)
        return found.effects.subgroups["sex"].interaction[NAME].p

    assert 0.3 < np.median([p(seed) for seed in range(15)]) < 0.8


def test_centres_are_left_out_with_no_regression(context):
    planned = context(DEATH + SITES, "method: direct", "sensitivity: {leave_out: site, e_value: true}")
    found = sensitivity_analyses(planned, None)
    assert found.leave_out.ranges[NAME].count == 4 and found.e_value.measure == "risk_ratio"


@pytest.mark.parametrize(("rows", "name"), [(24, "fisher"), (900, "cmh")])
def test_a_sparse_table_has_the_exact_test_by_a_logged_decision(direct, rows, name):
    found = direct(DEATH, "test: cmh, exact_below: 5", change=lambda all_rows: all_rows.take(np.arange(rows)))
    assert found.effects.contrasts[NAME].test.name == name
    assert [each.details["test"] for each in found.decisions if each.topic == "exact test"] == [name] * 2


@pytest.mark.parametrize(("least", "pooled"), [(10, []), (30, ["1", "4"]), (100, ["1", "2", "4"])])
@pytest.mark.parametrize(("model", "method"), [(SITES, "direct"), (", terms: [site]", "conditional")])
def test_small_sites_are_pooled_by_a_logged_decision(context, model, method, least, pooled):
    def merged(rows):
        small = np.isin(rows["site"] + 1, list(map(int, pooled)))
        return rows.replace({"site": np.where(small, 0, rows["site"])})

    found = fit_analysis(context(f"{DEATH}{model}, pool_below: {{site: {least}}}", f"method: {method}"))
    by_hand = fit_analysis(context(DEATH + model, f"method: {method}", change=merged))
    assert [each.details["levels"] for each in found.decisions if each.topic == "pooling"] == [pooled]
    assert_allclose(interval(found.effects.contrasts[NAME]), interval(by_hand.effects.contrasts[NAME]))


def test_a_term_that_is_pooled_whole_leaves_the_model(context):
    found = fit_analysis(context(DEATH + ", terms: [site], pool_below: {site: 1000}", ""))
    assert list(found.coefficients) == ["intercept", "rx[Lev]", "rx[Lev+5FU]"]


def test_equal_weights_are_those_of_emmeans(context):
    found = fit_analysis(context("family: linear, outcome: age, terms: [sex, rx:sex, site, nodes]", "weights: equal"))
    assert_allclose([[mean.estimate, mean.se] for mean in found.effects.means.values()], R["equal_weights"])


@pytest.mark.parametrize(("balanced", "ratio"), [(True, 1 / math.sqrt(5)), (False, 1)])
def test_only_strata_that_balance_the_arms_narrow_the_interval(context, balanced, ratio):
    def simulate(rows):
        rng, at = np.random.default_rng(3), np.arange(len(rows))
        sex = at % 2
        arm = at // 2 % 3 if balanced else np.where(rng.random(len(rows)) < 0.1, 2 * sex, at // 2 % 3)
        return rows.replace({"sex": sex, "rx": arm, "time": 4 * sex + rng.normal(size=len(rows))})

    model = DAYS + ", terms: [age]"
    plain = fit_analysis(context(model, "method: standardised, subgroups: [sex]", change=simulate))
    found = fit_analysis(context(model, "method: standardised, randomised_within: [sex]", change=simulate))
    relative = found.effects.contrasts[NAME].se / plain.effects.contrasts[NAME].se
    assert relative == pytest.approx(ratio, rel=0.05) if balanced else relative > ratio
    assert found.decisions[-1].details == {"used": True}


def test_too_few_rows_keep_the_errors_of_simple_randomisation(context):
    def few(rows):
        return rows.take(np.arange(60))

    found, plain = (
        fit_analysis(context(DAYS + ", terms: [age]", f"method: standardised{option}", change=few))
        for option in (", randomised_within: [sex]", "")
    )
    assert found.effects.contrasts == plain.effects.contrasts and "under 10 participants" in found.decisions[-1].choice


@pytest.mark.parametrize(
    ("model", "effects", "rest", "message"),
    [
        (DEATH + ", terms: [age]", "method: direct", "", "cannot adjust for age"),
        (DEATH + ", cluster: site", "method: direct", "", "need independent rows"),
        (DEATH, "method: direct", "missing: {method: impute}", "this analysis imputes"),
        (DEATH, "method: direct", "validation: {bootstrap: 20}", "no regression for `validation`"),
        (DEATH, "method: direct", "sensitivity: {influential: true}", "direct effects lack"),
        (DEATH + SITES, "method: standardised", "", "Use conditional or direct effects"),
        (SURVIVAL, "method: direct", "", "need `horizon`"),
        (SURVIVAL, "method: direct, horizon: 5", "sensitivity: {e_value: true}", "no risk ratio"),
        (SURVIVAL, "test: cmh", "", "as log_rank would"),
        (SURVIVAL + ", terms: [age]", "method: weighted, test: log_rank", "", "ignore the weights"),
        (SURVIVAL + ", cluster: site", "test: log_rank", "", "needs independent rows"),
        (SURVIVAL, "method: standardised, horizon: 5, randomised_within: [sex]", "", "not known for this cox"),
        (DEATH, "test: fisher, exact_below: 5", "", "fallback from `test: cmh`"),
        (DEATH, "landmarks: [5]", "", "only to a time to an event"),
        (DEATH, "method: standardised, weights: equal", "", "only to conditional"),
        (DEATH, "method: standardised, randomised_within: [rx]", "", "follows from the exposure"),
        (DEATH + ", pool_below: {rx: 5}", "", "", "Only a covariate or a stratum"),
        (DEATH + ", terms: [age], pool_below: {age: 5}", "", "", "no levels to pool"),
        ("family: ordinal, outcome: site", "method: direct", "", "add `test: rank_sum`"),
    ],
)
def test_check_refuses_what_has_no_sound_result(context, model, effects, rest, message):
    with pytest.raises(Refusal, match=message):
        context(model, effects, rest)


def test_a_stratum_whose_last_participant_had_the_competing_event_is_compared(colon):
    model = f"{SURVIVAL}, competing: other_cause{SITES}"
    plan = colon.plan(
        f"{VARIABLES}  other_cause: {{type: binary, from: age > 200}}\nmodel: {{exposure: rx, {model}}}\n"
        "effects: {method: direct, horizon: 24}"
    )
    rows = _cut_short(2, event=0)(context_of(plan).rows)
    rows = rows.replace({"other_cause": (rows["site"] == 2) & (rows["rx"] == 0)})
    found = fit_analysis(Context.of(plan, plan.top_level, rows))
    assert found.effects.contrasts[NAME].estimate > 0
    assert not any(check.is_caution for check in found.checks if check.check == "Arms within strata")
