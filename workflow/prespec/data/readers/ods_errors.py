"""The error cells of an OpenDocument spreadsheet, which stores them as 0 or as empty, and only displays the error."""

import re
from pathlib import Path
from xml.parsers import expat
from zipfile import ZipFile

_ERROR = r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)|Err:\d{3}"
_CELLS = ("table:table-cell", "table:covered-table-cell")


def error_cells(path: Path, sheet: str) -> list[tuple[range, range, str]]:
    """The rows and columns, from 0, that show each error."""
    with ZipFile(path) as archive:
        content = archive.read("content.xml")
    if not re.search(_ERROR.encode() + b'|value-type="error"', content):
        return []
    finder, parser = _Finder(sheet), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = finder.start, finder.end
    parser.CharacterDataHandler = finder.text
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise ValueError(error) from None
    return finder.found


class _Finder:
    def __init__(self, sheet: str) -> None:
        self.sheet, self.in_sheet, self.in_comment = sheet, False, False
        self.rows = self.columns = range(0)
        self.shown, self.marked = "", False
        self.found: list[tuple[range, range, str]] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.in_sheet, self.rows = attributes.get("table:name") == self.sheet, range(0)
        elif tag == "table:table-row":
            self.rows, self.columns = _next(self.rows, attributes.get("table:number-rows-repeated")), range(0)
        elif tag in _CELLS:
            self.columns = _next(self.columns, attributes.get("table:number-columns-repeated"))
            self.shown, self.marked = "", attributes.get("calcext:value-type") == "error"
        elif tag == "office:annotation":
            self.in_comment = True

    def text(self, text: str) -> None:
        if not self.in_comment:
            self.shown += text.strip()

    def end(self, tag: str) -> None:
        if tag == "office:annotation":
            self.in_comment = False
        elif tag in _CELLS and self.in_sheet and (self.marked or re.fullmatch(_ERROR, self.shown)):
            self.found.append((self.rows, self.columns, self.shown or "#ERROR!"))


def _next(previous: range, repeated: str | None) -> range:
    return range(previous.stop, previous.stop + int(repeated or 1))
