"""All finished runs, and the paper's values to set beside them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .plan import (
    DISTORTED,
    MNIST_2,
    MNIST_4,
    PETALS_8,
    PETALS_16,
    SHARP,
    XOR_RELU,
    XOR_TANH,
    Network,
    Plan,
)
from .runs import Run

AREA = "normalised_astuteness"


class Measure(NamedTuple):
    """A score of an explainer or of "model"; without a name, a fact about the network."""

    key: str
    name: str | None = None


@dataclass(frozen=True)
class Results:
    plan: Plan
    runs: dict[Network, list[Run]]  # in order of seed

    def values(self, network: Network, measure: Measure, protocol: str) -> NDArray[np.float64]:
        """Return a value for each seed."""
        key, name = measure
        runs = self.runs[network]
        return np.array([(run.scores[protocol][name] if name else run.facts)[key] for run in runs])

    def to_frame(self) -> pd.DataFrame:
        """Return every number of every run, one a row."""
        rows = []
        for network, runs in self.runs.items():
            for seed, run in enumerate(runs):
                for protocol, by_name in {"": {"": run.facts}, **run.scores}.items():
                    for name, measures in by_name.items():
                        rows += [(*network, seed, protocol, name, *one) for one in measures.items()]
        columns = [*Network._fields, "seed", "protocol", "explainer", "measure", "value"]
        return pd.DataFrame(rows, columns=columns)


class Cell(NamedTuple):
    network_title: str
    measure_title: str
    network: Network
    measure: Measure
    paper: float | None  # None for what the paper does not report


class Table(NamedTuple):
    title: str
    cells: list[Cell]


_TITLES = {"ig": "IG", "shap": "SHAP", "lime": "LIME", "model": "Model"}
_MEASURE_TITLES = {
    AREA: "normalised astuteness",
    "mean_lle": "mean LLE",
    "mean_as": "mean AS",
    "mean_ratio": "mean ratio",
    "stable_rank": "Stable rank",
    "stable_rank_centred": "Stable rank, centred",
    "whole_model_score": "Model normalised astuteness, all training rows",
    "psnr": "PSNR, dB",
    "lipschitz_lower": "Lower bound on L",
}
RANK, CENTRED_RANK = Measure("stable_rank"), Measure("stable_rank_centred")
WHOLE_MODEL = Measure("whole_model_score")


def _cells(
    networks: dict[str, Network], paper: dict[Measure, tuple[float, ...] | None]
) -> list[Cell]:
    cells = []
    for measure, values in paper.items():
        title = f"{_TITLES.get(measure.name or '', '')} {_MEASURE_TITLES[measure.key]}".strip()
        for k, (label, network) in enumerate(networks.items()):
            cells.append(Cell(label, title, network, measure, values[k] if values else None))
    return cells


def _depths(title: str, example: str, **paper: tuple[float, ...]) -> list[Cell]:
    networks = {f"{title}, {depth} layers": Network(example, depth) for depth in (2, 4, 8, 16)}
    return _cells(networks, {Measure(AREA, name): values for name, values in paper.items()})


TABLES = {
    "table-2": Table(
        "Table 2: IG and SHAP on XOR",
        _cells(
            {"XOR, 2 layers": XOR_RELU},
            {
                Measure(AREA, "ig"): (0.6969,),
                Measure(AREA, "shap"): (0.7819,),
                Measure("mean_lle", "ig"): (1.1952,),
                Measure("mean_lle", "shap"): (0.0414,),
                Measure("mean_as", "ig"): (0.9098,),
                Measure("mean_as", "shap"): (0.7564,),
            },
        ),
    ),
    "table-3": Table(
        "Table 3: normalised astuteness by data set and depth",
        _depths(
            "XOR",
            "xor",
            shap=(0.7819, 0.8491, 0.7483, 0.8356),
            lime=(0.8899, 0.9033, 0.8747, 0.9078),
            ig=(0.7614, 0.7967, 0.6266, 0.7659),
        )
        + _depths(
            "Iris",
            "iris",
            shap=(0.9673, 0.9682, 0.9901, 0.9775),
            lime=(0.9365, 0.9025, 0.9865, 0.9710),
            ig=(0.7857, 0.9395, 0.8362, 0.8616),
        )
        + _depths(
            "MNIST",
            "mnist",
            shap=(0.9503, 0.9511, 0.9521, 0.9681),
            lime=(0.6770, 0.6746, 0.7544, 0.7450),
            ig=(0.7168, 0.6768, 0.6983, 0.7042),
        ),
    ),
    "table-4": Table(
        "Table 4: depth on two features of Iris",
        _cells(
            {"8 layers": PETALS_8, "16 layers": PETALS_16},
            {
                RANK: (1.2935, 1.2969),
                Measure(AREA, "model"): (0.9189, 0.8146),
                Measure(AREA, "ig"): (0.9733, 0.8921),
            },
        ),
    ),
    "table-5": Table(
        "Table 5: depth on MNIST",
        _cells(
            {"2 layers": MNIST_2, "4 layers": MNIST_4},
            {
                RANK: (2.9098, 2.5214),
                CENTRED_RANK: None,
                Measure(AREA, "model"): (0.8828, 0.9127),
                WHOLE_MODEL: (0.8828, 0.9127),
            },
        ),
    ),
    "table-6": Table(
        "Table 6: activations on XOR",
        _cells(
            {"ReLU": XOR_RELU, "tanh": XOR_TANH},
            {
                RANK: (1.6805, 1.1527),
                CENTRED_RANK: None,
                Measure(AREA, "model"): (0.6304, 0.7403),
                Measure(AREA, "ig"): (0.7614, 0.8616),
                Measure(AREA, "shap"): (0.6248, 0.7441),
                Measure("mean_ratio", "ig"): None,
            },
        ),
    ),
    "autoencoders": Table(
        "Section 6.2.1: autoencoders",
        _cells(
            {"Sharp": SHARP, "Distorted": DISTORTED},
            {
                RANK: (1.428, 1.256),
                Measure("lipschitz_lower"): (0.9109, 0.7548),
                Measure("psnr"): None,
                Measure("mean_ratio", "model"): None,
            },
        ),
    ),
}
