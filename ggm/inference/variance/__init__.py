"""Where a pair's variance comes from: the second of a test's two choices."""
