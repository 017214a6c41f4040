"""Fills the templates: once for the screen, once for print."""

import base64
import mimetypes
import textwrap
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal

from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader, StrictUndefined, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from prespec.errors import Refusal
from prespec.report import columns, typefaces
from prespec.report.document import Document, printable
from prespec.settings import Settings

_PACKAGED = Path(__file__).parent / "templates"
_LOGO_TYPES = ("image/png", "image/jpeg", "image/svg+xml")
_LARGEST_LOGO = 2_000_000
_CODE_WIDTH = 86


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
    try:
        filled = (
            _environment(settings.templates)
            .get_template(template)
            .render(
                document=document,
                figures=shown,
                printing=printing,
                paper=settings.paper,
                logo=_logo(settings.logo) if settings.logo else None,
                fonts=None if printing else _web_fonts(),
                panels=lambda table: columns.panels(table, summarised=printing),
                is_heading=columns.is_heading,
                folded=folded,
            )
        )
    except (TemplateError, UnicodeDecodeError) as error:
        if not settings.templates:
            raise
        where = f"{error.name}, line {error.lineno}: " if hasattr(error, "lineno") and hasattr(error, "name") else ""
        raise Refusal(
            f"A template in {settings.templates} cannot be used: {where}{error}. Correct or remove it."
        ) from None
    return printable(filled)


def folded(code: str) -> str:
    """Long lines go on under their own start, marked, so that a wrapped line of YAML is not taken for a new key."""
    lines = []
    for line in code.splitlines():
        hanging = " " * min(len(line) - len(line.lstrip()) + 2, _CODE_WIDTH // 2) + "» "
        fits = len(line) <= _CODE_WIDTH
        lines += [line] if fits else textwrap.wrap(line, _CODE_WIDTH, subsequent_indent=hanging, break_on_hyphens=False)
    return "\n".join(lines)


def _environment(overrides: Path | None) -> ImmutableSandboxedEnvironment:
    """The packaged templates are compiled once; a study's are read afresh."""
    return _load(overrides) if overrides else _packaged_environment()


@cache
def _packaged_environment() -> ImmutableSandboxedEnvironment:
    return _load(None)


def _load(overrides: Path | None) -> ImmutableSandboxedEnvironment:
    folders = FileSystemLoader([overrides, _PACKAGED] if overrides else _PACKAGED, encoding="utf-8-sig")
    return ImmutableSandboxedEnvironment(
        loader=ChoiceLoader([PrefixLoader({"prespec": FileSystemLoader(_PACKAGED)}), folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _data_url(content: bytes, media_type: str) -> Markup:
    return Markup(f"data:{media_type};base64,{base64.b64encode(content).decode()}")


def _logo(path: Path) -> Markup:
    media_type = mimetypes.guess_type(path.name)[0]
    if media_type not in _LOGO_TYPES or path.stat().st_size > _LARGEST_LOGO:
        raise Refusal(f"The logo {path} must be a PNG, JPEG or SVG file of at most 2 MB. Change `logo` in config.yaml.")
    return _data_url(path.read_bytes(), media_type)


@cache
def _web_fonts() -> Markup:
    return Markup("\n".join(face.css(_data_url(face.path.read_bytes(), "font/ttf")) for face in typefaces.FACES))
