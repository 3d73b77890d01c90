from pathlib import Path
from urllib.parse import urlsplit

import pytest
from browser.lab import open_lab
from playwright.sync_api import expect

pytest.register_assert_rewrite("browser.actions")
expect.set_options(timeout=20_000)

SET_UP = f"""
import sys, time
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
import ipywidgets, numpy as np, xaiwidgets as xw
from widgets import cases
"""


@pytest.fixture(scope="session")
def shared_lab():
    with open_lab() as lab:
        lab.set_up = SET_UP
        lab.execute(SET_UP)
        yield lab


@pytest.fixture
def lab(shared_lab):
    """JupyterLab. Any test fails if the page threw, or asked for anything beyond loopback."""
    yield shared_lab
    errors, requests = shared_lab.errors[:], shared_lab.requests[:]
    shared_lab.errors.clear()
    shared_lab.requests.clear()
    # anywidget loads the bundle from a blob, which tells its errors from JupyterLab's own.
    assert not [error for error in errors if "blob:" in error]
    assert {urlsplit(url).hostname for url in requests} <= {"127.0.0.1", None}
    expect(shared_lab.page.get_by_text("panel could not be drawn")).to_have_count(0)
