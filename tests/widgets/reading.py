"""Reading a widget's state as the browser would."""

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
    (reply,) = replies
    return reply.get("error") or unpack(reply)
