"""The built front end, and a widget as one HTML file, which js/src/shared/host/page.ts opens."""

from __future__ import annotations

import base64
import gzip
import html
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .codec import Packed

# The policy makes the browser itself refuse any request to the network.
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
script-src 'unsafe-inline' blob:; style-src 'unsafe-inline'; img-src data: blob:">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<main><noscript>This page needs JavaScript.
In JupyterLab, press “Trust HTML” above it.</noscript></main>
<script id="widget" type="application/octet-stream">{contents}</script>
<script type="module">{script}</script>
<template id="licences">{licences}</template>
</body>
</html>
"""
_STATIC = Path(__file__).parent.parent / "static"


def page(title: str, bundle: str, traits: Mapping[str, Any], parts: Mapping[str, Packed]) -> str:
    """Return the page. Users' text is all inside base64, where no markup can reach the parser."""
    header = {
        "source": bundled(f"{bundle}.js"),
        "traits": traits,
        "parts": {
            name: {"tree": part["tree"], "sizes": [len(buffer) for buffer in part["buffers"]]}
            for name, part in parts.items()
        },
    }
    buffers = [buffer for part in parts.values() for buffer in part["buffers"]]
    # JSON holds no line break of its own, so the first one ends it.
    contents = b"".join([json.dumps(header, allow_nan=False).encode(), b"\n", *buffers])
    notices = _STATIC / "THIRD-PARTY-NOTICES.txt"  # only the build hook writes it
    return _PAGE.format(
        title=html.escape(title),
        style=bundled("page.css") + bundled(f"{bundle}.css"),
        contents=base64.b64encode(gzip.compress(contents, compresslevel=6, mtime=0)).decode(),
        script=bundled("page.js"),
        licences=html.escape(notices.read_text(encoding="utf-8")) if notices.exists() else "",
    )


def bundled(name: str) -> str:
    """Return the text of a built file, such as ``"explorer.js"``."""
    try:
        return (_STATIC / name).read_text(encoding="utf-8")
    except FileNotFoundError:
        raise ImportError(
            f"The widget's front end, {name}, has not been built. Install xaiwidgets with pip, "
            "or run `npm ci && npm run build` in the js folder of the checkout."
        ) from None
