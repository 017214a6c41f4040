"""What `init --from-data` drafts, and what a new study keeps out of git."""

import re
import subprocess

import pandas as pd
import pyreadstat
import pytest
import yaml

from prespec.cli.init import init
from prespec.data.load import load_table
from prespec.errors import Refusal
from prespec.plan.load import load_plan
from support import data_file

NAMES = ["Amara", "Bongani", "Chen", "Dara", "Eilidh", "Farid", "Grace", "Hana", "Ivo", "Jun", "Kofi", "Lena"]


def drafted(folder, path, **options):
    """The draft as data, once it has been shown to load as a plan and read its file."""
    init(folder / "study", path, **options)
    plan = folder / "study/analysis_plans/plan.yaml"
    load_table(load_plan(plan).plan, "study", plan.parent)
    return yaml.load(plan.read_text(), yaml.BaseLoader)


def column(folder, name, values):
    path = folder / "data.csv"
    pd.DataFrame({name: values * 4, "y": [at + 0.5 for at in range(4 * len(values))]}).to_csv(path, index=False)
    return drafted(folder, path)["variables"][name]


def test_a_draft_of_real_data(tmp_path):
    variables = drafted(tmp_path, data_file("birthwt"))["variables"]
    assert variables["race"] == {"type": "categorical", "levels": ["black", "other", "white"]}
    assert [variables[name]["type"] for name in ("subject", "low", "age")] == ["text", "binary", "continuous"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("child", NAMES),
        ("arm", NAMES),
        ("treatment", ["Dr Okafor", "Dr Lindqvist"]),
        ("status", ["AMARA", "JUN"]),
        ("region", ["P101", "P102"]),
        ("given_by", ["Placebo", "Caroline", "Adelaide"]),
        ("twin", NAMES[:2]),
        ("group", ["White", "Black", "Okafor"]),
        ("treatment_nurse", NAMES[:3]),
        ("unit", ["P01", "P02", "P03"]),
        ("who", ["Case 101", "Case 102", "Case 103"]),
        ("who", ["A.B.", "C.D.", "N.I."]),
        ("who", ["王伟", "李娜"]),
        ("mother", ["4857773456", "9434765919"]),
        ("mother", ["4857773", "9434765", "5551234"]),
    ],
)
def test_recurring_names_and_identifiers_reach_no_file(tmp_path, name, values):
    assert "levels" not in column(tmp_path, name, values)
    written = "".join(path.read_text() for path in (tmp_path / "study/analysis_plans").iterdir())
    assert [value for value in values if value in written] == []


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("x", ["Unchecked", "Checked"]),
        ("x", ["Not selected", "Selected"]),
        ("x", ["Non-responder", "Responder"]),
        ("x", ["No event", "Event"]),
        ("x", ["Survived", "Died"]),
        ("x", ["Normal", "Abnormal"]),
        ("x", ["Control", "Case"]),
        ("x", ["nein", "ja"]),
        ("x", ["N", "Y"]),
        ("x", ["Placebo", "Aspirin", "Warfarin"]),
        ("x", ["None", "Mild", "Moderate", "Severe"]),
        ("x", ["18-39", "40-64", "65+"]),
        ("ARM", ["Placebo", "Xanomeline High Dose", "Xanomeline Low Dose"]),
        ("arm", ["Control", "Atorvastatin 80mg"]),
        ("stage", ["T1", "T2a"]),
        ("TRT01P", ["Aspirin", "Warfarin"]),
    ],
)
def test_the_reference_comes_first_and_the_event_second(tmp_path, name, levels):
    assert column(tmp_path, name, sorted(levels))["levels"] == levels


def test_awkward_headings_and_values_are_quoted_and_free_text_is_not_listed(tmp_path):
    lines = [f"P{at // 6};{at},5;Mrs {at};{'ok' if at % 4 else f'fell on day {at}'};null;a: b" for at in range(12)]
    lines += [f"P{2 + at // 6};{at};Mr {at};;#1;[c]" for at in range(12)]
    (tmp_path / "data.csv").write_text("\n".join(['PatientID;"Weight\n(kg)";if;1st;arm;stage', *lines]))
    assert drafted(tmp_path, tmp_path / "data.csv")["variables"] == {
        "PatientID": {"type": "text"},
        "Weight_kg": {"type": "continuous", "column": "Weight (kg)"},
        "x_if": {"type": "text", "column": "if"},
        "x_1st": {"type": "text", "column": "1st"},
        "arm": {"type": "binary", "levels": ["#1", "null"]},
        "stage": {"type": "binary", "levels": ["[c]", "a: b"]},
    }


def test_a_draft_uses_the_file_s_labels_unless_they_are_names_and_guesses_no_date(tmp_path):
    columns = {"y": [0.5, 2, 3], "sex": [1, 2, 9], "ill": [1, 2, 2], "child": [1, 2, 2]}
    frame = pd.DataFrame(columns | {"iso": "2020-01-02", "other": "01/02/2020"})
    labels = {
        "sex": {1: "Male", 2: "Female", 9: "Refused"},
        "ill": {1: "Yes", 2: "No"},
        "child": {1: "Amara", 2: "Chen"},
    }
    path = tmp_path / "data.sav"
    pyreadstat.write_sav(
        frame, path, column_labels={"y": "Dose, mg"}, variable_value_labels=labels, missing_ranges={"sex": [9]}
    )
    variables = drafted(tmp_path, path)["variables"]
    assert list(variables.pop("ill")["levels"].items()) == [("2", "No"), ("1", "Yes")]
    assert variables == {
        "y": {"type": "continuous", "label": "Dose, mg"},
        "sex": {"type": "binary", "levels": {"1": "Male", "2": "Female"}},
        "child": {"type": "text"},
        "iso": {"type": "date"},
        "other": {"type": "text"},
    }


@pytest.mark.parametrize(("sheet", "read", "variable"), [(None, "Visit 2", "z"), ("visit 1", "visit 1", "y")])
def test_the_plan_names_the_sheet_that_it_was_drafted_from(tmp_path, sheet, read, variable):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"y": [0.5, 1.5, 4]}).to_excel(book, sheet_name="Visit 1", index=False)
        pd.DataFrame({"z": [0.5, 1.5, 4, 7]}).to_excel(book, sheet_name="Visit 2", index=False)
    plan = drafted(tmp_path, tmp_path / "book.xlsx", sheet=sheet)
    assert (plan["data"]["study"]["sheet"], list(plan["variables"])) == (read, [variable])


def test_advice_about_three_header_rows_is_an_option_that_init_takes(tmp_path):
    path = tmp_path / "survey.csv"
    path.write_text("age,weight\nYour age,Your weight\nyears,kg\n" + "".join(f"{n},{n + 30}\n" for n in range(20, 40)))
    with pytest.raises(Refusal, match="--first-row 4") as refusal:
        init(tmp_path / "study", path)
    assert not re.search("first_row|beside the path", str(refusal.value))
    assert not (tmp_path / "study").exists()
    assert drafted(tmp_path, path, first_row=4)["variables"]["age"] == {"type": "continuous"}


@pytest.mark.parametrize("own_rules", [None, "*.log\n"])
def test_git_ignores_data_but_not_the_plan_the_register_or_the_report(tmp_path, own_rules):
    data = ["data/a.txt", "analysis_plans/data/a.dat", "analysis_plans/a.csv", "analysis_plans/ADSL.XPT"]
    kept = ["analysis_plans/plan.yaml", "analysis_plans/register.jsonl", "reports/a/tables/effects.csv"]
    if own_rules:
        (tmp_path / ".gitignore").write_text(own_rules)
        init(tmp_path)
        assert (tmp_path / ".gitignore").read_text() == own_rules
    else:
        data += ["raw/a.sas7bdat", "export [2].txt"]
        (tmp_path / data[-1]).write_bytes(data_file("birthwt").read_bytes())
        init(tmp_path, tmp_path / data[-1])
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    ignored = subprocess.run(["git", "check-ignore", *data, *kept], cwd=tmp_path, capture_output=True, text=True)
    assert ignored.stdout.splitlines() == data
