"""Edge tests, intervals and corrections."""
