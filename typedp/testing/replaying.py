"""Replay on neighbours: the second run is fed the first one's releases, so it must take the very same steps."""

import copy
import dataclasses
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from typedp.core.account import WHOLE
from typedp.core.analysis import Prepared
from typedp.core.call import Call
from typedp.core.private import Private
from typedp.core.sensitive import Sensitive
from typedp.core.spending import interceptor
from typedp.noise.source import _Source
from typedp.testing.neighbours import broken_bound, layout, prepare_both
from typedp.testing.running import drawing_from, seeded

# Outside mechanisms every uniform is next to 0, so that a sample keeps all rows and neighbours stay neighbours.
_BETWEEN_MECHANISMS = _Source(lambda count: b"\1".ljust(count, b"\0")[:count], noiseless=True)
_OWN_BLOCK = object()


@dataclass(frozen=True)
class Replay:
    """What `replay` found. It is true if it passed."""

    steps: tuple[str, ...]
    """The mechanisms that the first run called, in order."""
    faults: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.faults

    def __bool__(self) -> bool:
        return self.passed


class _Step(NamedTuple):
    call: Call
    arguments: dict[str, object]
    result: object


class _Diverged(BaseException):
    """Ends the second run. It is no Exception, so that the analysis cannot swallow it."""


def replay(
    analysis: Callable[..., object],
    first: object,
    second: object,
    *,
    arguments: Mapping[str, object] | None = None,
    seed: int = 0,
) -> Replay:
    """Run an analysis on two neighbouring test inputs, giving the second run the releases of the first.

    The mechanisms, their public arguments and the result must be the same, and each un-noised input may move by at
    most its bound. An input is the analysis's first argument or a tuple of its first few; `arguments` names the rest.
    """
    one, other = prepare_both(analysis, first, second, arguments)
    noise = seeded(seed)
    steps: list[_Step] = []
    faults: list[str] = []

    def record(call: Call, release: Callable[[], object]) -> object:
        given = _public_arguments(call)
        with drawing_from(noise):
            result = release()
        is_block = isinstance(result, AbstractContextManager)  # it releases nothing, and each run opens its own
        steps.append(_Step(call, given, _OWN_BLOCK if is_block else copy.deepcopy(result)))
        return result

    result = _run(one, record)
    waiting = enumerate(steps, 1)

    def feed(call: Call, release: Callable[[], object]) -> object:
        number, step = next(waiting, (len(steps) + 1, None))
        if step is None or step.call.signature is not call.signature:
            raise _Diverged(f'Step {number} is "{call.name}" only in the second run')
        subject, given = f'Step {number}, "{call.name}"', _public_arguments(call)
        if changed := [name for name in given if given[name] != step.arguments[name]]:
            raise _Diverged(f'{subject}: "{changed[0]}" differs between the runs')
        for left, right in zip(step.call.private, call.private, strict=True):
            if isinstance(left, Sensitive) and isinstance(right, Sensitive) and (fault := broken_bound(left, right)):
                faults.append(f"{subject}: its input {fault}")
        return release() if step.result is _OWN_BLOCK else step.result

    try:
        same_result = _comparable(_run(other, feed)) == _comparable(result)
    except _Diverged as divergence:
        faults.append(str(divergence))
    except Exception as error:
        faults.append(f"Only the second run raises {error!r}")
    else:
        if skipped := next(waiting, None):
            faults.append(f'Step {skipped[0]} is "{skipped[1].call.name}" only in the first run')
        elif not same_result:
            faults.append("The results differ, though the releases are the same")
    return Replay(tuple(step.call.name for step in steps), tuple(faults))


def _run(prepared: Prepared, intercept: Callable[[Call, Callable[[], Any]], Any]) -> object:
    token = interceptor.set(intercept)
    try:
        with drawing_from(_BETWEEN_MECHANISMS):
            return prepared.run(WHOLE, None)
    finally:
        interceptor.reset(token)


def _public_arguments(call: Call) -> dict[str, object]:
    return {name: _comparable(value) for name, value in {**call.named(), "*args": call.forwarded()}.items()}


def _comparable(value: object) -> object:
    """What is public about a value, in a form that `==` can compare across runs."""
    if isinstance(value, Sensitive):
        return layout(value)
    if isinstance(value, Private):
        return type(value), value._bound.value, dict(value._bound.facts)
    if isinstance(value, np.ndarray):
        return value.dtype, _comparable(value.tolist())
    if isinstance(value, Mapping):
        return [(_comparable(key), _comparable(part)) for key, part in value.items()]
    if isinstance(value, list | tuple):
        return [_comparable(part) for part in value]
    if isinstance(value, type):
        return value
    if hasattr(value, "_identity"):
        return value._identity
    if dataclasses.is_dataclass(value):
        return [_comparable(getattr(value, field.name)) for field in dataclasses.fields(value)]
    if callable(value) or type(value).__repr__ is object.__repr__:  # their text holds an address
        return type(value), getattr(value, "__qualname__", None)
    return (float.__repr__(value), repr(value)) if isinstance(value, float) else repr(value)
