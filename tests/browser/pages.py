"""Saved pages in Chromium with the network blocked, and the accessibility check."""

from contextlib import contextmanager
from pathlib import Path

from .lab import chromium

AXE = Path(__file__).parents[2] / "js/node_modules/axe-core/axe.min.js"


@contextmanager
def open_page(path, *, width=1400, height=1600, theme="light", **device):
    """Yield the page. It is a failure if it throws, or asks for anything but its own file."""
    address, errors, requests = Path(path).resolve().as_uri(), [], []
    with chromium() as browser:
        context = browser.new_context(
            viewport={"width": width, "height": height}, color_scheme=theme, offline=True, **device
        )
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.stack or error.message))
        # A request that the page's own policy refuses is reported on the console.
        page.on("console", lambda entry: entry.type == "error" and errors.append(entry.text))
        page.on("request", lambda request: requests.append(request.url))
        try:
            page.goto(address)
            page.locator(".xw").wait_for()
            yield page
        finally:
            context.close()
    assert not errors, errors
    outside = [url for url in requests if url != address and not url.startswith("blob:")]
    assert not outside, outside


def serious_violations(locator):
    """Return what axe-core calls serious or critical, each with its first few elements."""
    if not locator.page.evaluate("'axe' in window"):
        locator.page.evaluate(AXE.read_text(encoding="utf-8"))
    found = locator.evaluate("(element) => axe.run(element, { resultTypes: ['violations'] })")
    return [
        (one["id"], [(node["html"][:160], node["failureSummary"]) for node in one["nodes"][:3]])
        for one in found["violations"]
        if one["impact"] in ("serious", "critical")
    ]
