"""Cutting a text into words, and joining some of them again."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import regex

# These scripts put no spaces between words, so each character stands alone.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_LETTERS = rf"(?:(?!{_UNSPACED})(?=\w)\X)+"
_ENTRY = regex.compile(rf"\s*(?:{_LETTERS}(?:['\u2019-]{_LETTERS})*|\X)\s*")
_JOINS_WITHOUT_SPACE = regex.compile(rf"\s|{_UNSPACED}(?:{_UNSPACED}|\W)")
# Starts each entry of a pair's second text. It is a hair space, so `strip` removes it.
SECOND = "\u200a"


def entries(text: str) -> list[str]:
    """Return the words, each with the space after it, so that they add up to the text.

    A punctuation mark or an emoji is a word of its own.
    """
    return list(_ENTRY.findall(text))


def joined(words: Iterable[str | None]) -> str:
    """Leave out each None, and keep apart the words that were on either side of it."""
    text: list[str] = []
    gap = False
    for word in words:
        if word is not None:
            if gap and text and not _JOINS_WITHOUT_SPACE.match(text[-1][-1] + word):
                text.append(" ")
            text.append(word)
        gap = word is None
    return "".join(text).rstrip() if gap else "".join(text)


def halves(pair: list[Any]) -> tuple[list[Any], list[Any]]:
    """Return the entries of a pair's first text, and those of its second."""
    cut = next((k for k, one in enumerate(pair) if one and one[0] == SECOND), len(pair))
    return pair[:cut], [one and one[1:] for one in pair[cut:]]


def plain(entry: str) -> str:
    """Return what two texts must have in common to share a word."""
    return entry.strip().casefold()
