"""A 10-fold tuned elastic net beside cv.glmnet, on a bootstrap resample."""

from prespec.resampling.optimism import Optimism
from workloads import context_for, r_seconds, seconds_each, workload

# Family, rows, predictors, mix, and the target.
JOBS = (
    ("linear", 2000, 50, 0.5, 10),
    ("logistic", 2000, 50, 0.5, 4),
    ("cox", 2000, 50, 0.5, 4),
    ("linear", 100, 200, 0.5, 2),
    ("logistic", 100, 200, 0.5, 2),
    ("logistic", 200, 10, 1, 2),
    ("logistic", 500, 30, 0, 2),
)


def tuned(family: str, n: int, predictors: int, mix: float, target: int) -> dict[str, object]:
    rows = workload(family, n, predictors)
    horizon = ", horizon: 0.5" if family == "cox" else ""
    context = context_for(family, rows, f"penalty: {{mix: {mix}}}\nvalidation: {{bootstrap: 200{horizon}}}")
    return {
        "job": f"10-fold tuned penalty, mix {mix}, {family}, n {n}, p {predictors}, a resample with its metrics",
        "peer": "cv.glmnet",
        "peer_seconds": r_seconds("penalty.R", rows, family, mix, 5),
        "seconds": seconds_each(Optimism(context).replicate, 20),
        "target": target,
    }


def run() -> list[dict[str, object]]:
    return [tuned(*job) for job in JOBS]
