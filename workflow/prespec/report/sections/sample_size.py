"""The sample size that developing the model needs."""

from collections.abc import Iterator

from prespec.families.responses import CONTINUOUS
from prespec.files import Record
from prespec.plan.schema.validation import SampleSize
from prespec.report import numbers
from prespec.report.blocks import Block, Notice, Paragraph, Ref, Row, Section, Table
from prespec.report.context import Report
from prespec.report.words import listed

_CRITERIA = {
    "shrinkage": "Expected shrinkage of at least {shrinkage}",
    "optimism": "Optimism of at most 0.05 in {r2}",
    "overall_risk": "Overall risk estimated to within 0.05",
    "residual_sd": "Residual standard deviation estimated to within 10%",
    "mean": "Mean outcome estimated to within 10%, and the criteria above",
}
_ASSUMPTIONS = {
    "prevalence": "a prevalence of {}",
    "intercept": "a mean outcome of {}",
    "sd": "a standard deviation of {}",
    "rate": "an event rate of {}",
    "mean_follow_up": "a mean follow-up of {}",
}


def section(report: Report) -> list[Block]:
    """A section of the methods, and of the plan document."""
    stated, found = report.plan.sample_size, report.raw.get("sample_size")
    if not stated or not found:
        return []
    linear = report.primary.spec.model.response is CONTINUOUS
    names = {"shrinkage": numbers.stated(stated.shrinkage), "r2": "R²" if linear else "Nagelkerke’s R²"}
    rows = [Row([_CRITERIA[name].format(**names), numbers.count(size)]) for name, size in found["criteria"].items()]
    rows.append(Row(["Required: the largest", numbers.count(found["required"])], strong=True))
    assumed = _assumptions(stated, found, linear)
    note = f"Riley’s criteria, {report.status_of('sample_size')}, from the plan alone. Assumes {assumed}."
    events = f", with about {numbers.counted(found['events'], 'event')}" if "events" in found else ""
    opening = (
        f"By Riley’s criteria, developing the model needs at least {numbers.count(found['required'])} rows{events} ("
    )
    blocks: list[Block] = [
        Paragraph([opening, Ref("sample-size-criteria"), f"). {' '.join(_remarks(report, stated, found))}"]),
        *_cautions(report, found),
        Table("sample-size-criteria", "Minimum sample size", ["Criterion", "Rows"], rows, [note]),
    ]
    return [Section("sample-size", "Sample size", blocks)]


def _assumptions(stated: SampleSize, found: Record, linear: bool) -> str:
    source = "as stated" if stated.parameters else "counted from the model"
    r2 = f"{'an adjusted' if linear else 'a Cox–Snell'} R² of {numbers.stated(stated.r2)}"
    r2 += "" if linear else f" (of a possible {numbers.fixed(found['max_r2'])})"
    others = (
        words.format(numbers.stated(getattr(stated, key)))
        for key, words in _ASSUMPTIONS.items()
        if getattr(stated, key)
    )
    return listed([f"{numbers.counted(found['parameters'], 'candidate parameter')} ({source})", r2, *others])


def _remarks(report: Report, stated: SampleSize, found: Record) -> Iterator[str]:
    if risk := found.get("overall_risk"):
        estimate, low, high = (numbers.percent(risk[key]) for key in ("estimate", "ci_low", "ci_high"))
        time = numbers.stated(stated.timepoint)
        yield f"With that many, an overall risk of {estimate} by time {time} has a 95% interval of {low} to {high}."
    if "residual_sd" in found["criteria"] and "mean" not in found["criteria"]:
        yield "The plan states no mean and standard deviation, so the precision of the mean is not among the criteria."
    if (report.primary.raw.get("n") or 0) >= found["required"]:
        yield f"The primary analysis has enough ({report.primary.size})."


def _cautions(report: Report, found: Record) -> Iterator[Block]:
    analysis = report.primary
    if (rows := analysis.raw.get("n")) is not None and rows < found["required"]:
        short = numbers.counted(found["required"] - rows, "row")
        yield Notice(f"The primary analysis ({analysis.size}) is {short} short, so expect overfitting.")
    if found["parameters"] < found["model_parameters"]:
        yield Notice(f"The model has {found['model_parameters']} candidate parameters, more than this size allows for.")
    if not found.get("overall_risk", {}).get("precise", True):
        yield Notice("That size does not estimate the overall risk to within 0.05; plan for more rows.")
