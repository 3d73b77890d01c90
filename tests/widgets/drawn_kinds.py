"""Two toy kinds of input that draw their own rows: graphs, and a question with its sources."""

import numpy as np

from xaiwidgets._inputs.previews import Graph, Tokens
from xaiwidgets._inputs.ragged import Ragged


class Net(tuple):
    """Nodes such as "a:bc", which is a, joined to b and c."""


class Asked(tuple):
    """A question, and then its sources."""


class _Listed(Ragged):
    @classmethod
    def recognises(cls, X):
        return isinstance(X, list) and all(isinstance(one, cls.row_type) for one in X)

    @classmethod
    def split(cls, what, rows):
        return [list(row) for row in rows]

    @classmethod
    def join(cls, entries):
        return cls.row_type(filter(None, entries))


class Nets(_Listed):
    kind, noun, player_noun, preview, row_type = "nets", "net", "node", "graph", Net

    def picture_of(self, row):
        nodes = dict(entry.split(":") for entry in self.tokens(row))
        names, angles = list(nodes), np.array([ord(name) for name in nodes])
        edges = [(names.index(a), names.index(b)) for a in names for b in nodes[a] if b in nodes]
        return Graph(names, np.cos(angles), np.sin(angles), edges)


class Questions(_Listed):
    kind, noun, player_noun, row_type = "questions", "question", "source", Asked

    def picture_of(self, row):
        question, *sources = self.tokens(row)
        heading = [("Question", question), ("Answer", "Paris")]
        return Tokens(sources, heading, features=range(1, len(sources) + 1))


NETS = [Net(["a:bc", "b:ac", "c:d", "d:e", "e:"]), Net(["a:b", "b:c", "c:d", "d:a"])]
SOURCES = ["The Louvre is in Paris.", "It opened in 1793, <b>in August</b>.", "Lyon is far."]
ASKED = [Asked(["Where is the Louvre?", *SOURCES]), Asked(["Where is it?", *SOURCES[:2]])]


def rewired(nets):
    return [Net([net[0], "b:ad", *net[2:], "f:a"]) for net in nets]


def reordered(rows):
    return [Asked([row[0].replace("is", "si"), *row[:0:-1], "Bees hum."]) for row in rows]


def weight(rows):
    """Each entry counts for its length, and the earlier the more."""
    return np.array([sum(len(one) / (k + 2) for k, one in enumerate(row)) for row in rows], float)
