"""Private values, checked functions and their scopes, budgets, the ledger and receipts."""
