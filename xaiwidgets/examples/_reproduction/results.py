"""All finished runs, as numbers to look up."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .plan import Network, Plan
from .runs import Run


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
