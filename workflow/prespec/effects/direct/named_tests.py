"""The tests that `effects.test` can name. A new one is a case of `_run`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import assert_never

from prespec.data.analysis_data import AnalysisData
from prespec.effects.arms import TailAreas, effects_of, measure_of
from prespec.effects.direct.gray import gray
from prespec.effects.direct.ranks import RankSum
from prespec.effects.direct.strata import Stratum, strata_of
from prespec.effects.direct.survival import log_rank
from prespec.effects.direct.tables import TwoByTwoTables
from prespec.effects.estimates import Estimates, Key
from prespec.plan.schema.effects import NamedTest, rises_as_hazard_falls
from prespec.plan.schema.plan import Analysis
from prespec.results.decisions import Decision


def with_named_tests(analysis: Analysis, estimates: Estimates, groups: Mapping[str | None, AnalysisData]) -> Estimates:
    """`groups` has the rows of each level of a subgroup variable, or all the rows under None."""
    effects, tests, decisions = effects_of(analysis), {}, []
    if not effects.test:
        return estimates
    for level, rows in groups.items():
        for pair in effects.contrasts:
            if not (strata := strata_of(analysis, rows, pair)):
                continue
            key, name = Key(pair, effects.measure, level), effects.test
            if effects.exact_below:
                name, decision = _exact_if_sparse(analysis, key, strata, effects.exact_below)
                decisions.append(decision)
            tests[key] = name, _run(name, analysis, strata)
    return replace(estimates, tests=tests, decisions=[*estimates.decisions, *decisions])


def _run(name: NamedTest, analysis: Analysis, strata: list[Stratum]) -> TailAreas:
    outcome = str(analysis.model.outcome)
    match name:
        case "log_rank":
            if rises_as_hazard_falls(measure_of(analysis)):  # a one-sided test follows the measure
                strata = [Stratum(second, first) for first, second in strata]
            return log_rank(analysis.model, strata)
        case "gray":
            return gray(analysis.model, strata)
        case "cmh":
            return TwoByTwoTables.of(strata, outcome).cmh()
        case "fisher":
            return TwoByTwoTables.of(strata, outcome).fisher()
        case "rank_sum":
            return RankSum.of(strata, outcome).test()
        case _:
            assert_never(name)


def _exact_if_sparse(analysis: Analysis, key: Key, strata: list[Stratum], least: float) -> tuple[NamedTest, Decision]:
    """The criterion rests on the tables' margins alone, so it cannot favour a result."""
    found = TwoByTwoTables.of(strata, str(analysis.model.outcome)).mantel_fleiss()
    name: NamedTest = "fisher" if found < least else "cmh"
    criterion = "Mantel and Fleiss’s criterion" if analysis.model.strata else "the least expected count"
    rule = f"The exact test replaces the chi-squared test if {criterion} is below the threshold"
    where = "" if key.level is None else f" in the subgroup ‘{key.level}’"
    test = "Exact test" if name == "fisher" else "Cochran–Mantel–Haenszel test"
    choice = f"{test} of ‘{key.arms[0]}’ against ‘{key.arms[1]}’{where}, since {criterion} is {found:.3g}"
    return name, Decision.of("exact test", rule, choice, least, details={"criterion": found, "test": name})
