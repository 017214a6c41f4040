"""A trial with six further analyses can be read in ten minutes."""

from pathlib import Path

import pikepdf
import pytest

from pdf_reader import page_text, squeezed
from prespec.analysis.fit import fit_analysis
from prespec.data.describe import describe_rows
from prespec.data.load import load_table
from prespec.errors import Refusal
from prespec.plan.load import parse_plan
from prespec.register.equivalence import changed_sections, same_analysis
from prespec.report import documents, write
from prespec.report.context import Report
from prespec.settings import Settings
from real_studies import context_of, report_of
from support import ROOT

TEXT = Path(__file__).with_name("logistic-trial.yaml").read_text()


@pytest.fixture(scope="module")
def report():
    plan = parse_plan(TEXT, Path("plan.yaml")).plan
    table, analyses = load_table(plan, "study", ROOT), {}
    for each in plan.analyses:
        rows = describe_rows(table, plan, each).to_json()
        analyses[each.id] = fit_analysis(context_of(plan, each.id)).to_json() | {"rows": rows}
    data = {"study": table.summary.to_json() | {"hashes": {plan.data["study"].path: "0" * 64}}}
    results = report_of(plan, analyses=analyses, data=data).results
    return Report(results.replace(plan=results.plan.replace(text=TEXT)))


def test_the_result_is_on_page_2_of_at_most_20(report, tmp_path):
    write.write_html(report, tmp_path)
    write.write_pdf(report, tmp_path, tmp_path)
    with pikepdf.open(tmp_path / "report.pdf") as file:
        pages = [page_text(page) for page in file.pages]
    assert len(pages) <= 20
    assert squeezed("Primary result.") in pages[1] and squeezed("not confirmed by 1 of its 3") in pages[1]
    assert any(squeezed("Appendix A.") in text for text in pages[:13])
    assert "".join(pages).count(squeezed("Set: all patients")) == 4  # once for each of the analyses under Results


def test_tables_have_the_plans_numbers_and_words_and_travel_with_their_notes(report):
    tables = {placed.name: (placed, table) for placed, table in documents.statistical_report(report).tables()}
    placed, table = tables["contrasts-primary"]
    assert placed.label == "Table 14.2.1"
    assert table.all_notes[0].startswith("Primary analysis, unregistered. Set: all patients")
    assert "Age, per 10 years" in [row.cells[0] for row in tables["coefficients-primary"][1].filled()]
    assert len(tables["contrasts-with-two-years"][1].rows) == 6


def test_a_study_rewords_the_report_without_python(report, tmp_path):
    (tmp_path / "wording.yaml").write_text("title: {synopsis: 'Summary of {{ participants }}'}")
    assert Report(report.results, settings=Settings(templates=tmp_path)).say("title.synopsis") == "Summary of patients"
    (tmp_path / "wording.yaml").write_text("title: {synopsys: Summary}")
    with pytest.raises(Refusal, match=r"title\.synopsis"):
        Report(report.results, settings=Settings(templates=tmp_path)).say("title.results")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("per: {age:", "per: {sex:", "not a numeric variable"),
        ("14.2.1}", "14.2.1, flow: 14.2.1}", "already the number"),
        ("participants: patients", "participants: women", "both forms"),
    ],
)
def test_a_mistake_in_the_presentation_is_refused(old, new, message):
    with pytest.raises(Refusal, match=message):
        parse_plan(TEXT.replace(old, new), Path("plan.yaml"))


def test_presentation_makes_no_analysis_post_hoc(report):
    restyled = parse_plan(TEXT.replace("per: {age: 10}", "decimals: {primary: 3}"), Path("plan.yaml")).plan
    assert all(same_analysis(report.plan, restyled, each.id) for each in restyled.analyses)
    assert changed_sections(report.plan, restyled) == []


def test_a_study_renames_the_columns_of_tables(report, tmp_path):
    (tmp_path / "wording.yaml").write_text("heading: {Verdict: Conclusion, Estimate (95% CI): Result}")
    (_, table), *_ = documents.statistical_report(
        Report(report.results, settings=Settings(templates=tmp_path))
    ).tables()
    assert table.headings == ["Analysis", "Set", "n", "Result", "p", "Conclusion", "Status"]
