"""HTML, SVG, CSV and Word, and the user's text staying text in each."""

import csv
import io
import re
from dataclasses import replace
from xml.etree import ElementTree

import docx
import pytest
import tinyhtml5

from prespec.errors import Refusal
from prespec.report import plots
from prespec.report.blocks import Bullets, Code, Facts, Figure, Notice, Paragraph, Ref, Row, Section, Table
from prespec.report.columns import panels
from prespec.report.document import Document, Status
from prespec.report.figures import draw, picture
from prespec.report.pages import page
from prespec.report.spreadsheets import as_cell, csv_files
from prespec.report.word import word_report, word_tables
from prespec.settings import Settings

TEXT = '_$x^$ <script>"&{{ 7*7 }}</style>'
REHEARSAL = Status("rehearsal", "Rehearsal with dummy data", "Not real.")


def labelled(canvas):
    axes = canvas.add_subplot(title=TEXT, xlabel="bell\x07")
    axes.plot([0, 1], [0, 1], "o-", label=TEXT)
    plots.legend(axes)


def document(*blocks, title="Title"):
    return Document("Report", title, [title], "Plan a", REHEARSAL, [(title, title)], [Section("one", title, blocks)])


def parsed(document, medium="screen", figures=None, **settings):
    return tinyhtml5.parse(page(document, figures or {}, Settings(**settings), medium), namespace_html_elements=False)


@pytest.fixture(scope="module")
def drawn():
    return draw(Figure("figure", TEXT, labelled), "figure", REHEARSAL.words)


@pytest.mark.parametrize("medium", ["screen", "print"])
def test_text_never_changes_the_markup(drawn, medium):
    def tree(text):
        table = Table(text, text, [text, text], [[text, text], Row([text])], [text], "ll")
        blocks = Paragraph(text, text), Notice(text), Bullets([text]), Facts([(text, text)]), Code(text), table
        return parsed(document(*blocks, Figure("figure", text, labelled), title=text), medium, {"figure": drawn})

    plain, hostile = tree("plain"), tree(TEXT)
    assert [each.tag for each in plain.iter()] == [each.tag for each in hostile.iter()]
    assert plain.find("head/style").text == hostile.find("head/style").text
    assert hostile.find("body").get("data-title") == hostile.find(".//pre").text == TEXT


def test_the_html_loads_nothing_and_its_links_all_lead_somewhere(drawn):
    blocks = Paragraph(["See ", Ref("figure"), "."]), Figure("figure", "A figure", labelled)
    tree = parsed(document(*blocks), figures={"figure": drawn})
    targets = [value for each in tree.iter() for key, value in each.items() if key.endswith(("href", "src"))]
    anchors = [each.get("id") for each in tree.iter() if each.get("id")]
    assert len(anchors) == len(set(anchors))
    assert "#figure-figure" in targets
    assert set(targets) <= {f"#{anchor}" for anchor in anchors}
    assert set(re.findall(r'url\("?(\w+)', tree.find("head/style").text)) == {"data"}
    assert "See Figure 1." in "".join(tree.itertext())


def test_a_figure_keeps_dollars_and_underscores_and_is_marked_in_a_rehearsal(drawn):
    texts = [each.text for each in ElementTree.fromstring(drawn).iter("{http://www.w3.org/2000/svg}text")]
    assert texts.count(TEXT) == 2
    assert {"bell ", REHEARSAL.words} <= set(texts)


def test_a_scatter_keeps_every_point_in_one_path():
    scatter = Figure("dots", "Dots", lambda canvas: plots.points(canvas.add_subplot(), range(300), range(300)))
    paths = ElementTree.fromstring(draw(scatter, "dots")).findall(".//{*}path[@stroke-linecap='round']")
    assert [path.get("d").count("L") for path in paths] == [300]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("+age", "'+age"),
        ("-2+3", "'-2+3"),
        ("−0.25", "-0.25"),
        ("−1.20e−9", "-1.20e-9"),
        ("12,345", "12,345"),
        ("−1.2 to −0.3", "−1.2 to −0.3"),
        ("1,5", "1,5"),
    ],
)
def test_a_csv_cell_is_a_number_or_text_but_never_a_formula(text, cell):
    assert as_cell(text) == cell


def test_csv_figures_lose_their_separators_but_labels_keep_their_commas():
    table = Table("t", "T", ["Dose", "n", "Mean"], [["12,500", "2,982", "−12,345.6"]])
    assert dict(csv_files(document(table)))["t.csv"].decode().splitlines()[1] == '"12,500",2982,-12345.6'


def test_a_page_never_breaks_within_a_short_group_or_before_the_last_row():
    group = [Row(["Sex"]), Row(["Female", "1"], indent=True), Row(["Male", "2"], indent=True)]
    (panel,) = panels(Table("t", "T", ["A", "n"], [*group, *group, ["x", "1"], ["y", "2"], ["z", "3"]]), False)
    assert panel.held == [True, True, False, True, True, False, False, True, False]


def test_a_statistic_keeps_to_one_printed_line():
    tree = parsed(document(Paragraph("<b> gives χ² = 8.21, p < 0.001.")), "print")
    assert [each.text for each in tree.findall(".//span[@class='whole']")] == ["χ² = 8.21", "p < 0.001"]
    assert "<b> gives χ² = 8.21, p < 0.001." in "".join(tree.itertext())


def test_files_get_safe_and_distinct_names():
    keys = ["../Dose (µg)", "dose_g", "体重", "list-of-tables"]
    names = [name for name, _ in csv_files(document(*(Table(key, "T", ["A"], [["1"]]) for key in keys)))]
    assert names == ["dose-g.csv", "dose-g-2.csv", "table.csv", "list-of-tables-2.csv", "list-of-tables.csv"]


def test_a_long_table_is_shortened_only_in_print():
    rows = [[f"step {index}", "0.5"] for index in range(5)]
    log = document(Table("log", "Log", ["Step", "p"], rows, pdf_rows=rows[:2]))
    in_print = "".join(parsed(log, "print").itertext())
    assert "step 4" not in in_print
    assert "all 5 rows are in the HTML and in tables/log.csv" in in_print
    assert "step 4" in "".join(parsed(log).itertext())
    read = list(csv.reader(io.StringIO(dict(csv_files(log))["log.csv"].decode("utf-8-sig"))))
    assert read == [["Step", "p"], *rows, [REHEARSAL.words, ""]]


def test_word_holds_editable_tables_whatever_their_text():
    table = Table("t", "Bell\x07", ["Term", "n"], [Row(["Group"]), Row([f"{TEXT}\x00", "−3"], indent=True)], ["A note"])
    source = document(table, replace(table, title="Second"), title="Form\x0cfeed")
    content = word_tables(source, "a4")
    file = docx.Document(io.BytesIO(content))
    assert [cell.text for cell in file.tables[1].rows[2].cells] == [f"{TEXT} ", "−3"]
    assert [each.text for each in file.paragraphs[1:]] == ["Table 1. Bell ", "A note", "Table 2. Second", "A note"]
    assert REHEARSAL.words in file.sections[0].header.paragraphs[0].text
    assert content == word_tables(source, "a4")


def test_word_holds_the_whole_report_with_live_captions_and_whole_notes():
    table = Table("t", TEXT, ["Term", "n"], [["Age", "3"]], ["A note."], provenance="All participants.")
    figure = Figure("figure", "A figure", labelled, height=1)
    inner = Section("inner", "Inner", [Notice(TEXT), Bullets([TEXT]), Facts([("Name", TEXT)]), Code(TEXT)])
    source = document(Paragraph(["See ", Ref("t"), "."], "Lead."), table, figure, inner)
    pictures = {"figure": picture(figure)}
    content = word_report(source, pictures, "letter")
    file = docx.Document(io.BytesIO(content))
    shown = [(each.style.name, each.text) for each in file.paragraphs]
    start = shown.index(("Heading 1", "1  Title"))
    assert shown[start + 1 : start + 11] == [
        ("Body Text", "Lead. See Table 1."),
        ("Caption", f"Table 1. {TEXT}"),
        ("Table Note", "All participants. A note."),
        ("Caption", "Figure 1. A figure"),
        ("Figure", ""),
        ("Table Note", ""),
        ("Heading 2", "1.1  Inner"),
        ("Notice", f"Caution. {TEXT}"),
        ("List Bullet", TEXT),
        ("Table Text", ""),
    ]
    reference, *captions = (each.split() for each in file.element.xpath("//w:instrText/text()"))
    assert [each[:2] for each in captions] == [["SEQ", "Table"], ["SEQ", "Figure"]]
    assert reference[1] in file.element.xpath("//w:bookmarkStart/@w:name")
    assert [(each.width.inches, round(each.height.inches, 2)) for each in file.inline_shapes] == [(6.5, 1)]
    assert content == word_report(source, pictures, "letter")


def test_a_study_can_add_styles_and_wrap_a_packaged_template(tmp_path):
    (tmp_path / "custom.css").write_text("h1 { color: teal }")
    (tmp_path / "cover.html").write_text('<p>Confidential: {{ document.title }}</p>{% include "prespec/cover.html" %}')
    tree = parsed(document(Paragraph("Text"), title="<b>"), templates=tmp_path)
    assert "color: teal" in tree.find("head/style").text
    assert tree.find(".//main/p").text == "Confidential: <b>"
    assert tree.find(".//header").get("class") == "cover"


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ document.__class__.__name__ }}", "unsafe"),
        ("\n{% if %}", "cover.html, line 2"),
        ("{{ sponsor }}", "'sponsor' is undefined"),
        ('{% include "../private.txt" %}', "private.txt"),
        ("{{ 1 / 0 }}", "division by zero"),
    ],
)
def test_a_faulty_template_is_refused_with_the_cause(tmp_path, template, cause):
    (tmp_path / "cover.html").write_text(template)
    with pytest.raises(Refusal, match=cause):
        parsed(document(Paragraph("Text")), templates=tmp_path)


@pytest.mark.parametrize("name", ["logo.docx", "logo.png"])
def test_a_logo_that_is_no_image_is_refused(tmp_path, name):
    (tmp_path / name).write_text("Not an image")
    with pytest.raises(Refusal, match="PNG, JPEG or SVG"):
        parsed(document(Paragraph("Text")), logo=tmp_path / name)
