"""Cells as the levels that the plan declares, or as text."""

from collections.abc import Callable, Sequence

import numpy as np

from prespec.data.analysis_data import Index, Mask
from prespec.data.column import BadRows, DataColumn, MissingCodes
from prespec.data.readers.sheet import Cells
from prespec.data.spelling import appearance, in_order, meaning, numeral
from prespec.data.wording import counted
from prespec.plan.schema.variables import Variable
from prespec.plan.wording import listed, quoted

UNKNOWN = -1
_CROSSED = "is labelled in the file as the plan labels another of its levels"
_UNCROSS = "Check which code is which, and correct the plan's levels."


def _as_seen(text: str) -> str:
    return meaning(appearance(text))


def finder(choices: Sequence[str], meaning: Callable[[str], str] = _as_seen) -> Callable[[str], int]:
    """Finds a spelling among the choices: exactly, or else as the only one with its meaning."""
    exact = {choice: at for at, choice in enumerate(choices)}
    loose: dict[str, int] = {}
    for at, choice in enumerate(choices):
        loose[meaning(choice)] = UNKNOWN if meaning(choice) in loose else at
    return lambda text: exact[text] if text in exact else loose.get(meaning(text), UNKNOWN)


def read_levels(cells: Cells, variable: Variable, missing: MissingCodes) -> DataColumn:
    spellings, codes = cells.distinct()
    declared = [level.value for level in variable.levels]
    find = finder(declared)
    by_code = np.array([UNKNOWN if t in missing.exact and t not in declared else find(t) for t in spellings], dtype=int)
    by_label = np.array([find(cells.value_labels[t]) if t in cells.value_labels else UNKNOWN for t in spellings], int)
    # Labels may themselves be numbers, so the reading that accounts for more of the file's values goes first.
    lead = np.count_nonzero(by_label != UNKNOWN) - np.count_nonzero(by_code != UNKNOWN)
    first, second = (by_label, by_code) if lead > 0 else (by_code, by_label)
    found = np.where(first == UNKNOWN, second, first)
    absent = np.array([text in missing for text in spellings], dtype=bool)

    def shown(rows: Index) -> list[str]:
        labels = cells.value_labels
        return [f"{text} = {labels[text]}" if text in labels else text for text in cells.take(rows).spellings()]

    column = DataColumn(np.where(found == UNKNOWN, np.nan, found)[codes], variable.labels)
    column.flag(undeclared(((found == UNKNOWN) & ~absent)[codes], variable, shown))
    torn = (lead == 0) & (second != UNKNOWN) & (second != found)
    problem = "is one level by its code and another by its label in the file"
    column.flag(BadRows("Levels", torn[codes], problem, "Remove the file's value labels, or recode it.", shown))
    column.flag(BadRows("Levels", _mislabelled(cells, variable, spellings, found)[codes], _CROSSED, _UNCROSS, shown))
    named = [at != UNKNOWN and text not in declared for text, at in zip(spellings, found, strict=True)]
    _note_respelt(column, (np.array(named, dtype=bool) & (found != by_label))[codes], "a level")
    return column


def _mislabelled(cells: Cells, variable: Variable, spellings: Sequence[str], found: Index) -> Mask:
    """Where the plan says that 1 is Male and the file that 2 is, every table would have its headings swapped."""
    find = finder(variable.labels)
    theirs = [cells.value_labels.get(text, "") for text in spellings]
    crossed = np.array([find(label) if label and not numeral(label) else UNKNOWN for label in theirs], dtype=int)
    return (found != UNKNOWN) & (crossed != UNKNOWN) & (crossed != found)


def undeclared(rows: Mask, variable: Variable, shown: Callable[[Index], list[str]]) -> BadRows:
    advice = f"Its levels are {listed(quoted(level.value) for level in variable.levels)}. Declare the value, or "
    advice += (
        "correct it."
        if variable.expression
        else "correct the file; if it is a code for no answer, list it under missing."
    )
    return BadRows("Levels", rows, "is not one of its levels", advice, shown)


def read_text(cells: Cells, constants: Sequence[str], missing: MissingCodes) -> DataColumn:
    """The constants that the plan compares it with stand in for levels, so that y is not missed by flag == 'Y'."""
    spellings, codes = cells.distinct()
    find = finder(constants)

    def standard(text: str) -> str | None:
        if text in constants:
            return text
        if text in missing.exact or (missing.numbers and numeral(text) and text in missing):
            return None
        for candidate in (text, cells.value_labels.get(text)) if constants else ():
            if candidate and find(candidate) != UNKNOWN:
                return constants[find(candidate)]
        return text

    standards = [standard(text) for text in spellings]
    # One centre must not count as two for an invisible difference. A constant keeps its spelling.
    chosen = {appearance(text): text for text in (*sorted(filter(None, standards), reverse=True), *constants)}
    merged = [text if text is None or text in constants else chosen[appearance(text)] for text in standards]
    column = text_column(merged, codes)
    if count := np.count_nonzero(np.array([a != b for a, b in zip(merged, standards, strict=True)], bool)[codes]):
        column.tolerated.append(f"{counted(count, 'value')} matched another that looks the same")
    respelt = [
        own not in (None, text, cells.value_labels.get(text)) for text, own in zip(spellings, standards, strict=True)
    ]
    _note_respelt(column, np.array(respelt, dtype=bool)[codes], "a value that the plan compares it with")
    return column


def read_ids(cells: Cells, missing: MissingCodes, lenient: bool = False) -> DataColumn:
    """As text, but with no order or matching, which a million identifiers would make slow."""
    spellings, codes = cells.distinct()
    absent = np.array([text in missing.exact for text in spellings], dtype=bool)
    keys = [id_key(text) for text in spellings]
    cautions = []
    if lenient and (count := len(set(spellings)) - len(set(keys))):
        keys = spellings
        cautions.append(f"has {counted(count, 'value')} that only leading zeros set apart. Each was one participant.")
    place = {key: at for at, key in enumerate(keys)}
    values = np.where(absent, np.nan, [place[key] for key in keys])[codes]
    return DataColumn(values, tuple(spellings), cautions=cautions)


def id_key(text: str) -> str:
    """A workbook may hold 7 as a number and as text, and 007 is the same participant."""
    return (text.lstrip("0") or "0") if text.isdigit() else text


def text_column(texts: Sequence[str | None], codes: Index) -> DataColumn:
    labels = in_order(text for text in dict.fromkeys(texts) if text is not None)
    position: dict[str | None, int] = {label: at for at, label in enumerate(labels)}
    return DataColumn(np.array([position.get(text, np.nan) for text in texts], dtype=float)[codes], labels)


def _note_respelt(column: DataColumn, rows: Mask, target: str) -> None:
    if count := np.count_nonzero(rows):
        column.tolerated.append(
            f"{counted(count, 'value')} matched {target} once letter case, spacing and the form of numbers were ignored"
        )
