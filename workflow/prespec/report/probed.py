"""The contrasts that an analysis's one-line sensitivity analyses concern, in words."""

from dataclasses import dataclass

from prespec.files import Record
from prespec.plan.schema.effects import contrast_name
from prespec.plan.schema.sensitivity import Sensitivity
from prespec.report import numbers
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import comparison, declared_scale, effect_note, measure_scale, sided
from prespec.report.words import Scale, capitalised


@dataclass(frozen=True)
class Probed:
    report: Report
    analysis: AnalysisReport

    @property
    def results(self) -> Record:
        found: Record = self.analysis.raw["sensitivity"]
        return found

    @property
    def planned(self) -> Sensitivity:
        assert self.analysis.spec.sensitivity
        return self.analysis.spec.sensitivity

    @property
    def scale(self) -> Scale:
        if self.analysis.spec.effects:
            return declared_scale(self.report, self.analysis)
        return measure_scale(self.results["measure"])

    @property
    def comparisons(self) -> dict[str, str]:
        """By the contrast's name in the results: "Smoking: Yes vs No", or "Age, per year"."""
        exposure, spec = str(self.analysis.spec.model.exposure), self.analysis.spec
        variable, label = self.report.variable(exposure), self.report.label(exposure, unit=True)
        is_slope = not (spec.effects or exposure in spec.model.shape or (variable and variable.levels))
        return {
            contrast_name(pair): self.report.coefficient(exposure, self.analysis)
            if is_slope
            else f"{label}: {comparison(pair)}"
            for pair in map(tuple, self.results["pairs"])
        }

    @property
    def heading(self) -> str:
        return f"{capitalised(self.scale.name)} ({self.analysis.level} CI)"

    @property
    def test_heading(self) -> str:
        return f"{sided(self.analysis)}p"

    def cells(self, refit: Record, name: str) -> list[str]:
        """The size, the estimate with its interval, and p."""
        if "failure" in refit:
            return [numbers.count(refit["n"]), f"failed: {refit['failure']['cause']}", numbers.DASH]
        contrast = refit["contrasts"][name]
        return [numbers.count(refit["n"]), self.scale.cell(contrast), numbers.p_value(contrast["p"])]

    @property
    def own(self) -> Record:
        """The analysis itself, in the form of a refit."""
        return {"n": self.analysis.raw["n"], "contrasts": self.results["contrasts"]}

    def shown(self, estimate: float) -> str:
        return self.scale.cell({"estimate": estimate})

    def span(self, found: Record) -> str:
        """Such as "from 1.20 to 1.90"."""
        return f"from {self.shown(found['least'])} to {self.shown(found['greatest'])}"

    def notes(self, refits: list[Record]) -> list[str]:
        spec = self.analysis.spec
        notes = [effect_note(self.report, self.analysis) if spec.effects else self.report.note(self.analysis)]
        if not spec.effects and any(spec.model.exposure in term.split(":") for term in spec.model.terms if ":" in term):
            notes.append("The exposure is in a product, so its effect is that at the averages of the other terms.")
        if firth := sum(any(each.get("profile") for each in refit.get("contrasts", {}).values()) for refit in refits):
            notes.append(f"Firth’s method was used, as planned, in {numbers.counted(firth, 'refit')}.")
        messages = dict.fromkeys(refit["failure"]["message"] for refit in refits if "failure" in refit)
        return notes + [f"Failed: {message}" for message in list(messages)[:3]]
