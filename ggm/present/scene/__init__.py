"""Geometry, worked out once for the page, SVG and matplotlib."""
