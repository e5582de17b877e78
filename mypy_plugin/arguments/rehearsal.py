"""Trying terms on the library itself. Nothing is charged, no noise is drawn, and no code of the program runs.

It loads NumPy, so the plugin imports it only when there is something to try.
"""

from __future__ import annotations

import builtins
import dis
import operator
import warnings
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import is_dataclass
from importlib import import_module
from itertools import chain, islice, product
from typing import Any, cast

from typedp.accuracy.estimate import Estimate
from typedp.core.analysis import Analysis
from typedp.core.call import bind
from typedp.core.primitive import Primitive
from typedp.core.private import Private
from typedp.core.scope import Stretch
from typedp.core.spending import check_amounts
from typedp.primitives.streams.online import RunningCounter
from typedp.primitives.tables import vectors
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.kinds import KIND_OF_TYPE
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.table import Partition, Sample

from .. import names
from .stand_ins import NOT_KNOWN, NotKnown, OneOf, Undecided, is_only_outline, stand_in, with_each_user
from .terms import Refusal, Term

_REFUSALS = (TypeError, ValueError, LookupError, ZeroDivisionError, RuntimeError)
"""Not `PrivacyError`, which is about bounds and scopes: the verifier knows those better."""
_MOST_CHOICES = 64
_MOST_REMEMBERED = 20_000
_TYPE_OF_KIND = {kind: cls for cls, kind in KIND_OF_TYPE.items()}

_results: dict[str, tuple[Any, Refusal | None]] = {}


def refusals(terms: Iterable[Term]) -> list[Refusal | None]:
    """A term comes after those that it holds."""
    if len(_results) > _MOST_REMEMBERED:
        _results.clear()
    with warnings.catch_warnings(action="ignore"):
        return [_result(term)[1] for term in terms]


def _result(term: Term) -> tuple[Any, Refusal | None]:
    if term.key not in _results:
        value, refusal = _try(term)
        _results[term.key] = _result(term.outline)[0] if value is NOT_KNOWN and term.outline else value, refusal
    return _results[term.key]


def _real(value: Any) -> Any:
    if type(value) is Term:
        found = _result(value)[0]
        return NOT_KNOWN if type(found) is OneOf else found
    if type(value) is dict:
        return {key: _real(item) for key, item in value.items()}
    return type(value)(map(_real, value)) if type(value) in (list, tuple) else value


def _try(term: Term) -> tuple[Any, Refusal | None]:
    if term.action == "outline":
        return stand_in(*_real(term.parts)), None
    given = [_result(part)[0] if type(part) is Term else _real(part) for part in (*term.parts, *term.options.values())]
    choices = product(*[value.choices if type(value) is OneOf else [value] for value in given])
    attempts = list(islice(chain.from_iterable(map(with_each_user, map(list, choices))), _MOST_CHOICES))
    errors, count = [], len(term.parts)
    for attempt in attempts:
        try:
            with nullcontext() if term.within is None else Stretch(term.within, None):
                value = _ACTIONS[term.action](*attempt[:count], **dict(zip(term.options, attempt[count:], strict=True)))
        except (Undecided, Exception) as error:
            if not _is_refusal(error, term):
                return NOT_KNOWN, None
            errors.append(error)
        else:
            is_kept = term.action in ("name", "schema") or _is_described(value) or issubclass(type(value), Private)
            is_certain = len(attempts) == 1 or not any(type(part) is OneOf for part in given)
            return value if is_kept and is_certain else NOT_KNOWN, None
    if not errors or len(attempts) == _MOST_CHOICES:
        return NOT_KNOWN, None
    first = errors[0]
    classes = frozenset(f"{cls.__module__}.{cls.__name__}" for cls in type(first).__mro__)
    return NOT_KNOWN, Refusal(classes, f"There is no key {first}" if type(first) is KeyError else str(first))


def _is_refusal(error: BaseException, term: Term) -> bool:
    """Whether a `raise` of the library's refused what is known. Other errors may come from a stand-in."""
    if not isinstance(error, _REFUSALS) or NotKnown.__name__ in str(error):
        return False
    last = error.__traceback__
    while last is not None and last.tb_next is not None:
        last = last.tb_next
    if last is None or not names.in_library(last.tb_frame.f_globals["__name__"]):
        return False
    is_missing_cell = isinstance(error, LookupError) and term.action == "operator"
    return is_missing_cell or dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"


def _is_described(value: object) -> bool:
    """Whether it is a column, or a record that says what to compute. These are public, and so are built for real."""
    return issubclass(type(value), Col) or is_dataclass(type(value))


def _schema(module: str, name: str, bases: list[type], columns: list[tuple[str, Any]]) -> type:
    generic: Any = Col
    annotations = {column: generic[_TYPE_OF_KIND[kind]] for column, kind in columns}
    return type(name, tuple(bases) or (Schema,), {"__module__": module, "__annotations__": annotations})


def _column(schema: type, name: str) -> object:
    return vars(schema).get(name, NOT_KNOWN)


def _call(function: Any, /, *args: Any, **kwargs: Any) -> object:
    if type(function) is Analysis:
        return _analysis(function, args, kwargs)
    if hasattr(function, "_primitive"):
        return _primitive(function._primitive, args, kwargs)
    describes = is_dataclass(function) or function.__module__ == vectors.__name__
    return cast(Any, function)(*args, **kwargs) if describes else NOT_KNOWN


def _method(owner: Any, name: str, /, *args: Any, **kwargs: Any) -> object:
    function = getattr(type(owner), name)
    if (_is_described(owner) or type(owner) in (RunningCounter, Estimate)) and not hasattr(function, "_primitive"):
        return function(owner, *args, **kwargs)
    if type(owner) in (Partition, Sample) and args and type(args[0]) is Analysis:
        return _analysis(args[0], (stand_in("table", owner._schema), *args[1:]), kwargs)
    return _primitive(function._primitive, (owner, *args), kwargs)


def _operator(name: str, *operands: Any) -> object:
    if is_only_outline(operands) or (name == "contains" and type(operands[0]) not in (list, tuple)):
        return NOT_KNOWN
    return getattr(operator, name)(*operands)


def _analysis(analysis: Analysis[..., Any, Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
    try:
        call = bind(analysis._signature, args, kwargs)
    except TypeError:  # mypy's to report
        return NOT_KNOWN
    try:
        analysis._prepare(args, kwargs)
    except Undecided:  # an amount that is not known excuses no other argument
        if analysis._validate is not None:
            analysis._validate(call)
    return NOT_KNOWN


def _primitive(primitive: Primitive, args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
    try:
        call = primitive._choose(args, kwargs)
    except TypeError:  # mypy's to report
        return NOT_KNOWN
    if call.signature.refusal is not None:
        return NOT_KNOWN
    is_free = call.signature.cost is None or not any(call.signature.cost.formulas())
    if is_free and not is_only_outline(call.private):
        return primitive.run(call)
    if not is_free:
        with suppress(Undecided):
            check_amounts(call)
    if primitive._validate is not None:
        primitive._validate(call)
    return NOT_KNOWN


_ACTIONS: dict[str, Callable[..., object]] = {
    "name": lambda module, name: getattr(import_module(module), name),
    "schema": _schema,
    "attribute": _column,
    "call": _call,
    "method": _method,
    "operator": _operator,
    "builtin": lambda name, *args: getattr(builtins, name)(*args),
}
