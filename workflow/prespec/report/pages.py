"""Fills the templates: once for the screen, once for print."""

import base64
import re
import textwrap
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Literal

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from prespec.errors import Refusal
from prespec.report import columns, typefaces
from prespec.report.blocks import CODE_WIDTH
from prespec.report.document import Document, printable
from prespec.report.wording import TEMPLATES
from prespec.report.words import sentence
from prespec.settings import Settings

_LOGO_TYPES = {rb"\x89PNG": "image/png", rb"\xff\xd8\xff": "image/jpeg", rb".{0,2000}<svg": "image/svg+xml"}
_LARGEST_LOGO = 2_000_000
_STATISTIC = re.compile(r"(\b(?:[npF]|χ²) [=<>] [\d.,]*\d)")


def page(
    document: Document,
    figures: Mapping[str, str],
    settings: Settings,
    medium: Literal["screen", "print"],
    template: str = "document.html",
) -> str:
    """`figures` holds each figure's SVG, by name."""
    printing = medium == "print"
    # On screen the SVG is part of the page, so that it gets the page's fonts. WeasyPrint reads an image sooner.
    shown = {
        name: _data_url(drawn.encode(), "image/svg+xml") if printing else Markup(drawn)
        for name, drawn in figures.items()
    }
    values = {
        "document": document,
        "figures": shown,
        "printing": printing,
        "paper": settings.paper,
        "logo": _logo(settings.logo) if settings.logo else None,
        "fonts": "" if printing else _web_fonts(),
        "panels": partial(columns.panels, summarised=printing),
        "is_heading": columns.is_heading,
        "folded": _folded,
        "unbroken": _unbroken,
    }
    if not settings.templates:
        return printable(_packaged_environment().get_template(template).render(values))
    try:
        return printable(_environment(settings.templates).get_template(template).render(values))
    except Exception as error:  # A template can raise anything.
        where = f"{error.name}, line {error.lineno}: " if isinstance(error, TemplateSyntaxError) else ""
        cause = sentence(f"{where}{error}")
        raise Refusal(f"A template in {settings.templates} cannot be used: {cause} Correct or remove it.") from None


def render(template: str, **values: object) -> str:
    """A page that a study's own templates cannot change."""
    return printable(_packaged_environment().get_template(template).render(values))


def figure_file(drawn: str) -> str:
    """Away from the page, a figure brings its own fonts: a wider one would run off its edges."""
    faces = (typefaces.REGULAR, typefaces.BOLD) if 'font-weight="700"' in drawn else (typefaces.REGULAR,)
    return drawn.replace("</title>", f"</title><style>{_web_fonts(faces)}</style>", 1)


def _unbroken(text: str) -> Markup:
    """Keeps "p < 0.001" on one line. No-break spaces would hide it from a search of the PDF."""
    pieces = enumerate(_STATISTIC.split(text))
    return Markup().join(Markup('<span class="whole">%s</span>') % piece if at % 2 else piece for at, piece in pieces)


def _folded(code: str) -> str:
    """Long lines go on under their own start, marked, so that a wrapped line of YAML is not taken for a new key."""
    lines = []
    for line in code.splitlines():
        hanging = " " * min(len(line) - len(line.lstrip()) + 2, CODE_WIDTH // 2) + "» "
        fits = len(line) <= CODE_WIDTH
        lines += [line] if fits else textwrap.wrap(line, CODE_WIDTH, subsequent_indent=hanging, break_on_hyphens=False)
    return "\n".join(lines)


@cache
def _packaged_environment() -> Environment:
    return _environment(None)


def _environment(overrides: Path | None) -> Environment:
    folders = FileSystemLoader([overrides, TEMPLATES] if overrides else TEMPLATES, encoding="utf-8-sig")
    # The sandbox is slower, and only a study's own templates need it.
    return (ImmutableSandboxedEnvironment if overrides else Environment)(
        loader=ChoiceLoader([PrefixLoader({"prespec": FileSystemLoader(TEMPLATES)}), folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _data_url(content: bytes, media_type: str) -> Markup:
    return Markup(f"data:{media_type};base64,{base64.b64encode(content).decode()}")


def _logo(path: Path) -> Markup:
    content = path.read_bytes() if path.stat().st_size <= _LARGEST_LOGO else b""
    for signature, media_type in _LOGO_TYPES.items():
        if re.match(signature, content, re.DOTALL):
            return _data_url(content, media_type)
    raise Refusal(f"The logo {path} must be a PNG, JPEG or SVG image of at most 2 MB. Change `logo` in config.yaml.")


@cache
def _web_fonts(faces: tuple[typefaces.Face, ...] = typefaces.FACES) -> Markup:
    return Markup("\n".join(face.css(_data_url(face.path.read_bytes(), "font/ttf")) for face in faces))
