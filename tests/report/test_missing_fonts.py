"""A character that no font has is never printed as a box."""

import pytest

from prespec.report import pdf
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
