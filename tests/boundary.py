"""Lints that keep trusted code in its folders. Each takes a module's name and tree, and yields what is wrong."""

import ast
import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIBRARY = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_text())
    for path in sorted((ROOT / "typedp").rglob("*.py"))
}
TRUSTED = ("algebra", "contracts", "noise", "core", "primitives", "loading", "untrusted", "testing")
"""The folders in which a fault could leak at run time. Only they read raw values."""
PUBLIC_FACTS = {"_bound", "_foresee", "_units", "_schema", "_outline"}
"""They never depend on the data, so any folder may read them. Only trusted ones may set them."""

_STATEMENTS = {"Costs", "Bounded", "Unbounded"}
_REFLECTION = {
    *("getattr", "setattr", "vars", "__dict__", "__getattribute__", "__setattr__", "__getstate__", "attrgetter"),
    *("methodcaller", "getattr_static", "getmembers", "get_referents", "eval", "exec"),
}


def is_trusted(module):
    return module.partition(".")[2].partition(".")[0] in TRUSTED


def imports(tree):
    """Also those that are made by name, to keep them from mypy."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            if isinstance(node.args[0], ast.Constant):
                yield node.args[0].value


def _written(node):
    """The names in an expression, also inside quotes, but not in the text of a Literal."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield from re.findall(r"\w+", node.value)
    elif isinstance(node, ast.Name | ast.Attribute):
        yield node.id if isinstance(node, ast.Name) else node.attr
    elif node is not None and not ast.unparse(node).startswith("Literal["):
        for child in ast.iter_child_nodes(node):
            yield from _written(child)


@cache
def _aliases(tree):
    """For each alias, type variable, class and renamed import of a module, the names that it is made of."""
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.alias) and node.asname not in (None, node.name):
            found[node.asname] = {node.name}
        elif isinstance(node, ast.ClassDef):
            found[node.name] = {name for base in node.bases for name in _written(getattr(base, "value", base))}
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.col_offset <= 4:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name) and (node in tree.body or target.id.lstrip("_")[:1].isupper()):
                found[target.id] = set(_written(node.value))
    return found


@cache
def _meaning(name, tree):
    """A name, and all that it stands for. One that the module does not define may be any module's."""
    found, pending = set(), [(name, tree)]
    while pending:
        if (item := pending.pop()) not in found:
            found.add(item)
            name, home = item
            homes = [home] if name in _aliases(home) else [t for t in LIBRARY.values() if name in _aliases(t)]
            pending += [(part, home) for home in homes for part in _aliases(home)[name]]
    return {name for name, _ in found}


def _mentions(node, tree):
    return {meant for name in _written(node) for meant in _meaning(name, tree)}


def _functions(node, owner=None):
    """Each function with its class, at any depth. A function's overloads come with it, as one list."""
    found = {}
    pending = list(ast.iter_child_nodes(node))
    while pending:
        child = pending.pop(0)
        if isinstance(child, ast.ClassDef):
            yield from _functions(child, child)
        elif isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            found.setdefault(child.name, []).append(child)
            yield from _functions(child)
        else:
            pending[:0] = ast.iter_child_nodes(child)
    yield from ((forms, owner) for forms in found.values())


def _marks(function, tree):
    return {name for mark in function.decorator_list for name in _mentions(getattr(mark, "func", mark), tree)}


def _takes_private(function, tree):
    parameters = (node for node in ast.walk(function.args) if isinstance(node, ast.arg))
    return any("Private" in _mentions(parameter.annotation, tree) for parameter in parameters)


def _is_believed(function, owner, tree):
    """Whether the signature states a cost or a bound. This covers what `primitive()` in the plugin takes on trust."""
    result = _mentions(function.returns, tree)
    if result & _STATEMENTS:
        return True
    is_special = function.name.endswith("__")
    if function.name.startswith("_") and not is_special:
        return False
    on_private = owner is not None and "Private" in _meaning(owner.name, tree)
    if on_private and (not is_special or "Self" in result):
        return True
    if "Private" in result:
        return on_private or _takes_private(function, tree)
    return "HasBound" in result and not re.fullmatch(r"Clipped\[\w+, str, \w+]", ast.unparse(function.returns))


def _is_generic(function, tree):
    """Whether it gives back any private value alike, as the parts that `@primitive` itself is made of do."""
    result = _mentions(function.returns, tree)
    return "HasBound" in result and not result & {*_STATEMENTS, "Generic"}


def unproved_statements(module, tree):
    for forms, owner in _functions(tree):
        body = forms[-1]
        marks = _marks(body, tree)
        if "primitive" in marks:
            argued = any(re.search(r"\bWhy\b.*:", ast.get_docstring(part) or "") for part in (body, owner or body))
            if not is_trusted(module):
                yield body.name, "is a primitive outside the trusted folders"
            elif not argued and "Unbounded" not in _mentions(body.returns, tree):
                yield body.name, 'is a primitive without a "Why:" in its docstring'
        elif module.startswith(("typedp.core.", "typedp.contracts.")) and _is_generic(body, tree):
            continue
        elif not marks & {"analysis", "transform"} and any(_is_believed(form, owner, tree) for form in forms):
            yield body.name, "states a cost or a bound, but is neither a primitive nor proved"
    for node in ast.walk(tree):
        if isinstance(node, ast.AnnAssign) and "Callable" in (written := _mentions(node.annotation, tree)):
            if written & {*_STATEMENTS, "HasBound"} and node in tree.body:
                yield ast.unparse(node.target), "is a variable that states a cost or a bound"


@cache
def private_attributes():
    """The underscored attributes and methods of `Private` and of every class that derives from it."""
    found = set()
    for tree in LIBRARY.values():
        for kind in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
            if kind.name == "HasBound" or "Private" in _meaning(kind.name, tree):
                found |= {getattr(node, "name", None) or getattr(node, "id", "") for node in _members(kind)}
                found |= {node.attr for node in ast.walk(kind) if _is_own(node)}
    return {name for name in found if name.startswith("_") and not name.endswith("__")}


def _members(kind):
    return [part for node in kind.body for part in (node, getattr(node, "target", 0), *getattr(node, "targets", ()))]


def _is_own(node):
    return isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self"


@cache
def openers():
    """The trusted functions and classes that can reach a raw value with no signature to hold them, by full name."""
    found = {"typedp.core.mechanism.raw"}
    for module, tree in LIBRARY.items():
        parts = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef) and is_trusted(module)]
        parts = [node for node in parts if not _marks(node, tree) & {"primitive", "overload"}]
        opening = set()
        for node in parts * 2:  # twice, to find those that call an opener further down
            used = {part.attr for part in ast.walk(node) if isinstance(part, ast.Attribute) and not _is_own(part)}
            called = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
            if used & (private_attributes() - PUBLIC_FACTS) or called & opening:
                opening.add(node.name)
        public = {name.rpartition(".")[2] for name in imports(LIBRARY["typedp"]) if name.startswith(module + ".")}
        found |= {f"{module}.{name}" for name in opening - public}
    return found


def raw_access(module, tree):
    if is_trusted(module):
        return
    secret = private_attributes() - PUBLIC_FACTS
    own = set()
    for forms, owner in _functions(tree):
        if owner is not None and "Private" in _meaning(owner.name, tree):
            yield owner.name, "derives from a private class"
        elif owner is not None:
            own |= {node for form in forms if not _takes_private(form, tree) for node in ast.walk(form)}
    constant_lookups = {
        node.func
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "getattr" and isinstance(node.args[1], ast.Constant)
    }
    for node in ast.walk(tree):
        name = getattr(node, "attr", None) or getattr(node, "id", None) or (type(node) is ast.alias and node.name)
        if isinstance(node, ast.Attribute) and not (_is_own(node) and node in own):
            if name in secret or (name in PUBLIC_FACTS and not isinstance(node.ctx, ast.Load)):
                yield name, "is a private value's attribute"
        if name in _REFLECTION and node not in constant_lookups:
            yield name, "can read any attribute"
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            spelled = set(re.findall(r"(?:^|\.)(\w+)", node.value))
            yield from ((word, "is spelled in a string") for word in spelled & {*secret, "__dict__"})
        if isinstance(node, ast.MatchClass):
            yield from ((word, "is matched in a pattern") for word in secret.intersection(node.kwd_attrs))
    if module != "typedp":  # which only lists the public names
        for name in imports(tree):
            opens = name in openers() or name in {opener.rpartition(".")[0] for opener in openers()}
            if opens or f"{name}.".startswith(("typedp.testing.", "typedp.raw.")):
                yield name, "opens private values"
        if {"raw", "testing"} & {n.attr for n in ast.walk(tree) if isinstance(n, ast.Attribute) and _is_ours(n, tree)}:
            yield module, "opens private values through the package"


def _is_ours(attribute, tree):
    return isinstance(attribute.value, ast.Name) and "typedp" in _meaning(attribute.value.id, tree)


def private_validators(module, tree):
    """The runtime passes outlines, so a validator that expects a private value is wrong, and so is a way round it."""
    named = {name for n in ast.walk(tree) if getattr(n, "arg", None) == "validate" for name in _written(n)}
    for forms, _ in _functions(tree):
        if forms[0].name in named and _takes_private(forms[0], tree):
            yield forms[0].name, "is a validator that takes a private value"
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr == "_validate" and not module.startswith("typedp.core."):
            yield node.attr, "attaches a validator without validate="
