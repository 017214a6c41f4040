"""The time of a replicate in a block on one core, beside its peer in R."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from prespec.resampling.engine import attempt_each
from prespec.resampling.optimism import BootstrapScheme
from prespec.sampling.draws import bootstrap
from prespec.strategy.context import Context
from studies import SOURCES, Study, generated, real
from workloads import context_for, r_seconds, seconds_each

BACKWARD = "selection: {method: backward, criterion: aic}\n"
FAMILIES = ("linear", "logistic", "cox")
VALIDATION_TARGETS = dict(zip(FAMILIES, (20, 6, 3), strict=True))
NET_TARGETS = dict(zip(FAMILIES, (10, 4, 4), strict=True))
RESAMPLES = 1000
BLOCK = 25
FIVE_YEARS = 1826


class Job(NamedTuple):
    title: str
    study: Study
    sections: str  # of the plan
    work: Callable[[Context], Callable[[range], object]]
    peer: str
    target: float
    option: object = 0  # of the peer: whether rms selects, or the mix of glmnet

    def replicates(self) -> Callable[[range], object]:
        study = self.study
        return self.work(context_for(study.family, study.rows, self.sections, splines=study.splines))

    def seconds(self) -> float:
        run = self.replicates()
        return seconds_each(lambda block: run(range(block * BLOCK, (block + 1) * BLOCK))) / BLOCK

    def peer_seconds(self) -> float:
        _, family, rows, splines = self.study
        factors = [name for name, labels in rows.labels.items() if len(labels) > 2]
        return r_seconds("replicates.R", rows, self.peer, family, self.option, ",".join(factors), ",".join(splines))


def _resample(context: Context) -> Callable[[range], object]:
    def fit(index: int) -> None:
        rng = context.generator("benchmark", index)
        context.strategy(bootstrap(context.rows, None, rng), rng, None)

    return partial(attempt_each, fit)


def _validate(context: Context) -> Callable[[range], object]:
    return BootstrapScheme(context).run


def _fit(context: Context) -> Callable[[range], object]:
    return partial(attempt_each, lambda _: context.fit([]))


def backward(study: Study, target: float) -> Job:
    return Job("backward AIC", study, BACKWARD, _resample, "step", target)


def validated(study: Study, horizon: float | None = None) -> Job:
    """rms scores a Cox model only by the metrics that need no horizon, so the horizon's have lines of their own."""
    title, at = (" with a horizon", f", horizon: {horizon}") if horizon else ("", "")
    sections = f"{BACKWARD}validation: {{bootstrap: {RESAMPLES}{at}}}"
    return Job(
        f"backward AIC validated{title}",
        study,
        sections,
        _validate,
        "rms::validate",
        VALIDATION_TARGETS[study.family],
        "TRUE",
    )


def fixed(study: Study) -> Job:
    sections = f"validation: {{bootstrap: {RESAMPLES}}}"
    return Job("fixed model validated", study, sections, _validate, "rms::validate", 2, "FALSE")


def net(study: Study, mix: float = 0.5, target: float | None = None) -> Job:
    sections = f"penalty: {{mix: {mix}}}\nvalidation: {{bootstrap: {RESAMPLES}}}"
    return Job(
        f"tuned penalty validated, mix {mix}",
        study,
        sections,
        _validate,
        "cv.glmnet",
        target or NET_TARGETS[study.family],
        mix,
    )


def best_subsets(study: Study) -> Job:
    sections = "selection: {method: best_subsets, criterion: cp, best: 2}"
    return Job("best two subsets of each size", study, sections, _fit, "leaps", 2)


def grid() -> list[Job]:
    """Each job in each family, on generated data and on every real data set that has such an outcome."""
    jobs = []
    for family in FAMILIES:
        made = generated(family, 500 if family == "linear" else 3000, 20)
        found = [real(name, family) for name, source in SOURCES.items() if family in source.outcomes]
        jobs += [backward(made, 200), *(backward(study, 10) for study in found)]
        jobs += [job(study) for job in (fixed, validated) for study in (made, *found)]
        if family == "cox":
            jobs += [validated(made, horizon=1), *(validated(study, horizon=FIVE_YEARS) for study in found)]
        jobs += map(net, (generated(family, 2000, 50), *found))
    return jobs


def other_shapes() -> list[Job]:
    jobs = [
        best_subsets(generated("linear", 1000, 40)),
        net(generated("linear", 100, 200), target=2),
        net(generated("logistic", 100, 200), target=2),
        net(generated("logistic", 200, 10), mix=1),
        net(generated("logistic", 500, 30), mix=0),
    ]
    sizes = ((len(job.study.rows), len(job.study.rows.position) - 1) for job in jobs)
    return [job._replace(title=f"{job.title}, n {n}, p {p}") for job, (n, p) in zip(jobs, sizes, strict=True)]


def timed(jobs: list[Job]) -> list[dict[str, object]]:
    return [
        {
            "job": f"{job.study.family.capitalize()}: {job.title}",
            "data": job.study.name,
            "peer": job.peer,
            "peer_seconds": job.peer_seconds(),
            "seconds": job.seconds(),
            "target": job.target,
        }
        for job in jobs
    ]
