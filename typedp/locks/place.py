"""Where the lock is."""

import os
from pathlib import Path

NAME = "typedp.lock"


def find_lock(file: str) -> Path | None:
    """The nearest above the file, or else above the working folder, as for a policy."""
    places = (*Path(os.path.abspath(file)).parents, Path.cwd(), *Path.cwd().parents)
    return next((place / NAME for place in places if os.path.lexists(place / NAME)), None)
