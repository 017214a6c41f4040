"""The worker processes of one run."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from prespec.errors import Refusal, RunFailure
from prespec.rules.jobs import DOCUMENT_RULES, Job, job_line

# One thread each: more would compete with the other workers, and could change the last digits of a sum.
ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class Worker:
    def __init__(self, study: Path, preload: tuple[str, ...] = (), documents: bool = False) -> None:
        self.documents = documents
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "prespec.rules.worker", *preload],
            cwd=study,
            env=os.environ | ONE_THREAD,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C goes to the run alone, which then stops its workers.
        )

    def perform(self, job: Job) -> None:
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            print(job_line(job), file=self.process.stdin, flush=True)
        died = {"error": "its process was killed, perhaps for want of memory. The same command resumes."}
        outcome = json.loads(reply) if (reply := self.process.stdout.readline()) else died
        if "refusal" in outcome:
            raise Refusal(outcome["refusal"])
        if "error" in outcome:
            raise RunFailure(f"The run stopped at the step '{job.step}': {outcome['error']}")


class WorkerPool:
    """Snakemake decides how many jobs run at once; a worker is started whenever none is idle."""

    def __init__(self, study: Path) -> None:
        self.study = study
        self.workers: list[Worker] = []
        self.idle: list[Worker] = []
        self.stopped = False
        self.lock = threading.Lock()

    def warm(self, preload: tuple[str, ...], documents: bool) -> None:
        """Starts a worker, which imports these modules while it waits for a job."""
        self.workers.append(Worker(self.study, preload, documents))
        self.idle.append(self.workers[-1])

    def perform(self, job: Job) -> None:
        with self.lock:
            if self.stopped:
                raise RunFailure("The run was stopped.")
            if not self.idle:
                self.warm((), job.rule in DOCUMENT_RULES)
            worker = max(self.idle, key=lambda each: each.documents == (job.rule in DOCUMENT_RULES))
            self.idle.remove(worker)
        worker.perform(job)
        with self.lock:
            self.idle.append(worker)

    def stop(self) -> None:
        with self.lock:
            self.stopped = True
        for worker in self.workers:
            worker.process.kill()
            worker.process.wait()
