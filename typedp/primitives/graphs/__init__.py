"""Private graphs: their statistics, their mechanisms, and the exact algorithms beneath them."""
