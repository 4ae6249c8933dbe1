"""What each column is taken for: first what the user declared, then what the table shows."""
