"""Find every public function, class, method and property of bnet.

The site's API reference and the tests of the docstrings both use this list. It is read from the
package, so a name that is added to an `__all__`, or a new class of result, needs no entry here.
"""

from __future__ import annotations

import ast
import dataclasses
import functools
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any, Literal, NamedTuple

from bnet.errors import Problem

MODULES = ("bnet", "bnet.analysis", "bnet.causal", "bnet.charts", "bnet.editing", "bnet.sklearn")

# These members have no leading underscore because other parts of bnet use them. Users do not.
INTERNAL_MEMBERS = {"engine", "labels", "model"}

# Users meet these classes as attributes, so no return annotation names them.
_ATTRIBUTE_CLASSES = (Problem,)


class Public(NamedTuple):
    """One public object, under the name by which users know it."""

    name: str  # such as "bnet.Network.query"; the class of a result has no module, as in "Plan"
    kind: Literal["function", "class", "exception", "method", "property"]
    value: Any  # for a property, the function that computes it
    members: tuple[Public, ...] = ()

    @property
    def is_constructed_by_users(self) -> bool:
        """Whether users call this class. They get instances of the others from functions."""
        return self.kind == "class" and self.name.startswith("bnet.sklearn.")

    @property
    def fields(self) -> list[str]:
        """The public fields of a dataclass or a named tuple. Other objects have none."""
        if dataclasses.is_dataclass(self.value):
            names = [field.name for field in dataclasses.fields(self.value)]
        else:
            names = list(getattr(self.value, "_fields", ()))
        return [name for name in names if not name.startswith("_")]


def exported(module_name: str) -> list[Public]:
    """Return the functions and classes that users import from a module."""
    module = importlib.import_module(module_name)
    values = {name: getattr(module, name) for name in _exported_names(module)}
    return [
        _describe(f"{module_name}.{name}", value)
        for name, value in values.items()
        if not inspect.ismodule(value)
    ]


def result_classes() -> list[Public]:
    """Return the classes that public functions and methods return, but no module exports."""
    exports = [public for module in MODULES for public in exported(module)]
    classes = {
        returned for public in _with_members(exports) for returned in _returned_classes(public)
    }
    classes = classes.union(_ATTRIBUTE_CLASSES) - {public.value for public in exports}
    return [_describe(cls.__name__, cls) for cls in sorted(classes, key=lambda cls: cls.__name__)]


def everything() -> list[Public]:
    """Return every public object, with each class followed by its members."""
    exports = [public for module in MODULES for public in exported(module)]
    return _with_members(exports + result_classes())


def _with_members(objects: list[Public]) -> list[Public]:
    return [each for public in objects for each in (public, *public.members)]


def _exported_names(module: ModuleType) -> list[str]:
    if hasattr(module, "__all__"):
        return list(module.__all__)
    return [
        name
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module.__name__
    ]


def _describe(name: str, value: Any) -> Public:
    if not inspect.isclass(value):
        return Public(name, "function", value)
    members = tuple(_members(name, value))
    return Public(name, "exception" if issubclass(value, Exception) else "class", value, members)


def _members(class_name: str, cls: type) -> Iterator[Public]:
    """Yield the methods and properties that bnet defines for a class, in the source's order."""
    own_classes = [base for base in reversed(cls.__mro__) if _belongs_to_bnet(base)]
    members = {name: value for base in own_classes for name, value in vars(base).items()}
    for name, value in members.items():
        if name.startswith("_") or name in INTERNAL_MEMBERS:
            continue
        if isinstance(value, property):
            yield Public(f"{class_name}.{name}", "property", value.fget)
        elif isinstance(value, functools.cached_property):  # noqa: TID251
            yield Public(f"{class_name}.{name}", "property", value.func)
        elif isinstance(value, classmethod | staticmethod) or inspect.isfunction(value):
            yield Public(f"{class_name}.{name}", "method", getattr(cls, name))


def _belongs_to_bnet(value: Any) -> bool:
    return inspect.isclass(value) and value.__module__.startswith("bnet.")


def _returned_classes(public: Public) -> list[Any]:
    """Return bnet's own classes among those that a function's return annotation names."""
    if inspect.isclass(public.value):
        return []
    annotation = str(public.value.__annotations__.get("return", ""))
    module = sys.modules[public.value.__module__]
    named = [_look_up(module, word) for word in re.findall(r"\w+", annotation)]
    return [value for value in named if _belongs_to_bnet(value)]


def _look_up(module: ModuleType, name: str) -> Any:
    """Return what a name means in a module, even if it is imported only for type checking."""
    if name in vars(module):
        return vars(module)[name]
    source = _imports_from_bnet(module).get(name)
    return getattr(importlib.import_module(source), name) if source else None


@functools.cache
def _imports_from_bnet(module: ModuleType) -> dict[str, str]:
    """Map each name that a module imports from bnet to the module that it comes from."""
    return {
        alias.name: statement.module
        for statement in ast.walk(ast.parse(inspect.getsource(module)))
        if isinstance(statement, ast.ImportFrom)
        and statement.module
        and statement.module.startswith("bnet")
        for alias in statement.names
    }
