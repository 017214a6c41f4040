"""Draws a figure as SVG, with its text kept as text, or as PNG for Word."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import matplotlib
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure as Canvas
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogFormatterMathtext

from prespec.report import plots, svg, typefaces
from prespec.report.blocks import Figure
from prespec.report.document import printable

_SIZE = 9
_TALLEST = 7.5  # inches
_PICTURE_DPI = 300
_STYLE = {
    "font.family": typefaces.SANS,
    "font.size": _SIZE,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "text.color": plots.INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "prespec",
    "figure.titlesize": _SIZE,
    "figure.labelsize": _SIZE,
    "figure.frameon": False,
    "axes.titlesize": _SIZE,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1,
    "axes.facecolor": "none",
    "axes.edgecolor": "#555555",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": cycler(color=[plots.line(index)["color"] for index in range(6)]),
    "ytick.alignment": "center",
    "xtick.major.size": 3,
    "ytick.major.size": 3,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "patch.facecolor": plots.BAND,
    "legend.frameon": False,
    "path.snap": False,
}
# matplotlib's settings belong to the whole process, and the DAG may draw two plans' figures in threads.
_DRAWING = threading.Lock()


def draw(figure: Figure, name: str, mark: str = "") -> str:
    drawn = io.StringIO()
    with _laid_out(figure, mark) as output:
        output.print_svg(drawn, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return svg.compact(printable(drawn.getvalue()), name, printable(figure.title))


def picture(figure: Figure, mark: str = "") -> bytes:
    drawn = io.BytesIO()
    with _laid_out(figure, mark) as output:
        output.figure.set(dpi=_PICTURE_DPI, frameon=True)
        FigureCanvasAgg(output.figure).print_png(drawn, metadata={"Software": None}, pil_kwargs={"compress_level": 2})
    return drawn.getvalue()


@contextmanager
def _laid_out(figure: Figure, mark: str) -> Iterator[FigureCanvasSVG]:
    """`mark` is printed above the plot, so that it stays with a figure that is copied elsewhere."""
    with _DRAWING, matplotlib.rc_context(), warnings.catch_warnings():
        # The viewer finds a missing letter in another font; a crowded layout is still drawn.
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        _load_fonts()
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
        height = min(figure.height, _TALLEST)
        canvas = Canvas(figsize=(plots.WIDTH, height), dpi=72)
        output = FigureCanvasSVG(canvas)
        figure.draw(canvas)
        _keep_house_rules(canvas)
        if mark:
            canvas.text(
                0.995, 1 - 0.02 / height, mark, ha="right", va="top", weight="bold", color="#9c1c1c", in_layout=False
            )
        # Laid out once here, since savefig would draw everything twice.
        if any(axes.get_subplotspec() for axes in canvas.axes):
            ConstrainedLayoutEngine(rect=(0, 0, 1, 1 - 0.16 * bool(mark) / height)).execute(canvas)
        yield output


def _keep_house_rules(canvas: Canvas) -> None:
    """No powers of ten, which need mathtext, and no text under 9 points."""
    for axes in canvas.axes:
        if isinstance(axes.xaxis.get_major_formatter(), LogFormatterMathtext):
            plots.log_axis(axes, "x")
        if isinstance(axes.yaxis.get_major_formatter(), LogFormatterMathtext):
            plots.log_axis(axes, "y")
    for text in (*canvas.texts, *(text for axes in canvas.axes for text in axes.texts)):
        text.set_fontsize(_SIZE)


@cache
def _load_fonts() -> None:
    for face in (typefaces.REGULAR, typefaces.BOLD):
        font_manager.fontManager.addfont(face.path)
