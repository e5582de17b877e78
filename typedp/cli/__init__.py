"""The `typedp` command."""
