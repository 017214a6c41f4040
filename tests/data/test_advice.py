"""A file is read whole or refused with its cause, and no advice in a refusal loses a participant."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prespec.errors import Refusal

RANDOM = np.random.default_rng(4)
Y, X = RANDOM.integers(100, 180, 40).tolist(), RANDOM.integers(20, 90, 40).tolist()
HEADER, ROWS = "who,y,x,note", [f"P{at},{y},{x}," for at, (y, x) in enumerate(zip(Y, X, strict=True))]
ADVICE = re.compile(r"\b(?:header_row|first_row|last_row|row_names|duplicates|decimal): (?:\w+|\"[.,]\")")


def short(rows):
    return [row.removesuffix(",") for row in rows]


def sums(count, label=""):
    return f"{label},{sum(Y[:count])},{sum(X[:count])},"


# The lines, and what a refusal must say.
FILES = {
    "short from the middle on": ([HEADER, *ROWS[:20], *short(ROWS[20:])], "add their separators"),
    "short last row": ([HEADER, *ROWS[:-1], *short(ROWS[-1:])], "row 41 has 3"),
    "short rows, then a note": ([HEADER, *ROWS[:30], *short(ROWS[30:]), "Source: the ward"], "ragged"),
    "long last rows": ([HEADER, *ROWS[:38], *(row + "a,b" for row in ROWS[38:])], "separator inside a cell"),
    "a note": ([HEADER, *ROWS, "Source: the ward, 2020"], "last_row: 41"),
    "a total": ([HEADER, *ROWS, sums(40, "Total")], "last_row: 41"),
    "a total, then late entries": ([HEADER, *ROWS[:36], sums(36, "Total"), *ROWS[36:]], "row 38.*total"),
    "bare sums": ([HEADER, *ROWS, sums(40)], "row 42.*sum.*last_row: 41"),
    "bare sums on top": ([HEADER, sums(40), *ROWS], "row 2 .*sum.*first_row: 3"),
    "a subtotal": ([HEADER, *ROWS[:12], sums(12, "Ward A"), *ROWS[12:]], "row 14.*sum"),
    "units": ([HEADER, ",mmHg,years,", *ROWS], "units.*first_row: 3"),
    "twice": ([HEADER, *ROWS, *ROWS], "pasted twice"),
}


def participants(study, lines, source=""):
    """The values of y, by each way of following the advice."""
    try:
        table = study.load("\n".join(lines) + "\n", {"x": "continuous"}, source=source)
    except Refusal as refusal:
        fresh = [key for key in ADVICE.findall(str(refusal)) if key.split(":")[0] not in source]
        return [found for key in fresh for found in participants(study, lines, f"{key}, {source}")]
    return [study.values(table, "y")]


def has_everyone(values, expected=Y):
    remaining = iter(values)
    return all(value in remaining for value in expected)


@pytest.mark.parametrize("name", FILES)
def test_the_refusal_names_the_cause_and_its_advice_keeps_everyone(study, name):
    lines, cause = FILES[name]
    message = study.refusal("\n".join(lines) + "\n", {"x": "continuous"})
    assert re.search(cause, message)
    followed = participants(study, lines)
    assert all(map(has_everyone, followed))
    assert followed or not ADVICE.search(message)


EXTRAS = st.sampled_from(["", ",,,", "Checked by the monitor", "Checked by the monitor,,,", ",mmHg,years,", HEADER])


@settings(max_examples=80)
@given(
    st.lists(st.tuples(st.sampled_from([0, 1, 15, 33, 38, 40]), EXTRAS | st.just(sums(40, "Total"))), max_size=2),
    st.sampled_from([0, 5, 15, 31, 39, 40, 40]),
)
def test_no_advice_on_an_untidy_file_loses_a_participant(study, extras, whole):
    rows = [*ROWS[:whole], *short(ROWS[whole:])]
    for at, extra in sorted(extras, reverse=True):
        rows.insert(at, extra)
    assert all(map(has_everyone, participants(study, [HEADER, *rows])))


def test_a_participant_with_no_numbers_is_not_taken_for_units_or_a_note(study):
    lines = [HEADER, ",mmHg,years,", "P98,NA,NA,", *ROWS, "P99,,,"]
    assert [None, *Y, None] in participants(study, lines)
    assert "first_row" not in study.refusal("\n".join([HEADER, "P98,n/a,n/a,", *ROWS]), {"x": "continuous"})


@pytest.mark.parametrize("cell", ["<5", "$12", "(2.5)", "2.5-", "about 7", "12 kg"])
def test_a_cell_that_holds_a_value_is_never_advised_to_be_missing(study, cell):
    assert "missing" not in study.refusal(f"y,x\n1,{cell}\n", {"x": "continuous"})
