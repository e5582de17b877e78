"""The errors that typedp raises. Each names a rule and public parameters, never the data."""

from typing import Any


class BudgetExceeded(Exception):
    """A step needs more than is left. Nothing was charged for it."""


class AlreadyReleased(Exception):
    """The key of `Budget.once` has been charged before. Nothing ran, and nothing more was charged.

    `result` is the first run's, as JSON data. It is None, and `finished` is False, if that run did not finish.
    """

    _details = ""

    def __init__(self, message: str, result: Any = None, *, finished: bool = False) -> None:
        super().__init__(message)
        self.result, self.finished = result, finished


class PrivacyError(Exception):
    """An un-noised value was touched, or data met the wrong scope or budget."""


class InputError(ValueError):
    """A file or frame cannot be read as asked."""


class LedgerError(InputError):
    """A ledger cannot be opened or written. It is unchanged, and nothing ran."""
