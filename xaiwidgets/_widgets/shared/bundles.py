"""The built front end, which `npm run build` writes into static/."""

from __future__ import annotations

from pathlib import Path

_STATIC = Path(__file__).parent.parent / "static"


def bundled(name: str) -> str:
    """Return the text of a built file, such as ``"explorer.js"``."""
    try:
        return (_STATIC / name).read_text(encoding="utf-8")
    except FileNotFoundError:
        raise ImportError(
            f"The widget's front end, {name}, has not been built. Install xaiwidgets with pip, "
            "or run `npm ci && npm run build` in the js folder of the checkout."
        ) from None


def licence_notices() -> str:
    """Return the licences of the bundled libraries. Only the build hook writes them."""
    path = _STATIC / "THIRD-PARTY-NOTICES.txt"
    return path.read_text(encoding="utf-8") if path.exists() else ""
