import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from jupyterlab.labapp import LabApp

import xaiwidgets as xw
from xaiwidgets import _cli
from xaiwidgets._runtime.disk import DiskCache

TOUR = Path(__file__).parents[1] / "notebooks" / "01-tour.ipynb"
COMMAND = [sys.executable, "-m", "xaiwidgets"]


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XAIWIDGETS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def printed(capsys):
    def run(*arguments):
        assert _cli.main(arguments) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture
def lab_arguments(monkeypatch):
    """Collects what JupyterLab would be started with, and does not start it."""
    arguments = []

    def record(argv):
        arguments.extend(argv)

    monkeypatch.setattr(LabApp, "launch_instance", record)
    return arguments


def test_version():
    output = subprocess.check_output([*COMMAND, "--version"], text=True)

    assert output == f"xaiwidgets {xw.__version__}\n"


def test_no_command_lists_the_commands(printed):
    assert "{lab,demo,reproduce,cache}" in printed()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["serve"], "invalid choice: 'serve'"),
        (["demo", "cifar"], "breast_cancer"),
        (["demo", "--port", "1"], "error"),
        (["cache", "empty"], "invalid choice: 'empty'"),
        (["lab", "one", "two"], "unrecognized arguments: two"),
    ],
)
def test_bad_arguments_get_the_usage(arguments, complaint, capsys):
    with pytest.raises(SystemExit) as stop:
        _cli.main(arguments)

    assert stop.value.code == 2
    assert complaint in capsys.readouterr().err


def test_demo_prints_the_scores_answers_and_verdict_of_iris(printed):
    output = printed("demo")

    model, X, y = xw.examples.load("iris")
    study = xw.evaluate(model, X, y=y)
    summary = study.summary()
    columns = ["normalised_astuteness", "locality", "mean_ratio", "max_ratio"]
    assert output.startswith(f"iris: 150 rows\n{summary.loc['ig', 'pairs']:,} pairs")
    assert re.search("normalised astuteness +locality +mean ratio +max ratio", output)
    for name in ["ig", "smoothgrad", "lime", "shap"]:
        shown = re.search(rf"^{name} +([\d. ]+)$", output, re.MULTILINE)[1].split()
        expected = [summary.loc[name, column] for column in columns]
        assert list(map(float, shown)) == pytest.approx(expected, abs=1e-4)

    assert re.search("question +right +error +reasons +noise +locality", output)
    for name, one in study.correctness().iterrows():
        shown = re.search(rf"^{name} +{one.question} +{one.right} +(.+)$", output, re.MULTILINE)[1]
        shares = 100 * one[["error", "reasons", "noise"]]
        *percents, locality = map(float, shown.replace("%", "").split())
        assert percents == pytest.approx(shares.tolist(), abs=0.06)
        assert locality == pytest.approx(summary.loc[name, "locality"], abs=0.006)
    assert " ".join(output.split()).endswith(" ".join(str(study.verdict()).split()))


def test_demo_explains_500_digits_and_says_so(printed, monkeypatch):
    X = np.random.default_rng(0).uniform(size=(5000, 2, 2))
    explained, real_evaluate = [], xw.evaluate

    def evaluate(model, X, y):
        explained.append((len(X), len(y)))
        return real_evaluate(lambda X: (X**2).sum(axis=(1, 2)), X, {"gradient": 2 * X})

    monkeypatch.setattr(_cli, "load", lambda name: (None, X, np.zeros(len(X))))
    monkeypatch.setattr(xw, "evaluate", evaluate)

    assert "the first 500 of 5,000 digits" in printed("demo", "mnist")
    assert explained == [(500, 500)]


def test_ctrl_c_ends_cleanly(monkeypatch, capsys):
    monkeypatch.setattr(
        xw, "evaluate", lambda *_, **__: signal.default_int_handler(signal.SIGINT, None)
    )

    assert _cli.main(["demo", "xor"]) == 130
    assert capsys.readouterr().err.endswith("Interrupted.\n")


@pytest.mark.parametrize("spelling", ["clear", "--clear"])
def test_cache_shows_and_clears_what_a_study_left(spelling, printed, tmp_path):
    assert re.search(r"Entries +0\nSize +0 B\nLimit +[\d.]+ GB", printed("cache"))

    model, X, _ = xw.examples.load("xor")
    xw.evaluate(model, X, ["ig", "smoothgrad"])
    entries, size = DiskCache().usage()
    in_kb = f"{size / 1000:.1f} kB"

    shown = printed("cache")
    assert entries >= 2
    assert str(tmp_path / "cache") in shown
    assert re.search(rf"Entries +{entries}\nSize +{in_kb}", shown)
    assert f"Removed {entries} entries ({in_kb})" in printed("cache", spelling)
    assert DiskCache().usage() == (0, 0)


def test_lab_copies_the_notebooks_and_overwrites_none(printed, lab_arguments, tmp_path):
    copy = tmp_path / "xaiwidgets-notebooks" / TOUR.name

    assert f"Copied {copy}" in printed("lab")
    assert copy.read_bytes() == TOUR.read_bytes()

    copy.write_text("my own notes")
    assert f"Kept your {copy}" in printed("lab")
    assert copy.read_text() == "my own notes"


def test_the_value_of_a_lab_option_is_not_taken_for_the_folder(printed, lab_arguments, tmp_path):
    printed("lab", "--port", "8890")

    assert lab_arguments[-2:] == ["--port", "8890"]
    assert f"--notebook-dir={tmp_path / 'xaiwidgets-notebooks'}" in lab_arguments


@pytest.mark.parametrize(
    ("user", "options", "times"), [(0, [], 1), (0, ["--allow-root"], 1), (1000, [], 0)]
)
def test_only_root_is_allowed_as_root(user, options, times, printed, lab_arguments, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: user)

    printed("lab", *options)

    assert lab_arguments.count("--allow-root") == times


@pytest.mark.parametrize("folder", ["a-file", "a-file/inside"])
def test_a_folder_that_cannot_be_made_gets_one_line(folder, lab_arguments, tmp_path, capsys):
    (tmp_path / "a-file").touch()

    assert _cli.main(["lab", folder]) == 1
    assert re.fullmatch(r"xaiwidgets: error: .*a-file.*\n", capsys.readouterr().err)
    assert lab_arguments == []


def wait_until_listening(server, port):
    for _ in range(600):
        assert server.poll() is None, "JupyterLab stopped"
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    pytest.fail("JupyterLab did not start")


def test_lab_serves_the_tour_until_it_is_stopped(tmp_path, monkeypatch, capfd):
    for variable in ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"]:
        monkeypatch.setenv(variable, str(tmp_path / "jupyter"))
    monkeypatch.setenv("JUPYTER_TOKEN", "secret")
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    browser.addheaders = [("Authorization", "token secret")]
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    options = ["--no-browser", "--ip", "127.0.0.1", f"--port={port}", "--port-retries=0"]

    with subprocess.Popen([*COMMAND, "lab", "my course", *options], stdin=subprocess.PIPE) as lab:
        try:
            wait_until_listening(lab, port)
            with browser.open(address, timeout=60) as start_page:
                assert start_page.url.rstrip("?") == f"{address}/lab/tree/{TOUR.name}"
            with browser.open(f"{address}/api/contents", timeout=60) as listing:
                assert TOUR.name in [entry["name"] for entry in json.load(listing)["content"]]
        finally:
            lab.terminate()

    assert "Traceback" not in capfd.readouterr().err
    assert (tmp_path / "my course" / TOUR.name).is_file()
