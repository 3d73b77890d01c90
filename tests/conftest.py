import pytest
from hypothesis import settings

from xaiwidgets._runtime.cache import MEMORY

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# These install, train, launch programs or run other libraries' slow explainers throughout.
# Elsewhere, mark a slow test itself.
SLOW = (
    "browser/",
    "examples/",
    "packaging/",
    "explainers/test_against_libraries.py",
    "test_cli.py",
    "test_docs.py",
    "test_notebooks.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(SLOW):
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def _cache_away_from_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XAIWIDGETS_CACHE_DIR", str(tmp_path_factory.mktemp("shared-cache")))
        yield


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    """An empty cache for this test alone."""
    folder = tmp_path / "cache"
    monkeypatch.setenv("XAIWIDGETS_CACHE_DIR", str(folder))
    MEMORY.clear()
    return folder
