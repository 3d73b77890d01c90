"""What differs between two texts or graphs, whose parts must first be paired."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from .._basics.wording import counted
from .._inputs.data import Data
from .._inputs.previews import Graph, Tokens
from .._metrics.tables import Floats

ABSENT = -1


class Difference(NamedTuple):
    """All but `places` and `summary` have an entry for either side."""

    places: list[tuple[int, int]]  # of each token or node in either side, in the second's order
    marked: list[list[int]]  # the tokens or nodes that are altered, moved or in one side only
    edges: list[list[int]]  # those that the other side lacks
    heading: list[list[list[int]]]  # by line, the words that the other side lacks
    summary: str

    def change(self, first: Floats, second: Floats) -> Floats:
        """Return the second's attribution less the first's, for each of `places`. Absent is 0."""
        ours, theirs = np.array(self.places, np.intp).reshape(-1, 2).T
        return np.asarray(np.append(second, 0)[theirs] - np.append(first, 0)[ours])


def features_of(picture: Tokens | Graph) -> list[int]:
    given = picture.features
    return [int(k) for k in (range(len(picture.labels)) if given is None else given)]


def difference(data: Data, rows: Floats, pictures: Sequence[Tokens | Graph]) -> Difference:
    first, second = pictures
    passages = isinstance(first, Tokens) and first.passages
    columns = features_of(first), features_of(second)
    partners: dict[int, int] = {}
    if isinstance(first, Tokens):
        ours, theirs = ({column: k for k, column in enumerate(own)} for own in columns)
        matches = zip(*data.matches(*rows), strict=True)
        partners = {ours[a]: theirs[b] for a, b in matches if a in ours and b in theirs}
    words = isinstance(first, Tokens) and not passages
    if not words:
        _pair_equals(partners, _identities(first), _identities(second))
    places = _merged(partners, len(first.labels), len(second.labels), replace=words)

    both = [(a, b) for a, b in places if ABSENT not in (a, b)]
    altered = [
        (a, b)
        for a, b in both
        if first.labels[a].strip() != second.labels[b].strip()
        or (isinstance(first, Graph) and rows[0, columns[0][a]] != rows[1, columns[1][b]])
    ]
    moved = [now for now, was in zip(both, sorted(both), strict=True) if passages and now != was]
    gone = [(a, b) for a, b in places if b == ABSENT]
    new = [(a, b) for a, b in places if a == ABSENT]
    marked = [sorted({one[k] for one in altered + moved + gone + new} - {ABSENT}) for k in (0, 1)]

    noun = "node" if isinstance(first, Graph) else data.player_noun or "token"
    counts = {"changed": altered, "moved": moved, "removed": gone, "added": new}
    said = [f"{counted(len(own), noun)} {verb}" for verb, own in counts.items() if own]
    edges: list[list[int]] = [[], []]
    heading: list[list[list[int]]] = [[], []]
    if isinstance(first, Graph) and isinstance(second, Graph):
        edges = _own_edges(first, second, places)
        by_verb = zip(("removed", "added"), edges, strict=True)
        said += [f"{counted(len(own), 'edge')} {verb}" for verb, own in by_verb if own]
    if isinstance(first, Tokens) and isinstance(second, Tokens):
        heading = [_own_words(first, second), _own_words(second, first)]
        lines = dict(first.heading)
        said += [
            f"{title.lower()} changed" for title, text in second.heading if lines.get(title) != text
        ]
    return Difference(places, marked, edges, heading, ", ".join(said) or "Nothing shown differs")


def edges_of(graph: Graph) -> list[tuple[int, int]]:
    """Return each edge once, though an undirected one may be listed both ways."""
    ends = ((int(a), int(b)) for a, b in graph.edges)
    return list(dict.fromkeys(one if graph.directed else (min(one), max(one)) for one in ends))


def _identities(picture: Tokens | Graph) -> list[Hashable]:
    """A node is known by its place in the layout, and a passage by its text."""
    if isinstance(picture, Graph):
        return list(zip(picture.x, picture.y, strict=True))
    return [label.strip() for label in picture.labels]


def _pair_equals(partners: dict[int, int], first: list[Hashable], second: list[Hashable]) -> None:
    free = defaultdict(list)
    for b in sorted(set(range(len(second))) - set(partners.values())):
        free[second[b]].append(b)
    for a, identity in enumerate(first):
        if a not in partners and free[identity]:
            partners[a] = free[identity].pop(0)


def _merged(
    partners: dict[int, int], first: int, second: int, *, replace: bool
) -> list[tuple[int, int]]:
    """Put what only the first has after its predecessor. With `replace`, a typo is its word."""
    origins = {b: a for a, b in partners.items()}
    places: list[tuple[int, int]] = []
    for a, b in [(-1, -1), *((origins[b], b) for b in sorted(origins))]:
        places += [(a, b)] * (b >= 0)
        gone = range(a + 1, next((k for k in range(a + 1, first) if k in partners), first))
        new = range(b + 1, next((k for k in range(b + 1, second) if k in origins), second))
        if replace and len(gone) == len(new):
            places += zip(gone, new, strict=True)
        else:
            places += [(k, ABSENT) for k in gone] + [(ABSENT, k) for k in new]
    return places


def _own_edges(first: Graph, second: Graph, places: list[tuple[int, int]]) -> list[list[int]]:
    named = []
    for side, graph in enumerate((first, second)):
        shared = {one[side]: k for k, one in enumerate(places)}
        form = tuple if graph.directed else frozenset
        named.append([form((shared[a], shared[b])) for a, b in edges_of(graph)])
    common = set(named[0]) & set(named[1])
    return [[k for k, edge in enumerate(own) if edge not in common] for own in named]


def _own_words(picture: Tokens, other: Tokens) -> list[list[int]]:
    found = []
    for title, text in picture.heading:
        words, theirs = text.split(" "), dict(other.heading).get(title, "").split(" ")
        steps = SequenceMatcher(None, words, theirs, autojunk=False).get_opcodes()
        found.append([k for kind, a, b, *_ in steps if kind != "equal" for k in range(a, b)])
    return found
