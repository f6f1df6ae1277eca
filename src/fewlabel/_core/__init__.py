"""Errors, the rule for unlabelled rows, and parameter checks."""
