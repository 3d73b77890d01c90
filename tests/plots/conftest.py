"""One small study of each kind."""

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from references import network, normal_rows

import xaiwidgets as xw

mpl.use("agg")


def wavy(model, X):
    return np.sin(3 * np.asarray(X))


def two_classes(X):
    second = 1 / (1 + np.exp(-np.asarray(X).reshape(len(X), -1)[:, :2].sum(axis=1)))
    return np.column_stack([1 - second, second])


def _mixed():
    columns = {"$x$": normal_rows(30), "50%_a&b": ["$\\a$", "_b", "<img src=x>"] * 10}
    table = pd.DataFrame(
        columns | {"température": np.arange(30) % 4}, [f"${k}^$" for k in range(30)]
    )
    explainers = {
        "_$\\mine$": xw.explainers.LIME(samples=50),
        "flat": lambda m, X: np.zeros(X.shape),
    }
    return xw.evaluate(
        lambda t: t["$x$"] ** 2 + (t["50%_a&b"] == "_b"), table, explainers, progress=False
    )


@pytest.fixture(scope="session")
def studies(tmp_path_factory):
    X, images = normal_rows(40, 3), normal_rows(12, 3, 8, 8)
    explainers = {"ig": "ig", "smoothgrad": xw.explainers.SmoothGrad(samples=16)}
    net = xw.evaluate(network(3), X, explainers, y=np.arange(40) % 3, progress=False)
    path = tmp_path_factory.mktemp("plots") / "net.xw"
    net.save(path)
    sampled = {"neighbours": 4, "r": 0.3, "progress": False}
    return {
        "network": net,
        "loaded": xw.load(path),
        "mixed": _mixed(),
        "images": xw.Study(images, {"wavy": wavy(None, images)}, outputs=two_classes(images)),
        "no model": xw.Study(X, {"wavy": wavy(None, X), "cube": X**3}),
        "no explainer": xw.Study(X, {}, outputs=two_classes(X)),
        "one feature": xw.Study(X[:, :1], {"wavy": wavy(None, X[:, :1])}),
        "sampled": xw.evaluate(two_classes, X[:, :2], {"wavy": wavy}, **sampled),
        "one row": xw.evaluate(two_classes, X[:1], {"wavy": wavy}, **sampled),
    }


@pytest.fixture
def ax():
    from matplotlib.figure import Figure

    return Figure().add_subplot()
