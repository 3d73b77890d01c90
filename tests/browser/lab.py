"""A real JupyterLab on loopback, driven through Chromium.

The browser tests, the widget benchmark and the screenshot script all use it.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

NOTEBOOK = "explorer.ipynb"
PATIENCE_SECONDS = 120

SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
}

KERNEL_READY = """() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel
    ?.status === 'idle'"""

RUN_CELL = """async ([code, wait]) => {
    const notebook = jupyterapp.shell.currentWidget.content;
    const cells = notebook.model.sharedModel;
    cells.addCell({ cell_type: 'code', source: code, metadata: { trusted: true } });
    notebook.activeCellIndex = cells.cells.length - 1;
    const cell = notebook.activeCell;
    const finished = jupyterapp.commands.execute('notebook:run-cell');
    if (!wait) return [];
    await finished;
    return cell.model.outputs.toJSON();
}"""

RERUN_CELL = """async (code) => {
    jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel.setSource(code);
    await jupyterapp.commands.execute('notebook:run-cell');
}"""

# Straight to the kernel: no cell is added, so nothing on the page moves.
EXECUTE = """async (code) => {
    const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
    const future = kernel.requestExecute({ code, store_history: false });
    const outputs = [];
    future.onIOPub = (message) => outputs.push(message.content);
    await future.done;
    return outputs;
}"""


def find_chromium():
    """Return the browser to use, or None for the one that Playwright installs."""
    on_path = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return os.environ.get("XAIWIDGETS_CHROMIUM") or next(filter(None, on_path), None)


_open_browsers = []


@contextmanager
def chromium():
    """Yield the browser. Playwright cannot be started twice in one thread, so it is shared."""
    if _open_browsers:
        yield _open_browsers[0]
        return
    with sync_playwright() as playwright:
        _open_browsers.append(playwright.chromium.launch(executable_path=find_chromium()))
        try:
            yield _open_browsers[0]
        finally:
            _open_browsers.pop().close()


class Lab:
    """One notebook, open in one page."""

    def __init__(self, page, url):
        self.page = page
        self.set_up = ""  # what a new kernel runs first
        self.requests = []
        self.errors = []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("websocket", lambda socket: self.requests.append(socket.url))
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        self._wait_for_kernel()
        self.command("application:toggle-left-area")

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def run_cell(self, code, *, wait=True):
        _printed(self.page.evaluate(RUN_CELL, [code, wait]))

    def execute(self, code):
        """Run code in the kernel, and return what it printed."""
        return _printed(self.page.evaluate(EXECUTE, code))

    def value(self, expression):
        printed = self.execute(f"print(__import__('json').dumps({expression}))")
        return json.loads(printed.splitlines()[-1])

    def wait_for(self, condition):
        """Wait until a Python expression is true in the kernel."""
        deadline = time.monotonic() + 20
        while not self.value(f"bool({condition})"):
            if time.monotonic() > deadline:
                raise TimeoutError(f"Still false in the kernel: {condition}")
            time.sleep(0.05)

    def show(self, call, *, state="done"):
        """Make `explorer = <call>` the notebook's only cell, and return the widget's locator."""
        # All of them: a box or link that holds a closed widget keeps a reload from restoring any.
        self.execute("import ipywidgets; ipywidgets.Widget.close_all()")
        self.page.evaluate("""() => {
            const cells = jupyterapp.shell.currentWidget.content.model.sharedModel;
            cells.deleteCellRange(0, cells.cells.length);
        }""")
        self.run_cell(f"explorer = {call}\nexplorer")
        self.page.locator(f".xw[data-state={state}]").wait_for(timeout=PATIENCE_SECONDS * 1000)
        return self.page.locator(".xw")

    def show_again(self, name):
        """Replace the last cell's output, without the undo history that a new cell would keep."""
        self.page.evaluate(RERUN_CELL, name)

    def restart_kernel(self):
        self.page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self._wait_for_kernel()
        self.execute(self.set_up)

    def set_theme(self, name):
        self.command("apputils:change-theme", theme=f"JupyterLab {name.title()}")
        themed = self.page.locator(f"body[data-jp-theme-name='JupyterLab {name.title()}']")
        themed.wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def reload(self):
        self.command("docmanager:save")
        self.page.reload()
        self._wait_for_kernel()

    def _wait_for_kernel(self):
        self.page.wait_for_function(KERNEL_READY, timeout=PATIENCE_SECONDS * 1000)
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")


def _printed(outputs):
    for output in outputs:
        if "traceback" in output:
            raise RuntimeError("The kernel raised:\n" + "\n".join(output["traceback"]))
    return "".join("".join(output["text"]) for output in outputs if output.get("name") == "stdout")


def confined(home):
    """Write an empty notebook and Lab's settings, and return an environment confined to them."""
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"cells": [], "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    (home / NOTEBOOK).write_text(json.dumps(notebook))
    for plugin, settings in SETTINGS.items():
        path = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    return os.environ | {
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "JUPYTER_TOKEN": secrets.token_hex(16),
        "IPYTHONDIR": str(home / "ipython"),
        "XAIWIDGETS_CACHE_DIR": str(home / "cache"),
    }


@contextmanager
def serving(command, home, environment, is_ready):
    """Run `python -m <command>` in `home` for as long as the block lasts."""
    log = home / "server.log"
    with log.open("w") as stream:
        process = subprocess.Popen(
            [sys.executable, "-m", *command],
            cwd=home,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=subprocess.STDOUT,
        )
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield
    finally:
        process.terminate()
        process.wait()


@contextmanager
def server(home):
    command = [
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]

    def announcement():
        return "".join(path.read_text() for path in (home / "runtime").glob("jpserver-*.json"))

    with serving(command, home, confined(home), lambda: announcement().endswith("}")):
        info = json.loads(announcement())
        yield f"http://127.0.0.1:{info['port']}/lab/tree/{NOTEBOOK}?token={info['token']}"


@contextmanager
def open_lab(*, width=1400, height=2000, pixel_ratio=1):
    with tempfile.TemporaryDirectory() as home, chromium() as browser, server(Path(home)) as url:
        page = browser.new_page(
            viewport={"width": width, "height": height}, device_scale_factor=pixel_ratio
        )
        yield Lab(page, url)
        page.close()
