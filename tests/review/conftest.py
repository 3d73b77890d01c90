import numpy as np
import pandas as pd
import pytest
import xgboost

import xaiwidgets as xw


@pytest.fixture(scope="session")
def loans():
    """A table with whole numbers, gaps and categories, and who defaulted."""
    rng, rows = np.random.default_rng(0), 900
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows),
            "income": np.where(np.arange(rows) % 9, rng.lognormal(4, 0.5, rows).round(3), np.nan),
            "debt": rng.gamma(2, 10, rows).round(3),
            "home": pd.Categorical(rng.choice(["rent", "own", "parents"], rows)),
            "months": rng.integers(6, 60, rows),
            "savings": rng.lognormal(2, 1, rows).round(3),
        },
        pd.Index([f"applicant-{k:04}" for k in range(rows)], name="id"),
    )
    risk = X.debt / 12 - X.income.fillna(30) / 25 + 1.2 * (X.home == "rent") - X.age / 40
    return X, (risk + X.months / 30 + rng.normal(size=rows) > 0).astype(int)


@pytest.fixture(scope="session")
def fit(loans):
    def fitted(rows=slice(600), y=loans[1]):
        booster = xgboost.XGBClassifier(n_estimators=40, max_depth=3, enable_categorical=True)
        return booster.fit(loans[0][rows], y[rows])

    return fitted


@pytest.fixture(scope="session")
def booster(fit):
    return fit()


@pytest.fixture(scope="session")
def studied(loans, booster):
    def study(model=booster, explainers=("shap",), rows=slice(600, 800), **options):
        X = loans[0]
        options = {"reference": X[:600], "output": "logit", "scale": "standard"} | options
        return xw.evaluate(model, X[rows], explainers, progress=False, **options)

    return study


@pytest.fixture(scope="session")
def study(studied):
    return studied()
