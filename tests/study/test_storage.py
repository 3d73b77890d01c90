import dataclasses
import datetime as dt
import json
import pickle
from decimal import Decimal
from pathlib import Path
from uuid import UUID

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


def contents(study):
    record = dataclasses.asdict(study._analysis.record)
    # The form of X, and the outputs near it, are written down on saving.
    return record | {
        "form": None,
        "probed": None,
        "data": record["data"] | {"source": None, "index": None},
    }


def test_everything_comes_back(study, path):
    loaded = xw.load(str(path))
    assert [file.name for file in path.parent.iterdir()] == ["study.xw"]
    assert loaded.summary().equals(study.summary())
    assert loaded.worst_pairs("lime").equals(study.worst_pairs("lime"))
    assert repr(loaded) == repr(study)
    np.testing.assert_equal(contents(loaded), contents(study))
    assert loaded.to_frame("lime").equals(study.to_frame("lime"))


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


DAYS = [dt.date(2024, 3, k) for k in (1, 2, 3)]
INDEXES = {
    "dates": pd.Index(DAYS, name=7),
    "periods": pd.period_range("2024-01", periods=3, freq="Q-MAR", name=("a", 1)),
    "object integers": pd.Index([3, 2**70, np.int64(1)], dtype=object),
    "mixed": pd.Index([1, "1", None], dtype=object),
    "text": pd.Index(["a", "b\0", "2024-01-01"]),
    "nullable": pd.Index([1, pd.NA, 3], dtype="Int64"),
    "categories": pd.CategoricalIndex([3, 1, 3]),
    "intervals": pd.interval_range(0, 3),
    "tuples": pd.Index([(1, "a"), (2, DAYS[0]), ()], tupleize_cols=False),
    "times": pd.Index([dt.time(9), dt.timedelta(1, 2, 3), dt.datetime(2024, 3, 1, tzinfo=dt.UTC)]),
    "exact numbers": pd.Index([Decimal("0.10"), UUID(int=5), b"\xff"]),
    "levels": pd.MultiIndex.from_arrays([DAYS, pd.period_range("2024", periods=3, freq="M")]),
    "offset": pd.date_range("2024-03-01T00:00+02:00", periods=3),
    "durations": pd.to_timedelta([1, 2, 3], "h"),
}


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_an_index_comes_back_with_equal_labels(index, tmp_path):
    X = pd.DataFrame(normal_rows(3, 2), index)
    xw.Study(X, {"e": X.to_numpy()}).save(tmp_path / "study")
    pd.testing.assert_index_equal(xw.load(tmp_path / "study").to_frame("e").index, index)


SPOILT = {
    "p must be": lambda manifest, arrays: manifest.update(p="nan"),
    "at least 1": lambda manifest, arrays: manifest.update(p="0.5"),
    "attributions.*NaN": lambda manifest, arrays: arrays["attributions_0"].fill(np.nan),
    "attributions.*shape": lambda manifest, arrays: arrays.update(
        attributions_0=arrays["attributions_0"][:, :1]
    ),
    "outputs holds NaN": lambda manifest, arrays: arrays["outputs"].fill(np.inf),
    "y has shape": lambda manifest, arrays: arrays.update(y=arrays["y"][:5]),
    "targets must hold": lambda manifest, arrays: arrays["targets"].fill(9),
    "unknown field 'colour'": lambda manifest, arrays: manifest.update(colour="red"),
    "'stray' is missing or unknown": lambda manifest, arrays: arrays.update(stray=np.ones(2)),
    "lacks 'p'": lambda manifest, arrays: manifest.pop("p"),
}


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("cause", SPOILT)
def test_a_file_that_makes_no_sense_is_refused_with_the_cause(cause, version, tmp_path):
    with np.load(Path(__file__).parent / "saved" / f"version-{version}-network.xaiw") as archive:
        arrays = dict(archive)
    manifest = json.loads(arrays["manifest"].tobytes())
    SPOILT[cause](manifest, arrays)
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    files.write_arrays(tmp_path / "spoilt", arrays)
    with pytest.raises(ValueError, match=cause):
        xw.load(tmp_path / "spoilt")
