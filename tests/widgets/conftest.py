import pytest
from widgets import cases

import xaiwidgets as xw


@pytest.fixture
def explore():
    """`xw.explore`, with every widget closed afterwards."""
    opened = []

    def explore(*arguments, **options):
        if len(arguments) > 1:
            options.setdefault("cache", False)
        opened.append(xw.explore(*arguments, **options))
        return opened[-1]

    yield explore
    cases.Gate.opened.set()
    for explorer in opened:
        explorer.close()
