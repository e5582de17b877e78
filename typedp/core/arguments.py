"""Finding the private and bounded parts of an argument or a result, and copying the containers that hold them."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from typedp.contracts.matching import Fit, Matcher
from typedp.contracts.shapes import UNANNOTATED, Each, Fields, Items, Plain, Shape, Slot, shape_of
from typedp.core.annotations import RuntimeClass, as_choice, class_of, layer_of
from typedp.core.private import Private
from typedp.core.records import field_names, is_field, with_fields

_ANY_PRIVATE = Slot(RuntimeClass(Private), private=True)


class Mismatch(Exception):
    """A value does not have its shape."""

    def __init__(self, shape: Shape, value: object) -> None:
        self.shape, self.value = shape, value


class _Copier(Matcher[Any]):
    def __init__(self, visit: Callable[[Slot, Any], object] | None) -> None:
        super().__init__()
        self._visit = visit

    def match(self, shape: Shape, value: Any) -> tuple[Fit, Any]:
        if shape is UNANNOTATED and holds_private(value):
            shape = _shape_found_in(value)
        return super().match(shape, value)

    def fits_slot(self, slot: Slot, value: Any) -> Fit:
        fits = isinstance(value, class_of(slot.info))
        if fits and isinstance(value, Private):
            fits = slot.schema is None or value._schema is None or issubclass(value._schema, class_of(slot.schema))
            fits = fits and (slot.unit is None or value._differs_by <= {slot.unit})
        return Fit.YES if fits else Fit.NO

    def fits_plain(self, plain: Plain, value: Any) -> Fit:
        if isinstance(value, Private):
            return Fit.NO
        chosen = plain.choices is None or (isinstance(value, Hashable) and as_choice(value) in plain.choices)
        return Fit.YES if chosen else Fit.NO

    def items(self, shape: Each | Items, value: Any) -> Sequence[Any] | None:
        if isinstance(shape, Items):
            return value if isinstance(value, tuple) else None
        if isinstance(value, Mapping):
            return list(value.values()) if shape.mapping else None
        is_sequence = isinstance(value, Iterable) and not isinstance(value, Private | str)
        return list(value) if is_sequence and not shape.mapping else None

    def fields(self, shape: Fields, value: Any) -> Sequence[Any] | None:
        if isinstance(value, class_of(shape.info)) and all(is_field(value, name) for name in shape.names):
            return [getattr(value, name) for name in shape.names]
        return None

    def refilled(self, shape: Fields, record: Any, fields: Sequence[Any]) -> Any:
        return with_fields(record, dict(zip(shape.names, fields, strict=True)))

    def take(self, slot: Slot, value: Any) -> Any:
        return value if self._visit is None else self._visit(slot, value)

    def rebuilt(self, container: Any, items: Sequence[Any]) -> Any:
        if isinstance(container, Mapping):
            return (OrderedDict if isinstance(container, OrderedDict) else dict)(zip(container, items, strict=True))
        return tuple(items) if isinstance(container, tuple) else list(items)


def _shape_found_in(value: object) -> Shape:
    """For a value that holds a private one where no annotation says so, as `self` may."""
    if isinstance(value, Private):
        return _ANY_PRIVATE
    if not (names := field_names(type(value))):
        return Each(UNANNOTATED, isinstance(value, Mapping))
    declared = shape_of(type(value), layer_of)
    items = declared.items if type(declared) is Fields else [UNANNOTATED] * len(names)
    return Fields(RuntimeClass(type(value)), names, tuple(UNANNOTATED if type(s) is Plain else s for s in items))


def rebuild(
    shape: Shape, value: Any, visit: Callable[[Slot, Any], object] | None = None
) -> tuple[Any, list[tuple[Slot, Any]]]:
    """The value with each bounded part passed through `visit`, and those parts. Raises Mismatch."""
    copier = _Copier(visit)
    fit, copy = copier.match(shape, value)
    if not fit:
        assert copier.misfit is not None
        raise Mismatch(*copier.misfit)
    return copy, copier.parts


def holds_private(value: object, depth: int = 6) -> bool:
    """Whether a value is private, or a built-in container or frozen record with a private value near its top."""
    if isinstance(value, Private):
        return True
    if not depth:
        return False
    if isinstance(value, tuple | list | dict):
        parts = value.values() if isinstance(value, dict) else value
    else:
        parts = [getattr(value, name, None) for name in field_names(type(value))]
    kinds = set(map(type, parts))
    if not any(issubclass(kind, Private | tuple | list | dict) or field_names(kind) for kind in kinds):
        return False
    return any(holds_private(part, depth - 1) for part in parts)
