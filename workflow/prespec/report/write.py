"""The DAG's document jobs. Each writes its files into the folder that it is given."""

from pathlib import Path

from prespec.disclosure.private import PRIVATE
from prespec.report import documents, individuals
from prespec.report.calculator import CALCULATOR, calculated_model, calculator_page
from prespec.report.context import Report
from prespec.report.document import Document
from prespec.report.pages import figure_file, page
from prespec.report.pdf import print_pdf
from prespec.report.spreadsheets import csv_files, estimates_csv
from prespec.results.base import DUMMY_RUNS

_FOR_PRINT = Path("_work/report-for-print.html")


def write_html(report: Report, folder: Path) -> None:
    """report.html, estimates.csv, any calculator, figures/ and tables/; and in _work/, the page for write_pdf."""
    document = documents.statistical_report(report)
    figures = _draw(document)
    for name, drawn in figures.items():
        _write(folder / "figures" / f"{name}.svg", figure_file(drawn).encode())
    for name, content in csv_files(document):
        _write(folder / "tables" / name, content)
    _write(folder / "estimates.csv", estimates_csv(report.results))
    _write(folder / "report.html", page(document, figures, report.settings, "screen").encode())
    if model := calculated_model(report):
        _write(folder / CALCULATOR, calculator_page(report, model).encode())
    _write(folder / _FOR_PRINT, page(document, figures, report.settings, "print").encode())


def write_pdf(report: Report, html_folder: Path, folder: Path) -> None:
    _write(folder / "report.pdf", print_pdf((html_folder / _FOR_PRINT).read_bytes().decode()))


def write_word(report: Report, folder: Path) -> None:
    from prespec.report.figures import picture
    from prespec.report.word import word_report, word_tables

    document, paper = documents.statistical_report(report), report.settings.paper
    pictures = {placed.name: picture(figure, _mark(document)) for placed, figure in document.figures()}
    _write(folder / "report.docx", word_report(document, pictures, paper))
    _write(folder / "tables.docx", word_tables(document, paper))


def write_plan_document(report: Report, folder: Path) -> None:
    _write_both(documents.plan_document(report), report, folder / "plan-document", "document.html")


def write_guide(report: Report, folder: Path) -> None:
    versions = "".join(f"{name} {version}\n" for name, version in report.results.software.items())
    _write(folder / "software-versions.txt", versions.encode())
    _write_both(documents.reviewer_guide(report), report, folder / "reviewer-guide", "guide.html")


def write_individuals(report: Report, folder: Path) -> None:
    document = individuals.document(report)
    if document.figures() or document.tables():
        html = page(document, _draw(document), report.settings, "screen", "guide.html")
        _write(folder / PRIVATE / "individuals.html", html.encode())


def _write_both(document: Document, report: Report, stem: Path, template: str) -> None:
    """The HTML comes first, so that it is there even where Pango is not."""
    figures, settings = _draw(document), report.settings
    _write(stem.with_suffix(".html"), page(document, figures, settings, "screen", template).encode())
    if "pdf" in settings.formats:
        _write(stem.with_suffix(".pdf"), print_pdf(page(document, figures, settings, "print", template)))


def _draw(document: Document) -> dict[str, str]:
    if not document.figures():
        return {}
    from prespec.report.figures import draw

    return {placed.name: draw(figure, placed.name, _mark(document)) for placed, figure in document.figures()}


def _mark(document: Document) -> str:
    return document.status.words if document.status.key in DUMMY_RUNS else ""


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
