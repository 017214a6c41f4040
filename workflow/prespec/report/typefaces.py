"""The fonts that the package brings, so that a document looks the same on every machine."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "fonts"
# Names of our own, so that a machine's other release of the same font is never taken instead.
SANS, MONO = "Report Sans", "Report Mono"


@dataclass(frozen=True)
class Face:
    family: str
    weight: int
    stem: str

    def path(self, suffix: str = "ttf") -> Path:
        return FOLDER / f"{self.stem}.{suffix}"

    def css(self, url: str) -> str:
        return f'@font-face {{ font-family: "{self.family}"; font-weight: {self.weight}; src: url("{url}") }}'


REGULAR, BOLD = Face(SANS, 400, "source-sans"), Face(SANS, 700, "source-sans-semibold")
FACES = (REGULAR, BOLD, Face(MONO, 400, "source-code"))


def text_width(text: str, size: float, bold: bool = False) -> float:
    """In points. A letter that the font lacks is taken to be a full em wide."""
    widths = _widths(BOLD if bold else REGULAR)
    return size * sum(widths.get(letter, 1) for letter in text)


@cache
def _widths(face: Face) -> dict[str, float]:
    from fontTools.ttLib import TTFont

    with TTFont(face.path()) as font:
        advances, em = font["hmtx"].metrics, font["head"].unitsPerEm
        return {chr(code): advances[glyph][0] / em for code, glyph in font.getBestCmap().items()}
