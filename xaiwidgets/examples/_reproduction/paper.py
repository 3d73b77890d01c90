"""What the paper reports: its tables, and its claims as inequalities that a run keeps or breaks."""

from collections.abc import Iterator
from itertools import chain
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
    PROTOCOLS,
    SHARP,
    XOR_RELU,
    XOR_TANH,
    Network,
)
from .runs import Measure, Results

_AREA = "normalised_astuteness"
_RANK, _CENTRED = Measure("stable_rank"), Measure("stable_rank_centred")
_WHOLE_MODEL = Measure("whole_model_score")
_IG, _LIME, _SHAP, _MODEL = (Measure(_AREA, name) for name in ("ig", "lime", "shap", "model"))
_IG_RATIO, _SHAP_RATIO = Measure("mean_ratio", "ig"), Measure("mean_ratio", "shap")
# The pairs of networks that Tables 4 to 6 compare.
_COMPARED = [(PETALS_8, PETALS_16), (MNIST_2, MNIST_4), (XOR_RELU, XOR_TANH)]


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
    _AREA: "normalised astuteness",
    "mean_lle": "mean LLE",
    "mean_as": "mean AS",
    "mean_ratio": "mean ratio",
    "stable_rank": "Stable rank",
    "stable_rank_centred": "Stable rank, centred",
    "whole_model_score": "Model normalised astuteness, all training rows",
    "psnr": "PSNR, dB",
    "lipschitz_lower": "Lower bound on L",
}


def _table(
    title: str, networks: dict[str, Network], paper: dict[Measure, tuple[float, ...] | None]
) -> Table:
    """`paper` holds each measure's value for each of the networks."""
    cells = []
    for measure, values in paper.items():
        words = f"{_TITLES.get(measure.name or '', '')} {_MEASURE_TITLES[measure.key]}".strip()
        for k, (label, network) in enumerate(networks.items()):
            cells.append(Cell(label, words, network, measure, values[k] if values else None))
    return Table(title, cells)


def _depths(title: str, example: str, **paper: tuple[float, ...]) -> list[Cell]:
    networks = {f"{title}, {depth} layers": Network(example, depth) for depth in (2, 4, 8, 16)}
    return _table(title, networks, {Measure(_AREA, name): paper[name] for name in paper}).cells


TABLES = {
    "table-2": _table(
        "Table 2: IG and SHAP on XOR",
        {"XOR, 2 layers": XOR_RELU},
        {
            _IG: (0.6969,),
            _SHAP: (0.7819,),
            Measure("mean_lle", "ig"): (1.1952,),
            Measure("mean_lle", "shap"): (0.0414,),
            Measure("mean_as", "ig"): (0.9098,),
            Measure("mean_as", "shap"): (0.7564,),
        },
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
    "table-4": _table(
        "Table 4: depth on two features of Iris",
        {"8 layers": PETALS_8, "16 layers": PETALS_16},
        {_RANK: (1.2935, 1.2969), _MODEL: (0.9189, 0.8146), _IG: (0.9733, 0.8921)},
    ),
    "table-5": _table(
        "Table 5: depth on MNIST",
        {"2 layers": MNIST_2, "4 layers": MNIST_4},
        {
            _RANK: (2.9098, 2.5214),
            _CENTRED: None,
            _MODEL: (0.8828, 0.9127),
            _WHOLE_MODEL: (0.8828, 0.9127),
        },
    ),
    "table-6": _table(
        "Table 6: activations on XOR",
        {"ReLU": XOR_RELU, "tanh": XOR_TANH},
        {
            _RANK: (1.6805, 1.1527),
            _CENTRED: None,
            _MODEL: (0.6304, 0.7403),
            _IG: (0.7614, 0.8616),
            _SHAP: (0.6248, 0.7441),
            _IG_RATIO: None,
        },
    ),
    "autoencoders": _table(
        "Section 6.2.1: autoencoders",
        {"Sharp": SHARP, "Distorted": DISTORTED},
        {
            _RANK: (1.428, 1.256),
            Measure("lipschitz_lower"): (0.9109, 0.7548),
            Measure("psnr"): None,
            Measure("mean_ratio", "model"): None,
        },
    ),
}


# The source, the text, and whether each run kept it. "Ours" is a variant of the claim above it.
_Claim = tuple[str, str, NDArray[np.bool_]]


def count_claims(results: Results) -> pd.DataFrame:
    """Return in how many runs each claim held, under each protocol."""
    rows: dict[tuple[str, str], dict[str, int]] = {}
    for protocol in PROTOCOLS:
        claims = _Claims(results, protocol)
        for source, text, held in chain(
            claims.explainers(), claims.networks(), claims.autoencoders()
        ):
            rows.setdefault((source, text), {"runs": held.size})[protocol] = int(held.sum())
    return pd.DataFrame([{"source": s, "claim": text, **row} for (s, text), row in rows.items()])


class _Claims(NamedTuple):
    """The paper's claims, tried on the runs under one protocol."""

    results: Results
    protocol: str

    def _of(self, networks: list[Network], measure: Measure) -> NDArray[np.float64]:
        return np.array([self.results.values(one, measure, self.protocol) for one in networks])

    def _above(self, first: Network, second: Network, measure: Measure) -> NDArray[np.bool_]:
        return self._of([first], measure) > self._of([second], measure)

    def explainers(self) -> Iterator[_Claim]:
        of, xor, every = self._of, [XOR_RELU], self.results.plan.table_3
        yield "Table 2", "SHAP scores above IG", of(xor, _SHAP) > of(xor, _IG)
        for key, title in [("mean_lle", "LLE"), ("mean_as", "AS")]:
            held = of(xor, Measure(key, "shap")) < of(xor, Measure(key, "ig"))
            yield "Table 2", f"SHAP has a lower mean {title} than IG", held
        ig, lime, shap = of(every, _IG), of(every, _LIME), of(every, _SHAP)
        yield "Table 3", "SHAP or LIME scores above IG", (shap > ig) | (lime > ig)
        yield "Ours", "SHAP and LIME both score above IG", (shap > ig) & (lime > ig)
        held = of(every, _SHAP_RATIO) < of(every, _IG_RATIO)
        yield "Ours", "SHAP has a lower mean ratio than IG", held

    def networks(self) -> Iterator[_Claim]:
        comparisons = [
            ("Table 4", "16 layers have a higher stable rank than 8", PETALS_16, PETALS_8, _RANK),
            ("Table 4", "The 8-layer model scores above the 16-layer", PETALS_8, PETALS_16, _MODEL),
            ("Table 4", "IG scores higher on 8 layers than on 16", PETALS_8, PETALS_16, _IG),
            ("Table 5", "2 layers have a higher stable rank than 4", MNIST_2, MNIST_4, _RANK),
            ("Table 5", "The 4-layer model scores above the 2-layer", MNIST_4, MNIST_2, _MODEL),
            ("Ours", "It does on all the training rows", MNIST_4, MNIST_2, _WHOLE_MODEL),
            ("Table 6", "ReLU has a higher stable rank than tanh", XOR_RELU, XOR_TANH, _RANK),
            ("Ours", "ReLU has a higher centred stable rank", XOR_RELU, XOR_TANH, _CENTRED),
            ("Table 6", "The tanh model scores above the ReLU", XOR_TANH, XOR_RELU, _MODEL),
            ("Table 6", "SHAP scores higher on tanh than on ReLU", XOR_TANH, XOR_RELU, _SHAP),
            ("Table 6", "IG scores higher on tanh than on ReLU", XOR_TANH, XOR_RELU, _IG),
            ("Ours", "IG has a lower mean ratio on tanh", XOR_RELU, XOR_TANH, _IG_RATIO),
        ]
        for source, text, first, second, measure in comparisons:
            yield source, text, self._above(first, second, measure)
        ranks = np.array([self._above(a, b, _RANK) for a, b in _COMPARED])
        scores = np.array([self._above(b, a, _IG) for a, b in _COMPARED])
        ratios = np.array([self._above(a, b, _IG_RATIO) for a, b in _COMPARED])
        text = "In Tables 4 to 6, the network of higher stable rank has the lower IG score"
        yield "Section 6.2", text, ranks == scores
        yield "Ours", "It has the higher IG mean ratio", ranks == ratios

    def autoencoders(self) -> Iterator[_Claim]:
        for source, title, measure in [
            ("Figure 4", "mean ratio", Measure("mean_ratio", "model")),
            ("Figure 5", "PSNR", Measure("psnr")),
            ("Figure 5", "stable rank", _RANK),
            ("Section 6.2.1", "lower bound on L", Measure("lipschitz_lower")),
        ]:
            text = f"The sharp autoencoder has the higher {title}"
            yield source, text, self._above(SHARP, DISTORTED, measure)
        largest = self._of([SHARP, DISTORTED], Measure("max_ratio", "model"))
        yield "Figure 4", "An autoencoder's astuteness reaches 1 by λ = 1", largest <= 1
