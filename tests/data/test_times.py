"""The display formats by which SAS, SPSS and Stata mark dates and durations."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyreadstat
import pytest

DAY = date(2020, 7, 1)
SAS, SPSS = (DAY - date(1960, 1, 1)).days, (DAY - date(1582, 10, 14)).days * 86400
WRITERS = {"xpt": pyreadstat.write_xport, "sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta}
STORED = [
    ("xpt", "DATE9. EURDFDE9. DEUDFWKX. MONYY7. YYQ6. JULIAN7. NLDATE20. YYMMN6. WEEKU5. B8601DA8.", SAS),
    ("xpt", "DATETIME22.3 DTDATE9. E8601DN10. E8601DZ25. EURDFDT20. NLDATM30. MDYAMPM. TOD8.", SAS * 86400 + 86399.5),
    ("sav", "DATE9 ADATE10 EDATE8 JDATE7 SDATE10 QYR8 MOYR8 WKYR10", SPSS),
    ("sav", "DATETIME22.1 YMDHMS21", SPSS + 3600),
    ("dta", "%td %tdnn/dd/YY %-td %dM_d,_CY", SAS),
    ("dta", "%tc %tcDDmonCCYY_HH:MM %tcHH:MM", SAS * 86_400_000 + 5),
    ("dta", "%tC", (SAS + 1) * 86_400_000 + 26_000),  # 23:59:59, after 27 leap seconds
    ("dta", "%tm %tmMon_CCYY", 60 * 12 + 6),
    ("dta", "%tq", 60 * 4 + 2),
    ("dta", "%th", 60 * 2 + 1),
]


def saved(study, ending, format, value, **details):
    frame = pd.DataFrame({"y": 1.0, "x": [float(value), np.nan]})
    WRITERS[ending](frame, study.folder / f"data.{ending}", variable_format={"x": format}, **details)
    return {"file": f"data.{ending}"}


@pytest.mark.parametrize(
    ("ending", "format", "value"),
    [(ending, each, value) for ending, formats, value in STORED for each in formats.split()],
)
def test_a_date_in_any_format(study, ending, format, value):
    assert study.column(None, "date", **saved(study, ending, format, value)) == [(DAY - date(1970, 1, 1)).days, None]


def test_a_stata_week_is_its_first_day(study):
    assert study.column(None, "date", **saved(study, "dta", "%tw", 10 * 52 + 1))[0] == 7


def test_a_date_is_no_number_unless_the_plan_accepts_that(study):
    file = saved(study, "xpt", "MONYY7.", SAS)
    assert "type: date" in study.refusal(None, {"x": "continuous"}, **file)
    assert study.column(None, "continuous", source="ambiguous: accept", **file) == [SAS, None]


@pytest.mark.parametrize(("ending", "format"), [("xpt", "DATEFL."), ("sav", "MONTH3"), ("dta", "%ty")])
def test_other_formats_hold_plain_numbers(study, ending, format):
    assert study.column(None, "continuous", **saved(study, ending, format, 7)) == [7, None]


def test_a_date_that_spss_declares_missing(study):
    assert study.column(None, "date", **saved(study, "sav", "DATE11", 99, missing_ranges={"x": [99]})) == [None, None]


@pytest.mark.parametrize(
    ("ending", "format", "per_second"),
    [("xpt", "TIME8.", 1), ("xpt", "MMSS.", 1), ("sav", "TIME8", 1), ("sav", "DTIME11", 1), ("dta", "%tcHH:MM", 1000)],
)
def test_a_duration_does_not_wrap_at_midnight(study, ending, format, per_second):
    file = saved(study, ending, format, 30 * 3600 * per_second)
    table = study.load(None, {"x": "continuous", "h": "continuous, column: x, unit: hours"}, **file)
    assert (study.values(table, "x"), study.values(table, "h")) == ([108_000, None], [30, None])
    assert "In x, times were read in seconds." in table.summary.tolerated
    assert study.column(None, "text", **file) == ["30:00:00", None]


def test_a_duration_in_parquet(study):
    frame = pd.DataFrame({"y": 1.0, "x": [timedelta(hours=30), None]})
    frame.to_parquet(study.folder / "data.parquet")
    assert study.column(None, "continuous, unit: hours", file="data.parquet") == [30, None]
