"""What a run is asked to produce for one plan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal

from prespec.errors import Refusal
from prespec.plan.load import PlanFile
from prespec.register.assessment import Assessment
from prespec.register.cache import CACHE as CACHE
from prespec.register.conclusions import read_conclusions
from prespec.results.base import DUMMY_RUNS
from prespec.settings import Settings, load_settings, study_folder

Product = Literal["report", "results", "plan"]


@dataclass(frozen=True)
class RunRequest:
    plan_file: PlanFile
    assessment: Assessment
    product: Product
    study: Path
    settings: Settings
    data_folder: Path
    out: Path
    recorded: bool  # whether the register hears of it
    awaited: tuple[str, ...] = ()
    """The data files that the user's own rules may yet make, by path as the plan writes it."""
    assessed: bool = True
    """Whether the guards have passed. Until awaited files are made, the assessment may be only what is expected."""

    @classmethod
    def of(cls, plan_file: PlanFile, assessment: Assessment, product: Product, out: Path | None = None) -> "RunRequest":
        # Snakemake changes the working folder, so no path may stay relative.
        folder, study = plan_file.path.parent.resolve(), study_folder(plan_file.path)
        plan_file = replace(plan_file, path=folder / plan_file.path.name)
        suffix = f"-plan-v{assessment.version}" if product == "plan" else _suffix(assessment, "-")
        out = (out or study / "reports" / f"{assessment.plan.id}{suffix}").resolve()
        if out == folder or study / CACHE in (out, *out.parents):
            raise Refusal(f"The output cannot go in {out}, which holds the study's own files. Name another folder.")
        for path in (path for data in assessment.plan.data.values() for path in data.paths):
            if (folder / path).is_file() and out in (folder / path).resolve().parents:
                raise Refusal(
                    f"The output is for sharing, so it cannot go in {out}, which holds the data file {path}. "
                    "Name another folder."
                )
        recorded = product != "plan" and assessment.status != "rehearsal"
        return cls(plan_file, assessment, product, study, load_settings(study), folder, out, recorded)

    @property
    def is_rehearsal(self) -> bool:
        return self.assessment.status == "rehearsal"

    @property
    def cache(self) -> PurePosixPath:
        """Below the study. Snakemake is given only such paths, so the study's own may hold braces or spaces."""
        return PurePosixPath(CACHE, self.assessment.plan.id + _suffix(self.assessment, "."))

    @cached_property
    def conclusions(self) -> str | None:
        return None if self.assessment.status in DUMMY_RUNS else read_conclusions(self.plan_file.path)


def _suffix(assessment: Assessment, separator: str) -> str:
    return separator + assessment.status if assessment.status in DUMMY_RUNS else ""


def refuse_shared_folders(requests: Sequence[RunRequest]) -> None:
    """By letter case too, which some file systems ignore."""
    seen: dict[str, Path] = {}
    for request in requests:
        path = request.plan_file.path
        if (other := seen.setdefault(str(request.out).lower(), path)) != path:
            raise Refusal(f"{other} and {path} both have the id {request.assessment.plan.id}. Give each plan its own.")
