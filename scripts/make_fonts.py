"""Makes the package's fonts from Adobe's Source Sans 3 (3.052) and Source Code Pro (2.042).

    python scripts/make_fonts.py SourceSans3-Regular.ttf SourceSans3-Semibold.ttf SourceCodePro-Regular.ttf

Every PDF embeds its fonts whole, so alternative letter forms and hints are cut. That also removes the ligatures, which
would spoil searches. The licence reserves the name Source for the unaltered fonts.
"""

import sys

from fontTools import subset
from fontTools.ttLib import TTFont

from prespec.report.typefaces import FACES, Face

# Latin, accents, Greek, Cyrillic, Vietnamese, punctuation, indices, currencies, arrows, mathematics and shapes.
UNICODES = (
    "20-17F,18F,192,1A0-1B0,218-21B,259,2BB-2DD,300-328,370-3FF,400-45F,490-491,1E9E-1EF9,2000-22FF,25A0-25CF,2713"
)


def make(source: str, face: Face) -> None:
    font = TTFont(source, recalcTimestamp=False)
    options = subset.Options(
        layout_features=["kern", "mark"], hinting=False, notdef_outline=True, name_IDs=[0, 5, 13, 14]
    )
    cutter = subset.Subsetter(options)
    cutter.populate(unicodes=subset.parse_unicodes(UNICODES))
    cutter.subset(font)
    style = "Bold" if face.weight == 700 else "Regular"
    postscript = f"{face.family.replace(' ', '')}-{style}"
    for identifier, name in {
        1: face.family,
        2: style,
        3: postscript,
        4: f"{face.family} {style}",
        6: postscript,
    }.items():
        font["name"].setName(name, identifier, 3, 1, 0x409)
    font["OS/2"].usWeightClass = face.weight
    font.save(face.path)


if __name__ == "__main__":
    for source, face in zip(sys.argv[1:], FACES, strict=True):
        make(source, face)
