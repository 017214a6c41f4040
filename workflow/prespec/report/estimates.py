"""The estimates by which an analysis answers its question. Every table that compares analyses is made from these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from prespec.plan.schema.effects import Pair, contrast_name
from prespec.plan.schema.model import parts
from prespec.plan.terms import coefficient_names
from prespec.plan.traits import has_inference
from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import PENDING, Column, placeholder
from prespec.report.context import Report
from prespec.report.declared import comparison, declared_scale, family_test, sided
from prespec.report.model_words import held_at, setting
from prespec.report.words import Scale, capitalised
from prespec.results.analysis import AnalysisResult
from prespec.results.estimates import Contrast, EquivalenceTest, HypothesisTest, PointEstimate
from prespec.results.fit import ExposureComparison
from prespec.results.history import EarlierAnalysis, EarlierComparison, EarlierEstimate
from prespec.results.labels import LevelColumn, LinearColumn


@dataclass(frozen=True)
class Effect:
    label: str  # "Smoking: Yes vs No", or "Age, per 10 years"
    comparison: str  # the same without its variable: "Yes vs No", or "per 10 years"
    scale: Scale
    estimate: PointEstimate | None  # None in the plan document, and where the analysis failed
    pair: Pair | None = None  # the levels that it compares

    @property
    def cell(self) -> str:
        return self.scale.cell(self.estimate)

    @property
    def p(self) -> float | None:
        return self.estimate.p if isinstance(self.estimate, HypothesisTest | EarlierEstimate) else None

    @property
    def margin_test(self) -> HypothesisTest | None:
        return self.estimate.against_margin if isinstance(self.estimate, Contrast) else None

    @property
    def claim(self) -> str:
        """The word for a rejection by its test."""
        if isinstance(self.margin_test, EquivalenceTest):
            return "equivalent"
        return "non-inferior" if self.margin_test else "significant"

    @property
    def test(self) -> HypothesisTest | None:
        """The test that decides its verdict: against the margin where there is one."""
        return self.margin_test or (self.estimate if isinstance(self.estimate, HypothesisTest) else None)


@dataclass(frozen=True)
class Finding:
    """A line of the synopsis's table: one estimate of an analysis, as it is printed."""

    quantity: str  # "Hazard ratio, New vs Standard", or "C statistic, corrected for optimism"
    estimate: str = ""
    interval: str = ""  # "0.55 to 0.87"
    p: str = ""
    verdict: str = ""  # a few words
    data_set: str = ""  # with `n`, where they are not the analysis's own
    n: int | None = None


def main_effects(report: Report, analysis: AnalysisReport, earlier: EarlierAnalysis | None = None) -> list[Effect]:
    """The plan's contrasts; or else the exposure's effects; or, with no exposure, every slope."""
    model, found = analysis.spec.model, earlier or analysis.result
    if effects := analysis.spec.effects:
        contrasts = found.effects.contrasts if found and found.effects else {}
        return aligned(contrast_effect(report, analysis, p, contrasts.get(contrast_name(p))) for p in effects.contrasts)
    if not (exposure := model.exposure):
        return aligned(_slopes(report, analysis, model.all_terms, found))
    if found and found.exposure:
        return aligned(_comparison(report, analysis, each) for each in found.exposure.comparisons)
    if exposure in model.shape or any(exposure in parts(term) and term != exposure for term in analysis.terms):
        # A curved or modified exposure has comparisons, never a lone coefficient.
        pending = Effect(report.label(exposure), "at several values", declared_scale(report, analysis), None)
        return [] if found else [pending]
    return aligned(_slopes(report, analysis, [exposure], found))


def contrast_effect(report: Report, analysis: AnalysisReport, pair: Pair, estimate: PointEstimate | None) -> Effect:
    label = f"{report.exposure(analysis, unit=True)}: {comparison(pair)}"
    return Effect(label, comparison(pair), declared_scale(report, analysis), estimate, pair)


def coefficient_effect(report: Report, analysis: AnalysisReport, name: str, estimate: PointEstimate | None) -> Effect:
    """A slope is shown for the plan's unit of effect."""
    label = report.coefficient(name, analysis)
    scale = analysis.scale if analysis.spec.effects else declared_scale(report, analysis)
    match report.columns_of(name, analysis):
        case [LevelColumn(level=level, reference=str(reference))]:
            return Effect(label, comparison((level, reference)), scale, estimate, (level, reference))
        case [LinearColumn(variable=variable, of_curve=False)]:
            units = report.presentation.per.get(variable, 1)
            per = report.per(variable, units)
            return Effect(f"{report.label(variable)}, {per}", per, replace(scale, per=units), estimate)
    return Effect(label, label, scale, estimate)


def planned_slopes(report: Report, analysis: AnalysisReport, terms: Sequence[str]) -> list[Effect]:
    """For a shell: each coefficient that the plan allows these terms."""
    names = (name for term in terms for name in coefficient_names(term, report.variables, analysis.spec.model.shape))
    return [coefficient_effect(report, analysis, name, None) for name in names]


def _slopes(
    report: Report, analysis: AnalysisReport, terms: Sequence[str], found: AnalysisResult | EarlierAnalysis | None
) -> Iterable[Effect]:
    if not found:
        return planned_slopes(report, analysis, terms)
    exposure = analysis.spec.model.exposure
    return (
        coefficient_effect(report, analysis, name, estimate)
        for name, estimate in found.coefficients.items()
        if (columns := report.columns_of(name, analysis)) and (not exposure or columns[0].variable == exposure)
    )


def _comparison(report: Report, analysis: AnalysisReport, found: ExposureComparison | EarlierComparison) -> Effect:
    exposure, where = str(analysis.spec.model.exposure), held_at(report, found.at)
    if exposure in analysis.spec.model.shape or isinstance(found.value, str):
        effect = contrast_effect(report, analysis, (setting(found.value), setting(found.versus)), found)
    else:
        effect = coefficient_effect(report, analysis, exposure, found)
    return replace(effect, label=effect.label + where, comparison=effect.comparison + where, pair=None)


def names_its_arms(report: Report, analysis: AnalysisReport, effect: Effect) -> bool:
    """A trial's arms need no variable's name, unless they are as terse as Yes and No."""
    return report.exposure_noun(analysis.spec) == "treatment" and min(map(len, effect.pair or [""])) > 3


def aligned(effects: Iterable[Effect]) -> list[Effect]:
    """For one column, with one precision: the greatest that any of them has or needs."""
    effects = list(effects)
    decimals = [each.scale.decimals for each in effects if each.scale.decimals is not None]
    free = [each.scale.limits(each.estimate) for each in effects if each.scale.decimals is None]
    if free and (needed := numbers.shared_decimals(free, effects[0].scale.ratio)) is not None:
        decimals.append(needed)
    elif any(any(limits) for limits in free) or not decimals:
        return effects
    return [replace(each, scale=replace(each.scale, decimals=max(decimals))) for each in effects]


def estimate_column(analysis: AnalysisReport, scale: Scale, name: str = "") -> Column:
    return Column(f"{capitalised(name or scale.name)}\n({analysis.level} CI)", "estimate", scale.decimals)


def se_column(scale: Scale) -> Column:
    return Column("SE", "number", scale.decimals and scale.decimals + 1)


def p_columns(analyses: Sequence[AnalysisReport]) -> list[Column]:
    """Of the test of no effect, and of any against a margin."""
    is_one_sided = all(each.spec.inference.sides != "two" for each in analyses)
    columns = [Column("One-sided\np" if is_one_sided else "p", "p")]
    if any(each.spec.inference.any_margin for each in analyses):
        columns.append(Column("p against\nthe margin", "p"))
    return columns


def p_cells(analysis: AnalysisReport, effect: Effect, columns: Sequence[Column]) -> list[str]:
    """Under `p_columns`."""
    if analysis.is_shell:
        margin = analysis.spec.inference.any_margin
        cells = [
            PENDING if has_inference(analysis.spec) else "",
            PENDING if margin and margin.contrast == effect.pair else "",
        ]
    else:
        cells = [numbers.p_value(effect.p), numbers.p_value(effect.margin_test.p) if effect.margin_test else ""]
    return cells[: len(columns)]


def estimate_cell(analysis: AnalysisReport, effect: Effect) -> str:
    """Under `estimate_column`."""
    if analysis.failure:
        return f"failed: {analysis.failure.cause}"
    if not analysis.is_shell:
        return effect.cell
    return PENDING if has_inference(analysis.spec) else placeholder("number", effect.scale.decimals)


def one_sided_note(analyses: Sequence[AnalysisReport]) -> str:
    """Where a column of p-values mixes the two kinds."""
    one_sided = [each.label for each in analyses if each.spec.inference.sides != "two"]
    return f"One-sided p-values: {'; '.join(one_sided)}." if 0 < len(one_sided) < len(analyses) else ""


def passes_alone(analysis: AnalysisReport, effect: Effect) -> bool | None:
    """Whether its own test rejects, before any adjustment for multiplicity."""
    if not (test := effect.test) or not test.has_verdict:
        return None
    if test.p is None:
        return test.rejected
    p = test.p if test.p_repeated is None else test.p_repeated
    return p <= analysis.spec.inference.alpha if test.hypothesis or test.rejected is None else test.rejected


def verdict(report: Report, analysis: AnalysisReport, test: HypothesisTest | None, against_margin: bool = False) -> str:
    """In a few words. That of a hypothesis in the plan's family is the family's."""
    if test and test.hypothesis and not test.reached:
        return report.say("verdict.not_tested")
    if not test or not test.has_verdict:
        return ""
    yes, nominal, no = "significant", "nominal", "not_significant"
    if isinstance(test, EquivalenceTest):
        yes, nominal, no = "equivalent", "nominally_equivalent", "not_equivalent"
    elif against_margin:
        yes, nominal, no = "non_inferior", "nominally_non_inferior", "not_non_inferior"
    if test.hypothesis:
        adjusted = f"adjusted {'p withheld' if test.p_adjusted is None else numbers.p_statement(test.p_adjusted)}"
        return f"{report.say(f'verdict.{yes if test.rejected else no}')}\n({adjusted})"
    if analysis.is_exploratory:
        return report.say("verdict.exploratory")
    rejected = (test.p or 0) <= analysis.spec.inference.alpha if test.rejected is None else test.rejected
    said = report.say(f"verdict.{no if not rejected else nominal if report.results.multiplicity else yes}")
    if test.p_repeated is not None and (interim := analysis.fitted.interim):
        return f"{said} at this look’s level, {numbers.number(interim.present.nominal, 2)}"
    return said


def stated(analysis: AnalysisReport, effect: Effect) -> str:
    """For a sentence: "2.02 for Yes vs No (95% CI 1.08 to 3.78; p = 0.028)"."""
    estimate, limits = effect.scale.cells(effect.estimate)
    details = [f"{analysis.level} CI {limits}"] if limits != numbers.DASH else []
    if effect.p is not None:
        details.append(sided(analysis) + numbers.p_statement(effect.p))
    if isinstance(effect.estimate, HypothesisTest) and effect.estimate.hypothesis:
        details.append(family_test(effect.estimate))
    elif isinstance(effect.estimate, Contrast) and effect.estimate.repeated and not effect.margin_test:
        details.append(f"this look’s boundary was {'' if effect.estimate.rejected else 'not '}crossed")
    subject = effect.comparison if analysis.spec.model.exposure else effect.label
    subject = subject if subject.startswith("per ") else f"for {subject}"
    text = f"{'not estimable' if estimate == numbers.DASH else estimate} {subject}"
    return f"{text} ({'; '.join(details)})" if details else text
