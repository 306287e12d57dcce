"""A digest of a user's code and of the values that it reads, the same in every process.

It is taken from the loaded code, since a class from a notebook has no file, and a pickle differs between processes.
"""

import ast
import dis
import functools
import hashlib
import inspect
import re
from collections.abc import Collection
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from pydantic import BaseModel

BOOKKEEPING = re.compile(
    r"__(module|doc|dict|weakref|firstlineno|slotnames|signature|annotat\w+|pydantic\w+)__|_abc_impl"
)


def code_digest(root: Any, modules: Collection[str]) -> str:
    """Follows what `root` refers to within the named modules. Anything from another module counts by its name."""
    seen: dict[int, Any] = {}

    def describe(value: Any) -> Any:
        match value:
            case None | bool() | int() | float() | str() | bytes():
                return value
            case np.ndarray():
                return describe(value.tolist()) if value.dtype.hasobject else hashlib.sha256(value.tobytes()).digest()
            case tuple():
                return [describe(each) for each in value]
            case set() | frozenset():
                return sorted(repr(describe(each)) for each in value)
            case CodeType():
                return describe((value.co_code, value.co_names, value.co_consts))
            case type() | FunctionType() if value.__module__ not in modules:
                return value.__module__, value.__qualname__
            case ModuleType() if value.__name__ not in modules:
                return value.__name__
        if id(value) in seen:
            return "again"
        seen[id(value)] = value
        return [describe(part) for part in _parts(value)]

    return hashlib.sha256(repr(describe(root)).encode()).hexdigest()[:16]


def _parts(value: Any) -> list[Any]:
    match value:
        case list():
            return value
        case dict():
            return list(value.items())
        case type():
            members = [each for each in vars(value).items() if not BOOKKEEPING.fullmatch(each[0])]
            fields = list(value.model_fields.items()) if issubclass(value, BaseModel) else []
            return [value.__bases__, *sorted(members, key=lambda member: member[0]), *fields]
        case FunctionType():
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            used = [value.__globals__.get(name) for name in _names(value.__code__)]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, *cells, *used]
        case ModuleType():
            file, imported = vars(value).get("__file__"), filter(inspect.ismodule, vars(value).values())
            return [file and _meaning(Path(file).read_bytes()), *imported]
        case MethodType():
            return [value.__func__, value.__self__]
        case property():
            return [value.fget, value.fset]
        case functools.cached_property():
            return [value.func]
        case functools.partial():
            return [value.func, value.args, value.keywords]
    # Static methods, cached functions and numba's kernels all keep their function here.
    if wrapped := getattr(value, "__wrapped__", None):
        return [wrapped]
    text = repr(value)
    return [type(value), getattr(value, "__dict__", None) if " at 0x" in text else text]


def _meaning(source: bytes) -> str | bytes:
    """Comments and layout change no result, so they do not count."""
    try:
        return ast.dump(ast.parse(source))
    except (SyntaxError, ValueError):
        return source


def _names(code: CodeType) -> list[str]:
    """The globals that the code reads."""
    nested = [name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each)]
    return [each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"] + nested
