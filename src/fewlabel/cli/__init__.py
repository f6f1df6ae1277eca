"""The `fewlabel` command. Commands import what they need when they run, so `--help` is quick."""

from fewlabel.cli.app import main

__all__ = ["main"]
