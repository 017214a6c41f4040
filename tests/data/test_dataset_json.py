import json

import pytest

COLUMNS = [
    {"name": "USUBJID", "dataType": "string"},
    {"name": "Y", "dataType": "decimal", "targetDataType": "decimal"},
    {"name": "REGION", "dataType": "string"},
    {"name": "ADT", "dataType": "date", "targetDataType": "integer", "displayFormat": "E8601DA."},
    {"name": "AGE", "dataType": "integer"},
]
ROWS = [["01", "1.234", "NA", "1970-01-03", 61], ["02", "1,200.5", "Süd", None, None], ["03", None, "", "", 7]]
HEAD = {"datasetJSONVersion": "1.1.0", "records": 3, "name": "ADSL", "columns": COLUMNS}
OLD = {
    "records": 3,
    "items": [{"name": "ITEMGROUPDATASEQ", "type": "integer"}]
    + [{"name": column["name"], "displayFormat": column.get("displayFormat")} for column in COLUMNS],
    "itemData": [[1, "01", 1.234, "NA", 3655, 61], [2, "02", 1200.5, "Süd", None, None], [3, "03", None, "", None, 7]],
}
FILES = {
    "data.json": json.dumps(HEAD | {"rows": ROWS}, indent=1, ensure_ascii=False),
    "data.ndjson": "".join(json.dumps(line) + "\r\n" for line in [HEAD, *ROWS]),
    "float.json": json.dumps(HEAD | {"records": 3.0, "rows": ROWS}),
    "old.json": json.dumps({"datasetJSONVersion": "1.0.0", "clinicalData": {"itemGroupData": {"IG.ADSL": OLD}}}),
}


@pytest.mark.parametrize("file", FILES)
def test_each_form_gives_the_same_table(study, file):
    table = study.load(FILES[file], {"region": "text", "adt": "date", "age": "count"}, file=file, source="id: USUBJID")
    found = [study.values(table, name) for name in ("y", "region", "adt", "age")]
    assert found == [[1.234, 1200.5, None], ["NA", "Süd", None], [2, None, None], [61, None, 7]]
    assert table.ids.tolist() == ["01", "02", "03"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (FILES["data.ndjson"].rsplit("[", 1)[0], "has 3 records, but has 2 rows"),
        (json.dumps(HEAD | {"records": None, "rows": ROWS}), "states no number of records"),
        (FILES["data.json"][:-20], "cannot be read"),
        (json.dumps(HEAD | {"rows": [*ROWS[:2], ["03"]]}), "row 3 is not a list of 5"),
        ('[{"y": 1}]', "not CDISC Dataset-JSON"),
        ("", "not CDISC Dataset-JSON"),
    ],
)
def test_other_or_damaged_json_is_refused(study, content, said):
    assert said in study.refusal(content, {}, file="data.json")
