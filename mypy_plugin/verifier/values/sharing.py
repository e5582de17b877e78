"""What can change behind the walk's back: containers that other code has, and what the function was given.

A container that other code has been given can change at any time. A list or an attribute that came from outside is
taken to be unchanged until unknown code runs. Its present length or value is kept among the walk's variables, under a
key that no name can have, so that branches and loops treat it as they treat a variable.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from mypy.nodes import CallExpr, Context, Expression, GeneratorExpr

from ..walk import State, Walk
from .arithmetic import as_length, binary, count
from .kinds import PUBLIC, Collection, Either, Number, Partial, Public, Record, Value, is_guarded, sites_in
from .lattice import join
from .symbols import named_length

LENGTH_KEY = "length of "
_WHY = "A list or dict that other code has been given can have any length. Use a tuple or a range"
_CHANGED = Public("Code that the checker cannot see may have changed it. Read it into a local variable first")


def share(walk: Walk, value: Value) -> None:
    if type(value) in (Collection, Record, Partial, Either) and not is_guarded(value):
        walk.sites.shared |= sites_in(value)


def current(walk: Walk, value: Collection) -> Collection:
    """What still holds of a container. Whatever reads a length or an item goes through here."""
    walk.sites.relied_on |= value.sites
    if value.opaque:
        walk.sites.shared |= value.sites
    if not walk.sites.shared.isdisjoint(value.sites):
        item = join(value.item, PUBLIC, walk.known)
        return replace(value, item=item, length=None, items=None, series=None, why=_WHY)
    if walk.sites.counted and not walk.sites.counted.isdisjoint(value.sites):
        value = _as_counted(walk, value)
    if not any(
        type(part) is Record or (type(part) is Collection and part.text is None)
        for part in value.items or (value.item,)
    ):
        return value
    items = None if value.items is None else tuple(refreshed(walk, item) for item in value.items)
    return replace(value, item=refreshed(walk, value.item), items=items)


def refreshed(walk: Walk, value: Value) -> Value:
    if type(value) is Record and sites_in(value):
        return replace(value, fields={name: refreshed(walk, part) for name, part in value.fields.items()})
    return current(walk, value) if type(value) is Collection else value


def _as_counted(walk: Walk, value: Collection) -> Collection:
    lengths = lengths_now(walk, value.sites)
    if value.counted:
        return replace(value, length=lengths[0], series=value.series if value.length == lengths[0] else None)
    return value if value.seen == lengths else replace(value, length=None, items=None, series=None)


def lengths_now(walk: Walk, sites: Iterable[Context]) -> tuple[Number, ...]:
    """Of those among the sites that are counted. If a container changes, so does its part of the result."""
    lengths = []
    for key in sorted(_key(site) for site in sites if site in walk.sites.counted):
        walk.names.read.add(key)
        lengths.append(named_length(walk, walk.variables.get(key), "..."))
        walk.variables[key] = lengths[-1]
    return tuple(lengths)


def _key(site: Context) -> str:
    return f"{LENGTH_KEY}{id(site)}"


def counted(walk: Walk, site: Context, made: Collection, name: str, *, outside: bool = False) -> Collection:
    """Follow the length of a container from here on, if it is the only one that is ever made at `site`."""
    if walk.symbols is None or walk.repeats:
        return made
    walk.sites.counted.add(site)
    walk.sites.outside.update([_key(site)] * outside)
    length = as_length(named_length(walk, made.length, name), walk.known)
    walk.bind(_key(site), length)
    return replace(made, sites=frozenset([site]), counted=True, length=length, why=None)


def may_be_outside(walk: Walk, container: Collection) -> bool:
    """Whether it may be any of the lists that came from outside."""
    return container.foreign or not walk.sites.handed_back.isdisjoint(container.sites)


@contextmanager
def filling(walk: Walk, container: Value, source: Expression | None) -> Iterator[None]:
    """`extend` adds each item as it is made. If making them reads the container, its length is not followed."""
    is_lazy = isinstance(source, GeneratorExpr) or (
        isinstance(source, CallExpr) and getattr(source.callee, "fullname", "") == "builtins.map"
    )
    if type(container) is not Collection or source is None or not is_lazy:
        yield
        return
    if source in walk.heap.shared_in_loop:
        walk.sites.shared |= container.sites
    earlier, walk.sites.relied_on = walk.sites.relied_on, set()
    yield
    if not walk.sites.relied_on.isdisjoint(container.sites) and source not in walk.heap.shared_in_loop:
        walk.heap.shared_in_loop.add(source)
        walk.sites.stale = True
    walk.sites.relied_on |= earlier


def resized(walk: Walk, container: Collection, growth: Number | None) -> None:
    if may_be_outside(walk, container) or not container.sites:
        run_unknown_code(walk)
    for site in container.sites & walk.sites.counted:
        length: Value = Public(integer=True)
        if container.counted and growth is not None:
            length = binary("+", lengths_now(walk, [site])[0], growth, walk.known)
        walk.bind(_key(site), length)


def run_unknown_code(walk: Walk, attribute: str | None = None) -> None:
    """Forget what came from outside, or only the attributes of one name."""
    for key in walk.sites.outside:
        if attribute is None or key.endswith(f".{attribute}"):
            walk.bind(key, _CHANGED)


def after_unknown_code(walk: Walk, state: State) -> State:
    return state._replace(variables=state.variables | dict.fromkeys(walk.sites.outside, _CHANGED))


ONE_MORE, ONE_LESS = count(1), count(-1)
AT_MOST_ONE_MORE = Number(ONE_MORE.formula, True, False, True)
