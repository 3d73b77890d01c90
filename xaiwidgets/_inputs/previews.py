"""The pictures that a kind of input can draw of one row, as plain data, from `picture_of(row)`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Tokens(NamedTuple):
    """Pieces of text, each coloured by its attribution. It goes with ``preview = "tokens"``."""

    labels: Sequence[str]
    # Lines above them, each a title and a text, such as ("Question", "Who wrote it?").
    heading: Sequence[tuple[str, str]] = ()
    # Passages get a line each, and are known by their text wherever they move to. Words run on,
    # and bring their own spaces.
    passages: bool = True
    features: Sequence[int] | None = None  # each one's place in the row; by default 0, 1, ...


class Graph(NamedTuple):
    """Nodes, each coloured by its attribution. It goes with ``preview = "graph"``.

    A node is known by its place, in any unit: a row and its copies must give it the same one.
    """

    labels: Sequence[str]
    x: Sequence[float]
    y: Sequence[float]
    edges: Sequence[tuple[int, int]]  # places in `labels`
    directed: bool = False
    features: Sequence[int] | None = None  # each node's place in the row; by default 0, 1, ...
