"""The jobs that lead from a plan to results.json."""

import math
from typing import TypeVar

from prespec.errors import Refusal
from prespec.files import file_hash
from prespec.plan.migrations import with_current_defaults
from prespec.plan.parts import PLAN_PARTS
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.summaries import Summary
from prespec.plan.schemes import SCHEMES
from prespec.register.data_files import external_sets, rivals_of
from prespec.register.exact_estimates import with_exact_estimates
from prespec.register.looks import taken_looks
from prespec.results.analysis import PlannedAnalysis
from prespec.results.results import PlanAsRun
from prespec.results.summaries import PlannedSummary
from prespec.rules.excerpts import analysis_excerpt, study_excerpt
from prespec.rules.jobs import BlockJob, DesignJob, FitJob, Job, PlanJob, ReplicatesJob, ResultsJob, TableJob, software
from prespec.rules.request import RunRequest

Kind = TypeVar("Kind", bound=Job)

FEWEST_BLOCKS, MOST_BLOCKS = 4, 200

Place = tuple[str, ...]
"""A path of keys in results.json."""


def statistics_jobs(request: RunRequest) -> list[Job]:
    """In an order in which they could run; the last writes results.json."""
    graph, assessment = _Graph(request), request.assessment
    graph.add_plan_parts()
    heads, current, summaries = {}, {}, {}
    if request.product != "plan" and assessment.plan.main_data:
        for analysis in assessment.plan.analyses:
            heads[analysis.id] = PlannedAnalysis(status=assessment.analysis_status[analysis.id], plan=analysis)
            graph.add_analysis(assessment.plan, analysis, analysis.id)
            if today := with_current_defaults(analysis, request.plan_file.plan):
                current[analysis.id] = PlannedAnalysis(plan=today)
                graph.add_analysis(assessment.plan, today, analysis.id, "current_defaults")
        for summary in assessment.plan.summaries:
            summaries[summary.id] = PlannedSummary(status=assessment.analysis_status[summary.id], plan=summary)
            graph.add_summary(assessment.plan, summary, summary.id)
        for original in assessment.originals:
            first = original.plan.outputs[original.analysis_id]
            if isinstance(first, Summary):
                summaries[original.key] = PlannedSummary(status=original.status, plan=first, original_of=first.id)
                graph.add_summary(original.plan, first, original.key)
            else:
                heads[original.key] = PlannedAnalysis(status=original.status, plan=first, original_of=first.id)
                graph.add_analysis(original.plan, first, original.key)
    inputs = {str(number): job.output for number, (_, job) in enumerate(graph.parts)}
    inputs |= {f"table {number}": job.output for number, job in enumerate(graph.tables.values())}
    plan = PlanAsRun(
        hash=assessment.plan_hash, version=assessment.version, text=assessment.text, resolved=assessment.plan
    )
    results = ResultsJob(
        rule="results",
        step="results.json",
        inputs=inputs,
        status=assessment.status,
        plan=plan,
        history=with_exact_estimates(assessment.history, request.plan_file.path.parent),
        software=software(),
        withheld=assessment.withheld,
        model_files=graph.model_files,
        analyses=heads,
        summaries=summaries,
        current_defaults=current,
        places=tuple(place for place, _ in graph.parts),
    )
    graph.add(results, "results", inputs)
    return list(graph.jobs.values())


class _Graph:
    def __init__(self, request: RunRequest) -> None:
        self.request = request
        self.jobs: dict[str, Job] = {}
        self.parts: list[tuple[Place, Job]] = []
        self.tables: dict[tuple[int, str], TableJob] = {}
        self.model_files: dict[str, str] = {}

    def add(self, job: Kind, name: str, sees: object = None) -> Kind:
        job = job.named(self.request.cache, name, sees)
        self.jobs.setdefault(job.output, job)
        return job

    def add_plan_parts(self) -> None:
        plan = self.request.assessment.plan
        for part in PLAN_PARTS:
            if PLAN_PARTS[part].implementation and getattr(plan, part):
                excerpt = study_excerpt(plan, part, "data", "variables")
                job = DesignJob(rule="design", step=part.replace("_", " "), plan=excerpt, part=part)
                self.parts.append(((part,), self.add(job, part)))
        if simulation := plan.simulation:
            for scenario in simulation.scenarios:
                alone = simulation.replace(scenarios=(scenario,))
                excerpt = study_excerpt(plan.replace(simulation=alone), "simulation")
                gather = ReplicatesJob(
                    rule="gather", step=f"simulation: {scenario.id}", plan=excerpt, scheme="simulation"
                )
                gathered = self.scatter(gather, "simulate", scenario.id, None, simulation.replicates)
                self.parts.append((("simulation", scenario.id), gathered))

    def table(self, plan: Plan, name: str) -> TableJob:
        """The plan as registered may read its data otherwise than the amended one, so each has its own tables."""
        assessment = self.request.assessment
        original = plan is not assessment.plan
        if (id(plan), name) not in self.tables:
            job = TableJob(
                rule="check_data",
                step="data checks",
                plan=study_excerpt(plan, "data", "variables", "sets", "summaries"),
                data_set=name,
                folder=str(self.request.data_folder),
                hashes={path: found for path in plan.paths_of(name) if (found := assessment.file_hashes.get(path))},
                blind=assessment.status == "blind",
                dummy=self.request.is_rehearsal,
                original=original,
            )
            job = self.tables[id(plan), name] = self.add(job, "data")
            if not original:
                self.parts.append((("data", name), job))
        return self.tables[id(plan), name]

    def add_summary(self, plan: Plan, summary: Summary, key: str) -> None:
        table, alone = self.table(plan, str(plan.development)), plan.replace(summaries=(summary,))
        excerpt = study_excerpt(alone, "data", "variables", "sets", "summaries")
        job = PlanJob(rule="summarise", step="summaries", inputs={"table": table.output}, plan=excerpt)
        self.parts.append((("summaries", key), self.add(job, key, self.rows(table))))

    def add_analysis(self, plan: Plan, analysis: Analysis, key: str, under: str = "analyses") -> None:
        table, rivals = self.table(plan, str(plan.main_data)), rivals_of(plan, analysis)
        rows = [self.rows(table), *map(self.model_hash, (analysis, *rivals))]
        analysis, rivals = self.located(analysis), tuple(map(self.located, rivals))
        inputs, excerpt = {"table": table.output}, analysis_excerpt(plan, analysis)
        looks = taken_looks(self.request.assessment.history, key, analysis.id) if analysis.inference.interim else ()
        essential = (under, key, analysis.role) == ("analyses", analysis.id, "primary")
        fit = self.add(
            FitJob(rule="fit", step="model fits", inputs=inputs, plan=excerpt, looks=looks, essential=essential),
            key,
            rows,
        )
        parts: dict[Place, Job] = {(): fit}
        inputs = inputs | {"fit": fit.output}
        if analysis.sensitivity:
            job = PlanJob(rule="sensitivity", step=f"{key}: sensitivity", inputs=inputs, plan=excerpt, looks=looks)
            parts["sensitivity",] = self.add(job, key, rows)
        if analysis.validation and not analysis.model.is_frozen:
            job = PlanJob(rule="apparent", step=f"{key}: performance", inputs=inputs, plan=excerpt)
            parts["validation", "apparent"] = self.add(job, key, rows)
        for name, scheme in SCHEMES.items():
            if count := scheme.replicates(analysis):
                excerpt, step = analysis_excerpt(plan, analysis, name, words=False), f"{key}: {name.replace('_', '-')}"
                gather = ReplicatesJob(rule="gather", step=step, inputs=inputs, plan=excerpt, scheme=name)
                parts[scheme.place] = self.scatter(gather, "resample", f"{key}-{name}", rows, count)
        if analysis.validation and (count := analysis.validation.bootstrap):
            for rival in rivals:
                excerpt = analysis_excerpt(plan, analysis, "bootstrap", words=False, rivals=(rival,))
                step, name = f"{key}: compared with {rival.id}", f"{key}-{rival.id}"
                gather = ReplicatesJob(rule="gather", step=step, inputs=inputs, plan=excerpt, scheme="compare")
                parts["validation", "differences", rival.id] = self.scatter(gather, "resample", name, rows, count)
        for name in external_sets(plan, analysis):
            if name not in self.request.assessment.withheld:
                other = self.table(plan, name)
                job = PlanJob(
                    rule="validate_externally",
                    step=f"{key}: external validation",
                    inputs=inputs | {"external": other.output},
                    plan=analysis_excerpt(plan, analysis, external=name, rivals=rivals),
                )
                parts["validation", "external", name] = self.add(job, key, [rows, self.rows(other)])
        self.parts += [((under, key, *place), job) for place, job in parts.items()]

    def model_hash(self, analysis: Analysis) -> str | None:
        """Of any exported model that it validates. A rehearsal reads that file too, though no data."""
        published = analysis.model.published
        if not (published and published.file):
            return None
        if not (path := self.request.data_folder / published.file).is_file():
            if published.file in self.request.awaited:
                return None
            raise Refusal(f"The analysis {analysis.id} validates {published.file}, but there is no file {path}.")
        return self.model_files.setdefault(published.file, file_hash(path))

    def located(self, analysis: Analysis) -> Analysis:
        """With the path by which a job finds any exported model."""
        model = analysis.model
        if not (model.published and model.published.file):
            return analysis
        path = (self.request.data_folder / model.published.file).absolute()
        published = model.published.replace(file=path.as_posix())
        return analysis.replace(model=model.replace(published=published))

    @staticmethod
    def rows(table: TableJob) -> object:
        """What decides an analysis's rows, beyond its excerpt of the plan.

        Dummy rows depend on the whole plan, and so does whether the plan as registered passes its checks.
        """
        return table.output if table.dummy or table.original else table.hashes

    def scatter(self, gather: ReplicatesJob, rule: str, name: str, sees: object, count: int) -> Job:
        """Adds blocks of replicates, and then the job that gathers them."""
        wanted = math.ceil(count / self.request.settings.block_size)
        blocks = min(count, max(FEWEST_BLOCKS, wanted), MOST_BLOCKS)
        shared = dict(gather) | {"rule": rule, "blocks": blocks}
        known = 0 if SCHEMES[gather.scheme].names_variable else count  # only the data say how many centres there are
        sizes = (known * (at + 1) // blocks - known * at // blocks for at in range(blocks))
        jobs = (BlockJob(**shared | {"block": at, "replicates": size}) for at, size in enumerate(sizes))
        scattered = {str(job.block): self.add(job, name, sees).output for job in jobs}
        return self.add(gather.model_copy(update={"inputs": gather.inputs | scattered}), name, sees)
