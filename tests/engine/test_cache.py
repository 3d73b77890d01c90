import errno
import subprocess
import sys
import textwrap
import warnings

import numpy as np
import pytest
import torch
from references import network, normal_rows
from sklearn.ensemble import RandomForestClassifier

import xaiwidgets as xw
from xaiwidgets._engine import chunks
from xaiwidgets._runtime import disk
from xaiwidgets._runtime.cache import MEMORY
from xaiwidgets.explainers import LIME, IntegratedGradients

X = normal_rows(40, 3)
pytestmark = pytest.mark.usefixtures("cache_folder")


@pytest.fixture
def explained(monkeypatch):
    """The label of each row that an explainer really ran on."""
    labels, honest = [], chunks.explain_chunk

    def counting(work, item):
        result = honest(work, item)
        labels.extend([item[0]] * len(item[1]))
        return result

    monkeypatch.setattr(chunks, "explain_chunk", counting)
    return labels


def lime(model, rows=X, **options):
    return xw.evaluate(model, rows, ["lime"], **options).attributions["lime"]


def test_only_new_explainers_run(explained):
    first = xw.evaluate(network(3), X, ["ig", "lime"])
    explained.clear()
    again = xw.evaluate(network(3), X.copy(), {"other name": "ig", "lime": LIME()}, p=1)
    assert explained == []
    np.testing.assert_array_equal(again.attributions["other name"], first.attributions["ig"])
    MEMORY.clear()
    xw.evaluate(network(3), X, ["ig", "shap", "lime"])
    assert explained == ["shap"] * 40


def test_scaling_does_not_reach_the_cached_values():
    raw = lime(network(3))
    for _ in range(2):
        np.testing.assert_allclose(lime(network(3), scale="standard"), raw * X.std(axis=0))


@pytest.mark.slow
def test_a_new_process_explains_nothing():
    script = """
        import numpy as np, torch, xaiwidgets as xw
        from sklearn.ensemble import RandomForestClassifier
        from xaiwidgets._engine import chunks
        ran, honest = [], chunks.explain_chunk
        chunks.explain_chunk = lambda work, item: ran.append(item[0]) or honest(work, item)
        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layer, self.names = torch.nn.Linear(3, 2), {"a", "b", "c"}
            def forward(self, x):
                return self.layer(x).tanh() if "a" in {"a", "z", "q"} else x
        torch.manual_seed(0)
        X = np.random.default_rng(0).normal(size=(20, 3))
        forest = RandomForestClassifier(3, random_state=0).fit(X, X[:, 0] > 0)
        for model in (Net(), forest, lambda Z: forest.predict_proba(Z) + np.sin(Z[:, :1])):
            xw.evaluate(model, X, ["lime"])
        print(len(ran))
    """
    counts = [
        int(subprocess.check_output([sys.executable, "-c", "\n" * k + textwrap.dedent(script)]))
        for k in range(2)
    ]
    assert counts[0] >= 3
    assert counts[1] == 0


class Adjustable(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.inner, self.gain, self.far = network(3), 1.0, 1e3

    def forward(self, x):
        return self.inner(self.gain * x) + torch.relu(x[:, :1] - self.far)


def retrain(model, monkeypatch):
    model.inner[0].weight.data[0, 0] += 1e-3


def edit_attribute(model, monkeypatch):
    model.gain = 1.01


def edit_attribute_that_acts_off_the_data(model, monkeypatch):
    model.far = 50.0


def edit_forward_but_not_its_values(model, monkeypatch):
    def forward(self, x):
        x = torch.cat([x[:, :1].detach(), x[:, 1:]], dim=1)
        return self.inner(self.gain * x) + torch.relu(x[:, :1] - self.far)

    monkeypatch.setattr(Adjustable, "forward", forward)


def add_gradient_hook(model, monkeypatch):
    model.inner[1].register_full_backward_hook(lambda module, inner, outer: (inner[0].relu(),))


@pytest.mark.filterwarnings("ignore:.*completeness")
@pytest.mark.parametrize(
    "edit",
    [
        retrain,
        edit_attribute,
        edit_attribute_that_acts_off_the_data,
        edit_forward_but_not_its_values,
        add_gradient_hook,
    ],
)
def test_an_edited_network_is_never_stale(edit, monkeypatch):
    def run(**options):
        explainers = [IntegratedGradients(baseline=[60, 0, 0])]
        return xw.evaluate(model, X, explainers, target=0, **options).attributions["ig"]

    model = Adjustable()
    before = run()
    edit(model, monkeypatch)
    after = run()
    assert not np.array_equal(after, before)
    np.testing.assert_array_equal(after, run(cache=False))


def test_a_model_that_reads_a_file_is_never_stale(tmp_path):
    file = tmp_path / "edge.txt"

    def model(Z):
        return np.maximum(Z[:, 0], float(file.read_text()))

    file.write_text("-100")
    before = lime(model)
    file.write_text(str(X[:, 0].min()))  # the outputs on X stay the same
    assert not np.array_equal(lime(model), before)


def test_refitting_and_other_inputs_are_never_stale(explained):
    forest = RandomForestClassifier(3, random_state=0).fit(X, X[:, 0] > 0)
    lime(forest)
    moved = X.copy()
    moved[5, 1] += 1e-9
    for run in [
        lambda: lime(forest, moved),
        lambda: lime(forest, seed=1),
        lambda: lime(forest, target=False),
        lambda: lime(forest, output="logit"),
        lambda: xw.evaluate(forest, X, [LIME(sigma=0.5)]),
        lambda: lime(forest.fit(X, X[:, 1] > 0)),
    ]:
        explained.clear()
        run()
        assert len(explained) == 40


def test_a_model_that_counts_its_calls_is_still_cached(explained):
    calls = []

    def model(Z):
        calls.append(len(Z))
        return np.sin(Z).sum(axis=1)

    lime(model), lime(model)
    assert len(explained) == 40


def test_a_function_is_cached_only_under_its_own_key(explained):
    def mine(model, X):
        return X * factor

    for factor, key, runs in [(1, None, 1), (2, None, 2), (3, "v1", 3), (3, "v1", 3), (4, "v2", 4)]:
        mine.cache_key = key
        study = xw.evaluate(network(3), X, [mine])
        np.testing.assert_array_equal(study.attributions["mine"], X * factor)
        assert len(explained) == 40 * runs


@pytest.mark.parametrize("damage", ["truncate", "flip", "empty", "swap"])
def test_damaged_entries_are_recomputed(damage, cache_folder, explained):
    expected = xw.evaluate(network(3), X, ["ig", "lime"]).attributions
    entries = {path: path.read_bytes() for path in cache_folder.iterdir()}
    contents = list(entries.values())
    for k, (path, content) in enumerate(entries.items()):
        flipped = content[:300] + bytes([content[300] ^ 1]) + content[301:]
        changes = {"truncate": content[:-9], "flip": flipped, "empty": b"", "swap": contents[k - 1]}
        path.write_bytes(changes[damage])
    for _ in range(2):
        MEMORY.clear()
        found = xw.evaluate(network(3), X, ["ig", "lime"]).attributions
        np.testing.assert_equal(dict(found), dict(expected))
        assert len(explained) == 160


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_refuses_costs_one_warning(code, monkeypatch, explained):
    def refuse(path, arrays):
        raise OSError(code, "refused")

    monkeypatch.setattr(disk, "write_arrays", refuse)
    with pytest.warns(UserWarning, match="cannot be written") as caught:
        study = xw.evaluate(network(3), X)
    assert len(caught) == 1
    assert len(study.attributions) == 4
    with warnings.catch_warnings(action="error"):
        xw.evaluate(network(3), X)
    assert len(explained) == 160


def test_a_folder_that_cannot_be_made_costs_a_warning(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="cannot be written"):
        assert lime(network(3), cache=tmp_path / "file" / "cache").shape == X.shape


def test_no_cache_writes_nothing(cache_folder, explained):
    lime(network(3), cache=False), lime(network(3), cache=False)
    assert len(explained) == 80
    assert not cache_folder.exists()


def test_the_folder_stays_bounded_and_keeps_what_is_used(tmp_path, monkeypatch):
    monkeypatch.setenv("XAIWIDGETS_CACHE_MB", "0.1")
    (tmp_path / "thesis.tex").write_text("x" * 200_000)
    cache = disk.DiskCache(tmp_path)
    for k in range(40):
        cache.put(f"k{k}", {"a": np.zeros(1000)})
        assert cache.get("k0") is not None
        assert cache.usage()[1] <= 100_000
    assert cache.get("k1") is None
    assert cache.clear()[0] >= 8
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_an_interrupted_run_resumes(explained, monkeypatch):
    def model(Z):
        return np.sin(Z).prod(axis=1)

    rows, counting = normal_rows(200, 3), chunks.explain_chunk

    def interrupted(work, item):
        if len(explained) > 100:
            raise KeyboardInterrupt
        return counting(work, item)

    with monkeypatch.context() as patch:
        patch.setattr(chunks, "explain_chunk", interrupted)
        with pytest.raises(KeyboardInterrupt):
            lime(model, rows)
    assert 100 < len(explained) < 200
    MEMORY.clear()
    resumed = lime(model, rows)
    assert len(explained) == 200
    np.testing.assert_array_equal(resumed, lime(model, rows, cache=False))


def test_long_passes_over_the_pairs_are_stored_too(monkeypatch):
    from xaiwidgets.neighbours import _space as pairs

    monkeypatch.setattr(pairs, "_STORE_FROM_SECONDS", 0)
    first = xw.evaluate(network(3), X, ["ig"])
    expected = first.summary(), first.worst_pairs("ig")
    MEMORY.clear()
    monkeypatch.setattr(pairs, "scan_pairs", None)
    monkeypatch.setattr(pairs, "median_distance", None)
    again = xw.evaluate(network(3), X, ["ig"])
    assert again.summary().equals(expected[0])
    assert again.worst_pairs("ig").equals(expected[1])


def test_faithfulness_is_stored_and_follows_the_target_and_the_attributions(monkeypatch):
    from xaiwidgets._checks import faithfulness

    def check(scale=1.0, **options):
        given = {"ig": "ig", "own": np.tanh(scale * X)}
        return xw.evaluate(network(3), X, given, **options).faithfulness()

    first = check(target=0)
    for changed in ({"target": 1}, {"target": 0, "scale": 3.0}, {"target": 0, "seed": 1}):
        assert check(**changed).equals(check(**changed, cache=False))
        assert not check(**changed).equals(first)
    MEMORY.clear()
    for slow in ("judge", "_drops"):
        monkeypatch.setattr(faithfulness, slow, lambda *_: pytest.fail("computed again"))
    assert check(target=0).equals(first)


@pytest.mark.parametrize("shown", [True, False])
def test_long_work_shows_a_bar(shown, monkeypatch, capsys):
    monkeypatch.setattr("xaiwidgets._runtime.progress._QUIET_SECONDS", 0)
    lime(network(3), progress=shown)
    assert ("Explaining with lime" in capsys.readouterr().err) == shown


def test_a_model_that_is_a_key_of_its_own_state_has_a_key(cache_folder):
    class Scaled:
        def __init__(self, factor):
            self.factors, self.peers = {self: factor}, {self}

        def __call__(self, rows):
            return rows.sum(axis=1) * sum(self.factors.values())

    rows = normal_rows(20, 2)
    for factor in (1, 2):
        found = xw.evaluate(Scaled(factor), rows, ["occlusion"]).attributions["occlusion"]
        np.testing.assert_allclose(found, factor * rows)
