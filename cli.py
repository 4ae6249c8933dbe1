"""Run the command line from a checkout: `python cli.py network data.csv`."""

from ggm.cli import main

if __name__ == "__main__":
    main()
