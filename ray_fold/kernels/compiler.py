"""The decorators that turn a function into a kernel, with a disk cache that cannot serve stale code.

numba's own cache misses edits to a callee in another file, and its index has no lock. So each module's
kernels live in a folder named after the sources of everything that it imports, and compile under a lock.
"""

import functools
import hashlib
import importlib.resources
import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar, cast
from unittest import mock

import numba
from filelock import FileLock
from numba.core import event
from numba.core.codegen import CPUCodeLibrary, JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from ray_fold.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would also assume that no value is NaN or infinite, and kernels use both.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"}}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    folder = cache_folder() / _fingerprint(function.__module__)
    previous = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
    try:
        dispatcher = numba.njit(cache=True, nogil=True, **OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = previous  # type: ignore[attr-defined]
    compile_unlocked = dispatcher.compile

    def compile_locked(signature: Any) -> Any:
        # A lock a kernel, so that loading one does not wait while another command compiles others.
        with global_compiler_lock, FileLock(folder / f"{function.__name__}.lock"), _sealing():
            return compile_unlocked(signature)

    dispatcher.compile = compile_locked
    dispatcher._cache.load_overload = functools.partial(_load_cached, dispatcher._cache)
    return cast(Function, dispatcher)


def _load_cached(cache: Any, signature: Any, context: Any) -> Any:
    """numba's own loader first imports all that it could compile, and SciPy, which takes half a second.

    Our kernels, once compiled, call only numba's allocator.
    """
    rtsys.initialize(context)
    with cache._guard_against_spurious_io_errors():
        return cache._load_overload(signature, context)


def _sealing() -> AbstractContextManager[Any]:
    return mock.patch.object(JITCodeLibrary, "_optimize_final_module", _optimize_and_seal)


def _optimize_and_seal(library: Any) -> None:
    """Make a kernel call its own copies of its subroutines, as it does when it is loaded from the cache.

    In the process that compiled it, the linker would prefer the subroutines' first copies, which were optimised
    apart from it and round differently. A seed would then give another result on a machine's first run.
    """
    CPUCodeLibrary._optimize_final_module(library)
    functions = [function for function in library._final_module.functions if not function.is_declaration]
    if any(function.name.startswith("_ZN7cpython") for function in functions):
        for function in functions:
            if function.name.startswith("_ZN") and function.linkage.name == "linkonce_odr":
                function.linkage = "internal"


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of them.

    It may neither allocate nor return an array: reference counting is off, since it costs two atomic
    operations for each array in each call.
    """
    options = {**OPTIONS, "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def inline(function: Function) -> Function:
    """A `subroutine` that is always inlined, for the body of a hot loop."""
    dispatcher: Any = subroutine(function)
    dispatcher.targetoptions["forceinline"] = True
    return cast(Function, dispatcher)


class _CompileListener(event.Listener):
    def __init__(self, callback: Callable[[], None]) -> None:
        self.callback = callback

    def on_start(self, _: event.Event) -> None:
        self.callback()

    def on_end(self, _: event.Event) -> None:
        pass


def when_compiling(callback: Callable[[], None]) -> AbstractContextManager[None]:
    """A context in which `callback` is called whenever a function is compiled, rather than loaded from the cache."""
    return event.install_listener("numba:compile", _CompileListener(callback))


@functools.cache
def cache_folder() -> Path:
    """The user's own folder of compiled kernels. It holds pickles, so nobody else may write to it."""
    folder = Path(os.environ.get("RAY_FOLD_CACHE") or user_cache_path("ray-fold")) / "kernels"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise InputError(
            f"Cannot keep compiled kernels in {folder}: {error.strerror}. Set RAY_FOLD_CACHE to a folder of your own."
        ) from error
    return folder


@functools.cache
def _source(module: str) -> str:
    path = importlib.resources.files("ray_fold").joinpath(*module.split(".")[1:-1])
    name = module.rpartition(".")[2]
    file = path / name / "__init__.py" if (path / name).is_dir() else path / f"{name}.py"
    return file.read_text(encoding="utf-8") if file.is_file() else ""


@functools.cache
def _fingerprint(module: str) -> str:
    """A hash of a module's source and of every module of ours that it imports, however indirectly."""
    found, waiting = set(), {module}
    while waiting:
        found.add(name := waiting.pop())
        for package, names in re.findall(r"^from (ray_fold[\w.]*) import (\([^)]*\)|.*)", _source(name), re.MULTILINE):
            waiting |= {package, *(f"{package}.{each}" for each in re.findall(r"\w+", names))} - found
    return hashlib.sha256("".join(map(_source, sorted(found))).encode()).hexdigest()[:16]
