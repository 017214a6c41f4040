"""Every table in one editable Word file."""

import io
import zipfile

import docx
from docx.document import Document as WordFile
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Mm, Pt, RGBColor
from markupsafe import escape

from prespec.report.blocks import Row
from prespec.report.columns import Panel, is_heading, panels
from prespec.report.document import Document, printable

# Landscape, so that columns fitted to the PDF's page have room for whichever font the reader's machine substitutes.
_PAPER = {"letter": (Inches(11), Inches(8.5)), "a4": (Mm(297), Mm(210))}
_TEXT_WIDTH = Inches(9)
_JUSTIFY = {"l": "left", "r": "right", "c": "center"}
_RULE = 'w:val="single" w:sz="6" w:color="1F4468"'


def word_tables(document: Document, paper: str) -> bytes:
    file = _blank_file(document, paper)
    file.add_paragraph(printable(f"{document.title}: tables"), "Heading 1")
    for placed, table in document.tables():
        caption = file.add_paragraph(printable(f"{placed.label}. {table.title}"), "Caption")
        last = caption._p
        for panel in panels(table, summarised=False):
            last.addnext(parse_xml(_table(panel)))
            last = file.add_paragraph(style="Table Note")._p
        file.paragraphs[-1].text = printable("\n".join(table.all_notes))
    saved = io.BytesIO()
    file.save(saved)
    return _undated(saved)


def _blank_file(document: Document, paper: str) -> WordFile:
    file = docx.Document()
    properties = file.core_properties
    properties.title, properties.author, properties.comments = printable(document.title)[:255], "", ""
    section = file.sections[0]
    section.page_width, section.page_height = _PAPER[paper]
    section.orientation = WD_ORIENT.LANDSCAPE
    section.left_margin = Inches(1)
    section.right_margin = Inches(_PAPER[paper][0].inches - 1 - _TEXT_WIDTH.inches)
    header = section.header.paragraphs[0]
    header.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    header.add_run(f"{document.edition}  |  {document.status.words}").bold = True
    for name in ("Table Text", "Table Note"):
        file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
    spacing = {
        "Heading 1": (12, 0, 6),
        "Caption": (10, 16, 4),
        "Table Text": (9, 1, 1),
        "Table Note": (9, 3, 0),
        "Header": (9, 0, 0),
    }
    for name, (size, before, after) in spacing.items():
        style = file.styles[name]
        style.font.name, style.font.size, style.font.color.rgb = "Calibri", Pt(size), RGBColor(0, 0, 0)
        layout = style.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing = Pt(before), Pt(after), 1
        layout.keep_with_next = name in ("Heading 1", "Caption")
    return file


def _table(panel: Panel) -> str:
    """As XML, since python-docx takes a millisecond to make each cell."""
    whole = round(_TEXT_WIDTH.twips * panel.width / 100)
    grid = "".join(f'<w:gridCol w:w="{round(whole * width / 100)}"/>' for width in panel.widths)
    rows = _row(Row(panel.columns, strong=True), panel.align, held=True, head=True)
    for row, held in zip(panel.rows, panel.held, strict=False):
        rows += _row(row, panel.align, held or panel.is_short)
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{whole}" w:type="dxa"/>'
        f'<w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders><w:tblLayout w:type="fixed"/>'
        '<w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>'
        f"</w:tblPr><w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>"
    )


def _row(row: Row, align: str, held: bool, head: bool = False) -> str:
    across = is_heading(row) and not head
    cell_style = f'<w:gridSpan w:val="{len(align)}"/>' if across else ""
    cell_style += f'<w:tcBorders><w:bottom {_RULE}/></w:tcBorders><w:vAlign w:val="bottom"/>' if head else ""
    cells, keep = "", "<w:keepNext/>" * held
    for index, (text, side) in enumerate(zip(row.cells[:1] if across else row.cells, align, strict=False)):
        indent = '<w:ind w:left="200"/>' if row.indent and index == 0 else ""
        lines = "<w:br/>".join(
            f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in printable(text).split("\n")
        )
        cells += (
            f"<w:tc><w:tcPr>{cell_style}</w:tcPr>"
            f'<w:p><w:pPr><w:pStyle w:val="TableText"/>{keep}{indent}<w:jc w:val="{_JUSTIFY[side]}"/></w:pPr>'
            f"<w:r>{'<w:rPr><w:b/></w:rPr>' * row.strong}{lines}</w:r></w:p></w:tc>"
        )
    return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * head}</w:trPr>{cells}</w:tr>"


def _undated(saved: io.BytesIO) -> bytes:
    """A zip file records when each member was written, which would change the checksum at every run."""
    undated = io.BytesIO()
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
