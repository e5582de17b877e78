"""A run's result and receipt as JSON for the ledger, from which a retry shows just what the run showed."""

import json
from dataclasses import asdict
from fractions import Fraction
from typing import Any

from typedp.core.costs import ZCDP, Approx, Cost, Pure
from typedp.core.receipt import Release, Run
from typedp.report.simple_values import Entries, Simple, Uncertain, json_data, simplified

_VERSION = 1
_COSTS = {kind.__name__: kind for kind in (Pure, Approx, ZCDP)}


def packed(result: object, run: Run) -> tuple[str, str]:
    """The result as plain JSON, and the details."""
    simple = simplified(result)
    details = {
        "version": _VERSION,
        "result": _tagged(simple),
        "run": [run.analysis, _cost_data(run.cost), dict(run.arguments), list(map(_release_data, run.releases))],
    }
    return json.dumps(json_data(simple)), json.dumps(details)


def unpacked(details: str) -> tuple[Simple, Run]:
    """Each release's margin is then the one at 95%."""
    data = json.loads(details)
    analysis, cost, arguments, releases = data["run"]
    return _untagged(data["result"]), Run(analysis, _cost(cost), arguments, list(map(_release, releases)))


def _tagged(value: Simple) -> Any:
    if isinstance(value, Uncertain):
        return asdict(value)
    if isinstance(value, Entries):
        items = [[_tagged(key), _tagged(item)] for key, item in value.items]
        return {"kind": value.kind, "items": items} | ({"key_names": value.key_names} if value.key_names else {})
    return list(map(_tagged, value)) if isinstance(value, list) else value


def _untagged(data: Any) -> Simple:
    if not isinstance(data, dict):
        return list(map(_untagged, data)) if isinstance(data, list) else data
    if "items" in data:
        items = [(_untagged(key), _untagged(item)) for key, item in data["items"]]
        return Entries(items, data["kind"], data.get("key_names", ()))
    return Uncertain(**{**data, "interval": data["interval"] and tuple(data["interval"])})


def _number_data(number: Fraction | float | None) -> Any:
    """A fraction is in hexadecimal, which has no limit on digits."""
    if isinstance(number, Fraction):
        return [hex(number.numerator), hex(number.denominator)]
    return number if number is None or isinstance(number, int) else float(number)


def _number(data: Any) -> Any:
    return Fraction(*(int(part, 16) for part in data)) if isinstance(data, list) else data


def _cost_data(cost: Cost) -> list[Any]:
    return [type(cost).__name__, *map(_number_data, cost.as_dict().values())]


def _cost(data: list[Any]) -> Cost:
    return _COSTS[data[0]](*map(_number, data[1:]))


def _release_data(release: Release) -> list[Any]:
    return [
        *(release.mechanism, release.file, release.line, _cost_data(release.cost), release.noise, release.user_written),
        *map(_number_data, (release.bound, release.scale, release.margin())),
        _tagged(simplified(release.value)),
        list(map(_release_data, release.parts)),
        release.bias,
    ]


def _release(data: list[Any]) -> Release:
    mechanism, file, line, cost, noise, user_written, bound, scale, margin, value, parts, *bias = data
    release = Release(mechanism, file, line, _cost(cost), _number(bound), noise, _number(scale), _untagged(value))
    release.user_written, release.parts = user_written, list(map(_release, parts))
    release.bias = bias[0] if bias else None
    release._margin = None if margin is None else lambda confidence: _number(margin)
    return release
