"""Codes for a missing value that could also be real values."""

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.data.column import BadRows, MissingCodes, spelling_of
from prespec.data.readers.sheet import Cells
from prespec.data.spelling import numeral
from prespec.plan.schema.data import DEFAULT_MISSING, Source


def codes_for_text(cells: Cells, source: Source) -> tuple[MissingCodes, bool]:
    """For text whose variable states no codes; with whether NA could as well be a word, such as North America."""
    codes = (*source.missing, *cells.missing)
    spellings = cells.distinct()[0]
    if "NA" not in spellings and "NaN" not in spellings:
        return MissingCodes(codes), False
    if all(text in codes or text == "NaN" or numeral(text) for text in spellings) and any(map(numeral, spellings)):
        return MissingCodes((*codes, "NaN")), False
    if "NA" not in source.missing or "NA" in cells.missing or "NA" not in spellings:
        return MissingCodes(codes), False
    if cells.na == "text" and source.missing == DEFAULT_MISSING:
        return MissingCodes([code for code in codes if code != "NA"]), False
    return MissingCodes(codes), cells.na != "missing"


def doubtful_na(cells: Cells) -> BadRows:
    spellings, codes = cells.distinct()
    return BadRows(
        "Types",
        codes == spellings.index("NA"),
        "is NA, which could be a value (such as North America) or mean missing,",
        "Say which under the variable: missing: [] makes it a value, and missing: [NA] makes it missing.",
    )


def doubtful_codes(numbers: Floats, source: Source, cells: Cells, allowed: tuple[float, float] | None) -> BadRows:
    """A file's code holds for every column, so 99 would also take a weight of 99 kg. A column's own are sure."""
    declared = np.isin(numbers, MissingCodes(cells.missing).numbers)
    coded = np.isin(numbers, MissingCodes(source.missing).numbers) | declared
    others = numbers[~coded & ~np.isnan(numbers)]
    amid = coded & (numbers > others.min(initial=np.inf)) & (numbers < others.max(initial=-np.inf))
    amid &= ~declared
    if allowed:
        amid &= (numbers >= allowed[0]) & (numbers <= allowed[1])
    return BadRows(
        "Types",
        amid,
        "is one of the file's codes for missing, but lies among its real values,",
        "List the codes that hold for this variable under its own missing, as in missing: [NA, -99].",
        spelling_of(numbers),
    )
