"""A transformers text-classification pipeline. Its model is run directly, in batches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from ..._basics import checks
from ..._basics.cancel import check_cancelled
from ..._data.data import Floats, Positions
from ..._data.text import TextForm
from ..texts import TextModel
from .torch_model import gradients_enabled

_BATCH_TOKENS, _GRADIENT_TOKENS = 4096, 1024
_NO_LIMIT = 10**6


@dataclass(frozen=True, eq=False)
class Classifier:
    """Gives the pipeline's scores, a column for each label."""

    pipeline: Any
    ending: str  # "softmax", "sigmoid" or "linear"

    def encode(self, texts: list[str], **options: Any) -> Any:
        # Its own warning of a long text would come before our error.
        return self.pipeline.tokenizer(texts, truncation=False, verbose=False, **options)

    def __call__(self, texts: Any) -> Floats:
        tokenizer, texts = self.pipeline.tokenizer, list(texts)
        tokens = [own or [tokenizer.eos_token_id] for own in self.encode(texts)["input_ids"]]
        self.require_fitting(texts, tokens)
        by_length = defaultdict(list)
        parts: dict[int, Any] = {}
        for row, own in enumerate(tokens):
            by_length[len(own)].append(row)
        # Equal lengths need no padding, so no result depends on its batch.
        for length, rows in by_length.items():
            step = max(1, _BATCH_TOKENS // length) if tokenizer.pad_token else 1
            for some in (rows[start : start + step] for start in range(0, len(rows), step)):
                with torch.no_grad():
                    scores = self.scores(torch.tensor([tokens[row] for row in some]))
                parts |= dict(zip(some, checks.as_numpy(scores), strict=True))
        return np.array([parts[row] for row in range(len(texts))], np.float64)

    def scores(self, tokens: torch.Tensor) -> torch.Tensor:
        check_cancelled()
        model, tokens = self.pipeline.model, tokens.to(self.pipeline.model.device)
        logits: torch.Tensor = model(
            input_ids=tokens, attention_mask=torch.ones_like(tokens)
        ).logits
        if self.ending == "linear":
            return logits
        return logits.double().softmax(dim=1) if self.ending == "softmax" else logits.sigmoid()

    def require_fitting(
        self, texts: list[str], tokens: list[list[int]], of_x: bool = False
    ) -> None:
        positions = getattr(self.pipeline.model.config, "max_position_embeddings", _NO_LIMIT)
        most = min(self.pipeline.tokenizer.model_max_length, positions)
        for row, own in enumerate(tokens):
            if len(own) > most:
                which = f"Text {row} of X" if of_x else f"The text that starts {texts[row][:30]!r}"
                raise ValueError(
                    f"{which} is too long: it has {len(own):,} tokens, and the model takes "
                    f"{most:,}. Shorten or split it; nothing is cut for you."
                )


class Transformer(TextModel):
    call: Classifier

    def __init__(self, pipeline: Any, form: TextForm, values: Floats) -> None:
        if type(pipeline).__name__ != "TextClassificationPipeline":
            raise TypeError(
                f"model is a {type(pipeline).__name__}. Pass a text-classification pipeline, or a "
                "function from a list of strings to an array of scores."
            )
        config = pipeline.model.config
        ending = "softmax"
        if config.problem_type == "regression":
            ending = "linear"
        elif config.problem_type == "multi_label_classification" or config.num_labels == 1:
            ending = "sigmoid"
        super().__init__(pipeline, Classifier(pipeline, ending), form, values.shape[1])
        self.no_gradients = 'words have none; "ig" and "smoothgrad" go through the embeddings'
        texts = form.texts(values)
        self.call.require_fitting(texts, self.call.encode(texts)["input_ids"], of_x=True)

    def last_operation(self, rows: Floats) -> str:
        return self.call.ending

    def uncover_logits(self) -> bool:
        self.call = replace(self.call, ending="linear")
        return True

    def line(self, row: Floats) -> Line:
        return Line(self, row)


class Line:
    """The way to one text's token embeddings from those of padding. Special tokens stay."""

    def __init__(self, model: Transformer, row: Floats) -> None:
        self._model, pipeline = model, model.call.pipeline
        entries = [entry or "" for entry in model.form.entries_of(row)]
        found = model.call.encode(
            ["".join(entries)], return_offsets_mapping=True, return_special_tokens_mask=True
        )
        self._tokens = torch.tensor(found["input_ids"], device=pipeline.model.device)
        special = torch.tensor(found["special_tokens_mask"], device=self._tokens.device).bool()
        # A token may start with the space before its word, so its last character tells the word.
        lasts = [max(start, end - 1) for start, end in found["offset_mapping"][0]]
        ends = np.cumsum([len(entry) for entry in entries])
        self._words: Positions = np.searchsorted(ends, lasts, side="right").clip(max=len(row) - 1)
        self._width, self._layer = len(row), pipeline.model.get_input_embeddings()
        padding = pipeline.tokenizer.pad_token_id
        padding = pipeline.tokenizer.eos_token_id if padding is None else padding
        with torch.no_grad():
            self.start = self._layer(torch.where(special, self._tokens, padding))[0]
            self.move = self._layer(self._tokens)[0] - self.start
            # The size of noise: that of the vocabulary's embeddings, where there are words.
            self.spread = self._layer.weight[:4096].std() * ~special[0, :, None]

    def native(self, array: Floats) -> torch.Tensor:
        return torch.as_tensor(array).to(self.move)

    def batches(self, count: int) -> Iterator[slice]:
        step = max(1, _GRADIENT_TOKENS // self._tokens.shape[1])
        step = step if self._model.call.pipeline.tokenizer.pad_token else 1
        return (slice(start, min(start + step, count)) for start in range(0, count, step))

    def outputs(self, points: torch.Tensor, target: int) -> torch.Tensor:
        """Return the explained output for (k, tokens, width) embeddings."""
        with self._layer.register_forward_hook(lambda *_: points):
            return self._model.call.scores(self._tokens.expand(len(points), -1))[:, target]

    def slopes(self, points: torch.Tensor, target: int) -> Floats:
        """Return (k, columns): the slope as each word alone moves along the line."""
        with gradients_enabled():
            leaf = points.clone().requires_grad_()
            gradients = torch.autograd.grad(self.outputs(leaf.clone(), target).sum(), leaf)[0]
        by_token = checks.as_numpy((gradients * self.move).sum(dim=2))
        return np.array([np.bincount(self._words, own, self._width) for own in by_token])
