"""The errors that typedp raises. Each names a rule and public parameters, never the data."""


class BudgetExceeded(Exception):
    """A step needs more than is left. Nothing was charged for it."""


class PrivacyError(Exception):
    """An un-noised value was touched, or data met the wrong scope or budget."""


class InputError(ValueError):
    """A file or frame cannot be read as asked."""


class LedgerError(InputError):
    """A ledger cannot be opened or written. It is unchanged, and nothing ran."""
