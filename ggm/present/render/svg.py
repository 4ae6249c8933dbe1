"""A drawing as SVG, in which text stays text."""

from collections.abc import Sequence
from html import escape

from ggm.present.document import to_json
from ggm.present.scene.drawing import Area, Disc, Drawing, Line, Mark, Point, Text
from ggm.present.scene.palette import FONTS, PAPER
from ggm.present.text import printable

FONT_FAMILY = ", ".join([*FONTS, "sans-serif"])
# From the middle of a line of text down to its baseline, in ems.
BASELINE = 0.35


def to_svg(drawing: Drawing) -> str:
    """A whole SVG document, which can also stand inside HTML."""
    width, height = round(drawing.width), round(drawing.height)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" font-family="{FONT_FAMILY}" role="img" '
        f'aria-label="{_safe(drawing.description)}">'
        f'<rect width="{width}" height="{height}" fill="{PAPER}"/>'
        f"{''.join(map(mark_svg, drawing.marks))}</svg>"
    )


def mark_svg(mark: Mark) -> str:
    content = f"<title>{_safe(mark.tip)}</title>" if mark.tip else ""
    match mark:
        case Line():
            tag, attributes = "polyline", _line(mark)
        case Area():
            tag, attributes = "polygon", f'points="{_points(mark.points)}" fill="{mark.colour}"'
        case Disc():
            tag, attributes = "circle", _disc(mark)
        case Text():
            tag, attributes, content = "text", _text(mark), _safe(mark.text) + content
    if not isinstance(mark, Text) and mark.opacity < 1:
        attributes += f' opacity="{mark.opacity:.2f}"'
    if mark.key:
        attributes += f' data-key="{_safe(to_json(mark.key))}"'
    return f"<{tag} {attributes}>{content}</{tag}>" if content else f"<{tag} {attributes}/>"


def _line(line: Line) -> str:
    attributes = (
        f'points="{_points(line.points)}" fill="none" stroke="{line.colour}" '
        f'stroke-width="{line.width:.2f}"'
    )
    if line.dashes:
        attributes += ' stroke-dasharray="{:.1f} {:.1f}"'.format(*line.dashes)
    return attributes


def _disc(disc: Disc) -> str:
    x, y = disc.centre
    attributes = f'cx="{x:.1f}" cy="{y:.1f}" r="{disc.radius:.1f}" fill="{disc.colour}"'
    return attributes + (f' stroke="{disc.outline}"' if disc.outline else "")


def _text(text: Text) -> str:
    x, y = text.at
    attributes = (
        f'x="{x:.1f}" y="{y + BASELINE * text.size:.1f}" font-size="{text.size:.3g}" '
        f'fill="{text.colour}" text-anchor="{text.anchor}"'
    )
    if text.bold:
        attributes += ' font-weight="bold"'
    if text.halo:
        attributes += (
            f' stroke="{PAPER}" stroke-width="3" stroke-linejoin="round" paint-order="stroke"'
        )
    if text.upright:
        attributes += f' transform="rotate(-90 {x:.1f} {y:.1f})"'
    return attributes


def _points(points: Sequence[Point]) -> str:
    return " ".join([f"{x:.1f},{y:.1f}" for x, y in points])


def _safe(text: str) -> str:
    return escape(printable(text))
