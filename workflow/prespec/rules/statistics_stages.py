"""What each statistical rule does. Every stage imports its own machinery, so that a worker loads only what it uses."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, wraps
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeVar

from prespec.disclosure.private import ROW
from prespec.errors import FitFailure, Refusal
from prespec.files import Record, file_hash, read_json, write_atomically, write_json
from prespec.plan.parts import PLAN_PARTS
from prespec.plan.schema.plan import TOP_LEVEL
from prespec.plan.schemes import SCHEMES
from prespec.resampling import engine
from prespec.resampling.blocks import Block
from prespec.resampling.engine import Scheme, run_block
from prespec.results.base import PRIVATE_KEY, Failed, Result
from prespec.results.data import DataResult
from prespec.results.effects import EffectsResult
from prespec.results.results import FORMAT
from prespec.rules.finished import attachments
from prespec.rules.jobs import BlockJob, DesignJob, FitJob, Job, PlanJob, ReplicatesJob, ResultsJob, TableJob, digest

if TYPE_CHECKING:
    from prespec.data.table import DataTable
    from prespec.disclosure.suppression import Disclosures
    from prespec.strategy.context import Context

TABLE = "table.npz"
UNDECLARED = "undeclared-values.json"
DISCLOSURES = "disclosures.npz"

Kind = TypeVar("Kind", bound=PlanJob)


def check_data(job: TableJob) -> DataResult | Failed:
    from prespec.disclosure.names import undeclared_values

    try:
        table = _read_table(job)
    except Refusal:
        if not job.original:
            raise
        # The refusal itself quotes cells, which must not reach a document.
        message = "The data do not pass the checks of the plan as it was registered, so this analysis cannot be run."
        return Failed.of(FitFailure("data checks", message))
    write_atomically(attachments(job.output) / TABLE, table.to_bytes())
    write_json(attachments(job.output) / UNDECLARED, undeclared_values(job.plan, table))
    return DataResult.of_parts(table.summary, hashes=job.hashes)


def _read_table(job: TableJob) -> "DataTable":
    plan, name, folder = job.plan, job.data_set, Path(job.folder)
    if job.dummy:
        from prespec.data.dummy.tables import dummy_table

        return dummy_table(plan, name)
    from prespec.data.load import load_table

    table = load_table(plan, name, folder, job.blind)
    for path, expected in job.hashes.items():
        if file_hash(folder / path) != expected:
            raise Refusal(f"{folder / path} changed while it was being read. Run again when it is final.")
    return table


def _reporting_failure(stage: Callable[[Kind], object]) -> Callable[[Kind], object]:
    """A stage that gives no estimate, or that follows one, says why instead of stopping the run."""

    @wraps(stage)
    def reporting(job: Kind) -> object:
        # A scheme that cannot be set up fails in every block, so block 0 speaks for all.
        for needed in ("fit", "table", "external", "0"):
            if needed in job.inputs and "failure" in (earlier := read_json(Path(job.inputs[needed]))):
                return {"failure": earlier["failure"]}
        try:
            return stage(job)
        except FitFailure as failure:
            if isinstance(job, FitJob) and job.essential:
                id = job.plan.top_level.id
                raise Refusal(
                    f"The primary analysis{'' if id == TOP_LEVEL else f' {id}'} cannot be fitted. {failure}"
                ) from None
            return Failed.of(failure)

    return reporting


def design(job: DesignJob) -> Result:
    part: Result = resolve_name(str(PLAN_PARTS[job.part].implementation))(job.plan)
    return part


@_reporting_failure
def fit(job: FitJob) -> Record:
    from prespec.analysis.disclosures import disclosures_of
    from prespec.analysis.fit import fit_analysis
    from prespec.data.describe import describe_rows
    from prespec.data.population import located_rows
    from prespec.data.records import analysis_table, participant_numbers

    context, table = _context(job), _table(job.inputs["table"])
    positions = located_rows(table, context.plan, context.analysis)[1]
    result = fit_analysis(replace(context, rows=context.rows.replace({ROW: positions})))
    described = describe_rows(table, context.plan, context.analysis)
    whose = participant_numbers(analysis_table(table, context.plan, context.analysis))
    _attach(job, lambda: disclosures_of(context, result, described.baseline, whose[positions]))
    record: Record = result.to_json()
    if influential := record.get("diagnostics", {}).get("influence", {}).get(PRIVATE_KEY):
        rows = influential["rows"]
        if context.analysis.records:
            rows = whose[rows]
        influential["ids"] = None if table.ids is None else table.ids[rows]
    return record | {"rows": described.to_json()}


def _attach(job: PlanJob, find: Callable[[], "Disclosures"]) -> None:
    """Dummy data, which have no hashes, disclose no one."""
    if read_json(Path(job.inputs["table"]))["hashes"]:
        write_atomically(attachments(job.output) / DISCLOSURES, find().to_bytes())


@_reporting_failure
def summarise(job: PlanJob) -> Result:
    from prespec.analysis.summaries import count_summary, summary_disclosures

    table, summary = _table(job.inputs["table"]), job.plan.summaries[0]
    _attach(job, lambda: summary_disclosures(table, job.plan, summary))
    return count_summary(table, job.plan, summary)


@_reporting_failure
def sensitivity(job: PlanJob) -> Result:
    from prespec.analysis.refit_disclosures import refit_disclosures
    from prespec.sensitivity.analyses import sensitivity_analyses

    fitted = read_json(Path(job.inputs["fit"]))
    effects = fitted.get("effects")
    result = sensitivity_analyses(_context(job), effects and EffectsResult.model_validate(effects))
    _attach(job, lambda: refit_disclosures(result, fitted["n"], fitted["events"]))
    return result


@_reporting_failure
def apparent(job: PlanJob) -> Result:
    from prespec.resampling.apparent import apparent_performance

    return apparent_performance(_context(job))


@_reporting_failure
def validate_externally(job: PlanJob) -> Result:
    from prespec.analysis.disclosures import external_disclosures
    from prespec.resampling import external

    context, table = _context(job), _table(job.inputs["external"])
    result = external.validate_externally(context, _table(job.inputs["table"]), table)
    _attach(job, lambda: external_disclosures(context, table, result))
    return result


@_reporting_failure
def resample(job: BlockJob) -> Block:
    return run_block(_scheme(job), job.block, job.blocks)


simulate = resample


@_reporting_failure
def gather(job: ReplicatesJob) -> Result:
    blocks = (read_json(Path(path)) for name, path in job.inputs.items() if name.isdigit())
    return engine.summarise(_scheme(job), blocks)


def results(job: ResultsJob) -> None:
    from prespec.analysis.assemble import assemble
    from prespec.analysis.refit_disclosures import comparison_disclosures
    from prespec.disclosure.names import Names
    from prespec.disclosure.suppression import Disclosures
    from prespec.rules.results_files import write_results

    places = job.places
    parts = (read_json(Path(job.inputs[str(number)])) for number in range(len(places)))
    frame: Record = job.model_dump(mode="json", exclude={*Job.model_fields, "places"}) | {"prespec": FORMAT, "data": {}}
    whole = assemble(frame, zip(places, parts, strict=True))
    keys = (attachments(path) / UNDECLARED for name, path in job.inputs.items() if name.startswith("table"))
    # A plan as first registered has no table if the data fail its checks.
    names = Names.of(read_json(path) for path in keys if path.exists())
    files = {place: attachments(job.inputs[str(number)]) / DISCLOSURES for number, place in enumerate(places)}
    outputs = {place: Disclosures.from_bytes(path.read_bytes()) for place, path in files.items() if path.exists()}
    write_results(attachments(job.output), whole, names, outputs | comparison_disclosures(whole))


@lru_cache(maxsize=2)
def _table(output: str) -> "DataTable":
    from prespec.data.table import DataTable

    return DataTable.from_bytes((attachments(output) / TABLE).read_bytes())


def _context(job: PlanJob) -> "Context":
    from prespec.data.population import analysis_rows
    from prespec.strategy.context import Context

    plan = job.plan
    rows = analysis_rows(_table(job.inputs["table"]), plan, plan.top_level)
    return Context.of(plan, plan.top_level, rows).at_look(job.looks)


_schemes: dict[str, Scheme[Any]] = {}


def _scheme(job: ReplicatesJob) -> Scheme[Any]:
    """A scheme may fit the whole strategy as it is built, so a worker keeps it for the next block."""
    scheme = SCHEMES[job.scheme]
    key = digest([scheme.key, job.plan.model_dump(mode="json"), job.inputs.get("table"), job.inputs.get("fit")])
    if key not in _schemes:
        _schemes.clear()
        build = resolve_name(scheme.implementation)
        if scheme.under == "pair":
            _schemes[key] = build(job.plan, _table(job.inputs["table"]))
        else:
            _schemes[key] = build(job.plan if scheme.under == "plan" else _context(job))
    return _schemes[key]
