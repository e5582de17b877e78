"""Public lists and dicts that other code has been given. From then on it can change them at any time."""

from __future__ import annotations

from dataclasses import replace

from ..walk import Walk
from .kinds import PUBLIC, Collection, Record, Value, is_guarded, parts_of
from .lattice import join

_WHY = "A list or dict that other code has been given can have any length. Use a tuple or a range"


def share(walk: Walk, value: Value) -> None:
    if type(value) in (Collection, Record) and not is_guarded(value):
        walk.sites.shared.update(
            *(part.sites for part in parts_of(value) if type(part) is Collection and not part.is_view)
        )


def current(walk: Walk, value: Collection) -> Collection:
    """What still holds of a container. Whatever reads a length or an item goes through here."""
    walk.sites.relied_on |= value.sites
    if not walk.sites.shared.isdisjoint(value.sites):
        return replace(value, item=join(value.item, PUBLIC, walk.known), length=None, items=None, why=_WHY)
    if not any(type(part) is Collection and part.text is None for part in value.items or (value.item,)):
        return value
    items = None if value.items is None else tuple(refreshed(walk, item) for item in value.items)
    return replace(value, item=refreshed(walk, value.item), items=items)


def refreshed(walk: Walk, value: Value) -> Value:
    return current(walk, value) if type(value) is Collection else value
