"""Figures and tables as one self-contained page."""
