"""What the user's functions refer to."""

from __future__ import annotations

import contextlib
import dis
import functools
import re
import site
import sys
import sysconfig
import types
from pathlib import Path
from typing import Any

_LIBRARY_FOLDERS = [sysconfig.get_path("stdlib"), str(Path(__file__).parent.parent)]
_LIBRARY_FOLDERS += [*site.getsitepackages(), site.getusersitepackages()]


def is_library(thing: Any) -> bool:
    """Whether a module, class or function is installed code, which a version number identifies."""
    if isinstance(thing, types.FunctionType):
        name = thing.__globals__.get("__name__", "__main__")
    else:
        name = thing.__name__ if isinstance(thing, types.ModuleType) else thing.__module__
    if name == "__main__":
        return False
    file = getattr(sys.modules.get(name), "__file__", None)
    if file is None:
        return name.partition(".")[0] in sys.stdlib_module_names or name.startswith("torch.")
    return _is_installed(file, name.count("."))


@functools.cache
def _is_installed(file: str, depth: int) -> bool:
    """Outside Python's own folders, as after `pip install --target`, a RECORD must list it."""
    path = Path(file)
    if any(map(path.is_relative_to, _LIBRARY_FOLDERS)):
        return True
    top = [path, *path.parents][min(depth + (path.stem == "__init__"), len(path.parents))]
    return top.name in _recorded(top.parent)


@functools.cache
def _recorded(folder: Path) -> set[str]:
    records = (one.read_text(errors="replace") for one in folder.glob("*.dist-info/RECORD"))
    return {name for text in records for name in re.findall(r"(?m)^[^/,\n]+", text)}


def _nested_code(code: types.CodeType) -> list[types.CodeType]:
    """Return some code, and that of the functions defined within it."""
    inner = [item for item in code.co_consts if isinstance(item, types.CodeType)]
    return [code, *(part for item in inner for part in _nested_code(item))]


def global_names(code: types.CodeType) -> list[str]:
    """Return the global and attribute names that some code uses."""
    return [name for part in _nested_code(code) for name in part.co_names]


def closure_values(function: types.FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not assigned yet
            values[name] = cell.cell_contents
    return values


@functools.lru_cache(maxsize=4096)
def operands(code: types.CodeType, *operations: str) -> list[str]:
    """Return the names on which some code uses these bytecode operations."""
    steps = [step for part in _nested_code(code) for step in dis.get_instructions(part)]
    return [step.argval for step in steps if step.opname in operations]


def global_values(function: types.FunctionType) -> dict[str, Any]:
    """Return the globals that the user's function reads. A library's function has none."""
    names = [] if is_library(function) else operands(function.__code__, "LOAD_GLOBAL", "LOAD_NAME")
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def referenced(function: types.FunctionType) -> dict[str, Any]:
    """Return the globals that a function reads and the variables that it encloses."""
    return global_values(function) | closure_values(function)
