"""One participant's outcome is changed, and no published number may follow it, alone or by subtraction.

Every number in the results is compared, so a new one that gives the outcome away fails here without being listed.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from cohorts import checked, context_of, plan_of
from prespec.analysis.disclosures import disclosures_of, external_disclosures
from prespec.analysis.fit import fit_analysis
from prespec.analysis.refit_disclosures import refit_disclosures
from prespec.analysis.summaries import count_summary, summary_disclosures
from prespec.data.describe import describe_rows, numeric_summary
from prespec.data.population import located_rows
from prespec.data.records import participant_numbers
from prespec.disclosure.gate import publishable
from prespec.disclosure.groups import multiple
from prespec.disclosure.names import Names
from prespec.disclosure.solvable import decided_alone, subtractable
from prespec.disclosure.suppression import Disclosures, Suppression, step_for, suppressed
from prespec.errors import FitFailure
from prespec.results.analysis import FitResult
from prespec.results.validation import ExternalResult
from prespec.sensitivity.analyses import sensitivity_analyses
from prespec.strategy.context import Context

N = 60
LINEAR = {"family": "linear", "outcome": "y", "exposure": "arm", "terms": ["age", "rare"]}
# Counts of events are always published, and their likelihood has a term for each row.
OF_COUNTS = re.compile(r"\.fit\.(loglik|aic|bic)$|\.baseline\.outcomes\.")
CONVERGENCE = re.compile(r"\.second_fit\.")


def trial(own=90.0):
    """The first participant alone is rare, and is the only one outside the safety set. Theirs is the top outcome."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"arm": np.arange(N) % 2, "age": rng.normal(60, 9, N), "rare": 1 * (np.arange(N) == 0)})
    frame["y"] = rng.normal(50, 8, N) + 3 * frame.arm
    frame["k"] = rng.poisson(6, N) + 1.0
    frame["old"] = 1 * (frame.age > 60)
    frame.loc[0, ["y", "k"]] = own
    return frame.assign(common=1 - frame.rare)


def published(frame, model, **sections):
    plan = plan_of(frame, model, **sections)
    table, results, outputs = checked(frame[list(plan.variables)], plan), {"analyses": {}, "summaries": {}}, {}
    for analysis in plan.analyses:
        rows, positions = located_rows(table, plan, analysis)
        context, described = Context.of(plan, analysis, rows), describe_rows(table, plan, analysis)
        result, whose = fit_analysis(context), participant_numbers(table)[positions]
        results["analyses"][analysis.id] = result.to_json() | {"rows": described.to_json()}
        outputs["analyses", analysis.id] = disclosures_of(context, result, described.baseline, whose)
    for summary in plan.summaries:
        results["summaries"][summary.id] = count_summary(table, plan, summary).to_json()
        outputs["summaries", summary.id] = summary_disclosures(table, plan, summary)
    outputs = {place: Disclosures.from_bytes(each.to_bytes()) for place, each in outputs.items()}
    public = suppressed(publishable(results, Names({})), outputs)
    for each in (each for each in public["analyses"].values() if "failure" not in each):
        FitResult.model_validate({key: value for key, value in each.items() if key != "rows"})
    return public


def numbers(value, path=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {at: each for key, item in items for at, each in numbers(item, f"{path}.{key}").items()}
    return {path: value} if isinstance(value, float) and not CONVERGENCE.search(path) else {}


def moved(model, **sections):
    frames = [trial(own) for own in (90.0, 97.0)]
    for frame in frames if "missing" in sections else ():
        frame.loc[[11, 12, 13], "y"] = np.nan
    before, after = (numbers(published(frame, model, **sections)) for frame in frames)
    assert len(before) > 20
    return [at for at in before | after if before.get(at) != approx(after.get(at), rel=1e-5, abs=1e-6)]


COUNTS = {"k": {"type": "count"}, "age": {"type": "continuous"}, "arm": {"type": "binary"}, "rare": {"type": "binary"}}
SECOND = [{"id": "second", "role": "sensitivity", "population": [{"keep": "rare == 0"}]}]
SUMMARY = {"summaries": [{"id": "all", "by": "arm", "variables": ["y"]}]}


@pytest.mark.parametrize(
    ("model", "sections"),
    [
        (LINEAR, {"effects": {"subgroups": ["old"]}} | SUMMARY),
        (LINEAR | {"terms": ["age", "common"]}, {"effects": {"weights": "equal"}}),
        (LINEAR | {"terms": ["rare"], "standard_errors": "robust"}, {"effects": {}}),
        (LINEAR, {"effects": {}, "missing": {"method": "impute", "imputations": 2}}),
        (LINEAR | {"shape": {"age": {"spline": 3}}}, {}),
        (LINEAR | {"family": "poisson", "outcome": "k"}, {"variables": COUNTS}),
    ],
)
def test_no_number_follows_the_outcome_of_the_only_participant_of_a_level(model, sections):
    found = moved(model, **sections)
    assert [at for at in found if model["family"] == "linear" or not OF_COUNTS.search(at)] == []


def test_the_other_coefficients_are_those_of_least_squares_and_the_report_is_told_why():
    frame = trial()
    found = published(frame, LINEAR)["analyses"]["primary"]
    X = np.column_stack([np.ones(N), frame.arm, frame.age, frame.rare])
    expected = dict(zip(("intercept", "arm", "age"), np.linalg.lstsq(X, frame.y)[0], strict=False)) | {"rare": None}
    assert {name: each["estimate"] for name, each in found["coefficients"].items()} == approx(expected)
    assert any(check["check"] == "Withheld" and "rare" in check["message"] for check in found["checks"])


def test_a_level_of_two_is_withheld_and_one_of_three_is_not():
    for size, is_withheld in ((2, True), (3, False)):
        found = published(trial().assign(rare=1 * (np.arange(N) < size)), LINEAR)["analyses"]["primary"]
        assert (found["coefficients"]["rare"]["estimate"] is None) == is_withheld
        assert found["coefficients"]["arm"]["p"]


def test_nothing_is_withheld_without_cause():
    assert "suppressed" not in published(
        trial(), LINEAR | {"terms": ["age"]}, effects={"subgroups": ["old"]}, **SUMMARY
    )


@pytest.mark.parametrize(
    ("model", "sections"),
    [
        ({"family": "linear", "outcome": "y", "exposure": "rare"}, {}),
        (LINEAR | {"terms": ["old", "arm:old"]}, {}),
        ({"family": "linear", "outcome": "y", "terms": ["age", "rare"]}, {"intent": "prediction"}),
        (LINEAR | {"exposure": None}, {"intent": "prediction", "penalty": {"mix": 0, "lambda": 0.1}}),
    ],
)
def test_an_exposure_or_an_exported_model_that_describes_one_participant_is_refused(model, sections):
    frame = trial()
    frame["old"] = np.where(frame.arm == 0, frame.rare, frame.old)
    with pytest.raises(FitFailure, match="Merge that level"):
        published(frame, model, **sections)


def test_the_second_of_two_sets_that_differ_by_one_keeps_its_medians_and_a_rounded_contrast():
    frame, plain = trial(), LINEAR | {"terms": []}
    sets = {"safety": {"keep": "rare == 0"}}
    summaries = [
        {"id": id, "by": "arm", "variables": ["age"]} | more for id, more in (("a", {}), ("b", {"set": "safety"}))
    ]
    second = [{"id": "second", "role": "sensitivity", "set": "safety"}]
    found = published(frame, plain, effects={}, sets=sets, summaries=summaries, analyses=second)
    assert not any(path.startswith(("analyses.primary", "summaries.a")) for path in found["suppressed"])
    ages = found["summaries"]["b"]["variables"]["age"]
    assert [each["mean"] for each in ages.values()] == [None, approx(frame.age[frame.arm == 1].mean()), None]
    assert all(each["median"] for each in ages.values())
    (contrast,) = found["analyses"]["second"]["effects"]["contrasts"].values()
    exact = np.diff(frame[1:].groupby("arm").y.mean())[0]
    assert (contrast["estimate"], contrast["rounded_to"], contrast["p"]) == (round(exact), 1, None)


@pytest.mark.parametrize("method", ["forward", "best_subsets"])
def test_a_search_among_a_level_of_one_keeps_its_moves_and_no_statistic(method):
    found = published(trial(), LINEAR, selection={"method": method})["analyses"]["primary"]["selection"]
    assert "rare" in found["selected"]
    assert [at for at in numbers(found) if not re.search(r"^\.full_model|threshold$", at)] == []


@pytest.mark.parametrize(("absent", "is_rounded"), [([0], True), ([0, 2], True), ([0, 1], True), ([0, 2, 4], False)])
def test_an_analysis_of_covariance_is_rounded_if_one_or_two_short_with_an_interval_that_holds_the_exact(
    absent, is_rounded
):
    frame = trial().assign(rare=1 * np.isin(np.arange(N), absent))
    model = LINEAR | {"terms": ["age"], "standard_errors": "model"}
    both = published(frame, model, effects={}, analyses=SECOND)
    alone = published(frame, model, effects={}, population=SECOND[0]["population"])
    (shown,), (exact,) = (
        each["effects"]["contrasts"].values() for each in (both["analyses"]["second"], alone["analyses"]["primary"])
    )
    assert not any(path.startswith("analyses.primary") for path in both.get("suppressed", ()))
    assert (shown != exact, shown["p"] is None, shown["rejected"]) == (is_rounded, is_rounded, exact["rejected"])
    assert shown["ci_low"] <= exact["ci_low"] < exact["ci_high"] <= shown["ci_high"]


def test_subtraction_tells_less_of_an_outcome_than_the_arms_mean_does():
    rng, size, errors = np.random.default_rng(2), 50, []
    for y in rng.normal(size=(500, 2, size)):
        kept, se = y[0, 1:], np.sqrt(2 * y.var(axis=1, ddof=1).mean() / size)
        rounded = multiple(kept.mean() - y[1].mean(), step_for(-1.98 * se, 1.98 * se, size))
        errors.append(y[0].sum() - (rounded + y[1].mean()) * (size - 1) - y[0, 0])
    assert np.std(errors) > 1


@pytest.mark.parametrize(
    ("model", "sections"),
    [
        ({"family": "logistic", "outcome": "old", "terms": ["y"]}, {"effects": {"method": "standardised"}}),
        ({"family": "cox", "outcome": "old", "time": "y"}, {"effects": {"landmarks": [50]}}),
        ({"family": "linear", "outcome": "y", "terms": ["age"], "random": "site"}, {"effects": {}}),
    ],
)
def test_of_other_models_that_are_one_short_nothing_follows_a_slight_change(model, sections):
    def second(shift):
        frame = trial().assign(site=np.arange(N) // 6)
        frame.loc[frame.old * (frame.arm == 0) == 1, "y"] += shift
        frame["y"] += frame.site
        found = published(frame, model | {"exposure": "arm"}, analyses=SECOND, **sections)
        return numbers(found["analyses"]["second"])

    before, after = second(0), second(0.001)
    found = [at for at in before if before[at] != approx(after[at], rel=1e-9)]
    assert [at for at in found if not re.search(r"\.(median|q1|q3|quartiles\..+)$", at)] == []


def test_a_summary_gives_way_to_the_covariates_mean_that_the_primary_analysis_implies():
    summaries = [{"id": "all", "by": "arm", "variables": ["age"]}]
    frame, population = trial(), SECOND[0]["population"]
    found = published(frame, LINEAR | {"terms": ["age"]}, effects={}, population=population, summaries=summaries)
    assert [each["mean"] is None for each in found["summaries"]["all"]["variables"]["age"].values()] == [1, 0, 1]
    assert not any(path.startswith("analyses") for path in found["suppressed"])


def test_an_intercept_does_not_give_the_age_of_the_one_who_lacks_a_marker():
    frame = trial().assign(marker=np.r_[np.nan, np.arange(1, N) % 7], event=1 * (np.arange(N) % 3 == 0))
    variables = {name: {"type": "continuous"} for name in ("age", "marker")}
    variables |= {name: {"type": "binary"} for name in ("arm", "event")}
    model = {"family": "logistic", "outcome": "event", "exposure": "arm", "terms": ["age"]}
    analyses = [{"id": "second", "role": "sensitivity", "model": {"terms": ["age", "marker"]}}]
    found = published(frame, model, variables=variables, effects={}, analyses=analyses)["analyses"]
    assert [each["coefficients"]["intercept"]["estimate"] is None for each in found.values()] == [False, True]
    assert found["second"]["effects"]["contrasts"]["1 - 0"]["p"]


def test_medians_are_withheld_where_one_participant_has_most_of_the_weight():
    values = np.arange(20.0)
    assert [numeric_summary(values, np.r_[top, np.ones(19)]).median for top in (5, 20)] == [7.5, None]


def test_the_p_value_of_a_rounded_contrast_does_not_stay_as_anothers_adjusted_one():
    tests = {"a": (0.0031, 0.0093), "b": (0.0123, 0.0246), "c": (0.0177, 0.0246)}  # Holm's
    family = {id: {"p": p, "p_adjusted": adjusted} for id, (p, adjusted) in tests.items()}
    analyses = {id: {"checks": [], "found": each | {"estimate": 1.0, "hypothesis": id}} for id, each in family.items()}
    outputs = {("analyses", "b"): Disclosures([], [Suppression([], rounded=[(("found",), 0.5)])])}
    found = suppressed({"analyses": analyses, "multiplicity": {"hypotheses": family}}, outputs)
    for each in (found["multiplicity"]["hypotheses"].values(), [each["found"] for each in analyses.values()]):
        assert [(one["p"], one["p_adjusted"]) for one in each] == [tests["a"], (None, None), (0.0177, None)]


def test_a_penalised_model_that_is_one_short_is_withheld():
    model = {"family": "linear", "outcome": "y", "terms": ["age", "arm"]}
    found = published(trial(), model, intent="prediction", penalty={"mix": 0, "lambda": 0.1}, analyses=SECOND)
    assert found["analyses"]["primary"]["equation"]
    assert list(found["analyses"]["second"]) == ["failure"]


def test_refits_without_one_participant_are_rounded_and_the_rest_are_exact():
    frame = trial(own=140).assign(site=np.r_[0, 1 + np.arange(1, N) % 3], gap=np.r_[np.nan, np.arange(1, N) % 5])
    probes = {"influential": {"above": 0.5}, "leave_out": "site", "specifications": {"optional": ["age", "gap"]}}
    variables = {name: {"type": "continuous"} for name in ("y", "age", "gap")}
    variables |= {"arm": {"type": "binary"}, "site": {"type": "count"}}
    context = context_of(frame[list(variables)], LINEAR | {"terms": ["age"]}, variables=variables, sensitivity=probes)
    exact = sensitivity_analyses(context, None)
    results = {"analyses": {"a": {"checks": [], "sensitivity": exact.to_json()}}}
    found = suppressed(results, {("analyses", "a"): refit_disclosures(exact, N, None)})["analyses"]["a"]["sensitivity"]
    tiny, *others = (each["contrasts"]["1 - 0"] for each in found["leave_out"].pop("refits"))
    assert tiny["estimate"] == approx(exact.influential.contrasts["1 - 0"].estimate)  # which the gate withholds
    assert tiny["estimate"] not in map(approx, numbers(found).values())
    assert ["rounded_to" in each for each in others] == [True, False, False]
    assert found["influential"]["contrasts"]["1 - 0"]["estimate"] == approx(tiny["estimate"], abs=1)


def test_the_largest_influences_are_bounds_that_do_not_follow_an_outlier():
    def influence(own):
        fitted = fit_analysis(context_of(trial(own), LINEAR | {"terms": ["age"]})).diagnostics.influence
        return fitted.cooks_distance, fitted.leverage.largest, [each.in_se for each in fitted.dfbeta.values()]

    frame = trial()
    X = np.column_stack([np.ones(N), frame.arm, frame.age])
    leverage, residuals = np.diag(X @ np.linalg.pinv(X)), frame.y - X @ np.linalg.pinv(X) @ frame.y
    cooks = residuals**2 * leverage / (1 - leverage) ** 2 / (3 * (residuals**2).sum() / (N - 3))
    assert influence(90) == influence(90.5)
    assert cooks.max() <= influence(90)[0] < 2.5 * cooks.max()


@pytest.mark.parametrize(("fewer", "is_withheld"), [(0, False), (2, True), (3, False)])
def test_the_second_of_two_external_sets_that_are_nearly_the_same_is_withheld(fewer, is_withheld):
    frame, other = trial()[["y", "arm", "age"]], trial()[["y", "arm", "age"]].round()
    plan = plan_of(frame, LINEAR | {"terms": ["age"]})
    context = Context.of(plan, plan.top_level, located_rows(checked(frame, plan), plan, plan.top_level)[0])
    tables = {"study": checked(other, plan), "second": checked(other[fewer:][::-1], plan)}
    plan = plan.model_copy(update={"data": plan.data | {"second": plan.data["study"]}})
    outputs = {
        ("analyses", "primary", name): external_disclosures(
            replace(context, plan=plan), replace(table, name=name), ExternalResult.model_construct()
        )
        for name, table in tables.items()
    }
    results = {"analyses": {"primary": {"checks": [], "validation": {"external": {name: {} for name in tables}}}}}
    found = suppressed(results, outputs)["analyses"]["primary"]["validation"]["external"]
    assert ["failure" in each for each in found.values()] == [False, is_withheld]


@pytest.mark.parametrize("terms", [[], ["old"], ["age"]])
def test_of_the_second_analysis_nothing_follows_a_slight_change_in_a_sum(terms):
    def second(shift):
        frame = trial()
        frame.loc[2, "y"] += shift
        return numbers(published(frame, LINEAR | {"terms": terms}, effects={}, analyses=SECOND)["analyses"]["second"])

    before, after = second(0), second(0.01)
    found = [at for at in before if before[at] != approx(after[at], rel=1e-9)]
    assert [at for at in found if not re.search(r"\.(median|q1|q3)$", at)] == []


def test_a_participant_with_several_rows_decides_a_coefficient_though_no_leverage_is_one():
    whose = np.repeat(np.arange(10), 3)
    X = np.column_stack([np.tile([0.0, 1, 2], 10), whose == 4, whose < 2])
    rows, columns = decided_alone(X, whose)
    assert (set(whose[rows]), columns.tolist()) == ({4}, [False, False, True, False])


@given(st.lists(st.sets(st.integers(0, 7)), min_size=1, max_size=7))
def test_no_combination_of_the_published_sums_is_of_one_or_two_members(groups):
    withheld = subtractable([np.array(sorted(group), dtype=int) for group in groups])
    kept = np.array([[0] * 8, *([at in group for at in range(8)] for group, due in zip(groups, withheld) if not due)])  # noqa: B905
    rank = np.linalg.matrix_rank(kept)
    assert all(np.linalg.matrix_rank(np.delete(kept, [i, j], axis=1)) == rank for i in range(8) for j in range(i))


def test_robust_errors_beside_the_models_are_withheld_alike():
    frame = trial().assign(k=np.r_[90.0, (np.arange(1, N) % 7) ** 2])
    model = {"family": "poisson", "outcome": "k", "terms": ["age", "rare"]}
    robust = published(frame, model, variables=COUNTS)["analyses"]["primary"]["robust"]
    assert robust["coefficients"]["rare"]["estimate"] is None and robust["coefficients"]["age"]["se"] > 0
