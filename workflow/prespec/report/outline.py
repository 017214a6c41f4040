"""The order of the report. A section that turns out empty is left out."""

from prespec.report.blocks import Block, Notice, Section
from prespec.report.context import AnalysisReport, Report
from prespec.report.model_words import FEATURED
from prespec.report.sections import (
    contrasts,
    current_defaults,
    data,
    decision_log,
    diagnostics,
    diagram,
    equation,
    history,
    imputation,
    methods,
    multiplicity,
    null_benchmark,
    objectives,
    prediction,
    raw_output,
    results,
    sample_size,
    selection,
    sensitivity,
    simulation,
    subgroups,
    validation,
    variations,
    weighting,
)
from prespec.report.words import sentence


def findings(report: Report) -> list[str]:
    """What the synopsis says after the primary result."""
    parts = (diagram, multiplicity, contrasts, variations, subgroups, sensitivity, selection, validation, simulation)
    texts = [text for part in (imputation, current_defaults, *parts) for text in part.synopsis(report)]
    return texts + [text for part in (validation, selection, sample_size) for text in part.cautions(report)]


def sections(report: Report) -> list[Section]:
    analyses = [_results(report, each) for each in report.with_role(*FEATURED)]
    return [
        Section("objectives", "Objectives and estimand", [*objectives.section(report), *diagram.section(report)]),
        Section("history", "Plan history", history.section(report)),
        Section("data", "Data", data.section(report)),
        Section("methods", "Methods", [*methods.section(report), *sample_size.section(report)]),
        Section("results", "Results", [*analyses, *multiplicity.section(report), *current_defaults.section(report)]),
        Section("diagnostics", "Diagnostics", [*diagnostics.section(report), *weighting.diagnostics(report)]),
        Section("sensitivity", "Sensitivity analyses", [*variations.section(report), *sensitivity.section(report)]),
        Section("selection", "Selection and stability", [*selection.section(report), *null_benchmark.section(report)]),
        Section("validation", "Performance", validation.section(report)),
        Section("final-model", "Final model", equation.section(report)),
        Section("simulation", "Simulation", simulation.section(report)),
    ]


def appendices(report: Report) -> list[Section]:
    further = [
        *results.appendix(report),
        *contrasts.appendix(report),
        *validation.appendix(report),
        *prediction.appendix(report),
        *selection.appendix(report),
        *simulation.appendix(report),
        *equation.appendix(report),
        *data.appendix(report),
        *imputation.appendix(report),
        *diagnostics.appendix(report),
    ]
    return [
        Section("further-results", "Further results", further),
        Section("register", "The register", history.appendix(report)),
        Section("decision-log", "Decision log", [*decision_log.appendix(report), *selection.decision_log(report)]),
        Section("raw-output", "Raw model output", raw_output.appendix(report)),
    ]


def _results(report: Report, analysis: AnalysisReport) -> Section:
    blocks: list[Block]
    if analysis.failure:
        blocks = [Notice(f"This analysis gave no estimate. {sentence(analysis.failure.message)}", "failed")]
    else:
        blocks = [
            block
            for part in (contrasts, results, subgroups, prediction, imputation)
            for block in part.results(report, analysis)
        ]
    return Section(f"results-{analysis.key}", analysis.title, blocks)
