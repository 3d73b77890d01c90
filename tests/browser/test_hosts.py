"""Smoke tests in the hosts other than JupyterLab."""

import json
import socket
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from browser.actions import LAM, RADIUS, check_scores, drag_slider, slider_value, type_value
from browser.lab import KERNEL_READY, PATIENCE_SECONDS, chromium, confined, serving
from playwright.sync_api import expect
from widgets import cases

X = cases.rows()
CELL = [
    f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})",
    "import xaiwidgets as xw",
    "from widgets import cases",
    "xw.explore(cases.model, cases.rows(), dict(smooth=cases.smooth, rough=cases.rough))",
]


def write_notebook(home):
    cell = {"cell_type": "code", "id": "only", "metadata": {}, "source": "\n".join(CELL)}
    notebook = json.loads((home / "explorer.ipynb").read_text())
    notebook["cells"] = [cell | {"outputs": [], "execution_count": None}]
    (home / "explorer.ipynb").write_text(json.dumps(notebook))


def notebook_7(home, port, token):
    write_notebook(home)
    options = ["--allow-root", "--no-browser", "--ip=127.0.0.1", f"--port={port}"]
    exposed = "--JupyterNotebookApp.expose_app_in_browser=True"
    return ["notebook", *options, exposed], f"notebooks/explorer.ipynb?token={token}"


def voila(home, port, token):
    write_notebook(home)
    options = ["--no-browser", "--Voila.ip=127.0.0.1", f"--port={port}", f"--token={token}"]
    return ["voila", "explorer.ipynb", *options], f"?token={token}"


def marimo(home, port, token):
    body = "\n    ".join(CELL)
    (home / "app.py").write_text(
        f"import marimo\napp = marimo.App(width='full')\n\n@app.cell\ndef _():\n    {body}\n"
    )
    options = ["--headless", "--host=127.0.0.1", f"--port={port}", f"--token-password={token}"]
    return ["marimo", "run", "app.py", *options], f"?access_token={token}"


@contextmanager
def opened(host):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        home = Path(folder)
        environment = confined(home) | {"MARIMO_SKIP_UPDATE_CHECK": "1", "HOME": folder}
        command, path = host(home, port, environment["JUPYTER_TOKEN"])

        def is_listening():
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", port)) == 0

        with serving(command, home, environment, is_listening):
            page = browser.new_page(viewport={"width": 1400, "height": 1800})
            page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
            page.goto(f"http://127.0.0.1:{port}/{path}", timeout=PATIENCE_SECONDS * 1000)
            yield page
            page.close()


@pytest.mark.parametrize("host", [notebook_7, voila, marimo])
def test_the_explorer_runs_and_reaches_python(host):
    with opened(host) as page:
        if host is notebook_7:
            page.wait_for_function(KERNEL_READY, timeout=PATIENCE_SECONDS * 1000)
            page.evaluate(
                "async () => { await jupyterapp.commands.execute('notebook:run-all-cells') }"
            )
        widget = page.locator(".xw[data-state=done]")
        widget.wait_for(timeout=PATIENCE_SECONDS * 1000)
        expect(widget.get_by_role("application")).to_be_visible()
        drag_slider(widget, RADIUS, 0.3)
        check_scores(widget, X, slider_value(widget, RADIUS), slider_value(widget, LAM))
        # Only Python can count a radius that is not among the stops.
        type_value(widget, "r", "0.777")
        check_scores(widget, X, 0.777, slider_value(widget, LAM))
        expect(page.get_by_alt_text("A still picture of the widget")).to_be_hidden()
