"""Tables: files, formulas, and the turning of columns into features."""
