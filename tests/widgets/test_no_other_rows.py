"""Nothing that leaves the kernel holds what only the reference has."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from widgets.reading import ask, finished, page_contents, part

import xaiwidgets as xw
from xaiwidgets._inputs.own_levels import without_other_levels
from xaiwidgets._study.study import analysis_of
from xaiwidgets._widgets.shared.still import mime_bundle

pytestmark = pytest.mark.filterwarnings("ignore")
SECRET, NUMBER = "Aardvark", 7654321.25


def table(secret=SECRET, usual=("own", "rent"), dtype=None):
    generator = np.random.default_rng(0)
    home = [*np.resize(np.array(usual, object), 60)]
    home[0] = secret  # the first of the reference, and so perhaps the first code
    frame = pd.DataFrame({"home": pd.Series(home, dtype=dtype)})
    frame["age"], frame["debt"] = generator.normal(size=(2, 60))
    frame.loc[0, "debt"] = NUMBER
    return frame


def model(rows):
    rents = np.asarray(rows["home"].to_list(), object) == "rent"
    return np.tanh(rows["age"].to_numpy() + rents) + np.tanh(rows["debt"].to_numpy())


def evaluate(frame, explainers=("shap", "lime"), model=model, **options):
    return xw.evaluate(model, frame[30:], list(explainers), **{"reference": frame} | options)


def picky(rows):
    """It fails only on the many mixed rows of the check."""
    if len(rows) > 200 and SECRET in set(rows["home"]):
        raise KeyError(f"no tariff for {SECRET}")
    return model(rows)


def ones(model, rows):
    return np.tanh(rows["age"].to_numpy())[:, None] * np.ones(3)


def failing(model, rows):
    raise KeyError(f"no tariff for {SECRET}")


STUDIES = {
    "an explainer's error": lambda: evaluate(table(), ["shap", failing]),
    "a warning": lambda: evaluate(table(usual=("aardvark", "rent"))),
    "text": lambda: evaluate(table()),
    "category": lambda: evaluate(table(dtype="category")),
    "declared alone": lambda: evaluate(table(dtype="category")[1:], reference=None),
    "coded by numbers": lambda: evaluate(table(7654321, (1, 2), "category")),
    "polars": lambda: evaluate(pl.from_pandas(table())),
    "background": lambda: evaluate(
        table(), [xw.explainers.SHAP(background=table()[:5])], reference=None
    ),
    "changed copies": lambda: evaluate(table(), neighbours=xw.neighbours.Perturbed()),
    "the model's error": lambda: evaluate(table(), [ones], picky),
}


def leaks(content):
    content = content if isinstance(content, bytes) else content.encode()
    marks = [SECRET.encode(), b"7654321", b"7,654,321", np.float64(NUMBER).tobytes()]
    return [mark for mark in marks if mark in content]


@pytest.mark.parametrize("make", STUDIES.values(), ids=STUDIES)
def test_no_export_holds_what_only_other_rows_have(make, explore, tmp_path):
    study = make()
    explorer = explore(study)
    finished(explorer)
    explorer.save_html(tmp_path / "page.html")
    study.report(tmp_path / "report.html", rows=True)
    found = {
        "page": json.dumps(page_contents(tmp_path / "page.html")[0]["parts"]),
        "state": pickle.dumps(explorer.get_state()),
        "still": mime_bundle(explorer._still()._replace(figure=None), "id")["text/html"],
        "report with rows": (tmp_path / "report.html").read_bytes(),
        "shap": pickle.dumps(study.to_shap(next(iter(study.attributions)))),
    }
    for kind in ("svg", "csv", "tex", "txt", "report"):
        found[kind] = ask(explorer, kind="export", format=kind)["bytes"].tobytes()
    assert {name: leaks(content) for name, content in found.items() if leaks(content)} == {}


def test_nor_does_a_comparison():
    study = evaluate(table())
    comparison = xw.compare({"old": study, "new": study})
    try:
        comparison._for_page()
        assert not leaks(pickle.dumps(comparison.get_state()))
    finally:
        comparison.close()


def test_nor_does_a_warning_in_a_saved_study(tmp_path):
    STUDIES["a warning"]().save(tmp_path / "study.xaiw")
    assert not leaks((tmp_path / "study.xaiw").read_bytes())


def shown(overview, values):
    return [overview["features"][0]["levels"][int(code)] for code in values["flat"][::3]]


def test_the_rows_keep_their_own_categories(explore):
    overview = part(explore(evaluate(table())), "overview")
    assert shown(overview, overview["values"]) == table()["home"][30:].tolist()


def test_a_category_that_a_changed_copy_has_is_named(explore):
    moved = xw.neighbours.Perturbed(lambda rows: rows.assign(home=SECRET))
    explorer = explore(evaluate(table(), ["occlusion"], neighbours=moved))
    finished(explorer)
    pair = ask(explorer, kind="pair", name="occlusion", r=explorer.r, row=0, other=None)
    assert shown(part(explorer, "overview"), pair["point"]["values"]) == ["own", SECRET]


def test_a_message_loses_only_the_other_categories():
    data = analysis_of(evaluate(table("rent a"), ["occlusion"])).record.data
    said = without_other_levels("'rent' or 'rent a', in 'home'; rent a flat", data)
    assert said == "'rent' or a category of other rows, in 'home'; rent a flat"
