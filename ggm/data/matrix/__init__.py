"""A correlation or covariance matrix in place of rows."""
