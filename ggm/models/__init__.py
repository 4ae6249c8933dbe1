"""Models: a table in, named networks out."""
