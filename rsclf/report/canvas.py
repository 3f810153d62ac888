"""The look that all figures share, and turning a drawing into a PNG and a PDF.

matplotlib is imported only when a figure is rendered.
"""

import io
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from rsclf.support.text import printable, shorten

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.figure

# Named in quotes, because matplotlib is slow to import and a report in CSV never needs it.
Canvas: TypeAlias = "matplotlib.figure.Figure"
Axes: TypeAlias = "matplotlib.axes.Axes"
Draw = Callable[[Canvas], None]

WIDTH = 7.5  # inches

# Okabe and Ito's colours, without the faint yellow. Series also differ in marker and dashes.
BLUE, RED, GREEN, ORANGE, PINK, SKY, BLACK = COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#e69f00",
    "#cc79a7",
    "#56b4e9",
    "#222222",
)
GREY, FAINT = "#777777", "#e4e7ea"
_MARKERS = "os^Dv+x*<>hp"
_DASHES = ("-", "--", "-.", ":")
_LONGEST_LABEL = 34
_MOST_TICKS = 12

_STYLE = {
    # STIX comes with matplotlib and suits a paper. It is also several times quicker to embed in a
    # PDF than DejaVu, which supplies the characters that it lacks.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 10.5,
    "text.parse_math": False,  # A name may hold "$".
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "legend.frameon": False,
    "lines.markersize": 5,
    "figure.dpi": 130,
    "pdf.fonttype": 42,  # Many publishers refuse the default, Type 3.
}
# Nothing in a file may depend on the date.
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def render(draw: Draw, suffixes: Sequence[str] = ("png", "pdf")) -> dict[str, bytes]:
    """Return the figure's files by suffix. The caller's matplotlib settings play no part."""
    from matplotlib import style
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    files = {}
    with style.context(["default", _STYLE]):
        layout = ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.07)
        figure = Figure(layout=layout)
        FigureCanvasAgg(figure)
        draw(figure)
        # Lay it out once. With any engine left in place, each file would be drawn twice.
        layout.execute(figure)
        figure.set_layout_engine(None)
        for suffix in suffixes:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=suffix, **_SAVING[suffix])
            files[suffix] = buffer.getvalue()
    return files


@cache
def _glyphs() -> frozenset[int]:
    """Return the code points that the figures' font can show."""
    from matplotlib.font_manager import findfont, get_font

    return frozenset(get_font(findfont("DejaVu Sans")).get_charmap())


def label(name: str) -> str:
    """Return a name shortened to fit, with the code of any character that the font lacks."""
    text = "".join(c if ord(c) in _glyphs() else f"[U+{ord(c):04X}]" for c in printable(name))
    return shorten(text, _LONGEST_LABEL)


def spaced_ticks(values: Sequence[str]) -> tuple[range, list[str]]:
    """Return the positions and labels of as many evenly spaced values as an axis has room for."""
    places = range(0, len(values), 1 + (len(values) - 1) // _MOST_TICKS)
    return places, [label(values[at]) for at in places]


def marker(at: int) -> dict[str, Any]:
    """Return the colour and the marker of the series at this position."""
    return {"color": COLOURS[at % len(COLOURS)], "marker": _MARKERS[at % len(_MARKERS)]}


def line(at: int) -> dict[str, Any]:
    """Return the colour, the marker and the dashes of the series at this position."""
    return marker(at) | {"linestyle": _DASHES[at % len(_DASHES)], "linewidth": 1.4}


def legend(figure: Canvas, handles: Sequence[Any], names: Sequence[str], *, beside: bool) -> None:
    """Add a legend beside or above the axes.

    The handles are passed in, because matplotlib would hide a label that starts with "_".
    """
    if beside:
        figure.legend(handles, names, loc="outside right upper")
        figure.set_figheight(max(figure.get_figheight(), 0.4 + 0.23 * len(names)))
    else:
        figure.legend(handles, names, loc="outside upper center", ncols=len(names))


def panels_of_rows(figure: Canvas, names: Sequence[str], n_panels: int) -> list[Axes]:
    """Return panels side by side, with one row for each name from the top down."""
    from matplotlib.transforms import offset_copy

    figure.set_size_inches(WIDTH, 1.4 + 0.155 * max(len(names), 3))
    panels = list(figure.subplots(1, n_panels, squeeze=False)[0])
    for axes in panels:
        axes.set(yticks=[], ylim=(len(names) - 0.4, -0.6))
        axes.spines["left"].set_visible(False)
        axes.locator_params(axis="x", nbins=max(3, 9 // n_panels))
        axes.grid(axis="x")
        across = axes.get_yaxis_transform()
        axes.hlines(range(len(names)), 0, 1, FAINT, linewidth=0.5, transform=across, zorder=0)
    # Ticks would look the same, and take several times as long to draw.
    beside = offset_copy(panels[0].get_yaxis_transform(), figure, x=-4, units="points")
    for at, name in enumerate(names):
        panels[0].text(0, at, name, transform=beside, ha="right", va="center_baseline", size=9)
    return panels


def log_axis(axes: Axes, which: str) -> None:
    """Give the x or y axis a log scale with plain numbers, and enough ticks on a short range."""
    from matplotlib.ticker import LogLocator, NullLocator

    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axis.get_data_interval()
    if not 0 < low <= high:
        return
    margin = 1.4 if high > 4 * low else 2.4
    axes.set(**{f"{which}scale": "log", f"{which}lim": (low / margin, high * margin)})
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
