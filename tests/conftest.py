import pytest
from hypothesis import settings

from xaiwidgets._runtime.cache import MEMORY

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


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
