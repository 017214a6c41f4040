"""Shrinks matplotlib's SVG, since WeasyPrint's time goes with the number of elements, references and styles."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from prespec.report.typefaces import SANS

_SVG = "{http://www.w3.org/2000/svg}"
_HREF = "{http://www.w3.org/1999/xlink}href"
_POINT = re.compile(r"(-?[\d.]+) (-?[\d.]+)")
_FONTS = f"'{SANS}', 'Source Sans 3', Calibri, sans-serif"


def compact(drawn: str, name: str, title: str) -> str:
    """The figure's name goes into its ids, as a page holds many figures."""
    root = fromstring(drawn)
    for element in root.iter():
        _tidy(element, name)
    size = {key: root.attrib[key] for key in ("width", "height", "viewBox")}
    shared = {"font-family": _FONTS, "stroke-linejoin": "round", "role": "img"}
    result = Element("svg", {"xmlns": _SVG[1:-1], **size, **shared})
    SubElement(result, "title").text = title
    for clip in root.iter("clipPath"):
        clip.set("id", f"{name}-{clip.get('id')}")
        result.append(clip)
    shapes = {f"#{path.get('id')}": path for definitions in root.iter("defs") for path in definitions.findall("path")}
    result.extend(_joined(_flattened(root, shapes)))
    return tostring(result, encoding="unicode")


def _tidy(element: Element, name: str) -> None:
    element.tag = element.tag.removeprefix(_SVG)
    element.tail = None
    element.text = element.text if element.tag in ("text", "tspan") else None
    for key, value in re.findall(r"([\w-]+): ([^;]+)", element.attrib.pop("style", "")):
        if key != "font-family":
            element.set(key, value)
    if "clip-path" in element.attrib:
        element.set("clip-path", element.attrib["clip-path"].replace("#", f"#{name}-"))


def _flattened(parent: Element, shapes: dict[str, Element]) -> Iterator[Element]:
    for element in parent:
        element.attrib.pop("id", None)
        if element.tag == "g":
            element[:] = _joined(_flattened(element, shapes))
            yield from [element] if element.attrib and len(element) else element
        elif element.tag == "use":
            marker = shapes[element.attrib.pop(_HREF)].attrib | element.attrib
            x, y = float(marker.pop("x", 0)), float(marker.pop("y", 0))
            yield _path({key: value for key, value in marker.items() if key != "id"}, x, y)
        elif element.tag == "path":
            if element.get("fill") != "none" or "stroke" in element.attrib:
                yield _path(element.attrib)
        elif element.tag != "defs":
            yield element


def _path(attributes: dict[str, str], x: float = 0, y: float = 0) -> Element:
    """Moved by (x, y), to a hundredth of a point. matplotlib writes only absolute coordinates."""
    outline = _POINT.sub(lambda at: f"{float(at[1]) + x:.2f} {float(at[2]) + y:.2f}", attributes.get("d", ""))
    return Element("path", attributes | {"d": " ".join(outline.split())})


def _joined(elements: Iterable[Element]) -> list[Element]:
    """Neighbouring open lines of one style, such as ticks, become one path. Text goes last, over the rest."""
    shapes: list[Element] = []
    texts = []
    for element in elements:
        if element.tag == "text":
            texts.append(element)
        elif shapes and _is_line(element) and _is_line(shapes[-1]) and _style(element) == _style(shapes[-1]):
            shapes[-1].attrib["d"] += " " + element.attrib["d"]
        else:
            shapes.append(element)
    return shapes + texts


def _is_line(element: Element) -> bool:
    return element.tag == "path" and "z" not in element.attrib["d"] and "stroke-opacity" not in element.attrib


def _style(element: Element) -> dict[str, str]:
    return element.attrib | {"d": ""}
