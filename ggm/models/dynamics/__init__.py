"""Networks over time: temporal, contemporaneous and between subjects."""
