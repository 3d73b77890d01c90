"""A gate for a test suite. It raises a plain `AssertionError`, so it needs no test framework."""

from __future__ import annotations

import os

from ._analysis.record import RIGHT_WITHIN
from ._basics import checks
from ._checks import gate
from ._study.study import Study, analysis_of, record_of

__all__ = ["assert_trustworthy"]


def assert_trustworthy(
    study: Study,
    name: str,
    like: Study | str | os.PathLike[str] | None = None,
    *,
    error: float = RIGHT_WITHIN,
    right: float | bool | None = True,
    repeatable: float | bool | None = True,
    agreement: float | None = None,
    k: int = 3,
) -> None:
    """Fail unless an explainer is right, is repeatable, and gives the reasons that it used to.

    With `like`, it fails on any of `Study.regions`: a part of the data whose reasons or decisions
    moved. What could not be checked fails too: without the model, for an explainer that was skipped
    or not judged, against another output, or with too few rows in common. A loaded study has the
    checks it was saved with.

    Parameters
    ----------
    study : Study
    name : str
        An explainer's label.
    like : Study, str or path, optional
        An earlier study of the same rows, or its file. Rows are matched as in `Study.agreement`.
    error : float
        The largest ``error`` in `Study.correctness`, and the largest ``noise``. Where the verdict
        is unsure, the model is probed further, and the study keeps what is found.
    right : bool, float or None
        None or False leaves the check of the error out. A number takes its place, and is the
        least ``score``, whose interval must start within 0.15 of it.
    repeatable : bool, float or None
        None or False leaves the check of the noise out. A number is the least 1 - ``noise``².
    agreement : float, optional
        With `like`, the least mean share of a row's top reasons, with their signs, that both
        studies give. The default is 0.5.
    k : int
        How many top reasons to compare. At least one feature is always left out.

    Raises
    ------
    AssertionError
        With all that fell short, by how much, and for which rows or regions.

    Examples
    --------
    >>> import xaiwidgets as xw
    >>> model, X, y = xw.examples.load("iris")
    >>> xw.testing.assert_trustworthy(xw.evaluate(model, X, ["ig"]), "ig")
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    if not isinstance(study, Study):
        raise TypeError(
            f"study must be a Study; got a {type(study).__name__}. Make one with xw.evaluate, or "
            "open a file with xw.load."
        )
    if like is None and agreement is not None:
        raise ValueError("agreement needs an earlier study to agree with. Pass it as like=.")
    wanted = _switch("right", right), _switch("repeatable", repeatable)
    if like is None and all(one is False for one in wanted):
        raise ValueError("With right=None and repeatable=None, nothing is checked. Pass like=.")
    least = gate.Thresholds(
        _share("error", error),
        *wanted,
        gate.USUAL_AGREEMENT if agreement is None else _share("agreement", agreement),
        checks.whole_number("k", k, 1),
    )
    earlier = None if like is None else record_of("like", like)
    if faults := gate.shortfalls(analysis_of(study), name, earlier, least):
        raise AssertionError("\n- ".join([f"{name!r} cannot be trusted:", *faults]))


def _switch(name: str, value: float | bool | None) -> float | bool:
    return bool(value) if value is None or isinstance(value, bool) else _share(name, value)


def _share(name: str, value: float) -> float:
    if checks.real_number(name, value, 0) > 1:
        raise ValueError(f"{name} must be a share from 0 to 1, such as 0.9; got {value!r}.")
    return float(value)
