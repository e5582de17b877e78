"""Constants, read from the `.py` files that run and never from mypy's types. No module is imported or run."""
