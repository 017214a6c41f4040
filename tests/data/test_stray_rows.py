"""Copies and totals are refused; honest data that look a little like them are not."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from prespec.data.readers.sheet import Cells
from prespec.data.repeats import pasted_rows
from prespec.data.totals import total_row
from support import data_file

RANDOM = np.random.default_rng(2)
FRAME = pd.DataFrame({"y": RANDOM.integers(100, 180, 60), "x": RANDOM.integers(20, 90, 60)})
BINARY = pd.DataFrame(RANDOM.integers(0, 2, (80, 2)), columns=["y", "x"])
X = {"x": "continuous"}
PASTED = {
    "below": pd.concat([FRAME, FRAME]),
    "three times": pd.concat([FRAME] * 3),
    "then sorted": pd.concat([FRAME, FRAME]).sort_values("x"),
    "in part": pd.concat([FRAME[:40], FRAME[30:]]),
    "binary": pd.concat([BINARY, BINARY]),
}


@pytest.mark.parametrize("how", PASTED)
def test_pasted_rows_are_refused_until_the_plan_keeps_them(study, how):
    content = PASTED[how].reset_index(drop=True).to_csv()
    assert "pasted twice" in study.refusal(content, X)
    assert len(study.load(content, X, source="duplicates: keep")) == len(PASTED[how])


def test_a_column_that_the_plan_does_not_read_tells_rows_apart(study):
    pyreadstat.write_dta(PASTED["below"], study.folder / "data.dta")
    assert "row 61 repeats row 1" in study.refusal(None, X, file="data.dta")
    pyreadstat.write_dta(PASTED["below"].assign(who=range(120)), study.folder / "data.dta")
    assert len(study.load(None, X, file="data.dta")) == 120


def honest_tables():
    random = np.random.default_rng(3)
    for _ in range(150):
        rows, width = random.choice([8, 20, 40, 100, 400]), random.integers(1, 7)
        for table in (random.integers(0, 2, (rows, width)), random.negative_binomial(0.5, 0.3, (rows, width + 1))):
            yield from (table, table[np.lexsort(table.T)])
    yield np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [40, 10, 30, 20], axis=0)
    yield np.column_stack([np.arange(240) % 2, np.arange(240) % 3, np.arange(240) % 4])
    housing = pd.read_csv(data_file("housing")).apply(lambda column: pd.factorize(column)[0])
    yield housing.to_numpy()


def test_honest_tables_of_a_few_discrete_columns_pass():
    for table in honest_tables():
        columns = list(table.T.astype(float))
        assert pasted_rows([Cells("x", numbers=values) for values in columns], len(table)) is None
        assert total_row(columns) is None


@pytest.mark.parametrize(
    "last",
    [
        f"{FRAME.y.sum()},{FRAME.x.sum()}",
        f"{FRAME.y.sum()},",
        f"{FRAME.y.sum()},{FRAME.x.mean():.1f}",
        f'"{FRAME.y.sum():,}","{FRAME.x.sum():,}"',
        f"{FRAME.y.mean():.7f},{FRAME.x.mean():.7f}",
    ],
)
def test_a_row_of_sums_or_means_is_refused(study, last):
    assert "row 62 holds the sum or mean" in study.refusal(FRAME.to_csv(index=False) + last, X)


def test_a_sum_that_includes_codes_for_missing(study):
    content = FRAME.to_csv(index=False) + f"-99,-99\n{FRAME.y.sum() - 99},{FRAME.x.sum() - 99}\n"
    assert "row 63 holds the sum" in study.refusal(content, X, source="missing: [-99]")


def test_a_row_of_means_is_found_above_one_of_standard_deviations():
    frame = pd.concat([FRAME[:59], FRAME[:59].agg(["mean", "std"])])
    assert total_row([frame[name].to_numpy() for name in frame]) == 59
