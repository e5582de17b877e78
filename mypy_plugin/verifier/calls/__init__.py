"""The rules for calls."""
