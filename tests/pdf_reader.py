"""Reads the text of a PDF, with its place and size, so that tests can check what is printed."""

import re
from collections import namedtuple

import pikepdf

Run = namedtuple("Run", "text left right baseline size")


def text_runs(page):
    """In points from the page's lower left corner. Text that is turned has no width here."""
    return list(_runs(page, page.Resources, pikepdf.Matrix(), {}))


def page_text(page):
    """Without spaces, since a PDF places words rather than separating them."""
    return squeezed("".join(run.text for run in text_runs(page)))


def squeezed(text):
    return "".join(text.split())


def _runs(stream, resources, matrix, fonts):
    saved, placing, font, size = [], pikepdf.Matrix(), None, 0
    for operands, operator in pikepdf.parse_content_stream(stream, "q Q cm Tm Tf TJ Do"):
        match str(operator):
            case "q":
                saved.append(matrix)
            case "Q":
                matrix = saved.pop()
            case "cm":
                matrix = pikepdf.Matrix(*map(float, operands)) @ matrix
            case "Tm":
                placing = pikepdf.Matrix(*map(float, operands))
            case "Tf":
                name, size = str(operands[0]), float(operands[1])
                font = fonts[name] = fonts.get(name) or _glyphs(resources.Font[name])
            case "TJ":
                yield _run(operands[0], font, size, placing @ matrix)
            case "Do" if (form := resources.XObject[operands[0]]).Subtype == "/Form":
                yield from _runs(form, form.get("/Resources", resources), matrix, fonts)


def _run(pieces, font, size, matrix):
    letters, widths = font
    text, width = "", 0.0
    for piece in pieces:
        if isinstance(piece, pikepdf.String):
            codes = [int.from_bytes(bytes(piece)[at : at + 2]) for at in range(0, len(bytes(piece)), 2)]
            text += "".join(letters.get(code, "\ufffd") for code in codes)
            width += sum(widths.get(code, 0) for code in codes)
        else:
            width -= float(piece)
    scale = abs(complex(matrix.a, matrix.b))
    return Run(text, matrix.e, matrix.e + width / 1000 * size * matrix.a, matrix.f, size * scale)


def _glyphs(font):
    pairs = re.findall(r"<(\w{4})> <(\w+)>", font.ToUnicode.read_bytes().decode().partition("endcodespacerange")[2])
    letters = {int(code, 16): bytes.fromhex(text).decode("utf-16-be") for code, text in pairs}
    listed = list(font.DescendantFonts[0].W)
    widths = {
        int(first) + offset: float(width)
        for first, run in zip(listed[::2], listed[1::2], strict=True)
        for offset, width in enumerate(run)
    }
    return letters, widths
