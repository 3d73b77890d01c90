"""Reading a widget's state as the browser would."""

import base64
import gzip
import json
import re
import time

import numpy as np


def unpack(packed):
    def visit(node):
        if isinstance(node, list):
            return [visit(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$buffer" in node:
            flat = np.frombuffer(packed["buffers"][node["$buffer"]], node["dtype"])
            return flat.reshape(node["shape"])
        return {key: visit(value) for key, value in node.items()}

    return visit(packed["tree"])


def part(explorer, name, ready=lambda part: True):
    """Wait for a part that satisfies `ready`, and return it."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        packed = explorer.get_state().get(f"_part:{name}")
        if packed and ready(found := unpack(packed)):
            return found
        time.sleep(0.01)
    raise TimeoutError(f"No suitable part {name!r}: {explorer.get_state()['_part:status']}")


def finished(explorer):
    """Wait for the background work to end, and return the last status."""
    return part(explorer, "status", lambda status: status["state"] != "running")


def ask(explorer, **question):
    replies = []
    explorer.send = lambda content, buffers=None: replies.append({**content, "buffers": buffers})
    explorer._handle_custom_msg({"id": "1", "question": question}, [])
    deadline = time.monotonic() + 60
    while not replies and time.monotonic() < deadline:  # a thread may answer
        time.sleep(0.01)
    (reply,) = replies
    return reply.get("error") or unpack(reply)


def page_contents(path):
    """Return a page's header, and how many bytes of arrays follow it."""
    encoded = re.search(r'octet-stream">([^<]*)<', path.read_text(encoding="utf-8"))[1]
    header, _, arrays = gzip.decompress(base64.b64decode(encoded)).partition(b"\n")
    return json.loads(header), len(arrays)
