"""Exact graph algorithms on raw edges. They know nothing of noise or budgets."""
