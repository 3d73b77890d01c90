"""The explorer's panels. Each has a component in js/src/explorer, and a plot in `plots`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

# Curves and vectors take several more passes over the pairs, so a large study's still has others.
_FEW_ROWS, _MANY_ROWS = range(3001), range(3001, 2**62)
TABS = [
    "What does it use?",
    "Is it right?",
    "Which rows break it?",
    "Where is it steady?",
    "What does theory say?",
]
_USES_TAB, _RIGHT_TAB, ROWS_TAB, _STEADY_TAB, _THEORY_TAB = TABS
# The scores that are listed until all are asked for.
FEW_SCORES = ("locality", "astuteness", "normalised_astuteness", "mean_ratio")
# These wait for the check of correctness.
JUDGING = ("verdict", "correctness")


class Panel(NamedTuple):
    name: str
    title: str
    help: str  # its component fills in what stands in braces
    tab: str | None = None  # without one, it is on the first screen
    checks: tuple[str, ...] = ()  # by their names in the registry, or in `checks`
    only_checks: bool = True  # whether it is empty until one of them has run
    folded: bool = False  # whether its tab shows it only on request
    in_still: range = range(0)  # the numbers of rows at which a saved notebook shows it


_ALL = [
    Panel("verdict", "Verdict", ""),
    Panel(
        "curves",
        "Astuteness curves",
        "Astuteness is the share of near pairs that keep to λ. {reading}",
        in_still=_FEW_ROWS,
    ),
    Panel("vectors", "Explanation vectors", "{marks} {breaks}", in_still=_FEW_ROWS),
    Panel(
        "scores",
        "Scores",
        "A pair's ratio is the change in its explanation ÷ the distance between its rows. "
        "Point at a heading for its meaning.",
    ),
    Panel(
        "importance",
        "Importance",
        "How far each feature moves the output. A range of ranks is a tie, which the data cannot "
        "settle. Select rows to set them against the rest.",
        _USES_TAB,
    ),
    Panel(
        "dependence",
        "Dependence",
        "Each dot is a row, and the line is their mean. Click a line in either list for another "
        "feature, or a dot for that row.",
        _USES_TAB,
    ),
    Panel(
        "interactions",
        "Interactions",
        "What two features do together, beyond the sum of what each does alone. Compare the "
        "numbers with the importances.",
        _USES_TAB,
    ),
    Panel(
        "what_if",
        "What if",
        "How the selected row comes to its output. Edit a value to see the output and the "
        "explanation move.",
        _USES_TAB,
    ),
    Panel(
        "distributions",
        "Sensitivity by row",
        "Each row's local Lipschitz estimate (LLE) and average sensitivity (AS). ▲ marks the mean, "
        "and the first bar holds all lower values. Drag across a histogram to select rows.",
        ROWS_TAB,
        folded=True,
        in_still=_MANY_ROWS,
    ),
    Panel(
        "worst_pairs",
        "Worst pairs",
        "The {near}s with the largest ratios for {explainer}. Click one to inspect it.",
        ROWS_TAB,
        in_still=_MANY_ROWS,
    ),
    Panel("inspector", "Inspector", "Two rows side by side", ROWS_TAB),
    Panel(
        "correctness",
        "Claimed against measured",
        "Each dot is one feature of one row, and a right explainer keeps them on the diagonal, "
        "give or take their bars, since a single measurement is noisy.",
        _RIGHT_TAB,
    ),
    Panel(
        "faithfulness",
        "Faithfulness",
        "The field's weaker check, which plays no part in the verdict: how well each explanation "
        "predicts what the model does when some features are replaced.",
        _RIGHT_TAB,
        ("faithfulness", "agreement"),
        folded=True,
    ),
    Panel(
        "pairs",
        "Every pair as a dot",
        "Each dot is {dot}, under {explainer}. Those left of r are near, and those under the line "
        "keep to λ. Drag either line.",
        _STEADY_TAB,
        folded=True,
    ),
    Panel(
        "breakdown",
        "Scores by part",
        "Lower is steadier: look down a column for the part where that explainer does worst. "
        "Split by a feature, or select rows, to score those too.",
        _STEADY_TAB,
        ("classes", "border", "selection", "column", "margins", "features"),
    ),
    Panel(
        "radius",
        "Score as r varies",
        "{direction} is steadier. Where lines cross, which is steadiest depends on r. "
        "Drag across the plot to move r.",
        _STEADY_TAB,
        ("differences",),
        only_checks=False,
        folded=True,
    ),
    Panel(
        "noise",
        "Change with the seed",
        "The error that the random draws alone cause, and what another seed changes.",
        _RIGHT_TAB,
        ("noise", "sweep"),
        folded=True,
    ),
    Panel(
        "field_metrics",
        "The field's other metrics",
        "Quantus and captum compare each row with noisy copies of itself, so r and λ play no part. "
        "Lower is steadier.",
        _STEADY_TAB,
        ("field_metrics",),
        folded=True,
    ),
    Panel(
        "guarantees",
        "What the theorems promise",
        "The paper's theorems each promise a λ that all but a share α of near pairs keep to. The "
        "further it lies to the right of the λ needed, the less it says.",
        _THEORY_TAB,
        ("guarantees",),
    ),
    Panel(
        "layers",
        "Layers",
        "Stable rank says how many directions a matrix really uses: it is 1 when one singular "
        "value dominates. Choose a layer to see its spectrum.",
        _THEORY_TAB,
        ("layers", "ranks"),
        folded=True,
    ),
]
PANELS = {panel.name: panel for panel in _ALL}


class Layout(NamedTuple):
    panels: list[str]
    tabs: list[str]

    @property
    def judges(self) -> bool:
        """Whether it shows anything that needs the check of correctness."""
        return _RIGHT_TAB in self.tabs or any(name in JUDGING for name in self.panels)


def default_layout(rows: int) -> Layout:
    if rows == 1:  # nothing to scatter, list or rank
        return Layout(["inspector", "curves", "scores"], _tabs([one for one in _ALL if one.checks]))
    return Layout([panel.name for panel in _ALL if not panel.tab], _tabs(_ALL))


def chosen_layout(panels: Sequence[str]) -> Layout:
    if not isinstance(panels, list | tuple):
        raise TypeError(f"panels must be a list of names, such as ['scores']; got {panels!r}.")
    for name in panels:
        if name not in list(PANELS):
            known = ", ".join(map(repr, PANELS))
            raise ValueError(f"Each of panels must be one of {known}; got {name!r}.")
    return Layout(list(dict.fromkeys(panels)), [])


def still_panels(rows: int, layout: Layout) -> list[str]:
    if not layout.tabs:  # the user chose them
        return layout.panels
    return [panel.name for panel in _ALL if rows in panel.in_still]


def _tabs(panels: list[Panel]) -> list[str]:
    return [tab for tab in TABS if any(panel.tab == tab for panel in panels)]


def opened_panels(tab: str | None, *, more: bool) -> list[str]:
    found = [one for one in _ALL if one.tab and one.tab == tab and (more or not one.folded)]
    return [one.name for one in sorted(found, key=lambda one: one.folded)]
