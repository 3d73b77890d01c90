"""Gradients for players that are vectors, such as a text's tokens, along a line to them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch

from ..._basics import checks
from ..._inputs.data import Floats, Positions
from ..._inputs.words import halves
from .torch_model import gradients_enabled

_GRADIENT_TOKENS = 1024


class GradientPath(ABC):
    """One row's line of (tokens or nodes, features) vectors, from `start` by `move`."""

    start: torch.Tensor
    move: torch.Tensor
    spread: torch.Tensor  # the size of noise
    _players: Positions  # the column, among `_width`, that each vector counts for
    _width: int
    _batch_size: int

    @abstractmethod
    def outputs(self, points: torch.Tensor) -> Any:
        """Return (k, outputs) of the explained quantity, for k points shaped like `move`."""

    def native(self, array: Floats) -> torch.Tensor:
        return torch.as_tensor(array).to(self.move)

    def batches(self, count: int) -> Iterator[slice]:
        step = self._batch_size
        return (slice(start, min(start + step, count)) for start in range(0, count, step))

    def slopes(self, points: torch.Tensor, target: int) -> Floats:
        """Return (k, columns): the slope as each word or node alone moves along the line."""
        with gradients_enabled():
            leaf = points.clone().requires_grad_()
            gradients = torch.autograd.grad(self.outputs(leaf.clone())[:, target].sum(), leaf)[0]
        by_vector = checks.as_numpy((gradients * self.move).sum(dim=2))
        return np.array([np.bincount(self._players, own, self._width) for own in by_vector])


class EmbeddingPath(GradientPath):
    """One text's line, from padding to its token embeddings. Special tokens stay as they are."""

    def __init__(
        self,
        classifier: Any,
        convert: Callable[[Any], Any],
        text: Any,
        words: list[str],
        width: int,
    ) -> None:
        """`words` add up to the text or the pair. `convert` turns scores into what is explained."""
        self._classifier, self._convert, self._width = classifier, convert, width
        network, tokenizer = classifier.pipeline.model, classifier.pipeline.tokenizer
        found = classifier.encode(
            [text], return_offsets_mapping=True, return_special_tokens_mask=True
        )
        # A token may start with the space before its word, so its last character tells the word.
        lasts = np.array([max(start, end - 1) for start, end in found.pop("offset_mapping")[0]])
        first, second = halves(words) if isinstance(text, dict) else (words, [])
        # The offsets of a pair's second text start from 0 again.
        lasts += len("".join(first)) * np.equal(found.sequence_ids(0), 1) if second else 0
        ends = np.cumsum([len(word) for word in first + second])
        self._players = np.searchsorted(ends, lasts, side="right").clip(max=width - 1)
        self._inputs = {key: torch.tensor(one, device=network.device) for key, one in found.items()}
        special, tokens = self._inputs.pop("special_tokens_mask").bool(), self._inputs["input_ids"]
        table = network.get_input_embeddings().weight
        # An encoder and a decoder may each look tokens up in a layer of their own.
        self._layers = [
            one
            for one in network.modules()
            if isinstance(one, torch.nn.Embedding) and one.weight is table
        ]
        padding = (
            tokenizer.eos_token_id if tokenizer.pad_token_id is None else tokenizer.pad_token_id
        )
        with torch.no_grad():
            embed = network.get_input_embeddings()
            self.start = embed(torch.where(special, tokens, padding))[0]
            self.move = embed(tokens)[0] - self.start
            # The size of noise: that of the vocabulary's embeddings, where there are words.
            self.spread = table[:4096].std() * ~special[0, :, None]
        self._batch_size = classifier.batch_size(_GRADIENT_TOKENS // len(self.move))

    def outputs(self, points: torch.Tensor) -> Any:
        tokens = self._inputs["input_ids"][0]

        def moved(_layer: Any, given: Any, embedded: torch.Tensor) -> torch.Tensor:
            # A network may pad the tokens, put time first, or shift them by one for its decoder.
            time_first = given[0].shape[0] != len(points) or (
                given[0].shape[0] == len(tokens) and torch.equal(given[0][:, 0], tokens)
            )
            ids, embedded = (
                one.transpose(0, 1) if time_first else one for one in (given[0], embedded)
            )
            shift = int(not torch.equal(ids[0, : len(tokens)], tokens))
            count = min(len(tokens), ids.shape[1] - shift)
            parts = embedded[:, :shift], points[:, :count], embedded[:, shift + count :]
            return torch.cat(parts, dim=1).transpose(0, int(time_first))

        with ExitStack() as hooks:
            for layer in self._layers:
                hooks.enter_context(layer.register_forward_hook(moved))
            inputs = {key: one.expand(len(points), -1) for key, one in self._inputs.items()}
            return self._convert(self._classifier.scores(inputs))
