"""Turning files and in-memory tables into validated frames."""
