"""The frozen model in each external data set."""

from collections.abc import Iterator

from prespec.files import Record
from prespec.report import numbers
from prespec.report.blocks import Block, Notice, Paragraph, Ref, Row, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.sections import metrics
from prespec.report.sections.internal_validation import candidate_rows, cautions, compared, thresholds_table
from prespec.report.sections.performance_figures import performance_figure
from prespec.report.words import capitalised, listed, sentence

_SIDES = ("development", "external")


def results(analysis: AnalysisReport) -> dict[str, Record]:
    return dict((analysis.raw.get("validation") or {}).get("external", {}))


def external_columns(report: Report, analysis: AnalysisReport) -> list[str]:
    return ["Metric", f"Estimate ({analysis.level} interval)"]


def sections(report: Report, analysis: AnalysisReport) -> Iterator[Section]:
    for name, record in results(analysis).items():
        key = f"external-{analysis.key}-{name}"
        title = f"External validation in ‘{name}’" + ("" if analysis is report.primary else f": {analysis.name}")
        if failure := record.get("failure"):
            yield Section(key, title, [Notice(f"There is no estimate. {sentence(failure['message'])}", "failed")])
        else:
            yield Section(key, title, list(_External(report, analysis, name, record, key).blocks()))


class _External:
    def __init__(self, report: Report, analysis: AnalysisReport, name: str, record: Record, key: str) -> None:
        self.report, self.analysis, self.name, self.record, self.key = report, analysis, name, record, key
        self.where = f"in ‘{name}’: {analysis.name}"

    def blocks(self) -> Iterator[Block]:
        report, analysis, record = self.report, self.analysis, self.record
        passed = " ".join(check["message"] for check in record["checks"] if check["outcome"] == "passed")
        yield Paragraph(
            [f"{self._flow()} The model was applied unchanged (", Ref(f"{self.key}-metrics"), f"). {passed}"]
        )
        yield from cautions(record)
        if analysis is report.primary:
            yield self._case_mix()
        notes = [metrics.key_note(report, analysis), *metrics.no_interval_note(analysis)]
        yield self._metric_table("metrics", f"Performance {self.where}", record, *notes)
        series = {"Model": record.get("curves") or {}}
        yield from performance_figure(report, analysis, self.key, self.where, series, self._note(False))
        yield from thresholds_table(report, analysis, self.key, self.where, record, self._note(False))
        yield from self._subgroups()
        if record.get("members"):
            columns, rows = ["Model", *compared(analysis).values()], list(candidate_rows(analysis, record))
            title = f"Performance of the candidates and their average {self.where}"
            yield Table(f"{self.key}-candidates", title, columns, rows, [self._note()])
        yield from self._recalibration()

    def _flow(self) -> str:
        flow = self.record["rows"]["flow"]
        read, analysed = numbers.counted(flow["read"], "row"), numbers.count(flow["analysed"])
        if flow["read"] == flow["analysed"]:
            return f"All {read} were used."
        outside, incomplete = numbers.count(flow["read"] - flow["population"]), numbers.count(flow["incomplete"])
        return f"Of {read} read, {outside} were outside the population and {incomplete} incomplete, leaving {analysed}."

    def _note(self, intervals: bool = True) -> str:
        report, analysis, record = self.report, self.analysis, self.record
        filters = record["rows"]["flow"]["filters"]
        population = "; ".join(each["reason"] or each["keep"] for each in filters) or "all rows"
        events = "" if record["events"] is None else f", {numbers.counted(record['events'], 'event')}"
        missing = "missing predictors imputed" if analysis.is_imputed else "complete cases"
        note = (
            f"{analysis.title}, {analysis.status}. Population: ‘{self.name}’, {population} ({missing}; "
            f"n = {numbers.count(record['n'])}{events}). Model: {report.model(analysis)}, as developed in "
            f"‘{report.plan.development}’."
        )
        return f"{note} {analysis.level} intervals, with {metrics.error_note(analysis)}." if intervals else note

    def _case_mix(self) -> Table:
        outcomes = [self.record["outcomes"][side] for side in _SIDES]
        rows = [Row([metrics.size_heading(self.analysis), *map(metrics.size, outcomes)], strong=True)]
        for entry in self.record["case_mix"]:
            rows += self._variable_rows(entry)
        spreads = _means_and_sds([each["linear_predictor"] for each in outcomes])
        rows.append(Row(["Linear predictor, mean (SD)", *spreads]))
        response = self.analysis.spec.model.response
        if response.predicts != "distribution" and outcomes[0]["predicted"] is not None:
            quantity: str = response.predicts
            show = numbers.percent if quantity == "risk" else numbers.number
            quantity += f" by {metrics.horizon(self.report, self.analysis)}" if response.is_censored else ""
            for key in ("predicted", "observed"):
                rows.append(Row([f"{capitalised(key)} {quantity}", *(show(each[key]) for each in outcomes)]))
        columns = ["", f"Development\n‘{self.report.plan.development}’", f"External\n‘{self.name}’"]
        notes = [self._note(False), "The standardised difference is external less development, over their pooled SD."]
        title = f"Case mix in the development data and in ‘{self.name}’"
        return Table(f"{self.key}-case-mix", title, [*columns, "Standardised\ndifference"], rows, notes, align="lrrr")

    def _variable_rows(self, entry: Record) -> Iterator[Row]:
        label = self.report.label(entry["variable"], unit=True)
        if "levels" in entry:
            yield Row([f"{label}, n (%)"])
        else:
            summaries = _means_and_sds([entry[side] for side in _SIDES])
            yield Row([f"{label}, mean (SD)", *summaries, numbers.fixed(entry["difference"])])
        for level in entry.get("levels", ()):
            counts = (numbers.count_percent(level[side]["n"], level[side]["share"]) for side in _SIDES)
            yield Row([level["level"], *counts, numbers.fixed(level["difference"])], indent=True)
        if any(entry["missing"]):
            yield Row(["Missing", *map(numbers.count, entry["missing"])], indent=True)

    def _metric_table(self, key: str, title: str, record: Record, *notes: str, intervals: bool = True) -> Table:
        analysis = self.analysis
        rows = [
            [label, metrics.cell(analysis, name, record[name], interval=intervals)]
            for name, label in metrics.labels(analysis).items()
        ]
        headed = {f"‘{self.name}’": record}
        more = [*metrics.ended_notes(analysis, headed), *metrics.gaps(analysis, headed)]
        columns = external_columns(self.report, analysis) if intervals else ["Metric", "Estimate"]
        return Table(f"{self.key}-{key}", title, columns, rows, [self._note(intervals), *notes, *more])

    def _subgroups(self) -> Iterator[Block]:
        analysis, rows, levels = self.analysis, [], {}
        shown = metrics.headline(analysis)
        for subgroup in self.record["subgroups"]:
            variable = self.report.label(subgroup["variable"])
            rows.append(Row([variable]))
            for level in subgroup["levels"]:
                levels[f"{variable} ‘{level['level']}’"] = level
                cells = (metrics.cell(analysis, name, level[name]) for name in shown)
                rows.append(Row([level["level"], metrics.size(level), *cells], indent=True))
            rows += [Row(["Missing", numbers.count(subgroup["missing"])], indent=True)] * bool(subgroup["missing"])
        if rows:
            columns = ["Subgroup", metrics.size_heading(analysis), *map(metrics.labels(analysis).__getitem__, shown)]
            notes = [self._note(), *metrics.gaps(analysis, levels, shown)]
            title = f"Performance by subgroup {self.where}"
            yield Table(f"{self.key}-subgroups", title, columns, rows, notes, align="lrrrr")

    def _recalibration(self) -> Iterator[Block]:
        if not (updated := self.record.get("recalibration")):
            return
        if failure := updated.get("failure"):
            yield Notice(f"The model could not be recalibrated in ‘{self.name}’ ({failure['cause']}).", "failed")
            return
        caution = "These rows also recalibrated the model, so its performance here is no validation."
        yield Paragraph(f"{self._updated_model(updated)} {caution}", lead="Recalibration.")
        title = f"Apparent performance after recalibration {self.where}"
        yield self._metric_table("recalibrated", title, updated["performance"], caution, intervals=False)

    def _updated_model(self, updated: Record) -> str:
        def exact(value: float) -> str:
            return numbers.number(value, 6)

        parts = [f"The updated model multiplies the linear predictor by {exact(updated['slope'])}"]
        for name, value in updated["own"].items():
            named = {"intercept": "an intercept", "log_theta": "a log θ"}.get(name, f"a cut-point {name}")
            parts.append(f"has {named} of {exact(value)}")
        if updated["baselines"]:
            parts.append(f"then {'adds' if updated['centre'] < 0 else 'subtracts'} {exact(abs(updated['centre']))}")
        survivals = [exact(each["survival"]) + _where(each["stratum"]) for each in updated["baselines"]]
        baseline = f" Its baseline survival at {metrics.horizon(self.report, self.analysis)} is {'; '.join(survivals)}."
        return f"{listed(parts)}." + (baseline if survivals else "")


def _where(stratum: Record) -> str:
    return " where " + listed(f"{name} is {label}" for name, label in stratum.items()) if stratum else ""


def _means_and_sds(summaries: list[Record]) -> list[str]:
    """Development's and the external one, with the same decimals."""
    return [numbers.mean_and_sd(summary, like=summaries[0]) for summary in summaries]
