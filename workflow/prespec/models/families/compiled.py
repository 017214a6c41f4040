"""Compiled twins of the dearest sums. A search needs them thousands of times; one fit would not repay loading numba."""

import numpy as np

from prespec.data.rows import Floats, Index
from prespec.kernels import kernel

ROWS_AT_ONCE = 512  # so that they stay in the processor's cache


def weighted_products(columns: Floats, weights: Floats) -> Floats:
    """(columns * weights) @ columns.T, in blocks of two by four. BLAS is three times slower at so thin a shape."""
    count = len(columns)
    products = np.empty((count, count))
    _fill_products(columns, weights, np.zeros((count + 3, count + 3)), products)
    return products


@kernel
def _fill_products(columns: Floats, weights: Floats, sums: Floats, products: Floats) -> None:
    count, rows = columns.shape
    last = count - 1
    for start in range(0, rows, ROWS_AT_ONCE):
        part = slice(start, start + ROWS_AT_ONCE)
        weight = weights[part]
        for i in range(0, count, 2):
            x0, x1 = columns[i, part], columns[min(i + 1, last), part]
            for j in range(0, min(i + 2, count), 4):
                y0, y1 = columns[j, part], columns[min(j + 1, last), part]
                y2, y3 = columns[min(j + 2, last), part], columns[min(j + 3, last), part]
                s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = 0.0
                for row in range(len(weight)):
                    a, b = x0[row] * weight[row], x1[row] * weight[row]
                    s0, s1, s2, s3 = s0 + a * y0[row], s1 + a * y1[row], s2 + a * y2[row], s3 + a * y3[row]
                    t0, t1, t2, t3 = t0 + b * y0[row], t1 + b * y1[row], t2 + b * y2[row], t3 + b * y3[row]
                upper, lower = (s0, s1, s2, s3), (t0, t1, t2, t3)
                for offset in range(4):
                    sums[i, j + offset] += upper[offset]
                    sums[i + 1, j + offset] += lower[offset]
    for i in range(count):
        for j in range(i + 1):
            products[i, j] = products[j, i] = sums[i, j]


@kernel
def logistic_terms(against: Floats, weights: Floats, away: Floats, eta_score: Floats, curvature: Floats) -> float:
    """Logistic.evaluate, from the odds against each outcome. Most weights are small counts, so most of the
    log-likelihood can be had from the logs of a few long products."""
    for row in range(len(against)):
        chance = 1 / (1 + against[row])
        miss = weights[row] * against[row] * chance
        eta_score[row], curvature[row] = -away[row] * miss, miss * chance
    loglik, product = 0.0, 1.0
    for row in range(len(against)):
        inverse, weight = 1 + against[row], weights[row]
        if (weight == 1) | (weight == 2) | (weight == 3) and inverse < 1e30:
            product *= inverse * (inverse if weight > 1 else 1.0) * (inverse if weight > 2 else 1.0)
        else:
            loglik -= weight * np.log(inverse)
        if product > 1e200:
            loglik, product = loglik - np.log(product), 1.0
    return float(loglik - np.log(product))


def step_sums(columns: Floats, risk: Floats, order: Index, stratum: Index, ends: Index, shares: Floats) -> Floats:
    """Cox.at_each_step of each unsorted column times the sorted risks."""
    sums = np.empty((len(columns), ends.shape[1]))
    _fill_step_sums(columns, risk, order, stratum, ends, shares, np.empty(len(order)), sums)
    return sums


@kernel
def _fill_step_sums(
    columns: Floats,
    risk: Floats,
    order: Index,
    stratum: Index,
    ends: Index,
    shares: Floats,
    running: Floats,
    sums: Floats,
) -> None:
    for column in range(len(columns)):
        total, current, x = 0.0, stratum[0], columns[column]
        for row in range(len(order)):
            if stratum[row] != current:
                total, current = 0.0, stratum[row]
            total += x[np.uintp(order[row])] * risk[row]
            running[row] = total
        for step in range(ends.shape[1]):
            everyone, survivors = running[np.uintp(ends[0, step])], running[np.uintp(ends[1, step])]
            sums[column, step] = everyone * shares[0, step] + survivors * shares[1, step]


def cox_terms(
    eta: Floats, weights: Floats, order: Index, stratum: Index, ends: Index, shares: Floats, step_weight: Floats
) -> tuple[float, Floats, Floats, Floats]:
    """Cox._terms, for one model whose every step has weight."""
    risk, curvature, by_row = weights * np.exp(eta.take(order)), np.empty(len(step_weight)), np.zeros((3, len(order)))
    log_risks = _fill_cox_terms(risk, order, stratum, ends, shares, step_weight, curvature, by_row)
    return log_risks, risk, curvature, by_row[0]


@kernel
def _fill_cox_terms(
    risk: Floats,
    order: Index,
    stratum: Index,
    ends: Index,
    shares: Floats,
    step_weight: Floats,
    curvature: Floats,
    by_row: Floats,
) -> float:
    expected, running, jumps = by_row[0], by_row[1], by_row[2]
    count, total, log_risks = len(order), 0.0, 0.0
    for row in range(count):
        total = running[row] = risk[row] + (total if row and stratum[row] == stratum[row - 1] else 0.0)
    for step in range(len(step_weight)):
        at_risk = running[ends[0, step]] * shares[0, step] + running[ends[1, step]] * shares[1, step]
        hazard = step_weight[step] / at_risk
        log_risks += step_weight[step] * np.log(at_risk)
        curvature[step] = hazard / at_risk
        jumps[ends[0, step]] += hazard * shares[0, step]
        jumps[ends[1, step]] += hazard * shares[1, step]
    for row in range(count - 1, -1, -1):
        total = jumps[row] + (total if row + 1 < count and stratum[row] == stratum[row + 1] else 0.0)
        expected[order[row]] = risk[row] * total
    return log_risks
