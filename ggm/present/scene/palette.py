"""Every colour. Figures are drawn in the light ones, and the page swaps them in dark mode."""

import colorsys

# Name: (light, dark). Blue against vermilion stays apart in every common colour blindness.
THEME = {
    "paper": ("#ffffff", "#15181d"),
    "wash": ("#f5f6f8", "#1d2128"),
    "rule": ("#e1e4e9", "#313741"),
    "faint": ("#a9b0bb", "#5f6875"),
    "muted": ("#5d6673", "#9ba4b1"),
    "ink": ("#1c2330", "#e7eaee"),
    "ring": ("#47505e", "#c3cad4"),
    "positive": ("#1f63a8", "#62a8ee"),
    "negative": ("#cf4a1f", "#f58b5c"),
}
PAPER, WASH, RULE, FAINT, MUTED, INK, RING, POSITIVE, NEGATIVE = (
    light for light, _ in THEME.values()
)
# Node fills are light in both themes, so the text on them is always dark.
ON_NODE = "#141a24"
UNGROUPED = "#d5dae1"
FONTS = ("Helvetica Neue", "Helvetica", "Arial", "Liberation Sans")

# Tints of the Okabe-Ito and Tol colours for large nodes, and fuller ones for small dots.
_TINTS = (
    *("#f3c36b", "#94cdf0", "#7fcfb3", "#e6a9cb", "#b7aee8", "#ece583"),
    *("#f4a58e", "#b4cf7a", "#cdb59c", "#8fa9d6", "#a5e6e6", "#c68fa0"),
)
_FULL = (
    *("#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#7461c9", "#d9cb2e"),
    *("#e5674a", "#7fa32b", "#9a7350", "#2f5fa8", "#4fd1c9", "#9c3158"),
)


def sign_colour(value: float, signed: bool = True) -> str:
    return (NEGATIVE if value < 0 else POSITIVE) if signed else RING


def group_colours(count: int, small: bool = False) -> list[str]:
    """A fill for each of `count` groups. Past the chosen ones, hues step by the golden angle."""
    lightness = 0.52 if small else 0.74
    further = (
        colorsys.hls_to_rgb(0.382 * index % 1, lightness + 0.07 * (index % 3 - 1), 0.5)
        for index in range(count - len(_TINTS))
    )
    spelt = ["#" + bytes(round(255 * part) for part in colour).hex() for colour in further]
    return [*(_FULL if small else _TINTS), *spelt][:count]
