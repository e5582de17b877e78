"""The `typedp` command, and the ways in which it ends."""

PASSED = 0
REFUSED = 1
MISUSED = 2
INTERRUPTED = 130


class Misuse(Exception):
    """The command cannot do what was typed. The message is one line, and nothing was charged."""
