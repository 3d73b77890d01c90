"""The built-in changes to a text: small ones, which should leave its reasons standing."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .words import entries

_STOPS = ".!?…。\uff01\uff1f"
_LEAST_LETTERS = 4

Edit = Callable[[str, np.random.Generator], str]


def with_typo(text: str, generator: np.random.Generator) -> str:
    words = entries(text)
    places = [
        (k, at)
        for k, word in enumerate(words)
        if len(word.strip()) >= _LEAST_LETTERS
        for at in range(1, len(word) - 2)
        if word[at - 1 : at + 2].isalpha() and word[at] != word[at + 1]
    ]
    if not places or len(words) == 1:  # a lone word would leave nothing to compare
        return text
    k, at = places[generator.integers(len(places))]
    word = words[k]
    words[k] = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return "".join(words)


def in_other_case(text: str, _: np.random.Generator) -> str:
    return text.lower() if text.lower() != text else text.capitalize()


def with_other_stop(text: str, _: np.random.Generator) -> str:
    bare = text.rstrip().rstrip(_STOPS).rstrip()
    return text if not bare else bare if bare != text.rstrip() else f"{bare}."


EDITS: dict[str, tuple[str, Edit]] = {
    "typo": ("two letters swapped within one word", with_typo),
    "case": ("all in lower case, or else with a capital first", in_other_case),
    "punctuation": ("the final stop removed, or else added", with_other_stop),
}
