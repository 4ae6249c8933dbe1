"""Correlation and precision matrices."""
