"""A rule for each kind of statement and expression."""
