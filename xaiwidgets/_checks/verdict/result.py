"""What `Study.verdict` returns."""

from __future__ import annotations

import html
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Verdict:
    """Which explainer to prefer, and why. It prints as its sentences.

    Attributes
    ----------
    ranking : list of list of str
        Tiers of names, best first: by correctness where that was checked, or else by locality.
        Explainers that the evidence cannot separate share a tier. One that was set aside is in
        none, and nor is one that was not judged while others were.
    uninformative : list of str
        The explainers that were set aside.
    reasons : dict
        Why, for each of those.
    sentences : list of str
        What to prefer, what to watch out for, how steady it is, and where it breaks.
    best : dict
        For each question, the explainers that answer it best. They need not be right.
    steadiest : list of str
        Of the best that are right, those whose explanations change least under a nudge.
    lead : str or None
        The explainer that the last sentences speak of.
    notes : list of str
        Small print, such as what the published score would have picked.
    """

    ranking: list[list[str]]
    uninformative: list[str]
    reasons: dict[str, str]
    sentences: list[str]
    best: dict[str, list[str]] = field(default_factory=dict)
    steadiest: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lead: str | None = None

    def __repr__(self) -> str:
        return "\n".join(self.sentences)

    def _repr_html_(self) -> str:
        first, *rest = map(html.escape, self.sentences)
        notes = f"<br><small>{html.escape(' '.join(self.notes))}</small>" if self.notes else ""
        # The classes keep MathJax from reading a label's dollar signs.
        return (
            f'<p class="tex2jax_ignore mathjax_ignore"><b>{first}</b> {" ".join(rest)}{notes}</p>'
        )
