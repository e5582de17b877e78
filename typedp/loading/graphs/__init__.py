"""Turning files and in-memory graphs into their canonical edge set."""
