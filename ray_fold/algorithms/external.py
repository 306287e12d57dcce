"""Users' own algorithms: finding one, naming it, and packing it for workers that cannot see its file."""

import contextlib
import functools
import importlib
import inspect
import os
import pickle
import re
import sys
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from types import ModuleType
from typing import Any, TypeGuard

import cloudpickle

from ray_fold.algorithms import ALGORITHMS
from ray_fold.algorithms.base import Algorithm
from ray_fold.algorithms.code_digest import code_digest
from ray_fold.algorithms.parameters import Parameters
from ray_fold.errors import InputError


@dataclass(frozen=True)
class OwnAlgorithm:
    name: str
    """What settings and the store call it."""
    digest: str
    """Changes when its code does."""
    origin: str | None = field(compare=False)
    """How a command can name it again, unless it came as a class."""
    algorithm: type[Algorithm] = field(compare=False)
    packed: bytes = field(compare=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self.name, self.digest, self.origin, self.packed)


@functools.lru_cache(maxsize=256)
def _unpack(name: str, digest: str, origin: str | None, packed: bytes) -> OwnAlgorithm:
    return OwnAlgorithm(name, digest, origin, pickle.loads(packed), packed)


def own_name(class_name: str) -> str:
    """`DifferentialEvolution` → `differential-evolution`. It never takes the name of one of ours."""
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", "-", class_name).lower()
    return f"own-{name}" if name in ALGORITHMS else name


def load_algorithm(origin: str) -> OwnAlgorithm:
    """Run the user's `module:name` or `path.py:name`. Only a name that the user gave may be passed here."""
    place, _, attribute = origin.rpartition(":")
    if place.endswith(".py"):
        place = str(Path(place).expanduser().absolute())
        if not Path(place).is_file():
            raise InputError(f"There is no file {origin.rpartition(':')[0]!r}.")
    try:
        module = _run_file(Path(place)) if place.endswith(".py") else _import_module(place)
    except Exception as error:
        raise InputError(f"Cannot load {origin}: {describe_error(error)}") from error
    if not hasattr(module, attribute):
        own = [name for name, each in vars(module).items() if _is_algorithm(each) and not inspect.isabstract(each)]
        raise InputError(f"{place} has no {attribute!r}. Its algorithms are: {', '.join(own) or 'none'}.")
    return _pack(getattr(module, attribute), attribute, module, f"{place}:{attribute}")


def adopt_algorithm(algorithm: type) -> OwnAlgorithm:
    return _pack(algorithm, algorithm.__name__, sys.modules.get(algorithm.__module__), None)


def beside(folder: Path, name: Any) -> Any:
    """A file that another in `folder` names is looked for there, and then in the current folder.

    It may have been written on Windows. Anything that is not a file's name comes back as it is.
    """
    if not isinstance(name, str):
        return name
    if re.search(r"[\b\t\n\f\r].*\.\w+$", name):
        raise InputError(f"In double quotes, the backslash of {name!r} is an escape. Write the path with slashes.")
    forward = PureWindowsPath(name).as_posix()
    places = (str(base / each) for base in (folder, Path()) for each in (name, forward))
    # Unlike pathlib's, this test takes a sequence that is too long for a file name.
    return next(filter(os.path.isfile, places), name)


def classes_beside(folder: Path, mix: Any) -> Any:
    """An algorithm or islands as a file in `folder` names them, with each `path.py` found by `beside`."""
    if isinstance(mix, Mapping):
        return {classes_beside(folder, kind): count for kind, count in mix.items()}
    if isinstance(mix, str):
        return re.sub(r"[^,\s][^,]*\.py(?=:)", lambda file: beside(folder, file[0]), mix)
    return mix


def seen_from(folder: Path, origin: str) -> str:
    """How a file in `folder` names an algorithm: within the current folder by a relative path, so both can be moved."""
    place, _, attribute = origin.rpartition(":")
    file, folder = Path(place).resolve(), folder.resolve()
    if place.endswith(".py") and all(each.is_relative_to(Path.cwd().resolve()) for each in (file, folder)):
        return f"{Path(os.path.relpath(file, folder)).as_posix()}:{attribute}"
    return origin


def digest_of(value: Any) -> str:
    """Changes when the value does, or the user's code that it holds."""
    return code_digest(
        value, {"__main__", *(name for name, path in _module_files().items() if path and _is_users(path))}
    )


def describe_error(error: BaseException) -> str:
    """An exception in one line, with the innermost place in the user's code."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename)]
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{where}"


def _run_file(path: Path) -> ModuleType:
    module = ModuleType(f"_own_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    with _searching(path.parent):
        # Python's cached bytecode would miss an edit of the same size within a second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _import_module(name: str) -> ModuleType:
    with _searching(Path.cwd()):
        return importlib.import_module(name)


@contextlib.contextmanager
def _searching(folder: Path) -> Iterator[None]:
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))


def _is_algorithm(value: Any) -> TypeGuard[type[Algorithm]]:
    return isinstance(value, type) and issubclass(value, Algorithm)


def _pack(algorithm: Any, attribute: str, home: ModuleType | None, origin: str | None) -> OwnAlgorithm:
    if not _is_algorithm(algorithm):
        raise InputError(f"{attribute} must be a subclass of ray_fold.Population or ray_fold.Algorithm.")
    if inspect.isabstract(algorithm):
        raise InputError(f"{attribute} has to define {' and '.join(sorted(algorithm.__abstractmethods__))}.")
    if not issubclass(algorithm.Parameters, Parameters):
        raise InputError(f"{attribute}.Parameters must subclass the Parameters of the class that {attribute} extends.")
    modules = _users_modules(home)
    with contextlib.ExitStack() as stack:
        for name in modules.keys() - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, modules[name])
        try:
            packed = cloudpickle.dumps(algorithm)
        except Exception as error:
            raise InputError(f"{attribute} uses something that cannot be sent to a worker: {error}.") from error
    digest = code_digest([algorithm, home if origin else None], {*modules, algorithm.__module__})
    return OwnAlgorithm(own_name(attribute), digest, origin, algorithm, packed)


def _users_modules(home: ModuleType | None) -> dict[str, ModuleType]:
    """A class's module, and those loaded from its folder or the current one. Workers have the installed rest."""
    file = getattr(home, "__file__", None)
    folders = (str(Path.cwd()), *([str(Path(file).parent)] if file else []))
    return {
        name: sys.modules[name]
        for name, path in _module_files().items()
        if sys.modules[name].__name__ == name
        and name.partition(".")[0] != "ray_fold"
        and (sys.modules[name] is home or (path and path.startswith(folders) and _is_users(path)))
    }


def _module_files() -> dict[str, str | None]:
    return {name: vars(each).get("__file__") for name, each in sys.modules.copy().items() if inspect.ismodule(each)}


def _is_users(path: str) -> bool:
    ours_and_pythons = (f"{Path(__file__).parents[1]}{os.sep}", f"{Path(os.__file__).parent}{os.sep}", "<frozen")
    return not path.startswith(ours_and_pythons) and not re.search(r"(site|dist)-packages|\.(so|pyd)$", path)
