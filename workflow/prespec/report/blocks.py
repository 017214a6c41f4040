"""What a document is made of. Text is always plain: each renderer escapes it for its own format."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

CODE_WIDTH = 86  # characters


@dataclass(frozen=True)
class Ref:
    """A link that reads "Table 3", "Figure 2", "Section 4.1" or "Appendix B", to the block with this key."""

    key: str


Text = str | Sequence[str | Ref]


@dataclass(frozen=True)
class Paragraph:
    text: Text  # in a plain string, a blank line starts a new paragraph
    lead: str = ""  # a run-in heading in bold, such as "Population."


@dataclass(frozen=True)
class Notice:
    """What the reader must not miss, in a box."""

    text: Text
    kind: Literal["note", "caution", "failed"] = "caution"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]
    numbered: bool = False


@dataclass(frozen=True)
class Facts:
    """Names beside their values, with no number or title."""

    pairs: Sequence[tuple[str, Text]]


@dataclass(frozen=True)
class Code:
    """Fixed-width text. Lines longer than CODE_WIDTH wrap."""

    text: str


@dataclass(frozen=True)
class Row:
    """A row that needs more than its cells. Missing cells are blank, so a row of one cell heads a group."""

    cells: Sequence[str]
    indent: bool = False
    strong: bool = False


Rows = Sequence[Row | Sequence[str]]


@dataclass(frozen=True)
class Table:
    """Cells are formatted text (see numbers.py). A table too wide for the page continues in further panels."""

    key: str  # unique in the document; it names the CSV file
    title: str
    columns: Sequence[str]  # a newline breaks a heading
    rows: Rows
    notes: Sequence[str] = ()
    align: str = ""  # "l", "r" or "c" for each column; by default numbers go right and words left
    pdf_rows: Rows | None = None  # the PDF's summary of a long table, which is whole in the HTML, CSV and Word


@dataclass(frozen=True)
class Figure:
    """`draw` gets an empty matplotlib Figure, as wide as the text, in the style of plots.py and laid out for it."""

    key: str  # unique in the document; it names the SVG file
    title: str
    draw: Callable[[Canvas], object]
    notes: Sequence[str] = ()
    height: float = 3.0  # inches, at most 7.5


@dataclass(frozen=True)
class Section:
    """Sections nest, and are numbered by their place. One with no blocks is left out."""

    key: str
    title: str
    blocks: Sequence[Block]


Block = Paragraph | Notice | Bullets | Facts | Code | Table | Figure | Section


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Every block, in reading order."""
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)
