"""The public call that opens the image widget."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..._basics import checks
from ..._models.wrapping import require_model
from ..._runtime.ambient import without_caller_state
from ...explainers import ImageLIME
from ...explainers._superpixels import settle
from .subject import read_image, read_subject
from .widget import ImageExplorer


def explore_image(
    model: Any,
    image: Any,
    *,
    target: Any = None,
    output: str | None = None,
    class_names: Sequence[str] | Mapping[int, str] | None = None,
    segments: Any = None,
    k: int = 5,
    samples: int = 1000,
    sigma: float | None = None,
    fill: Any = "median",
    seed: int = 0,
) -> ImageExplorer:
    """Return a widget that shows, step by step, how LIME explains one image.

    The samples run in the background, on a copy of the model. The widget's ``explanation`` waits
    for them, and holds the numbers.

    Parameters
    ----------
    model : torch module, fitted estimator or function
        It gets batches of images in the layout of `image`. Whole numbers become floats.
    image : array or tensor
        Of shape (H, W), (C, H, W) or (H, W, C), in any range of values.
    target : class, optional
        What to explain first. By default the class with the largest output.
    output : {None, "probability", "logit"}
        Converts the model's output. By default it is explained as the model returns it.
    class_names : list of str, optional
        One for each output. By default the model's own, or else numbers.
    segments, k, samples, sigma, fill
        As in `xaiwidgets.explainers.ImageLIME`.
    seed : int
        Decides the masks.

    Examples
    --------
    >>> model, X, y = xw.examples.load("mnist")  # doctest: +SKIP
    >>> widget = xw.explore_image(model, X[0], k=3)  # doctest: +SKIP
    >>> widget.explanation.attributions.shape  # doctest: +SKIP
    (28, 28)
    """
    require_model(model)
    checks.one_of("output", output, [None, "probability", "logit"])
    seed, k = checks.whole_number("seed", seed, 0), checks.whole_number("k", k, 1)
    method = ImageLIME(segments=segments, k=k, samples=samples, sigma=sigma, fill=fill)
    checked = read_image(image)
    segments = settle(checked.picture, method.segments, method.fill)
    with without_caller_state():
        subject = read_subject(model, checked, output, class_names)
    return ImageExplorer(
        subject,
        column=subject.column(target),
        segments=segments,
        k=k,
        samples=samples,
        sigma=sigma,
        fill=method.fill,
        seed=seed,
    )
