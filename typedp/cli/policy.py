"""A project's policy: reading it from `[tool.typedp]` and from flags."""

from __future__ import annotations

import argparse
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from typedp.algebra.amounts import read_amount, show
from typedp.cli import Misuse
from typedp.cli.value_parsing import parse_number
from typedp.contracts.units import UNITS


@dataclass(frozen=True)
class Policy:
    """None sets no rule."""

    max_epsilon: Fraction | None = None
    max_delta: Fraction | None = None
    max_rho: Fraction | None = None
    allowed_units: tuple[str, ...] | None = None
    allowed_mechanisms: tuple[str, ...] | None = None
    require_ledger: bool | None = None

    @property
    def limits_cost(self) -> bool:
        return (self.max_epsilon, self.max_delta, self.max_rho) != (None, None, None)

    def __bool__(self) -> bool:
        return self != Policy()

    def __str__(self) -> str:
        return "; ".join(f"{key} = {_shown(value)}" for key in KEYS if (value := getattr(self, key)) is not None)


def _shown(value: Fraction | bool | tuple[str, ...]) -> str:
    if isinstance(value, tuple):
        return ", ".join(value) or "none"
    return show(value) if isinstance(value, Fraction) else str(value).lower()


KEYS = tuple(field.name for field in fields(Policy))


def policy_for(file: str, flags: argparse.Namespace) -> Policy:
    """From the nearest `[tool.typedp]` above the file, or else above the working folder. A flag replaces its key."""
    places = (*Path(os.path.abspath(file)).parents, Path.cwd(), *Path.cwd().parents)
    written = next((found for place in places if (found := _read(place / "pyproject.toml")) is not None), Policy())
    given = {key: value for key in KEYS if (value := getattr(flags, key)) is not None}
    return replace(written, **{key: _value(key, value, f"--{key.replace('_', '-')}") for key, value in given.items()})


def _read(path: Path) -> Policy | None:
    if not os.path.lexists(path):
        return None
    try:
        tools = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("tool")
    except (OSError, ValueError) as error:
        raise Misuse(f"Cannot read the policy in {path}: {getattr(error, 'strerror', error)}") from None
    if not isinstance(tools, Mapping) or "typedp" not in tools:
        return None
    if not isinstance(tools["typedp"], Mapping):
        raise Misuse(f"tool.typedp in {path} must be a table")
    settings: dict[str, Any] = {}
    for written, value in tools["typedp"].items():
        key = written.replace("-", "_")
        if key not in KEYS:
            raise Misuse(f"[tool.typedp] in {path} has the unknown key {written!r}. The keys are {', '.join(KEYS)}")
        if key in settings:
            raise Misuse(f"[tool.typedp] in {path} sets {key} twice")
        settings[key] = _value(key, value, f"{written} in {path}")
    return Policy(**settings)


def _value(key: str, value: object, name: str) -> Any:
    if key.startswith("max_"):
        return _limit(key, value, name)
    if key == "require_ledger":
        if not isinstance(value, bool):
            raise Misuse(f"{name} must be true or false, not {value!r}")
        return value
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise Misuse(f"{name} must be a list of strings, not {value!r}")
    for item in value:
        if key == "allowed_units" and item not in UNITS:
            raise Misuse(f"{name} lists {item!r}, but the units are {', '.join(UNITS)}")
        if not all(part.isidentifier() for part in item.split(".")):
            raise Misuse(f"{name} lists {item!r}, which is not a name such as study.coin_flip")
    return tuple(dict.fromkeys(value))


def _limit(key: str, value: object, name: str) -> Fraction:
    if isinstance(value, bool):
        raise Misuse(f"{name} must be a number, not {str(value).lower()}")
    try:
        limit = read_amount(parse_number(value) if isinstance(value, str) else value, "it")
    except (TypeError, ValueError) as error:
        raise Misuse(f"{name}: {error}") from None
    if key == "max_delta" and limit >= 1:
        raise Misuse(f"{name} must be below 1, not {show(limit)}")
    return limit
