"""mypy's types, read as contracts."""
