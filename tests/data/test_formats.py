from datetime import date, datetime
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from prespec.data.fingerprint import fingerprint
from prespec.data.likeness import same_data
from prespec.data.readers import labelled
from prespec.plan.schema.data import Source
from support import data_file

FRAME = pd.DataFrame(
    {
        "subject": [7, 100000, 12, 3],
        "y": [0.0, 1 / 8, -1234.5678, np.nan],
        "arm": ["None", "NA", "", "None"],
        "code": [1, 2, 2, np.nan],
        "seen": [date(2020, 2, 29), date(1959, 12, 31), None, date(2021, 3, 4)],
    }
)
VARIABLES = {
    "subject": "text",
    "arm": "binary, levels: [None, NA]",
    "code": "binary, levels: {1: M, 2: F}",
    "seen": "date",
}
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xpt": pyreadstat.write_xport,
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
}


@pytest.mark.parametrize("ending", WRITERS)
def test_the_same_table_reads_the_same_in_each_format(study, ending):
    WRITERS[ending](FRAME, study.folder / f"data.{ending}")
    table = study.load(None, VARIABLES, file=f"data.{ending}", source="id: subject")
    assert study.values(table, "y") == [0, 0.125, -1234.5678, None]
    assert study.values(table, "arm") == ["None", "NA", None, "None"]
    assert study.values(table, "code") == ["M", "F", "F", None]
    assert study.values(table, "seen") == [18321, -3654, None, 18690]
    assert table.labels["subject"] == ("3", "7", "12", "100000")
    assert table.ids.tolist() == ["7", "100000", "12", "3"]


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "xpt", "dta", "sav", "sas7bdat"])
def test_a_damaged_or_misnamed_file_is_refused(study, ending):
    assert "cannot be read" in study.refusal("y,x\n1,2\n" * 50, {}, file=f"data.{ending}")


def test_a_missing_file_is_refused(study):
    assert "There is no file" in study.refusal(None, {})


def test_a_large_labelled_file_is_read_in_passes(study, monkeypatch):
    monkeypatch.setattr(labelled, "_BYTES_A_PASS", 1)
    pyreadstat.write_sav(FRAME, study.folder / "data.sav")
    assert study.values(study.load(None, VARIABLES, file="data.sav"), "code") == ["M", "F", "F", None]


def spss(study, values, **details):
    details = {key: {"x": value} for key, value in details.items()}
    pyreadstat.write_sav(pd.DataFrame({"y": 1.0, "x": values}), study.folder / "data.sav", **details)


@pytest.mark.parametrize("levels", ["[Male, Female]", "{1: Male, 2: Female}", "{male: Male, FEMALE: Female}"])
def test_levels_may_name_codes_or_labels(study, levels):
    spss(study, [2, 1, 9], variable_value_labels={1: "Male", 2: "Female", 9: "Refused"}, missing_ranges=[9])
    assert study.column(None, f"binary, levels: {levels}", file="data.sav") == ["Female", "Male", None]


def test_a_declared_level_is_never_missing(study):
    spss(study, [2, 1, 9], variable_value_labels={1: "Male", 2: "Female", 9: "Refused"}, missing_ranges=[9])
    assert study.column(None, "categorical, levels: [Male, Female, Refused]", file="data.sav")[2] == "Refused"
    assert study.column("y,x\n1,9.0\n1,1\n1,8\n", "binary, levels: [1, 9]", source="missing: [8, 9]") == [
        "9",
        "1",
        None,
    ]


def test_labels_that_are_numbers_are_not_mistaken_for_codes(study):
    spss(study, [1, 2, 2], variable_value_labels={1: "0", 2: "1"})
    assert study.column(None, "binary", file="data.sav") == ["0", "1", "1"]
    spss(study, [0, 1], variable_value_labels={0: "1", 1: "0"})
    assert "one level by its code and another by its label" in study.refusal(None, {"x": "binary"}, file="data.sav")


def test_labels_that_contradict_the_plan_are_refused(study):
    spss(study, [1, 2], variable_value_labels={1: "Female", 2: "Male"})
    assert "'1 = Female'" in study.refusal(None, {"x": "binary, levels: {1: Male, 2: Female}"}, file="data.sav")


def test_a_declared_range_of_missing_values(study):
    spss(study, [5, 950.5, 1e20], missing_ranges=[{"lo": 900, "hi": 1e21}])
    assert study.column(None, "continuous", file="data.sav") == [5, None, None]


def test_tagged_missing_values(study):
    frame = pd.DataFrame({"y": 1.0, "x": pd.Series([1.0, "a", 2.0], dtype=object)})
    pyreadstat.write_dta(frame, study.folder / "data.dta", missing_user_values={"x": ["a"]})
    assert study.column(None, "continuous", file="data.dta") == [1, None, 2]
    assert study.column(None, "categorical, levels: [1, 2, .a]", file="data.dta") == ["1", ".a", "2"]


def test_a_catalogue_gives_sas_its_labels(study, monkeypatch):
    class Catalogue:
        value_labels = {"SEXF.": {1.0: "Male", 2.0: "Female"}}  # noqa: RUF012

    # No free library writes a catalogue, so this one stands for what pyreadstat reads from one.
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, Catalogue))
    study.write("", "formats.sas7bcat")
    frame = pd.DataFrame({"y": 1.0, "x": [2.0, 1.0]})
    pyreadstat.write_xport(frame, study.folder / "data.xpt", variable_format={"x": "SEXF6."})
    options = {"file": "data.xpt", "source": "catalogue: formats.sas7bcat"}
    assert study.column(None, "binary, levels: [Male, Female]", **options) == ["Female", "Male"]


@pytest.mark.parametrize("format", ["DATE9.", "DATE11.", "E8601DA10.", "DDMMYYS10."])
def test_sas_dates_in_any_width(study, format):
    frame = pd.DataFrame({"y": [1.0], "x": [3654.0]})
    pyreadstat.write_xport(frame, study.folder / "data.xpt", variable_format={"x": format})
    assert study.column(None, "date", file="data.xpt") == [1]


def test_a_transport_file_from_windows(study):
    pyreadstat.write_xport(pd.DataFrame({"y": 1.0, "x": ["caf_s", "tea"]}), study.folder / "data.xpt")
    content = (study.folder / "data.xpt").read_bytes().replace(b"caf_s", "cafés".encode("cp1252"))
    table = study.load(content, {"x": "binary, levels: [cafés, tea]"}, file="data.xpt")
    assert study.values(table, "x") == ["cafés", "tea"]
    assert list(table.summary.tolerated) == ["The text was read as cp1252."]
    assert "State its encoding" in study.refusal(None, {"x": "text"}, file="data.xpt", source="encoding: utf-8")
    assert "PROC CPORT" in study.refusal("**COMPRESSED** " * 16, {}, file="data.xpt")


def test_single_precision_is_read_as_it_was_entered(study):
    frame = pd.DataFrame({"y": 1.0, "x": np.array([0.1, 23.7, np.nan], dtype=np.float32)})
    frame.to_stata(study.folder / "data.dta")
    frame.to_parquet(study.folder / "data.parquet")
    for file in ("data.dta", "data.parquet"):
        assert study.column(None, "continuous", file=file) == [0.1, 23.7, None]


def test_parquet_types(study):
    frame = pd.DataFrame({"y": 1.0, "id": [2**60, 2**60 + 1], "x": [True, False], "arm": pd.Categorical(["b", "a"])})
    frame["at"] = pd.to_datetime(["1970-01-02 23:30", "1970-01-01 00:00"]).tz_localize("America/New_York")
    frame.to_parquet(study.folder / "data.parquet")
    variables = {"x": "binary", "arm": "binary, levels: [a, b]", "at": "date"}
    table = study.load(None, variables, file="data.parquet", source="id: id")
    assert [study.values(table, name) for name in variables] == [["1", "0"], ["b", "a"], [1, 0]]


def workbook(study, merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(study.folder / "data.xlsx")


def test_the_sheet_is_the_one_with_the_columns_or_is_named(study):
    workbook(study, Notes=[["Read me"]], Data=[["Title"], [], [None, "y", "x"], [None, 1, "2"], [None, 1, 2.5]])
    assert study.column(None, "continuous", file="data.xlsx") == [2, 2.5]
    workbook(study, Old=[["y", "x"], [1, 2]], New=[["y", "x"], [1, 3]])
    assert "'Old' and 'New'" in study.refusal(None, {"x": "continuous"}, file="data.xlsx")
    assert study.column(None, "continuous", file="data.xlsx", source="sheet: new") == [3]
    assert "Did you mean 'New'" in study.refusal(None, {}, file="data.xlsx", source="sheet: Neww")


def test_a_spreadsheet_error_is_not_a_missing_value(study):
    workbook(study, Data=[["Title"], ["y", "x"], [1, 2], [1, "#DIV/0!"]])
    assert "(row 4 of data.xlsx). Found: '#DIV/0!'" in study.refusal(None, {"x": "continuous"}, file="data.xlsx")


def test_a_merged_cell_covers_its_rows(study):
    workbook(study, merge="B2:B3", Data=[["y", "x"], [1, "a"], [2, None], [3, "b"]])
    assert study.column(None, "binary, levels: [a, b]", file="data.xlsx") == ["a", "a", "b"]


def test_dates_that_a_spreadsheet_half_converted_are_refused(study):
    def rows(*days):
        return [["y", "x"], [1, "25/03/2020"], [1, None], *([1, date(2020, 4, day)] for day in days)]

    options = {"spec": "date, format: DD/MM/YYYY", "file": "data.xlsx"}
    workbook(study, Data=rows(1, 2, 3, 13))
    assert study.column(None, **options) == [18346, None, 18353, 18354, 18355, 18365]
    workbook(study, Data=rows(1, 2, 3))
    assert "day and month exchanged in 3 rows" in study.refusal(None, {"x": options["spec"]}, file="data.xlsx")


def test_an_open_document_spreadsheet(study):
    def row(*cells):
        return "<table:table-row>" + "".join(f"<table:table-cell {cell}/>" for cell in cells) + "</table:table-row>"

    names = row(*(f'office:value-type="string" office:string-value="{name}"' for name in "yx"))
    number, day = 'office:value-type="float" office:value', 'office:value-type="date" office:date-value'
    values = row(f'{number}="1.5"', f'{day}="1970-01-03"')
    with ZipFile(study.folder / "data.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f'<table:table table:name="Data">{names}{values}</table:table>')
    table = study.load(None, {"x": "date"}, file="data.ods")
    assert (study.values(table, "y"), study.values(table, "x")) == ([1.5], [2])


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("2020-03-04", ""),
        ("2020/3/4", ""),
        ("2020-03-04T23:59:00", ""),
        ("04MAR2020", ""),
        ('"March 4, 2020"', ""),
        ("04/03/2020", "DD/MM/YYYY"),
        ("3/4/2020 8:15 PM", "MM/DD/YYYY"),
        ("20200304", "YYYYMMDD"),
        (datetime(2020, 3, 4), "MM/DD/YYYY"),
    ],
)
def test_dates(study, text, format):
    spec = f"date, format: {format}" if format else "date"
    assert study.column(f"y,x\n1,{text}\n", spec) == [(date(2020, 3, 4) - date(1970, 1, 1)).days]


@pytest.mark.parametrize("text", ["04/03/2020", "25/12/2020", "04-Mar-20", "2020-02-30", "2020-03", "43894"])
def test_a_date_is_never_guessed(study, text):
    assert "never guessed" in study.refusal(f"y,x\n1,{text}\n", {"x": "date"})


def mark(path):
    return fingerprint(path, Source(path=path.name))


def test_a_fingerprint_survives_resaving(study):
    frame = pd.read_csv(data_file("pbc")).head(60)
    for ending in ("csv", "xlsx", "parquet", "dta"):
        WRITERS[ending](frame, study.folder / f"copy.{ending}")
    options = {"sep": ";", "decimal": ",", "encoding": "utf-16", "lineterminator": "\r\n", "quoting": 1, "na_rep": "NA"}
    frame.iloc[::-1, ::-1].rename(columns=str.upper).to_csv(study.folder / "copy.txt", **options)
    assert len({mark(path) for path in study.folder.glob("copy.*")}) == 1


def test_a_fingerprint_knows_touched_up_data_from_other_data(study):
    def of(frame):
        return mark(study.write(frame.to_csv(index=False)))

    frame = pd.read_csv(data_file("birthwt"))
    assert same_data(of(frame), of(frame.iloc[3:].replace({"age": {45: 54}})))
    assert not same_data(of(frame), of(frame.assign(smoke=frame.smoke.to_numpy()[::-1])))
    assert not same_data(of(frame[:100]), of(frame[100:]))
    assert not same_data(of(frame[["low", "smoke"]][::2]), of(frame[["low", "smoke"]][1::2]))


def test_a_malformed_file_has_a_fingerprint(study):
    assert (
        mark(study.write("a,b\n1,2\n3\n"))
        == mark(study.write("a,b\r\n1,2\r\n3\r\n"))
        != mark(study.write("a,b\n1\n2,3"))
    )


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "xpt", "dta", "sav"])
def test_a_file_that_was_cut_short_is_refused(study, ending):
    path = study.folder / f"data.{ending}"
    WRITERS[ending](pd.DataFrame({"y": np.arange(100) / 7}), path)
    path.write_bytes(path.read_bytes()[:-100])
    assert "cannot be read" in study.refusal(None, {}, file=path.name)


def test_a_transport_file_with_two_members_is_refused(study):
    pyreadstat.write_xport(FRAME, study.folder / "data.xpt", file_format_version=5)
    content = (study.folder / "data.xpt").read_bytes()
    assert "more than one data set" in study.refusal(content + content[240:], {}, file="data.xpt")
