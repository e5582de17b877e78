"""The runtime and the plugin read every signature alike."""

import dataclasses
import gc
import importlib
import inspect
import os
import pkgutil
from pathlib import Path

import pytest
from mypy import build
from mypy.modulefinder import BuildSource
from mypy.options import Options

import typedp
from tests.contracts import annotations
from typedp.contracts.shapes import ONLY_NONE, PLAIN, UNANNOTATED, Each, Input, OneOf, Plain, Slot
from typedp.contracts.statement import Statement
from typedp.core.primitive import Primitive
from typedp.core.signature import Signature
from typedp.mypy_plugin.signatures import targets
from typedp.mypy_plugin.signatures.types import input_of

PROBE = Signature(annotations.probe)


@pytest.fixture(scope="module")
def modules():
    options = Options()
    options.cache_dir, options.ignore_errors = os.devnull, True
    options.mypy_path = [str(Path(typedp.__file__).parents[1])]
    return build.build([BuildSource(annotations.__file__, annotations.__name__)], options).files


def spelled(value):
    """A shape in terms that do not depend on which side read it."""
    if isinstance(value, Statement):
        return value.text
    if hasattr(value, "has_base"):
        return value.fullname
    if isinstance(value, Input):
        return spelled((value.shape, value.is_sequence, value.part))
    if dataclasses.is_dataclass(value):
        return type(value).__name__, *(spelled(getattr(value, field.name)) for field in dataclasses.fields(value))
    return tuple(map(spelled, value)) if type(value) is tuple else value


@pytest.mark.parametrize("name", PROBE.parameters)
def test_an_awkward_annotation(modules, name):
    signature = modules[annotations.__name__].names["probe"].node.type
    assert spelled(input_of(signature.arg_types[signature.arg_names.index(name)])) == spelled(PROBE.parameters[name])


def test_what_the_awkward_annotations_mean():
    shapes = {name: parameter.shape for name, parameter in PROBE.parameters.items()}
    table = shapes["table"]
    assert (str(table), table.bound.text, shapes["alias"].bound.text) == ("Table[Person]", "1", "3")
    assert shapes["lazy_alias"] == shapes["annotated"] == table
    assert (shapes["mutable_sequence"], shapes["ordered"]) == (Each(table, False), Each(table, True))
    assert (shapes["queue"], shapes["with_default"]) == (Each(table, False, False), Each(table, True, False))
    assert shapes["optional"] == OneOf((table, ONLY_NONE))
    assert shapes["several_or_none"] == Plain(("a", "b", None))
    assert (shapes["optional_number"], shapes["callback"], shapes["anything"]) == (PLAIN, PLAIN, UNANNOTATED)
    assert (shapes["record"].names, shapes["record"].items) == (("first",), (table,))
    assert shapes["inherited_record"].names == ("held", "pair", "others", "share")
    assert shapes["inherited_record"].items[0].bound.text == "3"
    assert shapes["public_record"] == shapes["thawed"] == PLAIN
    assert PROBE.parameters["public_alias"].is_sequence
    assert isinstance(PROBE.parameters["runner"].part, Slot)


def primitives():
    for package in (typedp.core, importlib.import_module("typedp.primitives"), typedp.untrusted):
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            importlib.import_module(found.name)
    for name in typedp.__all__:
        getattr(typedp, name)
    found = [item for item in gc.get_objects() if type(item) is Primitive and not item._user_written]
    return [item for item in found if item._function.__module__.startswith("typedp.")]


def test_every_primitive(modules):
    compared = 0
    for primitive in primitives():
        function = inspect.unwrap(primitive._function)
        node = modules[function.__module__]
        for part in function.__qualname__.split("."):
            node = node.names[part].node
        overloads = targets.primitive(node)
        assert len(overloads) == len(primitive._signatures), function.__qualname__
        for target, signature in zip(overloads, primitive._signatures, strict=True):
            theirs, ours = (
                [spelled(item) for item in side] for side in (target.parameters, signature.parameters.values())
            )
            assert theirs == ours, function.__qualname__
            assert target.refusal == signature.refusal
            assert target.step == (signature.cost and targets.stated_step(signature.cost))
            if signature.cost is None:
                assert spelled(target.result) == spelled(signature.result), function.__qualname__
            compared += 1
    assert compared > 100
