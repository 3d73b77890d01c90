"""The log-probabilities of many answers, given prompts that have much in common."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from ..._basics.cancel import check_cancelled
from ..._inputs.data import Floats
from ..fidelity import agree
from ..trials.attempts import attempt

Ids = tuple[int, ...]
Pair = tuple[Ids, Ids]  # a prompt and its answer

_BATCH_TOKENS, _TREE_TOKENS = 2048, 512
_MOST_WIDENED = 10**9  # weights
# The settings that limit how far back attention looks, which a tree's own mask would undo.
_WINDOWS = ("sliding_window", "window_size", "attention_chunk_size")


class Scorer:
    def __init__(self, network: Any, limit: int) -> None:
        is_coarse = network.device.type == "cpu" and network.dtype.itemsize < 4
        if is_coarse and network.num_parameters() <= _MOST_WIDENED:
            network = copy.deepcopy(network).float()  # faster there, and rounds far less
        self.network, self.epsilon = network, torch.finfo(network.dtype).eps
        self._picks_logits = "logits_to_keep" in inspect.signature(network.forward).parameters
        config = network.config.get_text_config()
        self._window = min(getattr(config, name, None) or limit for name in _WINDOWS)
        self._window = min(self._window, limit)
        self.share_of_memory = 1.0
        self.shares_prefixes = not network.config.is_encoder_decoder and self._takes_trees()

    def _takes_trees(self) -> bool:
        """Some networks ignore the mask, or take a token's position from its place."""
        pairs: list[Pair] = [((5, 6, 7, 8, 9, 4), (3, 4)), ((5, 6, 9, 3), (7,)), ((5, 8), (6, 6))]
        shared = attempt(lambda some: self._in_trees(some)[:, None], pairs)
        return agree(shared, self._in_batches(pairs)[:, None], max(self.epsilon, 1e-6))

    def __call__(self, pairs: list[Pair]) -> Floats:
        fits = max(len(prompt + answer) for prompt, answer in pairs) <= self._window
        return self._in_trees(pairs) if self.shares_prefixes and fits else self._in_batches(pairs)

    @torch.no_grad()
    def _in_batches(self, pairs: list[Pair]) -> Floats:
        """Pairs of like length go together, so that there is little padding."""
        found = np.empty(len(pairs))
        waiting = sorted(range(len(pairs)), key=lambda k: -sum(map(len, pairs[k])))
        while waiting:
            room = self.share_of_memory * _BATCH_TOKENS
            count = max(1, int(room // sum(map(len, pairs[waiting[0]]))))
            some, waiting = waiting[:count], waiting[count:]
            found[some] = self._batch([pairs[k] for k in some])
        return found

    def _batch(self, pairs: list[Pair]) -> list[float]:
        prompts, answers = zip(*pairs, strict=True)
        seen = prompts if self.network.config.is_encoder_decoder else [p + a[:-1] for p, a in pairs]
        inputs = {
            "input_ids": _padded(seen),
            "attention_mask": _padded([[1] * len(one) for one in seen]),
        }
        if self.network.config.is_encoder_decoder:
            logits = self._logits(inputs | {"labels": _padded(answers, -100)})
            starts = [0] * len(pairs)
        else:
            first = min(map(len, prompts)) - 1
            logits = self._logits(inputs, list(range(first, max(map(len, seen)))))
            starts = [len(prompt) - 1 - first for prompt in prompts]
        each = zip(logits, starts, answers, strict=True)
        return [_total(own[start : start + len(answer)], answer) for own, start, answer in each]

    @torch.no_grad()
    def _in_trees(self, pairs: list[Pair]) -> Floats:
        """Run each token once for all that share it, with a mask that shows it its own past."""
        found, sequences = np.empty(len(pairs)), [prompt + answer[:-1] for prompt, answer in pairs]
        room = self.share_of_memory * max(_TREE_TOKENS, 1.5 * max(map(len, sequences)))
        for tokens, paths in _trees(sequences, min(int(room), self._window)):
            sees, positions = np.zeros((len(tokens),) * 2, bool), np.zeros(len(tokens), np.int64)
            for path in paths.values():
                sees[np.ix_(path, path)], positions[path] = True, np.arange(len(path))
            mask = torch.zeros(sees.shape, dtype=self.network.dtype)
            mask[torch.from_numpy(~np.tril(sees))] = torch.finfo(mask.dtype).min
            ends = {k: path[-len(pairs[k][1]) :] for k, path in paths.items()}
            wanted = sorted({place for own in ends.values() for place in own})
            inputs = {"input_ids": torch.tensor([tokens]), "attention_mask": mask[None, None]}
            logits = self._logits(inputs | {"position_ids": torch.tensor(positions)[None]}, wanted)
            for k, own in ends.items():
                found[k] = _total(logits[0, np.searchsorted(wanted, own)], pairs[k][1])
        return found

    def _logits(self, inputs: dict[str, Any], places: list[int] | None = None) -> Any:
        """Over a large vocabulary they are much of the work, so only the answer's are computed."""
        check_cancelled()
        picks = places is not None and self._picks_logits
        inputs = inputs | ({"logits_to_keep": torch.tensor(places)} if picks else {})
        moved = {key: one.to(self.network.device) for key, one in inputs.items()}
        logits = self.network(**moved, use_cache=False).logits
        return logits if picks or places is None else logits[:, places]


def _trees(sequences: list[Ids], room: int) -> Iterator[tuple[list[int], dict[int, list[int]]]]:
    """Yield the tokens of a prefix tree, and the places in it of each of its sequences."""
    tokens: list[int] = []
    paths: dict[int, list[int]] = {}
    last, path = Ids(), list[int]()
    for k in sorted(range(len(sequences)), key=sequences.__getitem__):
        same = takewhile(bool, map(eq, last, sequences[k]))
        shared, last = sum(same), sequences[k]
        if tokens and len(tokens) + len(last) - shared > room:
            yield tokens, paths
            tokens, paths, shared = [], {}, 0
        path = paths[k] = [*path[:shared], *range(len(tokens), len(tokens) + len(last) - shared)]
        tokens += last[shared:]
    yield tokens, paths


def _padded(rows: Any, filler: int = 0) -> torch.Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=filler)


def _total(logits: torch.Tensor, answer: Ids) -> float:
    # Single precision cannot tell a sure answer from a certain one. Apple's GPUs have no other.
    logs = logits.log_softmax(1, dtype=torch.float32 if logits.is_mps else torch.float64)
    return float(logs[range(len(answer)), answer].sum())
