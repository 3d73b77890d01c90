import json
import pickle

import numpy as np
import pandas as pd
import pytest
from references import network, normal_rows

import xaiwidgets as xw
from xaiwidgets._runtime import files


@pytest.fixture(scope="module")
def study():
    index = pd.MultiIndex.from_arrays(
        [pd.date_range("2024-03-01", periods=30, tz="Europe/Paris"), list("abc") * 10],
        names=["day", None],
    )
    X = pd.DataFrame(normal_rows(30, 2), index, ["température", "</script>"])
    explainers = {"../odd/label": "ig", "lime": "lime", "broken": lambda model, X: 1 / 0}
    with pytest.warns(UserWarning, match="broken"):
        return xw.evaluate(
            network(2), X, explainers, y=list("xyz") * 10, p=np.inf, scale="standard"
        )


@pytest.fixture
def path(study, tmp_path):
    study.save(tmp_path / "study.xw")
    return tmp_path / "study.xw"


def test_everything_comes_back(study, path):
    loaded = xw.load(str(path))
    assert [file.name for file in path.parent.iterdir()] == ["study.xw"]
    assert loaded.summary().equals(study.summary())
    assert loaded.worst_pairs("lime").equals(study.worst_pairs("lime"))
    assert repr(loaded) == repr(study)
    for name, value in vars(study._record).items():
        again = getattr(loaded._record, name)
        if name == "data":
            assert again.index.equals(value.index)
            assert again.feature_names == value.feature_names
        else:
            np.testing.assert_equal(*(vars(v) if name == "surface" else v for v in (again, value)))


def test_the_file_holds_no_pickle(path):
    with np.load(path, allow_pickle=False) as archive:
        assert all(archive[name].dtype != object for name in archive)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file_is_refused(path, share):
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(ValueError, match="truncated or damaged"):
        xw.load(path)


def test_a_changed_byte_is_refused_or_harmless(study, path):
    content, refused = path.read_bytes(), 0
    for place in range(0, len(content), len(content) // 150):
        path.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        try:
            loaded = xw.load(path)
        except ValueError:
            refused += 1
        else:
            np.testing.assert_equal(dict(loaded.attributions), dict(study.attributions))
    assert refused > 100


@pytest.mark.parametrize("kind", ["npz", "pickle", "text"])
def test_a_foreign_file_is_refused(tmp_path, kind):
    with (tmp_path / "other").open("wb") as file:
        if kind == "npz":
            np.savez(file, manifest=np.arange(3))
        else:
            file.write(pickle.dumps({"a": 1}) if kind == "pickle" else b"a,b\n1,2\n")
    with pytest.raises(ValueError, match="not a study saved by xaiwidgets"):
        xw.load(tmp_path / "other")


def test_a_newer_file_asks_for_an_upgrade(path):
    manifest = json.dumps({"format": "xaiwidgets-study", "version": 99}).encode()
    files.write_arrays(path, {"manifest": np.frombuffer(manifest, np.uint8)})
    with pytest.raises(ValueError, match=r"version 99.*Upgrade"):
        xw.load(path)


def test_a_failed_save_keeps_the_old_file(study, path, monkeypatch):
    before = path.read_bytes()

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(files.os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        xw.Study([0, 1], {"e": [0, 1]}).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
