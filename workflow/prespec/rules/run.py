"""One run of the DAG in one study: its guards, its jobs and its workers. The rules call into this."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from prespec.errors import Refusal, RunFailure, machine_fault
from prespec.files import write_atomically
from prespec.register.cache import keep_out_of_git
from prespec.register.runs import record_run
from prespec.rules import publish
from prespec.rules.document_jobs import document_jobs
from prespec.rules.finished import files_of, finish, is_finished, remove
from prespec.rules.jobs import Job, job_line, parse_job
from prespec.rules.pool import WorkerPool
from prespec.rules.progress import Progress
from prespec.rules.receipt import Receipt, read_receipt
from prespec.rules.request import CACHE, RunRequest
from prespec.rules.statistics_jobs import statistics_jobs

MANIFEST = f"{CACHE}/jobs.jsonl"


@contextmanager
def study_lock(study: Path) -> Iterator[None]:
    """The system releases this lock when its holder dies, so a kill leaves none behind."""
    keep_out_of_git(study / CACHE)
    lock = FileLock(study / CACHE / "run.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Another run is using {study}; waiting for it to finish.", file=sys.stderr, flush=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


class Run:
    def __init__(self, study: Path, jobs: Sequence[Job], planned: Sequence[tuple[RunRequest, list[Job]]] = ()) -> None:
        self.study, self.planned = study, planned
        self.jobs = {job.output: job for job in jobs}
        self.done = {output for output in self.jobs if (study / output).exists()}
        self.pool = WorkerPool(study)
        self.progress: Progress | None = None
        self.error: Exception | None = None
        self.notes: list[str] = []

    @classmethod
    def of(cls, requests: Sequence[RunRequest]) -> "Run":
        planned = []
        for request in requests:
            publish.refuse_unusable_folder(request)
            jobs = statistics_jobs(request)
            planned.append((request, jobs + document_jobs(request, jobs[-1])))
        study, every_job = requests[0].study, [job for _, jobs in planned for job in jobs]
        for output in (study / job.output for job in every_job):
            if not is_finished(output):
                for path in files_of(output):
                    remove(path)
        return cls(study, every_job, planned)

    @classmethod
    def joined(cls, study: Path) -> "Run":
        """For a job that Snakemake has sent to another process or machine."""
        return cls(study, list(map(parse_job, (study / MANIFEST).read_text().splitlines())))

    @property
    def targets(self) -> list[str]:
        return [jobs[-1].output for _, jobs in self.planned]

    def pending(self) -> list[Job]:
        waiting = dict.fromkeys(output for output in self.targets if output not in self.done)
        for job in reversed(self.jobs.values()):
            if job.output in waiting:
                waiting |= dict.fromkeys(path for path in job.inputs.values() if path not in self.done)
        return [job for job in self.jobs.values() if job.output in waiting]

    def inputs(self, output: str, forced: bool) -> list[str]:
        """A finished job is right whatever its inputs are now called, so it waits for none that is yet to be made."""
        paths = self.jobs[output].inputs.values()
        return [path for path in paths if path in self.done or output not in self.done or forced]

    def start(self) -> None:
        write_atomically(self.study / MANIFEST, "\n".join(map(job_line, self.jobs.values())).encode())
        for request, _ in self.planned:
            if request.recorded:
                record_run(request.plan_file, request.assessment)

    def perform(self, output: str) -> None:
        job = self.jobs[output]
        try:
            if self.progress:
                self.progress.begin(job.step)
            if job.rule == "record":
                finish(Path(job.output), publish.record(self._request_of(job), job))
            elif job.rule == "publish":
                finish(Path(job.output), publish.publish(self._request_of(job), job, self.notes.append))
            else:
                self.pool.perform(job)
            if self.progress:
                self.progress.finish(job.step)
        except Exception as error:
            failure = self._explained(error, job)
            self.error = self.error or failure
            self.pool.stop()
            raise failure from None

    def _explained(self, error: Exception, job: Job) -> Exception:
        if isinstance(error, OSError):
            return RunFailure(machine_fault(error))
        if isinstance(error, Refusal) and len(self.planned) > 1:
            return Refusal(f"Plan {self._request_of(job).assessment.plan.id}: {error}")
        return error

    def _request_of(self, job: Job) -> RunRequest:
        return next(request for request, jobs in self.planned if job in jobs)

    def published(self) -> list[tuple[RunRequest, list[Job]]]:
        """All that was planned, unless Snakemake was told to stop short."""
        return [(request, jobs) for request, jobs in self.planned if (self.study / jobs[-1].output).exists()]

    def receipt(self, jobs: Sequence[Job]) -> Receipt:
        return read_receipt(self.study / jobs[-1].output)

    def tidy(self) -> None:
        for request, jobs in self.published():
            if jobs[-1].output not in self.done:
                publish.prune(request, jobs)

    def lacking(self) -> str | None:
        """Why a document could not be made, though the rest was published."""
        reasons = (self.receipt(jobs).lacking for request, jobs in self.published() if request.product != "results")
        return next(filter(None, reasons), None)
