"""Files whose plainest reading is the wrong one."""

import struct
from zipfile import ZipFile

import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prespec.data.spelling import count_shared
from prespec.decoding import decode

X = {"x": "continuous"}
CLUSTERED = {"model": "family: linear, outcome: y, cluster: x"}
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


@pytest.mark.parametrize(
    ("content", "source"),
    [
        ('"y"\t"x"\t"note"\n"1"\t7\t5\t\n"3"\t7\t6\t\n', ""),
        ('"y","x"\n"Ann",7,5\n"Bob",7,6\n', ""),
        ("y,x,note\n1,7,5,\n2,7,6,\n", "row_names: true"),
        ("y,x\n7,5,\n7,6,\n", ""),
        ("id,z,y,x\n1,0.5,7,5,\n2,1.5,7,6,\n", ""),
        ("z,y,x\n1,7,5,\n2,7,6,\n", "row_names: false"),
    ],
)
def test_row_names_and_closing_separators_shift_no_column(study, content, source):
    table = study.load(content, X, source=source)
    assert (study.values(table, "y"), study.values(table, "x")) == ([7, 7], [5, 6])


@pytest.mark.parametrize("content", ["y,x,note\n1,7,5,\n2,7,6,\n", "id,y,x,note\n1,11,7,5,\n2,12,7,6,\n"])
def test_row_names_without_quotes_are_asked_about(study, content):
    assert "row_names: true" in study.refusal(content, X, source="ambiguous: accept")


def test_the_blocks_that_excel_cuts_short_are_filled(study):
    rows = [f"{at},{at % 7}" + ("" if 17 <= at <= 32 else ",1") for at in range(2, 40)]
    table = study.load("\n".join(["y,z,x", *rows]), X)
    assert study.values(table, "y") == list(range(2, 40))
    assert study.values(table, "x") == [1] * 15 + [None] * 16 + [1] * 7


@pytest.mark.parametrize("ending", ["xpt", "dta", "sav", "parquet"])
def test_na_is_a_word_where_the_format_has_its_own_missing_value(study, ending):
    frame, file = pd.DataFrame({"y": 1.0, "x": ["NA", "EU", ""]}), f"data.{ending}"
    writers = {"xpt": pyreadstat.write_xport, "dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav}
    writers.get(ending, pd.DataFrame.to_parquet)(frame, study.folder / file)
    assert study.column(None, "text", file=file, **CLUSTERED) == ["NA", "EU", None]
    assert study.column(None, "text, missing: [NA]", file=file, **CLUSTERED) == [None, "EU", None]
    assert "could be a value" in study.refusal(None, {"x": "text"}, file=file, source="missing: [NA, -9]", **CLUSTERED)


@pytest.mark.parametrize(
    ("content", "spec", "source", "expected"),
    [
        ('"y","x"\n1,"NA"\n2,"EU"\n3,NA\n', "text", "", ["NA", "EU", None]),
        ('"y","x"\n1,NA\n2,"EU"\n', "text", "", [None, "EU"]),
        ("y,x\n1,NA\n2,101\n3,NaN\n", "text", "", [None, "101", None]),
        ("y,x\n1,NA\n2,EU\n", "text, missing: []", "", ["NA", "EU"]),
        ("y,x\n1,NA\n2,EU\n", "text, missing: [NA]", "", [None, "EU"]),
    ],
)
def test_the_file_or_the_plan_shows_what_na_means(study, content, spec, source, expected):
    assert study.column(content, spec, source=source, **CLUSTERED) == expected


@pytest.mark.parametrize("content", ["y,x\n1,NA\n2,EU\n", '"y","x"\n"1","NA"\n"2","EU"\n'])
def test_otherwise_na_is_asked_about_if_an_analysis_uses_it(study, content):
    assert "missing: [] makes it a value" in study.refusal(content, {"x": "text"}, **CLUSTERED)
    assert study.column(content, "text") == [None, "EU"]


def test_na_as_the_key_of_a_join(study):
    study.write("region,x\nNA,5\nEU,6\n", "regions.csv")
    content, join = "y,region\n1,NA\n2,EU\n", "join: {path: regions.csv, key: region, %s}"
    assert "is NA in both" in study.refusal(content, X, source=join % "")
    assert study.column(content, "continuous", source="missing: [.], " + join % "missing: [.]") == [5, 6]


@pytest.mark.parametrize(
    ("content", "spec", "source", "expected", "caution"),
    [
        ("y,x\n1,NA\n2,EU\n", "text", "", [None, "EU"], "x is NA, which could be a value"),
        ("y,x\n1,99\n2,80\n3,104\n", "continuous", "missing: [99],", [None, 80, 104], "read as missing"),
        ("y\tx\n1\t2.523\n2\t980\n", "continuous", "", [2.523, 980], "read as a decimal mark"),
        ("x,y\nAnn,1,\nBob,2,\n", "text", "", ["Ann", "Bob"], "not a row name"),
        ("x,y\n07,1\n7,2\n", "text", "id: x,", ["07", "7"], "leading zeros"),
    ],
)
def test_a_doubt_that_the_plan_accepts_is_a_caution(study, content, spec, source, expected, caution):
    model = CLUSTERED if spec == "text" else {"model": "family: linear, outcome: y, terms: [x]"}
    assert study.refusal(content, {"x": spec}, source=source, **model)
    table = study.load(content, {"x": spec}, source=f"{source} ambiguous: accept", **model)
    assert study.values(table, "x") == expected
    assert caution in study.cautions(table)


def test_a_code_amid_real_values_must_be_stated_by_variable(study):
    content = "y,x\n99,99\n30,-99\n40,80\n50,104\n"
    options = {"source": "missing: [-99, 99]", "model": "family: linear, outcome: y, terms: [x]"}
    assert "lies among its real values, in 1 row (row 2" in study.refusal(content, X, **options)
    table = study.load(content, {"x": "continuous, missing: [-99]"}, **options)
    assert (study.values(table, "y"), study.values(table, "x")) == ([None, 30, 40, 50], [99, None, 80, 104])


@pytest.mark.parametrize(("spec", "value"), [("continuous", "1"), ("binary", "1"), ("date", "1970-01-02")])
def test_nan_is_missing(study, spec, value):
    assert study.column(f"y,x\n1,NaN\n2,nan\n3,{value}\n", spec, source="missing: [-99]")[:2] == [None, None]


@pytest.mark.parametrize("heading", ["Visit Date", "visit.date", "VisitDate", "VISIT-DATE"])
def test_a_heading_matches_whatever_joins_its_words(study, heading):
    table = study.load(f"Title\ny,{heading}\n1,2\n", {"visit_date": "count"})
    assert study.values(table, "visit_date") == [2]
    assert f"'{heading}' as visit_date" in " ".join(table.summary.tolerated)


def test_headings_that_differ_in_meaning_stay_apart(study):
    assert study.values(study.load("y,a b,a_b\n1,2,3\n", {"a_b": "count"}), "a_b") == [3]
    assert "2 columns" in study.refusal("y,a b,a.b\n1,2,3\n", {"a_b": "count"})
    assert "no column 'a.b'" in study.refusal("y,a_b\n1,2\n", {"a_b": "count", "a.b": "count"})
    for name, heading in [("x11", "x1_1"), ("day1", "day-1"), ("cd4", "CD4-")]:
        assert "no column" in study.refusal(f"y,{heading}\n1,2\n", {name: "count"})


def test_an_invisible_difference_splits_no_cluster(study):
    content = "y,x\n1,St Mary's\n2,St\u00a0Mary’s\n3,Zürich\n4,Zu\u0308rich\n"
    assert len(study.load(content, {"x": "text"}).labels["x"]) == 2


def test_a_level_is_found_whatever_its_apostrophe(study):
    table = study.load(
        "y,x\n1,St Mary's\n2,ST MARY’S\n3,Other\n", {"x": """categorical, levels: [Other, "St Mary's"]"""}
    )
    assert list(table.columns["x"]) == [1, 1, 0]


def test_an_id_repeats_whatever_its_leading_zeros(study):
    assert "not unique in 2 rows" in study.refusal("id,y\n007,1\n7,2\n70,3\n", {}, source="id: id")


def test_ids_are_shared_whatever_their_form():
    assert count_shared(["0081", "a-1", "7", "9"], ["81", "A-1", "7.0", "90"]) == 3


@given(st.text("Âge <i>$≥µ±½é€–,\n1", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_unicode_is_never_mistaken_for_another_encoding(text, encoding):
    assert decode(text.encode(encoding)).text == decode(text.encode(encoding), "cp1250").text == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("version", [114, 117])
def test_old_stata_files_in_either_encoding(study, encoding, version):
    word = "Größe".encode(encoding)
    blank = "_" * len(word)
    frame = pd.DataFrame({"y": 1.0, "x": [blank, "b"], "z": pd.Categorical([blank, "b"])})
    frame.to_stata(study.folder / "data.dta", version=version)
    content = (study.folder / "data.dta").read_bytes().replace(blank.encode(), word)
    table = study.load(content, {"x": "text", "z": "binary, levels: [Größe, b]"}, file="data.dta")
    assert study.values(table, "x") == study.values(table, "z") == ["Größe", "b"]


def test_a_portable_spss_file_is_named(study):
    pyreadstat.write_por(pd.DataFrame({"Y": [1.0]}), study.folder / "data.por")
    assert "SPSS portable file" in study.refusal(None, {}, file="data.por")


def test_an_error_that_an_open_document_stores_as_zero(study):
    def cell(value, shown, more=""):
        stored = f'office:value-type="float" office:value="{value}" {more}'
        return f"<table:table-cell {stored}><text:p>{shown}</text:p></table:table-cell>"

    names = "".join(f'<table:table-cell office:value-type="string" office:string-value="{name}"/>' for name in "yzx")
    twice = cell(1, 1, 'table:number-columns-repeated="2"')
    rows = f'<table:table-row>{names}</table:table-row><table:table-row table:number-rows-repeated="2">'
    rows += f"{twice}{cell(0, 0)}</table:table-row><table:table-row>{twice}{cell(0, '#DIV/0!')}</table:table-row>"
    with ZipFile(study.folder / "data.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert "in 1 row (row 4 of data.ods). Found: '#DIV/0!'" in study.refusal(None, X, file="data.ods")


def test_a_binary_workbook_with_a_chart_sheet(study):
    """The records are those of Microsoft's MS-XLSB, since no Python library writes the format."""

    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def row(number):
        return record(0, struct.pack("<I", number) + bytes(13))

    sheets = {"Chart": "chartsheets", "Data": "worksheets"}
    book = b"".join(record(156, struct.pack("<II", 0, 1) + wide(name) + wide(name)) for name in sheets)
    links = "".join(
        f'<Relationship Id="{name}" Type="{OFFICE}/{kind[:-1]}" Target="{kind}/sheet1.bin"/>'
        for name, kind in sheets.items()
    )
    cells = row(0) + record(6, bytes(8) + wide("y")) + row(1) + record(5, bytes(8) + struct.pack("<d", 2.5))
    with ZipFile(study.folder / "data.xlsb", "w") as file:
        main = f'<Relationship Id="a" Type="{OFFICE}/officeDocument" Target="xl/workbook.bin"/>'
        file.writestr("_rels/.rels", f"<Relationships>{main}</Relationships>")
        file.writestr("xl/workbook.bin", record(131) + record(143) + book + record(144) + record(132))
        file.writestr("xl/_rels/workbook.bin.rels", f"<Relationships>{links}</Relationships>")
        file.writestr("xl/chartsheets/sheet1.bin", record(129) + record(130))
        size = record(148, struct.pack("<4I", 0, 1, 0, 0))
        file.writestr("xl/worksheets/sheet1.bin", record(129) + size + record(145) + cells + record(146) + record(130))
    assert study.values(study.load(None, {}, file="data.xlsb"), "y") == [2.5]
