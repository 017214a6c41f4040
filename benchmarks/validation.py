"""One bootstrap resample of backward AIC, with all its metrics, beside rms::validate(bw = TRUE)."""

from prespec.resampling.optimism import Optimism
from workloads import context_for, r_seconds, seconds_each, workload

PREDICTORS = 20
RESAMPLES = 200
# rms scores a Cox model only by the metrics that need no horizon, so the horizon's have a line of their own.
JOBS = (
    ("linear", 500, None, 20),
    ("logistic", 3000, None, 6),
    ("cox", 3000, None, 3),
    ("cox", 3000, 1, 3),
)


def run() -> list[dict]:
    lines, peers = [], {}
    for family, n, horizon, target in JOBS:
        rows = workload(family, n, PREDICTORS)
        at = f", horizon: {horizon}" if horizon else ""
        sections = f"selection: {{method: backward, criterion: aic}}\nvalidation: {{bootstrap: {RESAMPLES}{at}}}"
        if family not in peers:
            peers[family] = r_seconds("validation.R", rows, family, 100)
        lines.append(
            {
                "job": f"Bootstrap validation of backward AIC, {family}{' with a horizon' if horizon else ''}, n {n}",
                "peer": "rms::validate",
                "peer_seconds": peers[family],
                "seconds": seconds_each(Optimism(context_for(family, rows, sections)).replicate, RESAMPLES),
                "target": target,
            }
        )
    return lines
