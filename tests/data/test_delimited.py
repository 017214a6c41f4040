import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prespec.errors import Refusal

CLEAN = "y,dose,arm,event\n1.5,1200,Größe,1\n-2.25,,None,0\n3,7,NA,1\n4.125,8,None,0\n"
VARIABLES = {"dose": "count", "arm": "categorical, levels: [None, NA, Größe]", "event": "binary"}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
X = {"x": "continuous"}

SAVED = {
    "windows line ends": (CLEAN.replace("\n", "\r\n"), ""),
    "old mac line ends": (CLEAN.replace("\n", "\r"), ""),
    "no last line end": (CLEAN.strip(), ""),
    "byte-order mark": (CLEAN.encode("utf-8-sig"), "byte-order mark"),
    "utf-16": (CLEAN.replace(",", "\t").encode("utf-16"), "utf-16"),
    "windows encoding": (CLEAN.encode("cp1252"), "cp1252"),
    "decimal commas": (GERMAN, "decimal comma"),
    "quoted decimal commas": ("".join(f'"{line}"\n' for line in GERMAN.splitlines()).replace(";", '","'), "decimal"),
    "sep line": ("sep=;\n" + GERMAN, "semicolons"),
    "title": ('Trial export, "final"\n\n' + CLEAN, "names are in row 3"),
    "empty rows": (CLEAN.replace("\n3,", "\n\n,,,\n  \n3,") + "\n\n", "empty rows"),
    "headers": (CLEAN.replace("y,dose,arm", " Y , DOSE,Arm\u00a0"), "' DOSE' as dose"),
    "levels": (CLEAN.replace("None", "NONE"), "In arm, 2 values"),
    "spaces": (CLEAN.replace(",", " , "), "spaces were trimmed"),
    "decomposed accents": (CLEAN.replace("ö", "o\u0308"), "In arm"),
    "1.0 for level 1": (CLEAN.replace(",1\n", ",1.0\n"), "In event"),
    "true and false": (CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n"), "In event, 4 values"),
    "separator after rows": (CLEAN.replace("\n", ",\n").replace("event,", "event"), ""),
    "separator after header": (CLEAN.replace("event", "event,"), ""),
    "grouped thousands": (CLEAN.replace("1200", '"1,200.0"'), "thousands"),
    "wide digits": (CLEAN.replace("-2.25", "－２．２５"), ""),
    "minus sign": (CLEAN.replace("-", "−"), ""),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_resaved_file_gives_the_clean_result_and_says_so(study, form):
    content, note = SAVED[form]
    table = study.load(content, VARIABLES)
    assert study.values(table, "y") == [1.5, -2.25, 3, 4.125]
    assert study.values(table, "dose") == [1200, None, 7, 8]
    assert study.values(table, "arm") == ["Größe", "None", "NA", "None"]
    assert study.values(table, "event") == ["1", "0", "1", "0"]
    assert note in " ".join(table.summary.tolerated)


def test_a_clean_file_needs_no_tolerance(study):
    assert study.load(CLEAN, VARIABLES).summary.tolerated == ()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('y,x\n1,2\n2,"1,234"\n', ["x is ambiguous", "row 3", "'1,234'", "decimal:"]),
        ("y;x\n1;2\n2;1.234\n", ["x is ambiguous", "row 3"]),
        ("y;x\n1,5;2,5\n2,5;3.5\n", ["different decimal mark", "row 3"]),
        ("y,x\n1,2\n\n2,<5\n", ["limit", "row 4", "'<5'"]),
        (
            "y,x\n1,None\n2,inf\n3,1e999\n4,nan\n5,1_0\n6,0x10\n",
            ["not a number in 2 rows", "beside its number in 3 rows"],
        ),
        ("y,x\n1,2020-01-01\n", ["type: date"]),
        ("y,x,X \n1,2,3\n", ["2 columns", "'x' and 'X '", "column"]),
        ("y,x,x\n1,2,3\n", ["2 columns", "Rename one in the file"]),
        ("y,x\n1,2\n3,4,5\n6,7\n", ["ragged", "row 3 has 3"]),
        ("y,x\n1,2\n3\n6,7\n", ["ragged", "row 3 has 1"]),
        ("y,x\na,1,2\nb,3,4\n", ["each row has 3 cells", "row_names: true"]),
        ('y,x,note\n1,2,"oh\n3,4,b\n5,6,c\n', ["quote opens in row 2"]),
        ("y,x\n1,2\n3,4\nSource: the ward\n", ["row 4", "last_row: 3"]),
        ("name,y,x\na,1,2\nb,3,4\nTotal,4,6\n", ["row 4", "last_row: 3"]),
        ("name,y,x\na,1,2\nb,3,4\n,,\nChecked by the monitor,,\n", ["row 5", "last_row: 3"]),
        ("id,y,x\n1,1,2\n2,3,4\nTotal (n=2),4,6\n", ["row 4", "last_row: 3"]),
        ("id,y,x\n1,1,2\n2,3,4\nN,2,2\nMean,2,3\nSD,1,1\nMax,3,4\n", ["row 4", "last_row: 3"]),
        ("y\tx\tunused\n1\t2.523\t1,5\n2\t980\t2\n", ["x is ambiguous", "row 2"]),
        ("y\tx\n1\t2.523\n2\t980\n", ["x is ambiguous", "row 2"]),
        ('"y" "x"\n1 2\n', ["none of the plan's columns", "1 column", "Separate its cells"]),
        ("1,2\n3,4\n", ["none of the plan's columns", "has a row of names"]),
        ("y,x\nkg,cm\n1,2\n3,4\n", ["row 2", "units", "first_row: 3"]),
        ("y,x\n", ["no rows"]),
        ("", ["empty"]),
        ("y,x\n1,2\n".encode("utf-16-le"), ["encoding"]),
        (b"PK\x03\x04\x00\x81\x8d\xff", ["encoding"]),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(study, content, expected):
    message = study.refusal(content, X)
    assert [part for part in expected if part not in message] == []


@pytest.mark.parametrize(
    ("content", "source", "expected"),
    [
        ('y,x\n1,"1,234"\n', 'decimal: "."', [1234]),
        ('y,x\n1,"1,234"\n', 'decimal: ","', [1.234]),
        ("y;x\n1;1.234\n", 'decimal: ","', [1234]),
        ("y;x\n1,5;1,234\n", "", [1.234]),
        ("y;x\n1.5;1.234\n", "", [1.234]),
        ("y,x\n1,2\n3,4\nTotal,6\nEnd\n", "last_row: 3", [2, 4]),
        ("y,x\nkg,cm\n1,2\n3,4\n", "first_row: 3", [2, 4]),
        ("y\tx\n1.5\t2.523\n", "", [2.523]),
        ("y\tx\n1\t2.523\n", "ambiguous: accept", [2.523]),
        ("response,y,x\nCR,1,2\nPD,3,4\nSD,5,6\n", "", [2, 4, 6]),
        ("y,x\ny,x\n1,2\n", "header_row: 2", [2]),
        ("y,x\n1,-99.0\n2,n/a\n3,\n4,5\n", "missing: [-99, n/a]", [None, None, None, 5]),
        ("y,x\n1,NA\n2,.\n3,5\n", "", [None, None, 5]),
        ("y,x\n1,2\n".encode("utf-16-le"), "encoding: utf-16-le", [2]),
    ],
)
def test_the_plan_or_the_file_settles_an_ambiguity(study, content, source, expected):
    assert study.column(content, "continuous", source=source) == expected


@pytest.mark.parametrize("level", ["Âge <i>$", "≥65 & ≤80", "µ±½"])
def test_utf_8_is_never_mistaken_for_a_windows_encoding(study, level):
    content = f"y,x\n1,{level}\n" + "2,0\n" * 50
    assert study.column(content, f"binary, levels: ['0', '{level}']")[0] == level


def test_a_stated_encoding_is_used_until_the_file_is_saved_as_unicode(study):
    for encoding in ("cp1250", "utf-8"):
        content = "y,x\n1,Łódź\n2,Győr\n".encode(encoding)
        assert study.column(content, "binary, levels: [Łódź, Győr]", source="encoding: cp1250") == ["Łódź", "Győr"]


def test_a_level_with_the_wrong_accents_points_to_the_encoding(study):
    content = "y,x\n1,Łódź\n2,Győr\n".encode("cp1250")
    assert "state its encoding" in study.refusal(content, {"x": "binary, levels: [Łódź, Győr]"})


def test_a_numeric_code_for_missing_is_counted_in_each_column(study):
    table = study.load("y;x\n99;99,0\n2,5;99\n3;NA\n4;1\n", X, source="missing: [NA, 99]")
    assert study.values(table, "x") == [None, None, None, 1]
    assert list(table.summary.tolerated)[-2:] == [
        "In y, a number that is a code for missing was found in 1 row.",
        "In x, a number that is a code for missing was found in 2 rows.",
    ]


def test_an_exact_name_chooses_between_columns(study):
    assert study.column("y,x,X\n1,2,3\n", "continuous, column: X") == [3]
    table = study.load("y,t,T\n1,2,3\n", {"t": "continuous", "T": "continuous"})
    assert (study.values(table, "t"), study.values(table, "T")) == ([2], [3])


def test_a_cell_may_span_lines_and_rows_are_numbered_as_a_spreadsheet_shows_them(study):
    assert "(row 3 of" in study.refusal('y,note,x\n1,"two\nlines",2\n3,b,bad\n', X)


def test_numbers_are_read_exactly(study):
    values = np.random.default_rng(1).standard_normal(300) * np.logspace(-150, 150, 300)
    lines = "".join(f"1;{value!r}\n" for value in values.tolist())
    assert study.column("y,x\n" + lines.replace(";", ","), "continuous") == values.tolist()
    assert study.column("y;x\n" + lines.replace(".", ","), "continuous") == values.tolist()


@given(st.text('yx12.,;"\n\r\t -é\0', max_size=40), st.sampled_from(["", "y,x\n", "y;x\n1;2\n"]))
def test_any_text_is_read_or_refused(study, text, start):
    try:
        assert len(study.load(start + text, X)) > 0
    except Refusal as refusal:
        assert "data.csv" in str(refusal) or "study" in str(refusal)
