"""The release number, readable without importing anything else."""

VERSION = "0.1.0"
