"""All use of mypy's internals."""
