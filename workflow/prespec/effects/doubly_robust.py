"""Augmented weighting: the model's average prediction under each arm, plus that arm's weighted mean residual.

It is consistent if either model is right. Its influence function is that of the stacked estimating equations, with a
term for each fit, so the errors hold in either case too.
"""

import numpy as np

from prespec.effects.arms import Arms, has_score_intervals
from prespec.effects.sandwich import sandwich_root
from prespec.effects.standardise import influence_on_parameters
from prespec.effects.weighting import excess_over_regression, kish_sizes, weighted_errors
from prespec.effects.weights import BalancingWeights, target_rows
from prespec.estimation.estimate import FittedRegression
from prespec.plan.schema.plan import Analysis


def augmented_arms(analysis: Analysis, estimate: FittedRegression, weights: BalancingWeights) -> Arms:
    """`estimate` is fitted to the rows of `weights` that were followed."""
    rows, exposure = weights.rows, str(analysis.model.exposure)
    target, outcome = target_rows(analysis, rows), np.nan_to_num(rows[str(analysis.model.outcome)])
    in_target = target / (rows.weights @ target)
    values, by_weight, direct, gradient = [], [], [], []
    for arm, received in enumerate(weights.propensity.received):
        predicted, by_parameters = estimate.predicted_means(estimate.design.matrix(rows.replace({exposure: arm})))
        in_arm = received / (received * weights.values @ rows.weights)
        average = (rows.weights * in_target) @ predicted
        residual = (rows.weights * weights.values * in_arm) @ (outcome - predicted)
        values.append(average + residual)
        direct.append(in_target * (predicted - average))
        by_weight.append(in_arm * (outcome - predicted - residual))
        gradient.append((rows.weights * (in_target - weights.values * in_arm)) @ by_parameters)
    of_followed = np.array(by_weight)[:, weights.followed]
    root, reference = weighted_errors(analysis, weights, of_followed)
    through_outcome = np.array(gradient) @ weights.in_all_rows(influence_on_parameters(estimate))
    root = root + sandwich_root(analysis, rows, np.array(direct) + through_outcome)
    sizes = kish_sizes(analysis, weights) if has_score_intervals(analysis, rows) else ()
    excess = excess_over_regression(analysis, weights, of_followed)
    return Arms(np.array([values]), root[None], reference, on_link_scale=False, kish_sizes=sizes, excess=excess)
