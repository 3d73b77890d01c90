"""Payloads as TypeScript literals, so that the compiler holds them to the front end's types."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

JS = Path(__file__).parents[2] / "js"
# The shortest list that no declared tuple can pass for.
SHORT = 3


def literal(node):
    """Write a packed tree as `codec.ts` would unpack it. The arrays are left empty."""
    if isinstance(node, list):
        items = list(map(literal, node))
        return f"[{', '.join([*items[:SHORT], *dict.fromkeys(items[SHORT:])])}]"
    if not isinstance(node, dict):
        return json.dumps(node)
    if "$buffer" not in node:
        fields = (f"{json.dumps(name)}: {literal(value)}" for name, value in node.items())
        return f"{{{', '.join(fields)}}}"
    array = f"new {node['dtype'].capitalize()}Array()"
    rows, *columns = node["shape"]
    return f"[{', '.join([array] * min(rows, SHORT))}]" if columns else array


def mismatches(typed, folder):
    """Return (type, complaint) for each (type, packed tree) that does not fit.

    A type names its file in js/src first, as in ``image/payload:Parts["fit"]``.
    """
    node = shutil.which(
        "node", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    )
    if not (node and (JS / "node_modules/typescript").exists()):
        pytest.skip("needs Node, and `npm ci` in js/")
    lines = list(dict.fromkeys((name, literal(tree)) for name, tree in typed))
    source = "".join(
        f"export const _{k}: {re.sub(r'([a-z/]+):', _imported, name)} = {value};\n"
        for k, (name, value) in enumerate(lines)
    )
    (folder / "sent.ts").write_text(source, encoding="utf-8")
    settings = {"extends": (JS / "tsconfig.json").as_posix(), "include": ["sent.ts"]}
    (folder / "tsconfig.json").write_text(json.dumps(settings), encoding="utf-8")
    command = [node, JS / "node_modules/typescript/bin/tsc", "--pretty", "false"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    found = re.findall(r"^sent\.ts\((\d+),\d+\): (.*(?:\n .*)*)", done.stdout, re.MULTILINE)
    assert bool(found) == bool(done.returncode), done.stdout + done.stderr
    return sorted({(lines[int(line) - 1][0], complaint) for line, complaint in found})


def _imported(match):
    return f"import({json.dumps((JS / 'src' / match[1]).as_posix())})."
