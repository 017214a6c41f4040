"""Selection beside R's step and leaps."""

from prespec.sampling.draws import bootstrap
from workloads import context_for, r_seconds, seconds_each, workload

# Family, rows, and the resamples that R and prespec are each timed over.
BACKWARD = (("linear", 500, 20, 2000), ("logistic", 3000, 3, 200), ("cox", 3000, 3, 200))


def backward(family: str, n: int, peer_resamples: int, resamples: int) -> dict[str, object]:
    rows = workload(family, n, 20)
    context = context_for(family, rows, "selection: {method: backward, criterion: aic}")

    def resample(index: int) -> None:
        rng = context.generator("benchmark", index)
        context.strategy(bootstrap(rows, None, rng), rng, None)

    return {
        "job": f"Backward AIC, {family}, n {n}, p 20, a resample",
        "peer": "step",
        "peer_seconds": r_seconds("selection.R", rows, family, peer_resamples),
        "seconds": seconds_each(resample, resamples),
        "target": 200,
    }


def best_subsets() -> dict[str, object]:
    rows = workload("linear", 1000, 40)
    context = context_for("linear", rows, "selection: {method: best_subsets, criterion: cp, best: 2}")
    return {
        "job": "Best two subsets of each size, linear, n 1000, p 40",
        "peer": "leaps",
        "peer_seconds": r_seconds("selection.R", rows, "subsets", 1),
        "seconds": seconds_each(lambda _: context.learn([]), 2),
        "target": 2,
    }


def run() -> list[dict[str, object]]:
    return [*(backward(*job) for job in BACKWARD), best_subsets()]
