"""Lets `python -m fewlabel` stand for the command."""

from fewlabel.cli import main

if __name__ == "__main__":
    main()
