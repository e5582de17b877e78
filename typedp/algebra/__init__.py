"""Exact amounts, formulas, costs and composition: pure Python, shared by the runtime and the plugin."""
