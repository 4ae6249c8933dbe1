"""What every stage shares. Nothing that `ggm --help` reads imports numpy."""
