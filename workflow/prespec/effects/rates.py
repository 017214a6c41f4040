"""The interval of a rate of events that can recur."""

from scipy.special import gammaincinv, ndtri, stdtrit

from prespec.arrays import Floats, Index


def rate_limits(events: Index, times: Floats, level: float) -> tuple[float, float]:
    """From each participant's events and time at risk.

    They are Garwood's exact Poisson limits, for as many independent events as would be as precise. Where events recur
    that is fewer than there were, by the ratio of the total's robust variance to Poisson's, and by (t / z)².
    """
    total, time, n, dispersion = float(events.sum()), float(times.sum()), len(events), 1.0
    tail = (1 - level) / 2
    if n > 1 and events.max() > 1:
        residuals = events - total * times / time
        variance = float(residuals @ residuals) * n / (n - 1) * (stdtrit(n - 1, tail) / ndtri(tail)) ** 2
        dispersion = max(variance / total, 1)
    effective = total / dispersion
    low, high = gammaincinv(effective, tail) if total else 0.0, gammaincinv(effective + 1, 1 - tail)
    return float(low * dispersion / time), float(high * dispersion / time)
