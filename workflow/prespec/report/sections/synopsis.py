"""The synopsis. Its table is made from the list of analyses, so none can be missing."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from prespec.plan.traits import has_inference
from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import PENDING, Block, Bullets, Column, Columns, Notice, Paragraph, Ref, Row, Table
from prespec.report.context import Report
from prespec.report.direct_words import planned_test
from prespec.report.estimates import (
    Effect,
    Finding,
    aligned,
    estimate_cell,
    main_effects,
    names_its_arms,
    one_sided_note,
    verdict,
)
from prespec.report.primary_results import primary_findings, simulated
from prespec.report.sections import cautions, history, simulation, validation
from prespec.report.words import capitalised, joined, listed, sentence
from prespec.results.base import Failure
from prespec.results.estimates import HypothesisTest

_LONGEST_PROSE = 420  # characters, so that the plan's prose cannot push the result off the page
_LONGEST_SET = 24

_Line = tuple[AnalysisReport, Finding]


def section(report: Report, further: Sequence[str], disagreements: Sequence[str]) -> list[Block]:
    """`further` is what the table cannot show; `disagreements`, what casts doubt on a primary result."""
    blocks: list[Block] = [_shortened(report.plan.objectives or _aim(report), report.say("synopsis.question"))]
    lead = report.say("synopsis.primary")
    blocks += [Paragraph(text, joined([lead, label])) for label, text in primary_findings(report)]
    blocks += map(Notice, disagreements)
    if report.plan.design:
        blocks.append(_shortened(report.plan.design, report.say("synopsis.design")))
    if not report.results.analyses:
        blocks.append(
            Paragraph(joined([simulated(report), *simulation.synopsis(report)[:1]]), report.say("synopsis.simulated"))
        )
        return [*blocks, _simulated_table(report), *_deviations(report)]
    if report.primary.result:
        blocks.append(Paragraph(_participants(report, report.primary), report.say("synopsis.participants")))
    blocks.append(table(report))
    if further and any(each.is_original for each in report.with_role("primary")):
        further = [report.say("synopsis.amended"), *further]
    if further:
        blocks.append(Paragraph(joined(map(sentence, further)), report.say("synopsis.further")))
    if raised := cautions.synopsis(report):
        blocks += [Paragraph("", report.say("synopsis.cautions")), Bullets(raised)]
    return [*blocks, *_deviations(report)]


def _deviations(report: Report) -> list[Block]:
    text = joined(map(sentence, history.synopsis(report)))
    return [Paragraph(text, report.say("synopsis.deviations"))] if text else []


def _shortened(prose: str, lead: str) -> Paragraph:
    whole = " ".join(joined(map(sentence, prose.split("\n\n"))).split())
    if len(whole) <= _LONGEST_PROSE:
        return Paragraph(whole, lead)
    kept = whole[:_LONGEST_PROSE].rpartition(". ")[0]
    kept = f"{kept}." if kept else textwrap.shorten(whole, _LONGEST_PROSE, placeholder=" …")
    return Paragraph([f"{kept} The rest is in ", Ref("objectives"), "."], lead)


def _aim(report: Report) -> str:
    model = report.primary.spec.model
    if not model.outcome:
        return report.say("synopsis.simulation")
    exposure = report.label(model.exposure) if model.exposure else "the planned terms"
    aim = "validation" if model.is_frozen else report.plan.intent
    return report.say(f"synopsis.{aim}", exposure=exposure, outcome=report.label(model.outcome))


def _participants(report: Report, analysis: AnalysisReport) -> str:
    fitted, flow = analysis.fitted, analysis.fitted.rows.flow
    events = "" if fitted.events is None else f", with {analysis.events(fitted.events)}"
    if fitted.n == flow.read:
        return f"The {analysis.name} has all {report.people(flow.read)}{events}."
    text = f"The data hold {report.people(flow.read)}"
    if analysis.spec.population:
        text += f", of whom {numbers.count(flow.population)} are in the set ({report.population(analysis)})"
    excluded = f"Missing values excluded {numbers.count(flow.incomplete)}." if flow.incomplete else ""
    return joined([f"{text}.", excluded, f"The {analysis.name} has {numbers.count(fitted.n)}{events}."])


def table(report: Report) -> Table:
    """By endpoint and quantity, so that each result stands beside those that test it."""
    sets, rows = _set_names(report), []
    for endpoint in report.endpoints:
        for heading, lines in _by_quantity(report, endpoint).items():
            rows.append(Row([heading]))
            rows += [_row(report, analysis, finding, sets[report.population(analysis)]) for analysis, finding in lines]
    levels = " or ".join(dict.fromkeys(each.level for each in report.analyses))
    columns: Columns = [
        "Analysis",
        "Set",
        Column("n", "count"),
        Column(f"Estimate\n({levels} CI)", "estimate"),
        Column("p", "p"),
        "Verdict",
        "Status",
    ]
    notes = [f"{name}: {who}." for who, name in sets.items() if name.startswith("Set ") and name != capitalised(who)]
    if any(row.cells[4:5] not in ([], [""]) for row in rows):
        notes += [report.say("synopsis.unadjusted"), one_sided_note(report.analyses)]
        if all(each.spec.inference.sides != "two" for each in report.analyses):
            notes.append("The p-values are one-sided.")
        if any("≈" in cell for row in rows for cell in row.cells[3:4]):
            notes.append(report.say("synopsis.rounded"))
        notes += _named_tests(report)
        if any(each.spec.inference.margin for each in report.analyses):
            notes.append(report.say("synopsis.margin"))
        if any(each.spec.inference.equivalence for each in report.analyses):
            notes.append(report.say("synopsis.equivalence"))
        if any(row.cells[5:] and row.cells[5].startswith(_nominal(report)) for row in rows):
            notes.append(report.say("synopsis.nominal"))
    if " or " in levels:
        notes.append(joined(f"{each.label}: {each.level} CI." for each in report.analyses))
    return Table("synopsis-table", report.say("synopsis.table"), columns, rows, notes)


def _named_tests(report: Report) -> list[str]:
    """Their p-values are not those of the estimates beside them."""
    tests: dict[str, list[str]] = {}
    for each in report.analyses:
        if (effects := each.spec.effects) and effects.test:
            tests.setdefault(planned_test(effects, each.spec.model), []).append(each.name)
    return [f"In the {listed(names)}, the p-value of no effect is from {test}." for test, names in tests.items()]


def _simulated_table(report: Report) -> Table:
    """For a plan that has no data."""
    found = {each: {f.quantity: f.estimate for f in simulation.findings(report, each)} for each in report.analyses}
    quantities = list(dict.fromkeys(quantity for own in found.values() for quantity in own))
    status = capitalised(report.status_of("simulation"))
    rows = [[each.label, *(own.get(name, numbers.DASH) for name in quantities), status] for each, own in found.items()]
    columns: Columns = ["Analysis", *(Column(name, "interval") for name in quantities), "Status"]
    notes = ["Each range is over the scenarios."] if len(report.results.simulation) > 1 else []
    return Table("synopsis-table", report.say("synopsis.table"), columns, rows, notes)


def _nominal(report: Report) -> tuple[str, ...]:
    return tuple(report.say(f"verdict.{key}") for key in ("nominal", "nominally_non_inferior", "nominally_equivalent"))


def _set_names(report: Report) -> dict[str, str]:
    """A short name for each set, by its description."""
    names: dict[str, str] = {}
    for analysis in report.analyses:
        who = report.population(analysis)
        long = f"Set {sum(name.startswith('Set ') for name in names.values()) + 1}"
        names.setdefault(who, "All" if not analysis.spec.population else who if len(who) <= _LONGEST_SET else long)
    return names


def _row(report: Report, analysis: AnalysisReport, finding: Finding, who: str) -> Row:
    label, is_primary = analysis.label, analysis.spec.role == "primary"
    if analysis.spec.title == report.endpoint(analysis):  # which heads the row already
        label = replace(analysis, called="").label
    imputed = "" if analysis.spec.missing.method == "complete_case" else ", imputed"
    who = (f"‘{finding.data_set}’" if finding.data_set else who) + imputed
    estimate = f"{finding.estimate} ({finding.interval})" if finding.interval else finding.estimate
    if analysis.is_shell:
        return Row([label, who, PENDING, estimate, finding.p], indent=True, strong=is_primary, pending=True)
    n = finding.n or (analysis.result.n if analysis.result and not finding.data_set else None)
    cells = [label, who, numbers.count(n), estimate, finding.p, finding.verdict, capitalised(analysis.status)]
    return Row(cells, indent=True, strong=is_primary)


def _by_quantity(report: Report, endpoint: Sequence[AnalysisReport]) -> dict[str, list[_Line]]:
    effects: dict[str, list[tuple[AnalysisReport, Effect]]] = {}
    groups: dict[str, list[_Line]] = {}
    for analysis in endpoint:
        outcome = report.endpoint(analysis)
        for effect in main_effects(report, analysis) if analysis.spec.model.exposure else ():
            subject = effect.comparison if names_its_arms(report, analysis, effect) else effect.label
            heading = f"{outcome}: {effect.scale.name}, {subject}"
            effects.setdefault(heading, []).append((analysis, effect))
            groups.setdefault(heading, [])
        has_effects = any(each is analysis for found in effects.values() for each, _ in found)
        for finding in list(_other_findings(report, analysis)) or ([] if has_effects else [_model(report, analysis)]):
            groups.setdefault(f"{outcome}: {finding.quantity}", []).append((analysis, finding))
    for heading, found in effects.items():
        analyses, column = [analysis for analysis, _ in found], aligned(effect for _, effect in found)
        groups[heading] += [
            (each, _finding(report, each, effect)) for each, effect in zip(analyses, column, strict=True)
        ]
    return groups


def _finding(report: Report, analysis: AnalysisReport, effect: Effect) -> Finding:
    if analysis.failure:
        return _failed(report, "", analysis.failure)
    if analysis.is_shell:
        return Finding("", estimate_cell(analysis, effect), p=PENDING if has_inference(analysis.spec) else "")
    estimate, limits = effect.scale.cells(effect.estimate)
    test, whole = effect.test, _whole_test(analysis)
    said = verdict(report, analysis, test, against_margin=bool(effect.margin_test))
    if whole and whole.hypothesis and not (test and test.hypothesis) and not analysis.spec.effects:
        said = ""  # The family's verdict is on the exposure as a whole, which has a line of its own.
    elif not said and has_inference(analysis.spec):
        said = report.say("verdict.no_estimate")
    p = numbers.p_value(test.p) if test else ""
    return Finding("", estimate, "" if limits == numbers.DASH else limits, p, said)


def _failed(report: Report, quantity: str, failure: Failure) -> Finding:
    return Finding(quantity, numbers.DASH, verdict=report.say("verdict.failed", cause=failure.cause))


def _whole_test(analysis: AnalysisReport) -> HypothesisTest | None:
    """Of all the exposure's terms."""
    if not (result := analysis.result):
        return None
    own = (result.tests or {}).get(analysis.spec.model.exposure or "")
    return own if not result.exposure or (own and own.hypothesis) else result.exposure.test


def _other_findings(report: Report, analysis: AnalysisReport) -> Iterator[Finding]:
    test, is_joint = _whole_test(analysis), analysis.result and analysis.result.exposure and not analysis.spec.effects
    if test and (test.hypothesis or is_joint):
        quantity = f"test of {report.exposure(analysis)} as a whole"
        yield Finding(quantity, p=numbers.p_value(test.p), verdict=verdict(report, analysis, test))
    yield from validation.findings(report, analysis)


def _model(report: Report, analysis: AnalysisReport) -> Finding:
    """For an analysis that has no one estimate."""
    quantity = "the model as a whole"
    if analysis.failure:
        return _failed(report, quantity, analysis.failure)
    if not analysis.result:
        return Finding(quantity, p=PENDING if has_inference(analysis.spec) and not analysis.spec.selection else "")
    if analysis.result.selection:
        kept = f"{len(analysis.terms)} of {numbers.counted(len(analysis.spec.model.all_terms), 'term')} kept"
        return Finding(quantity, verdict=kept)
    if test := analysis.fit_statistics and analysis.fit_statistics.overall:
        return Finding(quantity, p=numbers.p_value(test.p), verdict=verdict(report, analysis, test))
    return Finding(quantity, verdict=capitalised(analysis.regression))
