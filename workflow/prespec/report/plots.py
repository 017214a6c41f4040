"""What figures share. Series differ in line, marker and lightness as well as hue, so that they read in grey."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from prespec.report import numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

WIDTH = 6.5  # inches
INK = "#1a1a1a"
ACCENT = "#1f4468"
GREY = "#777777"
BAND = "#d5dde6"  # confidence bands and bars

_COLOURS = (ACCENT, "#c2691d", INK, "#5b9bb5", "#7a3b69", GREY)
_LINES = ("-", "--", ":", "-.", (0, (6, 1.5, 1, 1.5, 1, 1.5)))


def line(index: int) -> dict[str, Any]:
    """The style of the nth curve: `axes.plot(x, y, **line(n))`."""
    return {"color": _COLOURS[index % len(_COLOURS)], "linestyle": _LINES[index % len(_LINES)]}


def points(axes: Axes, x: Sequence[float], y: Sequence[float]) -> None:
    """A scatter of individuals, drawn as one path, which keeps the SVG small and the PDF quick."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    places = [(across, up) for across, up in zip(x, y, strict=True) if across is not None and up is not None]
    if not places:
        return
    # A very short stroke with round ends is a dot.
    length = (max(places)[0] - min(places)[0]) / 5000
    ends = [end for across, up in places for end in ((across, up), (across + length, up))]
    strokes = Path(ends, [Path.MOVETO, Path.LINETO] * len(places))
    strokes.should_simplify = False
    axes.add_artist(PathPatch(strokes, fill=False, edgecolor=ACCENT, alpha=0.6, linewidth=2.6, capstyle="round"))
    axes.update_datalim(places)
    axes.autoscale_view()


def reference_line(axes: Axes, x: float | None = None, y: float | None = None) -> None:
    if x is not None:
        axes.axvline(x, color=GREY, linewidth=0.7, linestyle="--", zorder=1)
    if y is not None:
        axes.axhline(y, color=GREY, linewidth=0.7, linestyle="--", zorder=1)


def legend(axes: Axes, **options: Any) -> None:
    """Unlike `axes.legend()`, keeps a user's label that starts with an underscore."""
    drawn: list[Any] = [*axes.lines, *axes.collections, *axes.patches, *axes.containers]
    named = [
        each
        for each in drawn
        if not str(each.get_label() or "_child").startswith(("_child", "_container", "_nolegend"))
    ]
    axes.legend(named, [wrapped(str(each.get_label()), 40) for each in named], **options)


def wrapped(label: str, width: int = 30, lines: int = 3) -> str:
    """A user's label, broken into lines so that it cannot crowd out the plot."""
    return "\n".join(textwrap.wrap(label, width, max_lines=lines, placeholder="…"))


def log_axis(axes: Axes, which: Literal["x", "y"] = "x") -> None:
    """A log scale labelled 0.5, 1, 2 rather than in powers of ten. Call it after plotting."""
    from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = sorted(axes.get_xlim() if which == "x" else axes.get_ylim())
    decades = math.log10(high / low)
    multiples = (1, 1.5, 2, 3, 5, 7) if decades < 0.9 else (1, 2, 5) if decades < 2 else (1,)
    axis.set_major_locator(
        MaxNLocator(4, steps=[1, 2, 5, 10])
        if decades < 0.45
        else LogLocator(subs=multiples, numticks=6 if decades < 6 else 4)
    )
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: numbers.stated(value)))


@dataclass(frozen=True)
class ForestRow:
    """On the scale that is shown (see Scale.limits). With no estimate, it is a heading or a failure."""

    label: str
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    strong: bool = False
    text: str | None = None  # in place of the estimate and its interval


def forest_height(rows: Sequence[ForestRow]) -> float:
    return min(0.7 + 0.15 * len(rows) * (0.45 + _label_lines(rows)), 7.5)


def _label_lines(rows: Sequence[ForestRow]) -> int:
    """Labels take two lines only while the page has room for them."""
    return 2 if len(rows) <= 18 and any(len(row.label) > 34 for row in rows) else 1


def forest(canvas: Canvas, rows: Sequence[ForestRow], axis_label: str, ratio: bool, null: float | None = None) -> None:
    """Labels, intervals and their numbers. A page holds about 40 rows; the null is 1 or 0 unless given."""
    axes = canvas.add_subplot()
    for place, row in enumerate(rows):
        if _drawable(row.low, ratio) and _drawable(row.high, ratio):
            axes.plot([row.low or 0, row.high or 0], [place, place], color=ACCENT, linestyle="-")
        if _drawable(row.estimate, ratio):
            axes.plot(row.estimate or 0, place, "D" if row.strong else "s", color=ACCENT, markersize=5 + row.strong)
        shown = "" if row.estimate is None else numbers.with_interval(row.estimate, row.low, row.high, ratio)
        style: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points", "va": "center"}
        style["weight"] = "bold" if row.strong else "normal"
        axes.annotate(wrapped(row.label, 34, _label_lines(rows)), (0, place), (-8, 0), ha="right", **style)
        axes.annotate(row.text or shown, (1, place), (10, 0), **style)
    reference_line(axes, x=float(ratio) if null is None else null)
    axes.set(ylim=(len(rows) - 0.4, -0.6), yticks=[], xlabel=wrapped(axis_label, 60))
    axes.spines["left"].set_visible(False)
    if ratio:
        log_axis(axes)
    else:
        axes.locator_params(axis="x", nbins=5)


def _drawable(value: float | None, ratio: bool) -> bool:
    return value is not None and (1e-100 < value < 1e100 if ratio else math.isfinite(value))
