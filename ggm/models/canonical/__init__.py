"""Canonical correlation analysis and its tests."""
