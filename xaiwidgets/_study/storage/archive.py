"""Writing a record as a tree of JSON and arrays, and reading it back."""

from __future__ import annotations

import dataclasses
import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ... import neighbours
from ..._analysis.record import Findings, Judgement, Method, Record, Surface
from ..._inputs import rows
from ..._inputs.withheld import Withheld
from ..._metrics import distances
from ..._runtime.files import DamagedFileError, read_arrays, require_destination, write_arrays
from . import version_1
from .labels import pack_index, unpack_index
from .validation import validate

FORMAT = "xaiwidgets-study"
VERSION = 3


def write(record: Record, path: str | os.PathLike[str]) -> None:
    destination, counts = require_destination(path), Counter[Any]()
    arrays: dict[str, Any] = {}
    places: dict[str, tuple[Any, ...]] = {}

    def plain(node: Any, *place: Any) -> Any:
        """Return JSON, with None in the place of each array."""
        if isinstance(node, np.ndarray):
            # Labels are the user's text, so they stay out of the archive's member names.
            name = place[0] if len(place) == 1 else f"{place[0]}_{counts[place[0]]}"
            arrays[name], places[name] = node, place
            counts[place[0]] += 1
            return None
        if isinstance(node, pd.Index):
            node = pack_index(node)
        elif dataclasses.is_dataclass(node):
            names = [
                one.name for one in dataclasses.fields(node) if one.metadata.get("saved", True)
            ]
            node = {name: getattr(node, name) for name in ["kind"] * hasattr(node, "kind") + names}
        if isinstance(node, dict):  # a check in another thread may be adding to it
            return {key: plain(value, *place, key) for key, value in list(node.items())}
        if isinstance(node, list | tuple):
            return [plain(value, *place, k) for k, value in enumerate(node)]
        return node

    tree = plain(record) | {"p": repr(record.p)}  # JSON has no infinity
    manifest = {"format": FORMAT, "version": VERSION, **tree, "arrays": places}
    text = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    write_arrays(destination, {"manifest": text, **arrays}, durable=True)


def read(path: str | os.PathLike[str]) -> Record:
    def damaged(cause: str = "") -> ValueError:
        return ValueError(
            f"{path} is truncated or damaged, or is not a study saved by xaiwidgets{cause}. "
            "Copy it again, or save the study anew."
        )

    try:
        arrays = read_arrays(Path(path).expanduser())
    except DamagedFileError as error:
        raise damaged() from error
    try:
        manifest = json.loads(arrays.pop("manifest").tobytes())
        version = int(manifest.pop("version")) if manifest.pop("format") == FORMAT else 0
    except (AttributeError, KeyError, TypeError, ValueError):
        version = 0
    if version < 1:
        raise ValueError(f"{path} is not a study saved by xaiwidgets. Open one from Study.save.")
    if version > VERSION:
        raise ValueError(
            f"{path} was saved by a newer xaiwidgets, in format version {version}; this one reads "
            f"up to version {VERSION}. Upgrade xaiwidgets to open it."
        )
    try:
        places = manifest.pop("arrays")
        if odd := set(arrays) ^ set(places):
            raise ValueError(f"the array {min(odd)!r} is missing or unknown")
        fill = version_1.upgraded if version == 1 else _filled
        record = _record(fill(manifest, arrays, places))
        validate(record)
    except KeyError as error:
        raise damaged(f": it lacks {error}") from error
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise damaged(f": {str(error).rstrip('.')}") from error
    return record


def _filled(tree: dict[str, Any], arrays: dict[str, Any], places: Any) -> dict[str, Any]:
    for name, (*steps, last) in places.items():
        node = tree
        for step in steps:
            node = node[step]
        node[last] = arrays[name]
    return tree


def _record(tree: dict[str, Any]) -> Record:
    data = tree["data"]
    data |= {
        "row_shape": tuple(data["row_shape"]),
        "levels": {int(column): names for column, names in data["levels"].items()},
        "missing_codes": {int(k): code for k, code in data.get("missing_codes", {}).items()},
        "index": data["index"] and unpack_index(data["index"]),
        "withheld": data.get("withheld") and _built(Withheld, data["withheld"]),
    }
    parts = {
        "p": float(tree["p"]),
        "data": _of_kind(rows.KINDS, data),
        "neighbourhood": _of_kind(neighbours.KINDS, tree["neighbourhood"]),
        "distance": _of_kind(distances.KINDS, tree["distance"]),
        "methods": {name: _built(Method, fields) for name, fields in tree["methods"].items()},
        "surface": tree["surface"] and _built(Surface, tree["surface"]),
        "findings": _findings(tree["findings"]),
    }
    record: Record = _built(Record, tree | parts)
    return record


def _findings(tree: dict[str, Any]) -> Findings:
    """Before errors were measured, a file held the square of the seed noise."""
    found = Findings(tree)
    found["seed_noise"] |= {name: one**0.5 for name, one in found.pop("noise", {}).items()}
    for name, fields in list(found["correctness"].items()):
        if "error" not in fields:
            fields["noise"] **= 0.5
        found["correctness"][name] = _built(Judgement, fields)
    return found


def _of_kind(kinds: Sequence[Any], fields: dict[str, Any]) -> Any:
    name, known = fields.pop("kind"), {kind.kind: kind for kind in kinds}
    if name not in known:
        raise ValueError(f"this xaiwidgets does not know the kind {name!r}")
    return _built(known[name], fields)


def _built(kind: Any, fields: dict[str, Any]) -> Any:
    saved = {one.name for one in dataclasses.fields(kind) if one.metadata.get("saved", True)}
    if unknown := fields.keys() - saved:
        raise ValueError(f"it has the unknown field {min(unknown)!r}")
    return getattr(kind, "from_fields", kind)(**fields)
