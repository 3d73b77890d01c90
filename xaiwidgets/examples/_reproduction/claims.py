"""The paper's claims, each as an inequality that a run keeps or breaks."""

from __future__ import annotations

from collections.abc import Iterator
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
from .results import AREA, CENTRED_RANK, RANK, WHOLE_MODEL, Measure, Results

_IG, _LIME, _SHAP, _MODEL = (Measure(AREA, name) for name in ("ig", "lime", "shap", "model"))
_IG_RATIO, _SHAP_RATIO = Measure("mean_ratio", "ig"), Measure("mean_ratio", "shap")
# The pairs of networks that Tables 4 to 6 compare.
_RIVALS = [(PETALS_8, PETALS_16), (MNIST_2, MNIST_4), (XOR_RELU, XOR_TANH)]


class _Claim(NamedTuple):
    source: str  # "Ours" is a variant of the claim above it
    text: str
    held: NDArray[np.bool_]


def count_claims(results: Results) -> pd.DataFrame:
    """Return in how many runs each claim held, under each protocol."""
    rows: dict[tuple[str, str], dict[str, int]] = {}
    for protocol in PROTOCOLS:
        for source, text, held in _Judge(results, protocol).claims():
            rows.setdefault((source, text), {"runs": held.size})[protocol] = int(held.sum())
    return pd.DataFrame([{"source": s, "claim": text, **row} for (s, text), row in rows.items()])


class _Judge(NamedTuple):
    results: Results
    protocol: str

    def claims(self) -> Iterator[_Claim]:
        yield from self._explainers()
        yield from self._networks()
        yield from self._autoencoders()

    def _of(self, networks: list[Network], measure: Measure) -> NDArray[np.float64]:
        return np.array([self.results.values(one, measure, self.protocol) for one in networks])

    def _above(self, first: Network, second: Network, measure: Measure) -> NDArray[np.bool_]:
        return self._of([first], measure) > self._of([second], measure)

    def _explainers(self) -> Iterator[_Claim]:
        of, xor, every = self._of, [XOR_RELU], self.results.plan.table_3
        yield _Claim("Table 2", "SHAP scores above IG", of(xor, _SHAP) > of(xor, _IG))
        for key, title in [("mean_lle", "LLE"), ("mean_as", "AS")]:
            held = of(xor, Measure(key, "shap")) < of(xor, Measure(key, "ig"))
            yield _Claim("Table 2", f"SHAP has a lower mean {title} than IG", held)
        ig, lime, shap = of(every, _IG), of(every, _LIME), of(every, _SHAP)
        yield _Claim("Table 3", "SHAP or LIME scores above IG", (shap > ig) | (lime > ig))
        yield _Claim("Ours", "SHAP and LIME both score above IG", (shap > ig) & (lime > ig))
        held = of(every, _SHAP_RATIO) < of(every, _IG_RATIO)
        yield _Claim("Ours", "SHAP has a lower mean ratio than IG", held)

    def _networks(self) -> Iterator[_Claim]:
        comparisons = [
            ("Table 4", "16 layers have a higher stable rank than 8", PETALS_16, PETALS_8, RANK),
            ("Table 4", "The 8-layer model scores above the 16-layer", PETALS_8, PETALS_16, _MODEL),
            ("Table 4", "IG scores higher on 8 layers than on 16", PETALS_8, PETALS_16, _IG),
            ("Table 5", "2 layers have a higher stable rank than 4", MNIST_2, MNIST_4, RANK),
            ("Table 5", "The 4-layer model scores above the 2-layer", MNIST_4, MNIST_2, _MODEL),
            ("Ours", "It does on all the training rows", MNIST_4, MNIST_2, WHOLE_MODEL),
            ("Table 6", "ReLU has a higher stable rank than tanh", XOR_RELU, XOR_TANH, RANK),
            ("Ours", "ReLU has a higher centred stable rank", XOR_RELU, XOR_TANH, CENTRED_RANK),
            ("Table 6", "The tanh model scores above the ReLU", XOR_TANH, XOR_RELU, _MODEL),
            ("Table 6", "SHAP scores higher on tanh than on ReLU", XOR_TANH, XOR_RELU, _SHAP),
            ("Table 6", "IG scores higher on tanh than on ReLU", XOR_TANH, XOR_RELU, _IG),
            ("Ours", "IG has a lower mean ratio on tanh", XOR_RELU, XOR_TANH, _IG_RATIO),
        ]
        for source, text, first, second, measure in comparisons:
            yield _Claim(source, text, self._above(first, second, measure))
        ranks = np.array([self._above(a, b, RANK) for a, b in _RIVALS])
        scores = np.array([self._above(b, a, _IG) for a, b in _RIVALS])
        ratios = np.array([self._above(a, b, _IG_RATIO) for a, b in _RIVALS])
        text = "In Tables 4 to 6, the network of higher stable rank has the lower IG score"
        yield _Claim("Section 6.2", text, ranks == scores)
        yield _Claim("Ours", "It has the higher IG mean ratio", ranks == ratios)

    def _autoencoders(self) -> Iterator[_Claim]:
        for source, title, measure in [
            ("Figure 4", "mean ratio", Measure("mean_ratio", "model")),
            ("Figure 5", "PSNR", Measure("psnr")),
            ("Figure 5", "stable rank", RANK),
            ("Section 6.2.1", "lower bound on L", Measure("lipschitz_lower")),
        ]:
            text = f"The sharp autoencoder has the higher {title}"
            yield _Claim(source, text, self._above(SHARP, DISTORTED, measure))
        largest = self._of([SHARP, DISTORTED], Measure("max_ratio", "model"))
        yield _Claim("Figure 4", "An autoencoder's astuteness reaches 1 by λ = 1", largest <= 1)
