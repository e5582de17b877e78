"""How the command ends."""

from typing import Final

PASSED: Final = 0
REFUSED: Final = 1
MISUSED: Final = 2


class Misuse(Exception):
    """The command cannot do what was typed. The message is one line, and nothing was charged."""
