"""Figures 1 to 7, from the saved studies of the first seed."""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ... import plots
from ..._basics.names import MODEL
from ..._checks.layers import stable_rank
from ..._metrics.reconstruction import psnr
from ..._study.study import Study, analysis_of, load
from ...plots import _style as style
from . import plan
from .plan import PROTOCOLS, Network
from .runs import originals_and_copies, study_path

_Studies = Callable[[Network, str], Study]
_AUTOENCODERS = {"Sharp": plan.SHARP, "Distorted": plan.DISTORTED}
_COMPARED = ["ig", "shap"]


def draw_figures(folder: Path, runs: Path) -> dict[str, str]:
    """Write each figure as PNG and PDF, and return a caption for each PNG file."""
    studies = cache(lambda network, protocol: load(study_path(runs, network, protocol)))
    captions = {}
    for number, (draw, height, caption) in enumerate(_FIGURES, 1):
        # Made without pyplot, which would want a display and keep every figure.
        figure = Figure(figsize=(9.6, height), layout="constrained")
        draw(figure, studies)
        figure.savefig(folder / f"figure-{number}.png", dpi=130)
        figure.savefig(folder / f"figure-{number}.pdf")
        captions[f"figure-{number}.png"] = f"Figure {number}. {caption}"
    return captions


def _halves(figure: Figure) -> list[Axes]:
    return list(figure.subplots(1, 2, gridspec_kw={"wspace": 0.06}))


def _xor_vectors(figure: Figure, studies: _Studies) -> None:
    for ax, name in zip(_halves(figure), _COMPARED, strict=True):
        plots.vectors(studies(plan.XOR_RELU, "pairs"), name, ax=ax)


def _xor_curves(figure: Figure, studies: _Studies) -> None:
    for ax, protocol in zip(_halves(figure), PROTOCOLS, strict=True):
        plots.curves(studies(plan.XOR_RELU, protocol), names=_COMPARED, normalised=True, ax=ax)


def _xor_distributions(figure: Figure, studies: _Studies) -> None:
    for ax, protocol in zip(_halves(figure), PROTOCOLS, strict=True):
        study = studies(plan.XOR_RELU, protocol)
        plots.distributions(study, names=_COMPARED, ax=ax)
        style.title(ax, style.protocol(analysis_of(study), None).capitalize())


def _autoencoder_curves(figure: Figure, studies: _Studies) -> None:
    lams = np.linspace(0, 1.2, 600)  # a perfect autoencoder's curve is a step at 1
    for ax, protocol in zip(_halves(figure), PROTOCOLS, strict=True):
        both = {title: studies(network, protocol) for title, network in _AUTOENCODERS.items()}
        entries = []
        for (title, study), colour, dash in zip(
            both.items(), style.SERIES, ["-", "--"], strict=False
        ):
            (line,) = ax.plot(lams, study.astuteness(MODEL, lams), color=colour, linestyle=dash)
            entries.append((line, title))
        style.prepared(ax).set(xlabel="λ", ylabel="Astuteness of the model", xlim=(0, lams[-1]))
        style.grid(ax.yaxis)
        style.title(ax, style.protocol(analysis_of(both["Sharp"]), None).capitalize())
        style.legend_below(ax, entries)


def _reconstructions(figure: Figure, studies: _Studies) -> None:
    sharp = studies(plan.SHARP, "pairs")
    strips = {"Original": originals_and_copies(sharp)[0]}
    for title, network in _AUTOENCODERS.items():
        originals, copies = originals_and_copies(studies(network, "pairs"))
        quality = f"PSNR {psnr(originals, copies).mean():.1f} dB"
        strips[f"{title}\n{quality}\nstable rank {stable_rank(copies):.2f}"] = copies
    _, first_of_each = np.unique(np.asarray(analysis_of(sharp).record.y), return_index=True)
    grid = figure.subplots(len(strips), len(first_of_each))
    for axes, (label, images) in zip(grid, strips.items(), strict=True):
        for ax, image in zip(axes, images[first_of_each], strict=True):
            ax.imshow(image.reshape(28, 28), cmap="gray", vmin=0, vmax=1, interpolation="nearest")
            ax.set(xticks=[], yticks=[])
        axes[0].set_ylabel(label, rotation=0, ha="right", va="center", labelpad=10, color=style.INK)


def _iris_vectors(figure: Figure, studies: _Studies) -> None:
    for ax, network in zip(_halves(figure), [plan.PETALS_8, plan.PETALS_16], strict=True):
        plots.vectors(studies(network, "pairs"), "ig", ax=ax)
        style.title(ax, f"Integrated Gradients, {network.depth} layers")


def _zeros(figure: Figure, studies: _Studies) -> None:
    record = analysis_of(studies(plan.MNIST_2, "pairs")).record
    X, zeros = record.data.values, np.flatnonzero(record.y == 0).tolist()
    closest = min(combinations(zeros, 2), key=lambda pair: np.sum((X[pair[0]] - X[pair[1]]) ** 2))
    for ax, network in zip(_halves(figure), [plan.MNIST_2, plan.MNIST_4], strict=True):
        study = studies(network, "pairs")
        ratio = analysis_of(study).pairs.pair("ig", *closest, 0).ratio
        plots.inspector(study, "ig", rows=closest, ax=ax)
        style.title(ax, f"{network.depth} layers: ratio {style.number(ratio)}")


_FIGURES: list[tuple[Callable[[Figure, _Studies], None], float, str]] = [
    (_xor_vectors, 4.9, "Explanations of the 2-layer XOR network."),
    (_xor_curves, 3.8, "Normalised astuteness curves on XOR, with the area under each."),
    (_xor_distributions, 2.6, "Local Lipschitz estimates on XOR."),
    (_autoencoder_curves, 3.6, "Astuteness of the autoencoders."),
    (_reconstructions, 2.6, "The first of each digit; the numbers are over all the scored digits."),
    (_iris_vectors, 4.7, "Integrated Gradients on the petals of Iris, from a zero baseline."),
    (_zeros, 4.5, "Integrated Gradients for the two closest zeros."),
]
