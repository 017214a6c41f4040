"""What each document's rule does. Each returns why its document could not be made, if it could not."""

from collections.abc import Callable
from pathlib import Path

from prespec.files import read_json
from prespec.register.entries import parse_entry
from prespec.report.context import Report
from prespec.results.storage import load_results
from prespec.rules.finished import attachments, remove
from prespec.rules.jobs import DocumentJob


def html(job: DocumentJob) -> str | None:
    from prespec.report.write import write_html

    return _write(job, write_html)


def pdf(job: DocumentJob) -> str | None:
    from prespec.report.write import write_pdf

    return _write(job, lambda report, folder: write_pdf(report, attachments(job.inputs["html"]), folder))


def word(job: DocumentJob) -> str | None:
    from prespec.report.write import write_word

    return _write(job, write_word)


def plan_document(job: DocumentJob) -> str | None:
    from prespec.report.write import write_plan_document

    return _write(job, write_plan_document)


def guide(job: DocumentJob) -> str | None:
    from prespec.report.write import write_guide

    return _write(job, write_guide)


def individuals(job: DocumentJob) -> str | None:
    from prespec.report.write import write_individuals
    from prespec.rules.results_files import INDIVIDUALS

    return _write(job, write_individuals, INDIVIDUALS)


def _write(job: DocumentJob, writer: Callable[[Report, Path], None], source: str = "results.json") -> str | None:
    """Without Pango or a font the rest is still published, and the run ends by saying what is lacking."""
    from prespec.report.pdf import CannotPrint

    report = Report(
        load_results(attachments(job.inputs["results"]) / source),
        list(map(parse_entry, read_json(Path(job.inputs["record"]))["entries"])),
        job.conclusions,
        job.settings,
    )
    folder = attachments(job.output)
    remove(folder)
    folder.mkdir(parents=True)
    try:
        writer(report, folder)
    except CannotPrint as missing:
        return str(missing)
    return None
