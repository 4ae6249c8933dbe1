"""Read a file, choose columns and check the table."""
