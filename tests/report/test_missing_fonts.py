"""A character that no font has is never printed as a box."""

import io

import pikepdf
import pytest
from fontTools.ttLib import TTCollection, TTFont

from prespec.report import pdf, typefaces
from prespec.report.blocks import Figure, Paragraph, Section
from prespec.report.document import Document, Status
from prespec.report.figures import draw
from prespec.report.pages import page
from prespec.settings import Settings

# Stands for any script that a machine lacks: being for private use, it is in no ordinary font.
LABEL = "Arm \U0010fabc"


@pytest.mark.parametrize(
    "block", [Paragraph([LABEL]), Figure("arms", "Arms", lambda canvas: canvas.add_subplot(xlabel=LABEL))]
)
def test_the_pdf_is_refused_with_the_characters_and_the_remedy(block):
    status = Status("unregistered", "Unregistered", "Never registered.")
    document = Document("Report", "Title", [], "Plan a", status, [], [Section("one", "One", [block])], [])
    figures = {placed.name: draw(figure, placed.name) for placed, figure in document.figures()}
    with pytest.raises(pdf.FontMissing, match=r"\(U\+10FABC\)\. .*Noto"):
        pdf.print_pdf(page(document, figures, Settings(), "print"))


def test_a_collection_of_fonts_is_embedded_as_a_single_font(tmp_path, monkeypatch):
    collection = TTCollection()
    collection.fonts = [TTFont(typefaces.REGULAR.path), TTFont(typefaces.BOLD.path)]
    collection.save(tmp_path / "both.ttf")
    monkeypatch.setattr(typefaces, "FOLDER", tmp_path)
    monkeypatch.setattr(typefaces, "FACES", [typefaces.Face("Both", 400, "both")])
    with pikepdf.open(io.BytesIO(pdf.print_pdf("<p style='font-family: Both'>Arm</p>"))) as file:
        (font,) = (each for each in file.objects if isinstance(each, pikepdf.Dictionary) and "/FontName" in each)
        assert str(font.FontName).endswith("+Both")
        assert "glyf" in TTFont(io.BytesIO(font.FontFile2.read_bytes()))
