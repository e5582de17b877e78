"""The public surface as lines of text, and whether today's surface still serves a released one."""

import argparse
import ast
import contextlib
import inspect
import re
import typing
from importlib import import_module
from unittest import mock

import typedp
from typedp.cli.main import main
from typedp.cli.policy import KEYS
from typedp.verdicts import MEANINGS

# Only the library makes the other classes, so their constructors are private.
MADE_BY_USERS = """Approx Audit Budget Count DegreeDistribution Estimate Histogram Mean Plan Program PublicTable Pure
    Receipt Release Replay Run Sum ZCDP""".split()  # noqa: SIM905
OPERATOR = re.compile(
    r"__(r?(add|sub|mul|truediv|floordiv|mod|pow|and|or|xor|matmul)|neg|pos|abs|invert|lt|le|gt|ge"
    r"|call|len|iter|getitem|contains|bool|enter|exit)__|_repr_html_"
)


def surface():
    lines = [*_module(typedp), *_command()]
    lines += [f"policy key {key}" for key in KEYS] + [f"error code {code}" for code in MEANINGS]
    lines += ["plugin typedp.mypy_plugin"] * callable(import_module("typedp.mypy_plugin").plugin)
    return list(dict.fromkeys(lines))


def broken(released, today):
    """The released lines that no line of today serves."""
    calls = {}
    for line in filter(_is_call, today):
        head, _, rest = line.partition("(")
        calls.setdefault(head, []).append(rest)

    def is_served(line):
        if not _is_call(line):
            return False
        head, _, rest = line.partition("(")
        forms = calls.get(head) or calls.get(head.replace("overload", "def", 1), [])
        return any(_takes_every_call(_parameters(rest), _parameters(form)) for form in forms)

    return [line for line in released if line not in today and not is_served(line)]


def _is_call(line):
    return line.startswith(("def ", "overload "))


def _parameters(text):
    written = ast.parse(f"def f({text}: ...").body[0].args
    places = [item.arg for item in written.posonlyargs + written.args]
    defaults = dict(zip(reversed(places), reversed(written.defaults), strict=False))
    defaults |= {item.arg: value for item, value in zip(written.kwonlyargs, written.kw_defaults, strict=True) if value}
    keywords = {item.arg for item in written.args + written.kwonlyargs}
    rest = {kind for kind in ("vararg", "kwarg") if getattr(written, kind)}
    return places, keywords, {name: ast.unparse(value) for name, value in defaults.items()}, rest


def _takes_every_call(old, new):
    (old_places, old_keywords, old_defaults, old_rest), (places, keywords, defaults, rest) = old, new
    now_called = {name: name for name in old_keywords} | dict(zip(old_places, places, strict=False))
    return (
        (len(places) == len(old_places) if "vararg" in old_rest else len(places) >= len(old_places))
        and all(now_called[name] == name and name in keywords for name in old_keywords)
        and all(defaults.get(now_called[name]) == value for name, value in old_defaults.items())
        and {*places, *keywords} - {*now_called.values()} <= defaults.keys()
        and old_rest <= rest
    )


def _module(module):
    for name in module.__all__:
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.ismodule(value):
            yield f"module {import_module(path).__name__}"
            yield from _module(value)
        elif inspect.isclass(value):
            yield from _class(path, value)
        elif inspect.isfunction(inspect.unwrap(value)):
            yield from _calls(path, value)
        else:
            yield f"alias {path}"


def _class(path, cls):
    yield f"class {path}"
    for base in cls.__mro__[1:-1]:
        if base.__module__ in ("builtins", "collections.abc") or getattr(typedp, base.__name__, None) is base:
            yield f"class {path} is a {base.__name__}"
    if cls.__name__ in MADE_BY_USERS:
        yield from _calls(path, cls)
    own = [base for base in cls.__mro__ if base.__module__.startswith("typedp.")]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    names |= {name for base in own for name in _set_by_constructor(base)}
    for name in sorted(names):
        if not name.startswith("_") or OPERATOR.fullmatch(name):
            member = getattr(cls, name, None)
            if inspect.isfunction(member) and not name.startswith("_"):
                yield from _calls(f"{path}.{name}", member)
            else:
                yield f"{'operator' if name.startswith('_') else 'attribute'} {path}.{name}"


def _set_by_constructor(cls):
    constructor = vars(cls).get("__init__")
    if not inspect.isfunction(constructor) or hasattr(cls, "__dataclass_fields__"):
        return []
    with contextlib.suppress(OSError):  # a generated constructor has no source
        return re.findall(r"self\.(\w+)(?:: .*)? = ", inspect.getsource(constructor))
    return []


def _calls(path, value):
    function = value.__init__ if inspect.isclass(value) else value
    for form in typing.get_overloads(function) if inspect.isfunction(function) else ():
        if "Unbounded" not in str(form.__annotations__["return"]):  # such a call was always refused
            yield f"overload {path}{_signature(form)}"
    yield f"def {path}{_signature(value)}"


def _signature(function):
    parameters = inspect.signature(function).parameters.values()
    kept = [item.replace(annotation=item.empty) for item in parameters if not re.match("_|self$", item.name)]
    return re.sub(r"<class '[\w.]*?(\w+)'>", r"\1", str(inspect.Signature(kept))).replace("<factory>", "...")


def _command():
    stop = mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True, side_effect=SystemExit)
    with stop as parse, contextlib.suppress(SystemExit):
        main([])
    return _parser(parse.call_args.args[0])


def _parser(parser):
    needed = [item for item in parser._actions if item.required or not item.option_strings]
    yield " ".join(["command", parser.prog, *(f"<{item.dest}{(item.nargs or '').strip('A.')}>" for item in needed)])
    for item in parser._actions:
        if isinstance(item, argparse._SubParsersAction):
            for command in item.choices.values():
                yield from _parser(command)
        for flag in item.option_strings:
            line = f"flag {parser.prog} {flag}"
            repeats = isinstance(item, argparse._AppendAction)
            yield line + " VALUE" * (item.nargs != 0) + ", repeatable" * repeats
            yield from (f"{line} {choice}" for choice in item.choices or ())
            if item.nargs != 0 and item.default:
                yield f"{line} defaults to {item.default}"
