"""The comparison widget: its traits, its tables, and its answers to the browser."""

from __future__ import annotations

from concurrent.futures import Future
from typing import Any

import numpy as np
import pandas as pd
import traitlets
from numpy.typing import ArrayLike

from ..._basics import checks
from ..._metrics.maps import spearman
from ..._metrics.scores import SCORES
from ..shared.base import PartsWidget
from ..shared.codec import Payload
from ..shared.still import Still
from . import sliders
from .blocks import Block
from .lineup import Lineup
from .overview import agreement, overview
from .ranks import RANK_KINDS, rank_table

# This many models fit in one row of a notebook.
_SHOWN_AT_FIRST = 4


class Comparison(PartsWidget):
    """The widget that `compare` returns.

    Attributes
    ----------
    r : float
        The radius within which two rows are near.
    lam : float
        The Lipschitz constant λ.
    explainer : str
        The explainer in focus, or ``"model"`` for the models' own output.
    score : str
        What the table holds and the stable rank is plotted against: ``"astuteness"``,
        ``"normalised_astuteness"``, ``"locality"``, ``"mean_ratio"``, ``"max_ratio"``,
        ``"mean_lle"`` or ``"mean_as"``.
    shown : list of str
        The names of the models that appear side by side.
    centred : bool
        Whether the stable ranks on show are those of centred outputs.
    presenting : bool
        Whether everything is drawn large, for a projector.

    All are traits: set, observe and link them.
    """

    _bundle = "comparison"
    _title = "Which model is steadier?"

    r = traitlets.Any().tag(sync=True)
    lam = traitlets.Any().tag(sync=True)
    explainer = traitlets.Any().tag(sync=True)
    score = traitlets.Any("astuteness").tag(sync=True)
    shown = traitlets.Any().tag(sync=True)
    centred = traitlets.Bool(False).tag(sync=True)

    def __init__(self, lineup: Lineup, *, r: float | None, lam: float | None) -> None:
        self._lineup = lineup
        r = lineup.checked_radius(sliders.starting_radius(lineup) if r is None else r)
        lam = None if lam is None else checks.real_number("lam", lam, 0)
        typical_lam = sliders.starting_lam(lineup, r)
        lam = typical_lam if lam is None else lam
        self._block, self._plotted = sliders.first_block(lineup, r, lam, typical_lam)
        self._ranks = rank_table(lineup)
        self._rank_kinds = [self._ranks[kind].to_numpy(np.float64) for kind in RANK_KINDS]
        parts = {
            "overview": overview(lineup, self._ranks, self._plotted),
            "block": self._block.payload(self._rank_kinds),
            "agreement": agreement(lineup),
        }
        super().__init__()
        self.r, self.lam, self.explainer = r, lam, lineup.names[0]
        self.shown = list(lineup.analyses)[:_SHOWN_AT_FIRST]
        self._publish(parts)

    def table(self, score: str | None = None) -> pd.DataFrame:
        """Return a score at the current r and λ: a row for each model, a column for each explainer.

        `score` defaults to the one on show. A model that lacks an explainer has NaN there.
        """
        score = self.score if score is None else score
        checks.one_of("score", score, list(SCORES))
        return self._frame(self._block_at(self.r, self.lam), score)

    def ranks(self) -> pd.DataFrame:
        """Return each model's stable rank and bounds on L, and an autoencoder's mean PSNR in dB.

        ``layer`` names the layer whose stable rank it is; ``note`` says why a model has none.
        """
        return self._ranks.copy()

    def correlations(self, *, centred: bool = False) -> pd.DataFrame:
        """Return Spearman's correlation over the models between stable rank and robustness.

        It has a row for each score and a column for each explainer, at the current r and λ. Each
        value is over the models that have both numbers, and NaN where either is the same for all.
        """
        block, ranks = self._block_at(self.r, self.lam), self._rank_kinds[bool(centred)]
        rows = [spearman(ranks, self._frame(block, score).to_numpy().T) for score in SCORES]
        return pd.DataFrame(rows, pd.Index(list(SCORES), name="score"), self._columns())

    def _for_page(self) -> dict[str, Any]:
        """Make the current r and λ stops, since a page cannot ask for them."""
        radii, lams = np.union1d(self._block.radii, self.r), np.union1d(self._block.lams, self.lam)
        if (len(radii), len(lams)) == (len(self._block.radii), len(self._block.lams)):
            return {}
        return {"block": Block.measure(self._lineup, radii, lams).payload(self._rank_kinds)}

    def _still(self) -> Still:
        from .still import View, still_of  # which loads matplotlib

        view = View(self.r, self.lam, self.explainer, self.score, self.shown, self.centred)
        block = self._block_at(view.r, self._plotted)
        curves = block.values(view.explainer, "astuteness")[np.searchsorted(block.radii, view.r)]
        curves = curves[np.isin(block.lams, self._plotted)]
        return still_of(view, self._lineup, self._plotted, curves, self.table(), self._ranks)

    @traitlets.validate("r")
    def _as_radius(self, proposal: dict[str, Any]) -> float:
        return self._lineup.checked_radius(proposal["value"])

    @traitlets.validate("lam")
    def _as_lam(self, proposal: dict[str, Any]) -> float:
        return checks.real_number("lam", proposal["value"], 0)

    @traitlets.validate("explainer", "score")
    def _as_choice(self, proposal: dict[str, Any]) -> str:
        name = proposal["trait"].name
        allowed = list(SCORES) if name == "score" else self._lineup.names
        checks.one_of(name, proposal["value"], allowed)
        return str(proposal["value"])

    @traitlets.validate("shown")
    def _as_model_names(self, proposal: dict[str, Any]) -> list[str]:
        names = proposal["value"]
        if not isinstance(names, list | tuple | pd.Index):
            raise TypeError(f"shown must be a list of the models' names; got {names!r:.80}.")
        for name in names:
            checks.one_of("Each of shown", name, list(self._lineup.analyses))
        return list(dict.fromkeys(names))

    def _answer(self, question: dict[str, Any]) -> Future[Payload]:
        """Measure at a value that is not a stop, along the whole of the other slider."""
        r, lam = self._lineup.checked_radius(question["r"]), float(question["lam"])
        if r in self._block.radii:
            radii, lams = self._block.radii, np.array([lam])
        else:
            radii, lams = np.array([r]), np.union1d(self._block.lams, [lam])
        return self._errands.submit(
            lambda: Block.measure(self._lineup, radii, lams).payload(self._rank_kinds)
        )

    def _block_at(self, r: float, lams: ArrayLike) -> Block:
        if r in self._block.radii and np.isin(lams, self._block.lams).all():
            return self._block
        return Block.measure(self._lineup, [r], np.atleast_1d(lams))

    def _frame(self, block: Block, score: str) -> pd.DataFrame:
        stop = np.searchsorted(block.radii, self.r)
        place = np.searchsorted(block.lams, self.lam) if SCORES[score].at_lam else 0
        values = [block.values(name, score)[stop, place] for name in self._lineup.names]
        return pd.DataFrame(np.transpose(values), self._ranks.index, self._columns())

    def _columns(self) -> pd.Index[str]:
        return pd.Index(self._lineup.names, name="explainer")
