"""The files of a data set: finding the plan's columns in them, and lining up the rows of those that are joined."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from prespec.data.analysis_data import Index
from prespec.data.column import MissingCodes
from prespec.data.findings import Findings, RowLocations
from prespec.data.missing_codes import codes_for_text
from prespec.data.readers.layout import refuse_footer, refuse_subheader
from prespec.data.readers.read import read_sheet
from prespec.data.readers.sheet import Cells, Sheet
from prespec.data.spelling import folded, heading_key, meaning
from prespec.data.wording import counted, row_list
from prespec.errors import Refusal
from prespec.plan.schema.data import DEFAULT_MISSING, TEXT, DataSet, Join, Source
from prespec.plan.wording import listed, quoted, suggestion
from prespec.results.data import FileRead

UNMATCHED = -1


@dataclass(frozen=True)
class DataFile:
    source: Source
    sheet: Sheet
    alignment: Index | None = None  # of a joined file: its row for each row of the main file

    @classmethod
    def open(cls, source: Source, folder: Path, names: Collection[str] | None) -> "DataFile":
        catalogue = folder / source.catalogue if source.catalogue else None
        sheet = read_sheet(
            folder / source.path, source, None if names is None else set(map(heading_key, names)), catalogue
        )
        if not len(sheet.rows):
            raise Refusal(f"{source.path} has no rows of data. Check that it is the right file, and whole.")
        if source.format in (TEXT, "Excel"):
            refuse_subheader(sheet, source)
            refuse_footer(sheet, source)
        return cls(source, sheet)

    @property
    def place(self) -> RowLocations:
        return RowLocations(
            self.source.path, self.sheet.rows[slice(None) if self.alignment is None else self.alignment]
        )

    @property
    def chosen(self) -> set[str]:
        """The only columns to take from it, if the plan lists any."""
        return set(map(heading_key, self.source.columns if isinstance(self.source, Join) else ()))

    def summary(self) -> FileRead:
        return FileRead(
            path=self.source.path,
            format=self.source.format,
            catalogue=self.source.catalogue,
            sheet=self.sheet.worksheet,
            key=self.source.key if isinstance(self.source, Join) else None,
            rows=len(self.sheet.rows),
            columns=len(self.sheet.names),
        )

    def aligned(self, cells: Cells) -> Cells:
        """One of its columns, with a cell for each row of the main file."""
        if self.alignment is None:
            return cells
        return cells.padded().take(np.where(self.alignment == UNMATCHED, len(cells), self.alignment))

    def missing(self, cells: Cells) -> MissingCodes:
        return MissingCodes((*self.source.missing, *cells.missing))

    def find(self, name: str, findings: Findings, exact: bool = False) -> Cells | None:
        """The column of this name, whatever its case and punctuation; `exact` lets spelling choose among several."""
        found = self.sheet.by_name.get(folded(name)) or self.sheet.by_key.get(heading_key(name), [])
        if len(found) > 1 and exact:
            found = [cells for cells in found if cells.name == name] or found
        if len(found) > 1:
            same = len({cells.name for cells in found}) < len(found)
            findings.violations.append(
                f"{len(found)} columns of {self.source.path} match {name}: {listed(quoted(c.name) for c in found)}. "
                + ("Rename one in the file." if same else "Rename one, or give the exact name under column.")
            )
        return found[0] if found else None


def open_files(
    data: DataSet,
    folder: Path,
    names: Collection[str],
    findings: Findings,
    dummy_allocation: Callable[[Join, Cells], DataFile] | None = None,
) -> list[DataFile]:
    """The main file, then those joined to it."""
    main = DataFile.open(data, folder, [*names, *(join.key for join in data.join)])
    files = [main]
    for join in data.join:
        if join.allocation and dummy_allocation:
            other = dummy_allocation(join, _key_column(main, join.key, findings))
        else:
            other = DataFile.open(join, folder, [*names, join.key])
        files.append(_joined(main, other, join.key, findings))
    return files


def _joined(main: DataFile, other: DataFile, key: str, findings: Findings) -> DataFile:
    """The other file, lined up with the main one. No row of the main file is lost or repeated."""
    (keys, codes, doubt), (other_keys, other_codes, other_doubt) = (
        _keys(file, key, findings) for file in (main, other)
    )
    if (doubt and (other_doubt or "na" in other_keys)) or (other_doubt and "na" in keys):
        found = f"is NA in both {main.source.path} and {other.source.path}, which could be a value or mean missing."
        if not other.source.accepts_ambiguous:
            raise Refusal(
                f"The key {key} {found} State missing beside each path: [.] makes it a value, and [NA, .] makes it "
                "missing."
            )
        findings.accepted(f"The key {key}", [f"{found} It was read as missing."])
    position: dict[str | None, int] = {}
    repeated = set()
    for at, code in enumerate(other_codes.tolist()):
        if other_keys[code] is not None and (first := position.setdefault(other_keys[code], at)) != at:
            repeated |= {first, at}
    path = other.source.path
    if repeated:
        raise Refusal(
            f"The key {key} is not unique in {counted(len(repeated), 'row')} of {path} "
            f"({row_list(other.sheet.rows[sorted(repeated)].tolist())}). A joined file has one row for each key; "
            "make the file with several the data set's own path."
        )
    alignment = np.array([position.get(text, UNMATCHED) for text in keys], dtype=np.intp)[codes]
    unmatched = np.count_nonzero(alignment == UNMATCHED)
    if unmatched == len(alignment):
        raise Refusal(f"No value of the key {key} in {main.source.path} is in {path}. Check that both spell it alike.")
    check = f"Join of {Path(path).name}"
    findings.ran(check, f"The key {key} is unique there, and every row in both files has its match.")
    if unmatched:
        findings.caution(check, f"It has no match for {counted(unmatched, 'row')}, in which its columns are missing.")
    if unused := len(other_codes) - len(np.unique(alignment[alignment != UNMATCHED])):
        findings.caution(check, f"Not used, having no match in the main file: {counted(unused, 'row')}.")
    return replace(other, alignment=alignment)


def _key_column(file: DataFile, key: str, findings: Findings) -> Cells:
    cells = file.find(key, findings)
    if cells is None:
        advice = suggestion(key, file.sheet.names, "Its columns are")
        raise Refusal(f"{file.source.path} has no column {quoted(key)}, the key of the join.{advice}")
    return cells


def _keys(file: DataFile, key: str, findings: Findings) -> tuple[list[str | None], Index, bool]:
    """The distinct keys, each row's position among them, and whether NA is in doubt."""
    cells = _key_column(file, key, findings)
    spellings, codes = cells.distinct()
    missing, doubt = codes_for_text(cells, file.source)
    keys = [None if text in missing.exact else meaning(text) for text in spellings]
    return keys, codes, doubt and file.source.missing == DEFAULT_MISSING  # a key has no variable to state codes
