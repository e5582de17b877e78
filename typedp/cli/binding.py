"""From data files and --arg to the arguments of an analysis."""

import argparse
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any

from typedp.cli import Misuse
from typedp.cli.data_files import DataFile, set_options, set_units, set_users
from typedp.cli.value_parsing import assignments, parse_value
from typedp.contracts.shapes import Each, Items
from typedp.core.analysis import Analysis
from typedp.report.formatting import counted


def bind_arguments(
    analysis: Analysis[..., Any, Any], options: argparse.Namespace, *, stand_ins: bool = False
) -> inspect.BoundArguments:
    """Everything that was typed is checked before the first file is read. `stand_ins` are those of `dp.plan`."""
    signature, name = analysis._signature, analysis.__name__
    parameters = list(inspect.signature(analysis._function).parameters.values())[len(analysis._receiver) :]
    wanted: dict[str, DataFile] = {}
    sizes: dict[str, int | None] = {}
    """For a parameter that takes several files: how many, or None for all that are left."""
    for parameter in parameters:
        shape = signature.parameters[parameter.name].shape
        if file := DataFile.wanted_by(parameter.name, signature.annotation(parameter.name), shape):
            wanted[parameter.name] = file
            if isinstance(shape, Each | Items) or parameter.kind is parameter.VAR_POSITIONAL:
                sizes[parameter.name] = len(shape.items) if isinstance(shape, Items) else None
    public = [item for item in parameters if item.name not in wanted and item.kind is not item.VAR_KEYWORD]
    values = _public_values(analysis, public, assignments("--arg", options.arg))
    paths = [""] * sum(sizes.get(key) or 1 for key in wanted) if stand_ins else options.data
    files = _share_files(name, wanted, sizes, set(signature.defaults), paths)
    set_units(files, options.unit)
    if options.user or not stand_ins:
        set_users(files, options.user)
    set_options(files, assignments("--read", options.read), inspect.unwrap(analysis._function).__globals__)
    for file in files:
        loaded = file.stand_in() if stand_ins else file.load(alone=len(files) == 1)
        values[file.parameter] = (*values.get(file.parameter, ()), loaded) if file.parameter in sizes else loaded
    bound = inspect.Signature(parameters).bind_partial()
    bound.arguments.update(values)
    bound.apply_defaults()
    return bound


def _public_values(
    analysis: Analysis[..., Any, Any], parameters: Sequence[inspect.Parameter], given: Mapping[str, str]
) -> dict[str, Any]:
    names = [parameter.name for parameter in parameters]
    if unknown := [name for name in given if name not in names]:
        known = f"It takes {', '.join(names)}" if names else "It takes none"
        raise Misuse(f'"{analysis.__name__}" has no public argument {unknown[0]!r}. {known}')
    values = {}
    for parameter in parameters:
        annotation = analysis._signature.annotation(parameter.name)
        if parameter.kind is parameter.VAR_POSITIONAL:
            annotation = tuple[annotation, ...]  # type: ignore[valid-type]
        if parameter.name in given and getattr(annotation, "__module__", None) == "typedp.untrusted.program":
            values[parameter.name] = _program(parameter.name, given[parameter.name])
        elif parameter.name in given:
            values[parameter.name] = parse_value(f"--arg {parameter.name}", given[parameter.name], annotation)
        elif parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL:
            if parameter.name == "self":
                raise Misuse(f'"{analysis.__name__}" is a method. Name it on an instance: FILE.py:instance.method')
            raise Misuse(f'"{analysis.__name__}" needs --arg {parameter.name}=VALUE')
    return values


def _program(name: str, reference: str) -> object:
    untrusted = import_module("typedp.untrusted")
    try:
        return untrusted.Program(reference)
    except (OSError, ValueError, untrusted.ConfinementError) as error:
        raise Misuse(f"--arg {name}: {error}") from None


def _share_files(
    name: str, wanted: Mapping[str, DataFile], sizes: Mapping[str, int | None], optional: set[str], paths: Sequence[str]
) -> list[DataFile]:
    least = {key: 0 if key in optional else sizes.get(key) or 1 for key in wanted}
    spare = len(paths) - sum(least.values())
    takers: list[DataFile] = []
    for key, file in wanted.items():
        most = sizes.get(key, 1) or len(paths)
        extra = max(0, min(spare, most - least[key]))
        takers += [file] * (least[key] + extra)
        spare -= extra
    if spare:
        takes = f"a data file for {', '.join(wanted)}" if wanted else "no data file"
        hint = '. For data in parts, give the folder, or a pattern in quotes: "parts/*.csv"' if wanted else ""
        raise Misuse(f'"{name}" takes {takes}, but got {counted(len(paths), "file")}{hint * (spare > 0)}')
    return [replace(file, path=path, options={}) for file, path in zip(takers, paths, strict=True)]
