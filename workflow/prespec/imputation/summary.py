"""The summary of an imputation: each variable's method, its chains, its values beside the observed, and the checks."""

import re

import numpy as np
from scipy.special import ndtri, stdtrit

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.disclosure import SMALLEST_GROUP
from prespec.disclosure.groups import span
from prespec.estimation.checks import some_of
from prespec.imputation.chains import Draws, Imputations
from prespec.imputation.specification import MAX_STRATA
from prespec.plan.imputation import bearing_variables
from prespec.results.base import Check
from prespec.results.decisions import Decision
from prespec.results.imputation import (
    BoxPlot,
    ChainTrace,
    DiagnosedVariable,
    ImputationSummary,
    ImputedVariable,
    LevelShares,
)

SHOWN_CHAINS = 5
WHISKER = 0.05  # the share of values beyond each
MOSTLY_MISSING = 0.5
DRIFT = 0.25  # of the spread between chains
MEMORY = 0.1  # a correlation
DRIFT_TAIL = 0.0005  # small, since every incomplete variable is tested


def describe_imputations(imputations: Imputations, log: list[Decision]) -> tuple[ImputationSummary, list[Check]]:
    specification, draws = imputations.specification, imputations.draws
    rows, layout = specification.original, specification.layout
    bearing = bearing_variables(specification.analysis, layout.variables)
    variables = {name: _variable(name, draws[name], rows, imputations.count) for name in draws if name in bearing}
    variables |= {
        name: ImputedVariable(method="recomputed", missing=gaps, share=gaps / len(rows))
        for name in specification.derived
        if (gaps := int(np.isnan(rows[name]).sum()))
    }
    for name, each in draws.items():
        log += [
            Decision.of(
                "imputation",
                f"A safeguard in the model that imputes {name}",
                safeguard,
                details={"variable": name, "fits": count, "of": len(each.means)},
            )
            for safeguard, count in each.safeguards.items()
        ]
    rule = "A variable’s imputation model gains the squares and products that the observed values call for"
    log += [
        Decision.of("imputation", rule, re.sub("[()]", "", ", ".join(terms)), details={"variable": name})
        for name, terms in specification.departures.items()
    ]
    rule = "Imputation holds what weights or separate subgroup models allow for, as far as the data support it"
    implied = specification.implied | {f"baselines by {name}": each for name, each in specification.baselines.items()}
    for event, ends in specification.periods.items() if specification.baselines else ():
        implied[f"slopes that change with time for {event}"] = bool(ends)
    for verdict, is_held in (("Held", True), ("Left out", False)):
        if terms := [term for term, each in implied.items() if each == is_held]:
            log.append(Decision.of("imputation", rule, f"{verdict}: {', '.join(terms)}"))
    incomplete = len(specification.incomplete)
    summary = ImputationSummary(imputations=imputations.count, incomplete=incomplete, variables=variables)
    return summary, _checks(imputations, variables) if draws else []


def _variable(name: str, draws: Draws, rows: AnalysisData, count: int) -> ImputedVariable:
    levels, gaps = len(rows.labels.get(name, ())), len(draws.at)
    variable = ImputedVariable(method=draws.method, missing=gaps, share=gaps / len(rows))
    if min(gaps, len(rows) - gaps) < SMALLEST_GROUP:  # imputed values are other participants' own
        return variable
    means = np.reshape(draws.means, (count, -1))
    return DiagnosedVariable.of_parts(
        variable,
        observed=_distribution(np.delete(rows[name], draws.at), levels),
        imputed=_distribution(draws.values.ravel(), levels),
        trace=ChainTrace(chains=means[:SHOWN_CHAINS].tolist(), mean=means.mean(axis=0).tolist()),
        unsettled=_drifts(means) or _remembers_start(draws),
    )


def _distribution(values: Floats, levels: int) -> LevelShares | BoxPlot:
    if levels:
        return LevelShares(shares=(np.bincount(values.astype(np.intp), minlength=levels) / len(values)).tolist())
    (p5, p95), (q1, q3) = span(values, WHISKER), span(values, 0.25)
    median, sd = float(np.median(values)), values.std(ddof=1)
    return BoxPlot(mean=values.mean(), sd=sd, p5=min(p5, q1), q1=q1, median=median, q3=q3, p95=max(p95, q3))


def _drifts(means: Floats) -> bool:
    """Whether the chains' means moved together between the middle iteration and the last, and by enough to matter."""
    count, iterations = means.shape
    change = means[:, -1] - means[:, (iterations - 1) // 2]
    noise = -stdtrit(count - 1, DRIFT_TAIL) * change.std(ddof=1) / np.sqrt(count)
    return bool(abs(change.mean()) > max(noise, DRIFT * means[:, -1].std(ddof=1)))


def _remembers_start(draws: Draws) -> bool:
    """A chain starts at random, so only slow mixing can make its last values resemble its first."""
    first, last = (values.ravel() - values.mean() for values in (np.array(draws.first), draws.values))
    limit = max(MEMORY, -ndtri(DRIFT_TAIL) / np.sqrt(len(first)))
    return bool(first @ last > limit * np.linalg.norm(first) * np.linalg.norm(last))


def _never_together(rows: AnalysisData, names: list[str]) -> list[str]:
    seen = np.reshape([~np.isnan(rows[name]) for name in names], (len(names), len(rows)))
    return [f"both {names[one]} and {names[other]}" for one, other in np.argwhere(np.triu(~(seen @ seen.T)))]


def _checks(imputations: Imputations, variables: dict[str, ImputedVariable]) -> list[Check]:
    specification, draws = imputations.specification, imputations.draws
    unsettled = [name for name, each in variables.items() if isinstance(each, DiagnosedVariable) and each.unsettled]
    iterations = specification.analysis.missing.iterations or 1
    if unsettled:
        message = f"The imputed values of {some_of(unsettled)} had not settled. Raise missing.iterations."
    elif iterations == 1:
        message = "With one iteration, the chains cannot be seen to settle. Raise missing.iterations."
    else:
        message = "No variable’s imputed values still drift, or resemble their random start."
    checks = [Check.of("Convergence of imputation", bool(unsettled) or iterations == 1, message)]
    mostly = [name for name, each in variables.items() if each.share > MOSTLY_MISSING]
    guarded = [name for name, each in draws.items() if each.safeguards]
    flattened = [name for name, each in draws.items() if specification.is_bent(name) and not each.responses]
    cautions = {
        "Share imputed": (mostly, "Most values of {} are imputed, so results lean on the imputation model."),
        "Variables seen together": (
            _never_together(specification.original, [name for name in variables if name in draws]),
            "No row has {}, so the data say nothing of their association, which the imputation only guesses.",
        ),
        "Imputation models": (guarded, "Imputing {} needed a safeguard, which the decision log gives."),
        "Imputation of curves and products": (
            flattened,
            "The outcome is computed from {}, whose imputation therefore ignores its curves and products.",
        ),
        "Imputation within strata": (
            specification.strata_left_out,
            f"With {MAX_STRATA} or more strata of {{}}, they enter imputation only through the cumulative hazard.",
        ),
    }
    return checks + [
        Check.of(title, True, text.format(some_of(names))) for title, (names, text) in cautions.items() if names
    ]
