"""E-values (VanderWeele and Ding, 2017): how strong unmeasured confounding must be to explain an effect away."""

from prespec.data.analysis_data import AnalysisData
from prespec.data.describe import mean_and_sd
from prespec.effects.arms import measure_of
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.sensitivity import RARE_BELOW, EValue
from prespec.results.decisions import Decision
from prespec.results.e_value import e_values_of
from prespec.results.effects import MeansAndContrasts
from prespec.results.sensitivity import EValues


def e_values(
    options: EValue, analysis: Analysis, rows: AnalysisData, effects: MeansAndContrasts, log: list[Decision]
) -> EValues:
    """Of each main contrast. A method that gives a risk or rate ratio besides needs no approximation."""
    by_measure = {measure_of(analysis): effects.contrasts} | effects.other_measures
    measure = next((each for each in by_measure if each in ("risk_ratio", "rate_ratio")), measure_of(analysis))
    outcome = rows[str(analysis.model.outcome)]
    found = EValues(measure=measure, conversion="none", contrasts={})
    if measure == "mean_difference":
        found = found.replace(conversion="standardised_difference", sd=mean_and_sd(outcome, rows.sampling_weights)[1])
    elif measure == "common_odds_ratio":
        found = found.replace(conversion="rare" if options.outcome == "rare" else "common_odds")
    elif measure in ("odds_ratio", "hazard_ratio"):
        frequency: str | None = options.outcome
        if not frequency:
            share = mean_and_sd(outcome, rows.sampling_weights)[0]
            found, frequency = found.replace(share=share), _frequency(share, log)
        common = "common_odds" if measure == "odds_ratio" else "common_hazards"
        found = found.replace(conversion="rare" if frequency == "rare" else common)
    return found.replace(contrasts={name: e_values_of(found, each) for name, each in by_measure[measure].items()})


def _frequency(share: float, log: list[Decision]) -> str:
    frequency = "rare" if share < RARE_BELOW else "common"
    rule = "The outcome is rare if the share of those who have it is below the threshold"
    log.append(Decision.of("E-value conversion", rule, f"{frequency} outcome", RARE_BELOW, details={"share": share}))
    return frequency
