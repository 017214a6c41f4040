"""Shrinks matplotlib's SVG. WeasyPrint's time goes with the number of elements, and references cost it most."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring, tostring

from prespec.report.typefaces import SANS

_SVG = "{http://www.w3.org/2000/svg}"
_HREF = "{http://www.w3.org/1999/xlink}href"
_EXCESS_DECIMALS = re.compile(r"(\.\d\d)\d+(?![\de])")
_FONTS = f"'{SANS}', 'Source Sans 3', Calibri, sans-serif"


def compact(drawn: str, name: str, title: str) -> str:
    """The figure's name goes into its ids, as a page holds many figures."""
    root = fromstring(drawn)
    for element in root.iter():
        element.tag = element.tag.removeprefix(_SVG)
        element.tail = None
        element.text = element.text if element.tag in ("text", "tspan") else None
    size = {key: root.attrib[key] for key in ("width", "height", "viewBox")}
    shared = {"font-family": _FONTS, "stroke-linejoin": "round", "role": "img"}
    result = Element("svg", {"xmlns": _SVG[1:-1], **size, **shared})
    result.append(Element("title"))
    result[0].text = title
    for clip in root.iter("clipPath"):
        clip.set("id", f"{name}-{clip.get('id')}")
        result.append(clip)
    markers = {f"#{path.get('id')}": path for definitions in root.iter("defs") for path in definitions.findall("path")}
    result.extend(_flattened(root, markers, name))
    return tostring(result, encoding="unicode")


def _flattened(parent: Element, markers: dict[str, Element], name: str) -> Iterator[Element]:
    for element in parent:
        if element.tag == "defs":
            continue
        element.attrib.pop("id", None)
        if "clip-path" in element.attrib:
            element.set("clip-path", element.attrib["clip-path"].replace("#", f"#{name}-"))
        if element.tag == "g":
            element[:] = list(_flattened(element, markers, name))
            yield from [element] if element.attrib and len(element) else element
        elif element.tag == "use":
            yield _marker(element, markers[element.attrib[_HREF]])
        elif element.tag == "text":
            element.set("style", re.sub(r"font-family:[^;]*;? ?", "", element.get("style", "")))
            yield element
        elif element.get("style") != "fill: none":
            yield _rounded(element)


def _marker(use: Element, shape: Element) -> Element:
    place = f"translate({float(use.get('x', 0)):.2f} {float(use.get('y', 0)):.2f}) {use.get('transform', '')}"
    style = "; ".join(filter(None, (use.get("style"), shape.get("style"))))
    return _rounded(Element("path", d=shape.get("d", ""), transform=place.strip(), style=style))


def _rounded(element: Element) -> Element:
    if "d" in element.attrib:
        element.set("d", _EXCESS_DECIMALS.sub(r"\1", " ".join(element.attrib["d"].split())))
    return element
