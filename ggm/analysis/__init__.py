"""The labelled results, and the public functions that make them."""
