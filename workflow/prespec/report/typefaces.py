"""The fonts that the package brings, so that a document looks the same on every machine."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "fonts"
# Cut from Source Sans 3 and Source Code Pro by scripts/make_fonts.py.
SANS, MONO = "Report Sans", "Report Mono"


@dataclass(frozen=True)
class Face:
    family: str
    weight: int
    stem: str

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.stem}.ttf"

    def css(self, url: str) -> str:
        return f'@font-face {{ font-family: "{self.family}"; font-weight: {self.weight}; src: url("{url}") }}'


REGULAR, BOLD = Face(SANS, 400, "report-sans"), Face(SANS, 700, "report-sans-bold")
FACES = (REGULAR, BOLD, Face(MONO, 400, "report-mono"))


def text_width(text: str, size: float, bold: bool = False) -> float:
    """In points. A letter that the font lacks is taken to be a full em wide."""
    widths = _widths(BOLD if bold else REGULAR)
    return size * sum(widths.get(letter, 1) for letter in text)


@cache
def _widths(face: Face) -> dict[str, float]:
    from fontTools.ttLib import TTFont

    with TTFont(face.path) as font:
        advances, em = font["hmtx"].metrics, font["head"].unitsPerEm
        return {chr(code): advances[glyph][0] / em for code, glyph in font.getBestCmap().items()}
