"""What estimators share: input checks, the base classes and the pseudo-labelling loop."""
