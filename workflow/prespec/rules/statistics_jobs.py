"""The jobs that lead from a plan to results.json."""

import math
from typing import Any

from prespec.files import Record
from prespec.plan.migrations import with_current_defaults
from prespec.plan.parts import PLAN_PARTS
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schemes import SCHEMES
from prespec.register.data_files import external_sets
from prespec.rules.excerpts import analysis_excerpt, study_excerpt
from prespec.rules.jobs import Job, software
from prespec.rules.request import RunRequest

RESULTS_FORMAT = 1
FEWEST_BLOCKS, MOST_BLOCKS = 4, 200

Place = tuple[str, ...]
"""A path of keys in results.json."""


def statistics_jobs(request: RunRequest) -> list[Job]:
    """In an order in which they could run; the last writes results.json."""
    graph, assessment = _Graph(request), request.assessment
    graph.add_plan_parts()
    heads: Record = {}
    current: Record = {}
    if request.product != "plan" and assessment.plan.development:
        for analysis in assessment.plan.analyses:
            heads[analysis.id] = _head(analysis, assessment.analysis_status[analysis.id])
            graph.add_analysis(assessment.plan, analysis, analysis.id)
            if today := with_current_defaults(analysis, request.plan_file.plan):
                current[analysis.id] = {"plan": today.model_dump(mode="json")}
                graph.add_analysis(assessment.plan, today, analysis.id, "current_defaults")
        for original in assessment.originals:
            analysis = original.plan.analysis(original.analysis_id)
            heads[original.key] = _head(analysis, original.status) | {"original_of": analysis.id}
            graph.add_analysis(original.plan, analysis, original.key)
    frame = {
        "prespec": RESULTS_FORMAT,
        "status": assessment.status,
        "plan": {
            "hash": assessment.plan_hash,
            "version": assessment.version,
            "text": assessment.text,
            "resolved": assessment.plan.model_dump(mode="json"),
        },
        "history": assessment.history,
        "software": software(),
        "withheld": list(assessment.withheld),
        "data": {},
        "analyses": heads,
    }
    if current:
        frame["current_defaults"] = current
    inputs = {str(number): job.output for number, (_, job) in enumerate(graph.parts)}
    inputs |= {f"table {number}": job.output for number, job in enumerate(graph.tables.values())}
    arguments = {"frame": frame, "places": [place for place, _ in graph.parts]}
    graph.add("results", "results.json", "results", arguments, inputs, inputs)
    return list(graph.jobs.values())


def _head(analysis: Analysis, status: str) -> Record:
    return {"status": status, "plan": analysis.model_dump(mode="json")}


class _Graph:
    def __init__(self, request: RunRequest) -> None:
        self.request = request
        self.jobs: dict[str, Job] = {}
        self.parts: list[tuple[Place, Job]] = []
        self.tables: dict[tuple[bool, str], Job] = {}

    def add(self, rule: str, step: str, name: str, arguments: Record, inputs: dict[str, str], sees: Any) -> Job:
        job = Job.of(self.request.cache, rule, step, name, arguments, inputs, sees)
        return self.jobs.setdefault(job.output, job)

    def add_plan_parts(self) -> None:
        plan = self.request.assessment.plan
        for part in PLAN_PARTS:
            if PLAN_PARTS[part].implementation and getattr(plan, part):
                excerpt = study_excerpt(plan, plan.analyses, part, "data", "variables")
                job = self.add("design", part.replace("_", " "), part, {"part": part, "plan": excerpt}, {}, None)
                self.parts.append(((part,), job))
        if simulation := plan.simulation:
            for number, scenario in enumerate(simulation.scenarios):
                excerpt = study_excerpt(plan, plan.analyses, "simulation")
                excerpt["simulation"]["scenarios"] = [excerpt["simulation"]["scenarios"][number]]
                arguments = {"plan": excerpt, "scheme": "simulation"}
                step = f"simulation: {scenario.id}"
                job = self.scatter("simulate", step, scenario.id, arguments, {}, None, simulation.replicates)
                self.parts.append((("simulation", scenario.id), job))

    def table(self, plan: Plan, name: str) -> Job:
        """The plan as registered may read its data otherwise than the amended one, so each has its own tables."""
        original = plan is not self.request.assessment.plan
        if (original, name) not in self.tables:
            arguments = {
                "plan": study_excerpt(plan, plan.analyses, "data", "variables"),
                "name": name,
                "folder": str(self.request.data_folder),
                "hashes": {path: self.request.assessment.file_hashes.get(path) for path in plan.data[name].paths},
                "dummy": self.request.is_rehearsal,
                "original": original,
            }
            job = self.tables[original, name] = self.add("check_data", "data checks", "data", arguments, {}, None)
            if not original:
                self.parts.append((("data", name), job))
        return self.tables[original, name]

    def add_analysis(self, plan: Plan, analysis: Analysis, key: str, under: str = "analyses") -> None:
        place, table = (under, key), self.table(plan, str(plan.development))
        inputs, rows = {"table": table.output}, self.rows(table)
        arguments = {"plan": analysis_excerpt(plan, analysis), "essential": place == ("analyses", "primary")}
        fit = self.add("fit", "model fits", key, arguments, inputs, rows)
        self.parts.append((place, fit))
        inputs = inputs | {"fit": fit.output}
        if analysis.sensitivity:
            job = self.add("sensitivity", f"{key}: sensitivity", key, {"plan": arguments["plan"]}, inputs, rows)
            self.parts.append(((*place, "sensitivity"), job))
        if analysis.validation:
            job = self.add("apparent", f"{key}: performance", key, {"plan": arguments["plan"]}, inputs, rows)
            self.parts.append(((*place, "validation", "apparent"), job))
        for scheme in SCHEMES:
            if not (count := SCHEMES[scheme].replicates(analysis)):
                continue
            arguments = {"plan": analysis_excerpt(plan, analysis, scheme, words=False), "scheme": scheme}
            step = f"{key}: {scheme.replace('_', '-')}"
            job = self.scatter("resample", step, f"{key}-{scheme}", arguments, inputs, rows, count)
            self.parts.append(((*place, *SCHEMES[scheme].place), job))
        for name in external_sets(plan, analysis):
            if name not in self.request.assessment.withheld:
                other = self.table(plan, name)
                arguments = {"plan": analysis_excerpt(plan, analysis, external=name)}
                both, step = inputs | {"external": other.output}, f"{key}: external validation"
                job = self.add("validate_externally", step, key, arguments, both, [rows, self.rows(other)])
                self.parts.append(((*place, "validation", "external", name), job))

    @staticmethod
    def rows(table: Job) -> Any:
        """What decides an analysis's rows, beyond its excerpt of the plan.

        Dummy rows depend on the whole plan, and so does whether the plan as registered passes its checks.
        """
        whole = table.arguments["dummy"] or table.arguments["original"]
        return table.output if whole else table.arguments["hashes"]

    def scatter(
        self, rule: str, step: str, name: str, arguments: Record, inputs: dict[str, str], sees: Any, count: int
    ) -> Job:
        """Blocks of replicates, and the job that gathers them."""
        wanted = math.ceil(count / self.request.settings.block_size)
        blocks = min(count, max(FEWEST_BLOCKS, wanted), MOST_BLOCKS)
        scattered = {
            str(block): self.add(rule, step, name, arguments | {"block": [block, blocks]}, inputs, sees).output
            for block in range(blocks)
        }
        return self.add("gather", step, name, arguments, inputs | scattered, sees)
