"""What a pair is controlled for: the first of a test's two choices."""
