"""The user's own lime explainer, and lime with its own defaults."""

from __future__ import annotations

import contextlib
import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from lime.lime_image import LimeImageExplainer
from lime.lime_tabular import LimeTabularExplainer
from sklearn.utils import check_random_state

from ..._basics import checks
from ..._inputs.data import Data, Floats
from ..._inputs.missing import where_present
from ..._inputs.segments import find_segments
from ..._models.classes import Integers
from .._base import Explainer
from .._estimands.base import Estimand
from .._lime.design import LimeDesign
from .._task import Explain, NotApplicableError, Task
from .base import Foreign, own_order


class LimeObject(Foreign):
    def __init__(self, explainer: Any, options: dict[str, Any]) -> None:
        if not isinstance(explainer, LimeTabularExplainer | LimeImageExplainer):
            raise TypeError(
                "A lime explainer must be a LimeTabularExplainer or a LimeImageExplainer; "
                f"got a {type(explainer).__name__}."
            )
        # With no random_state, lime holds the global generator, whose state is no setting.
        unseeded = explainer.random_state is check_random_state(None)
        super().__init__(explainer, options)
        if unseeded:
            self.explainer.random_state.seed(0)
        self.tabular = isinstance(explainer, LimeTabularExplainer)
        self.unit = "slope" if self.tabular and explainer.discretizer is None else None

    @property
    def uses_global_generators(self) -> bool:
        return False

    def settled(self, task: Task) -> Self:
        if not self.tabular:
            task.picture()
        elif len(self.explainer.scaler.scale_) != task.data.values.shape[1]:
            raise NotApplicableError(
                f"it was built for {len(self.explainer.scaler.scale_):,} columns, and X has "
                f"{task.data.values.shape[1]:,}"
            )
        elif _has_unusable_bins(self.explainer):
            raise NotApplicableError(
                "lime made its bins from rows with missing numbers; fill those in to build it, or "
                "pass it discretize_continuous=False"
            )
        return self

    def estimands(self, task: Task) -> list[Estimand]:
        """A weight on a bin, or on lime's own superpixels, is no quantity of the model alone."""
        if self.unit != "slope":
            return []
        width = getattr(self.explainer.base.kernel_fn, "keywords", {}).get("kernel_width")
        slope = LimeDesign(task.data, 1.0).estimand(width)
        if task.data.incomplete.any() and not task.data.categories:
            slope = replace(slope, swaps=None)  # a missing number is held as it is
        if self.explainer.sample_around_instance or task.data.categories:
            return [slope]
        # It samples around the mean, and its kernel draws the samples part of the way to the row.
        return [replace(slope, pull=slope.sigma**2)]

    def caveat(self, task: Task, attributions: Floats) -> str | None:
        explainer, data = self.explainer, task.data
        if self.unit != "slope":
            return None
        if data.categories or len(explainer.categorical_features):
            return "lime weighs a category against the others in a way of its own"
        order, scaler = own_order(explainer.feature_names, data), explainer.scaler
        mean, spread = data.mean_row[order], data.spread[order]
        apart = np.abs([scaler.mean_ - mean, scaler.scale_ - spread]).max(axis=0)
        if (apart > 0.25 * spread)[spread > 0].any():
            return "it was built on rows with another mean or spread than the study's"
        return None

    def prepare(self, task: Task, seed: int) -> Explain:
        explain_row = _tabular_row if self.tabular else _image_row

        def explain(rows: Floats, targets: Integers) -> Floats:
            found = [
                explain_row(_rewound(self.explainer, seed), self.options, task, row, int(target))
                for row, target in zip(rows, targets, strict=True)
            ]
            return task.data.fold(np.array(found))

        return explain


class LimeDefaults(Explainer):
    """lime as it comes: quartile bins, ten features, 5,000 samples and ridge regression."""

    built_in = "lime_defaults", "LIME, library defaults"

    def settled(self, task: Task) -> Self:
        if task.data.groups:
            raise NotApplicableError("it would set one-hot columns one by one, breaking groups=")
        return self

    def calls_per_row(self, task: Task) -> int:
        return 5000

    def prepare(self, task: Task, seed: int) -> Explain:
        return _defaults(task)[0].prepare(task, seed)

    def estimands(self, task: Task) -> list[Estimand]:
        return []

    def detail(self, task: Task) -> str:
        return _defaults(task)[1]


def _defaults(task: Task) -> tuple[LimeObject, str]:
    """Return lime's explainer for images where that applies, or else its one for tables."""
    with contextlib.suppress(NotApplicableError):
        return LimeObject(LimeImageExplainer(random_state=0), {}).settled(task), "1,000 samples"
    data = task.data.population
    explainer = LimeTabularExplainer(
        data.filled(data.values),
        categorical_features=list(data.levels),
        categorical_names=data.levels,
        random_state=0,
    )
    return LimeObject(explainer, {"num_features": 10}), "quartile bins, 10 features, 5,000 samples"


def _has_unusable_bins(explainer: Any) -> bool:
    edges = getattr(explainer.discretizer, "mins", {})
    return any(np.isnan(column).any() for column in edges.values())


def _rewound(explainer: Any, seed: int) -> Any:
    """Return a copy for one row, since lime's generator advances between calls."""
    fresh = copy.deepcopy(explainer)
    if seed:  # the default seed leaves the user's own random_state in charge
        fresh.random_state.seed([seed % 2**32, fresh.random_state.randint(2**31)])
    return fresh


def _as_two_classes(values: Floats) -> Floats:
    return np.column_stack([1 - values, values])


def _tabular_row(
    explainer: Any, options: dict[str, Any], task: Task, row: Floats, target: int
) -> Floats:
    order = own_order(explainer.feature_names, task.data)
    back, codes = np.argsort(order), _lime_codes(explainer, task.data, order)
    # lime cannot draw around a missing number, so it sees the mean there and the model does not.
    own, missing = task.data.filled(row), np.isnan(row)
    for column, theirs in codes.items():
        own[column] = theirs[int(row[column])]

    def predict(samples: Floats) -> Floats:
        points = np.where(missing, np.nan, samples[:, back])
        for column, theirs in codes.items():
            points[:, column] = np.abs(points[:, [column]] - theirs).argmin(axis=1)
        values = task.model.outputs(points)[:, target]
        return values if explainer.mode == "regression" else _as_two_classes(values)

    settings = {"num_features": len(row), **options, "labels": (1,), "top_labels": None}
    weights = np.zeros(len(row))
    # Sorted by size, and in regression entry 0 is negated.
    for column, weight in explainer.explain_instance(own[order], predict, **settings).local_exp[1]:
        weights[column] = weight
    # Undiscretised weights are for one standard deviation; lime scales the other columns by 1.
    return where_present((weights / explainer.scaler.scale_)[back], row)


def _lime_codes(explainer: Any, data: Data, order: Any) -> dict[int, Floats]:
    """For each column of categories, return the number that lime knows each of them by."""
    codes = {}
    for position, column in enumerate(order.tolist()):
        if ours := data.levels.get(column):
            theirs = [str(name) for name in explainer.categorical_names.get(position, [])]
            try:
                codes[column] = np.array([theirs.index(n) if theirs else float(n) for n in ours])
            except ValueError:
                raise ValueError(
                    "Its categorical_names must list the categories of column "
                    f"{data.column_name(column)!r} ({checks.listed(ours)}) "
                    "in the order of its codes."
                ) from None
    return codes


def _image_row(
    explainer: Any, options: dict[str, Any], task: Task, row: Floats, target: int
) -> Floats:
    picture = task.picture()
    image = picture.arrange(row)

    def predict(images: Floats) -> Floats:
        # lime turns a grey image into three equal channels.
        points = picture.flatten(np.asarray(images)[..., : picture.channels])
        return _as_two_classes(task.model.outputs(points)[:, target])

    settings = {"batch_size": min(100, task.model.batch_rows), **options}
    if "segmentation_fn" not in settings and min(image.shape[:2]) < 64:
        # lime's own finds a single segment in an image this small.
        settings["segmentation_fn"] = lambda _: find_segments(image, None)
    found = explainer.explain_instance(
        image[..., 0] if picture.channels == 1 else image,
        predict,
        **settings | {"labels": (1,), "top_labels": None},
    )
    pixels = np.zeros(image.shape)
    for segment, weight in found.local_exp[1]:
        pixels[found.segments == segment] = weight
    return picture.flatten(pixels)
