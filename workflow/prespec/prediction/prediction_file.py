"""Predictions as CSV. Arrow writes each column in bulk, since a loop over rows would take most of the time."""

import codecs
import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prespec.data.readers.sheet import take
from prespec.prediction.new_rows import Predicted

_NEEDS_NO_CARE = r"^[A-Za-z0-9][A-Za-z0-9_. /-]*$"


def predictions_csv(predicted: Predicted, id_heading: str | None, as_cell: Callable[[str], str]) -> bytes:
    """`as_cell` keeps a spreadsheet from taking text for a formula."""

    def cell(text: str) -> str:
        safe = as_cell(text)
        return '"' + safe.replace('"', '""') + '"' if re.search('[",\r\n]', safe) else safe

    def texts(values: pa.Array) -> pa.Array:
        odd = pc.invert(pc.match_substring_regex(values, _NEEDS_NO_CARE))
        return pc.replace_with_mask(values, odd, pa.array(map(cell, values.filter(odd).to_pylist()), values.type))

    columns = [("row", pa.array(predicted.rows).cast(pa.string()))]
    if ids := predicted.ids:
        spellings = pa.array(ids.spellings()) if ids.numbers is not None else pc.utf8_trim_whitespace(ids.text)
        columns.insert(0, (str(id_heading), texts(spellings.cast(pa.string()))))
    for name, values in predicted.columns.items():
        columns.append((name, pa.array(values, mask=np.isnan(values)).cast(pa.string()).fill_null("")))
    for name, flags in predicted.flags.items():
        distinct, codes = flags.distinct()
        columns.append((name, take(texts(pa.array(distinct, pa.string())), codes)))
    lines = pc.binary_join_element_wise(*(values for _, values in columns), ",").cast(pa.large_string())
    body = pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), pa.scalar("\r\n", lines.type))
    content = (
        (",".join(cell(name) for name, _ in columns) + "\r\n").encode() + body[0].as_buffer().to_pybytes() + b"\r\n"
    )
    # Excel needs the byte-order mark for anything but ASCII; other software is better off without it.
    return content if content.isascii() else codecs.BOM_UTF8 + content
