import gc
import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from widgets import image_cases as cases
from widgets.image_cases import IMAGE, NAMES, TILES, Counter
from widgets.reading import part

import xaiwidgets as xw
from xaiwidgets._widgets.shared.still import mime_bundle

TOP = int(cases.without().argmax())


@pytest.fixture
def widget():
    opened = cases.widget()
    yield opened
    Counter.gate.set()
    opened.close()


def explanation(model, image, **options):
    opened = xw.explore_image(model, image, **options)
    try:
        return opened.explanation
    finally:
        opened.close()


def join_workers():
    for thread in threading.enumerate():
        if thread.name == "xaiwidgets-image":
            thread.join(30)
            assert not thread.is_alive()


def test_k_sigma_and_class_refit_without_calling_the_model(widget):
    assert widget.explanation.target == NAMES[TOP]
    for k, sigma, column in [(2, 3.0, TOP), (5, 20.0, 1), (40, 5.0, 4)]:
        before = Counter.images
        widget.k, widget.sigma, widget.target = k, sigma, NAMES[column]
        found = widget.explanation
        assert Counter.images == before
        truth = cases.true_weights(found.masks, found.regions, sigma, column)
        assert len(truth) == min(k, 9)
        assert found.weights[found.regions] == pytest.approx(truth)
        sent = part(widget, "fit")
        assert sent["weights"][sent["ks"].index(k)] == pytest.approx(found.weights)


def test_more_samples_run_only_the_new_copies(widget):
    first, before = widget.explanation, Counter.images
    widget.samples = 300
    np.testing.assert_array_equal(widget.explanation.masks[:200], first.masks)
    widget.samples = 200
    np.testing.assert_array_equal(widget.explanation.weights, first.weights)
    assert Counter.images == before + 100


def test_hiding_asks_the_model_and_new_segments_show_everything(widget):
    widget.hidden = {4, 0}
    probe = part(widget, "probe", lambda probe: probe and probe["hidden"] == [0, 4])
    assert probe["outputs"] == pytest.approx(cases.without(0, 4))
    widget.segments = 4
    assert widget.hidden == []
    assert 2 <= len(widget.explanation.weights) <= 6
    widget.segments = None
    np.testing.assert_array_equal(widget.explanation.superpixels, TILES)


def test_a_network_gets_its_own_layout_and_is_left_as_it_was():
    layers = [torch.nn.Conv2d(3, 2, 3), torch.nn.BatchNorm2d(2), torch.nn.Flatten()]
    network = torch.nn.Sequential(*layers, torch.nn.Linear(200, 3)).train()
    image = torch.tensor(np.stack([IMAGE, -IMAGE, IMAGE.T]), dtype=torch.float32)
    found = explanation(network, image, samples=50, segments=9, output="probability")
    assert found.attributions.shape == (3, 12, 12)
    assert network.training
    assert not network[1].running_mean.any()
    assert found.outputs[0] == pytest.approx(network.eval()(image[None]).softmax(1).max().item())


def test_a_failing_model_is_reported_and_fewer_samples_recover():
    def fragile(images):
        return np.where(images.mean(axis=(1, 2)) < 0.1, np.nan, images.mean(axis=(1, 2)))

    opened = xw.explore_image(fragile, IMAGE, segments=TILES, fill=0)
    with pytest.raises(ValueError, match="NaN or infinity when some superpixels are hidden"):
        _ = opened.explanation
    assert "another fill=" in part(opened, "status")["error"]
    opened.samples = 4
    assert len(opened.explanation.outputs) == 4
    assert part(opened, "status")["state"] == "done"
    opened.close()


def test_closing_stops_the_model_and_frees_the_widget(monkeypatch):
    busy = cases.widget()
    assert busy.explanation.regions
    # The model is held in the first batch of the new samples, until the widget is closed.
    entered, closed, before = threading.Event(), threading.Event(), Counter.images
    gate = SimpleNamespace(wait=lambda seconds: entered.set() or closed.wait(seconds))
    monkeypatch.setattr(Counter, "gate", gate)
    busy.samples = 100_000
    assert entered.wait(30)
    busy.close()
    closed.set()
    join_workers()
    assert 0 < Counter.images - before < 5000
    with pytest.raises(RuntimeError, match="closed"):
        _ = busy.explanation
    busy = weakref.ref(busy)
    gc.collect()
    assert busy() is None


def test_a_page_keeps_to_its_budget_with_many_superpixels_and_classes(tmp_path):
    generator = np.random.default_rng(0)
    slopes = generator.normal(size=(1600, 300))
    opened = xw.explore_image(
        lambda images: np.tanh(images.reshape(-1, 1600) @ slopes / 20),
        generator.random((40, 40)),
        segments=np.kron(np.arange(400).reshape(20, 20), np.ones((2, 2))),
        samples=500,
    )
    opened.save_html(tmp_path / "page.html")
    saved = opened._for_page()["saved"]
    opened.close()
    assert (len(saved["sigmas"]), len(saved["classes"])) == (11, 1)
    assert (tmp_path / "page.html").stat().st_size < 3e6


def test_the_still_shows_the_chosen_regions(widget):
    still, found = widget._still(), widget.explanation
    assert still.table.loc["weight"].to_dict() == {k: found.weights[k] for k in found.regions}
    assert [text.get_text() for text in still.figure.axes[2].texts] == list(map(str, found.regions))
    assert "image/png" in mime_bundle(still, "id")
    assert NAMES[TOP] in still.text


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.stack([IMAGE] * 7), {}, "From a batch, pass one"),
        (IMAGE * np.nan, {}, "image holds NaN"),
        (IMAGE[:10], {}, r"model failed on the image.*\(1, 10, 12\)"),
        (IMAGE, {"class_names": ["a"]}, "one name for each of the model's 5"),
        (IMAGE, {"target": "cat"}, "target must be one of"),
        (IMAGE, {"k": 0}, "k must be"),
        (IMAGE, {"samples": 10**9}, "at most 100,000"),
    ],
)
def test_bad_arguments_are_named(image, options, message):
    with pytest.raises(ValueError, match=message):
        xw.explore_image(cases.model, image, **options)


def test_bad_traits_are_refused(widget):
    for name, value in [("k", 1.5), ("sigma", 0), ("hidden", [9]), ("segments", 1), ("target", 7)]:
        with pytest.raises((TypeError, ValueError), match=f"{name} must"):
            setattr(widget, name, value)
    with pytest.raises(ValueError, match="at most 100,000"):
        widget.set_state({"samples": 100_001})  # as the browser does
    assert widget.samples == 200
