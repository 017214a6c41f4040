"""Every document of a rehearsal whose plan is full of awkward text."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import pikepdf
import pytest

from pdf_reader import page_text, squeezed, text_runs
from prespec.report import documents, outline, pdf, typefaces, write
from prespec.report.blocks import Paragraph, Ref, walk
from prespec.report.context import Report
from prespec.results.storage import load_results

LABEL = "=_$x^$ <i>&"
PLAN = f"""
prespec: 1
id: awkward
title: '{LABEL} "title"'
intent: explanation
objectives: {"A very long objective. " * 120}
design: {"An endless design " * 80}
data: {{study: {{path: absent.csv}}}}
variables:
  died: {{type: binary, label: '{LABEL} death'}}
  days: {{type: continuous, range: [1, 900], unit: $ days}}
  arm: {{type: binary, levels: {{0: _placebo, 1: '{LABEL}'}}, label: {"Unbroken" * 14}}}
  age: {{type: continuous, range: [20, 80], label: {"A long label " * 9}}}
model: {{family: cox, outcome: died, time: days, exposure: arm, terms: [age]}}
analyses: [{{id: Un_adjusted, role: sensitivity, reason: '{LABEL}', model: {{terms: []}}}}]
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    study = tmp_path_factory.mktemp("study")
    (study / "plan.yaml").write_text(PLAN)
    command = [
        sys.executable,
        "-m",
        "prespec",
        "rehearse",
        "plan.yaml",
        "--results-only",
        "--out",
        "out",
        "--cores",
        "1",
    ]
    subprocess.run(command, cwd=study, check=True)
    return Report(load_results(study / "out" / "results.json"), conclusions=f"First {LABEL}.\n\nSecond.")


@pytest.fixture(scope="module")
def folder(report, tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")
    write.write_html(report, folder)
    write.write_pdf(report, folder, folder)
    write.write_guide(report, folder)
    return folder


@pytest.fixture(scope="module")
def file(folder):
    return pikepdf.open(folder / "report.pdf")


@pytest.fixture(scope="module")
def pages(file):
    return [text_runs(each) for each in file.pages]


def test_every_page_and_figure_is_marked(folder, pages):
    assert all("Rehearsal with dummy data" in [run.text for run in runs] for runs in pages)
    figures = [ElementTree.parse(path).getroot() for path in (folder / "figures").iterdir()]
    assert figures
    assert all("Rehearsal with dummy data" in figure.itertext() for figure in figures)


def test_the_sections_keep_to_the_margins_sizes_and_fonts(file, pages):
    runs = [run for each in pages for run in each if run.text.strip()]
    assert [run for run in runs if run.left < 71 or run.right > 541 or not 8.99 < run.size < 12.01] == []
    embedded = {each.FontFile2.read_bytes() for each in file.objects if "/FontFile2" in getattr(each, "keys", set)()}
    assert embedded <= {face.path.read_bytes() for face in typefaces.FACES}


def test_long_prose_leaves_the_result_on_page_2_and_the_guide_takes_one_page(folder, file):
    assert squeezed("Primary result.") in page_text(file.pages[1])
    with pikepdf.open(folder / "reviewer-guide.pdf") as guide:
        assert len(guide.pages) == 1
        assert "sha256sum-cchecksums.txt" in page_text(guide.pages[0])


def test_file_names_are_lower_case_with_hyphens(folder):
    assert all(re.fullmatch(r"[a-z0-9-]+\.[a-z]+", path.name) for path in folder.rglob("*.*"))


def test_the_conclusions_are_the_authors_own_words(folder):
    html = (folder / "report.html").read_text()
    assert "<p>First =_$x^$ &lt;i&gt;&amp;.</p>" in html
    assert "<p>Second.</p>" in html
    assert "<i>" not in html


def test_no_reference_dangles(report):
    blocks = list(walk([*outline.body(report), *outline.back_matter(report)]))
    references = {
        part.key for each in blocks if isinstance(each, Paragraph) for part in each.text if isinstance(part, Ref)
    }
    assert references
    document = documents.statistical_report(report)
    assert all(anchor for _, anchor in document.spans(list(map(Ref, references))))


def test_a_guideline_item_names_a_section_only_where_the_plan_answers_it(report):
    document = documents.statistical_report(report)
    answers = {
        row[0]: row[2] for placed, table in document.tables() if "checklist" in placed.name for row in table.rows
    }
    sections = {each.block.key: each.label for each in document.placed("Section")}
    assert answers["3"] == sections["objectives"]
    assert answers["16"] == sections["results"]
    assert answers["2"] == answers["22"] == answers["11.4.2.5"] == "For the authors"


def test_the_plan_document_shows_no_result_and_its_html_needs_no_pango(report, tmp_path, monkeypatch):
    def missing():
        raise pdf.PangoMissing

    monkeypatch.setattr(pdf, "load_weasyprint", missing)
    with pytest.raises(pdf.PangoMissing):
        write.write_plan_document(report, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["plan-document.html"]
    assert report.primary.size not in (tmp_path / "plan-document.html").read_text()
