"""transformers' pipelines. One that classifies text is run in batches, if that gives its scores."""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from ..._basics import checks
from ..._basics.cancel import check_cancelled
from ..._inputs.data import Data, Floats
from ..._inputs.text import TextForm
from ..fidelity import KnownOutputs
from ..readout import Readout
from ..texts import TextModel
from .embedding_path import EmbeddingPath

_BATCH_TOKENS = 4096
# The options of a call that do not go to the tokenizer, and those that only pad.
_NOT_FOR_ENCODING = ("function_to_apply", "top_k", "batch_size", "num_workers", "padding")


def pipeline_adapter(user: Any, form: TextForm, data: Data) -> TextModel:
    """`user` is a pipeline, or a `functools.partial` that gives one its options."""
    pipeline: Any = user.func if isinstance(user, functools.partial) else user
    options = user.keywords if isinstance(user, functools.partial) else {}
    width, kinds = data.values.shape[1], {kind.__name__ for kind in type(pipeline).__mro__}
    if "ZeroShotClassificationPipeline" in kinds:
        return TextModel(user, functools.partial(_each_text, user), form, width)
    if "TextClassificationPipeline" not in kinds:
        raise TypeError(
            f"model is a {type(pipeline).__name__}. Pass a pipeline that classifies texts, or a "
            "function from this one's output to one number a text as target."
        )
    settings = getattr(pipeline, "_preprocess_params", {}) | options
    encoding = {name: one for name, one in settings.items() if name not in _NOT_FOR_ENCODING}
    batched = Classifier(pipeline, encoding, "linear")
    batched.require_fitting(form.joined(data.values), of_x=True)
    general = TextModel(user, functools.partial(_all_labels, user, pipeline), form, width)
    general.no_gradients = "the pipeline does more than run its network on the tokens"
    general.no_path = general.no_gradients
    general.epsilon = max(general.epsilon, torch.finfo(pipeline.model.dtype).eps)
    if type(pipeline).__name__ != "TextClassificationPipeline":  # it may change any one text
        return general
    known = KnownOutputs.of(general.outputs, data, general.epsilon)
    for ending in ("softmax", "sigmoid", "linear"):
        shortcut = Transformer(user, replace(batched, ending=ending), form, width)
        shortcut.epsilon = general.epsilon
        if known.confirms(shortcut.outputs):
            return shortcut
    return general


def _each_text(zero_shot: Any, texts: Any) -> list[Any]:
    """Call a zero-shot pipeline, which refuses an empty text and unpacks a single result."""
    return [zero_shot(text or " ") for text in texts]


def _all_labels(user: Any, pipeline: Any, texts: Any) -> Any:
    """Call the pipeline itself, for a table with a column of scores for each label."""
    labels = pipeline.model.config.id2label
    table = Readout()(user(_never_empty(texts, pipeline.tokenizer), top_k=None))
    own = [labels[k] for k in sorted(labels)]
    return table[own] if set(own) == set(table.columns) else table


def _never_empty(texts: Any, tokenizer: Any) -> list[Any]:
    """A network needs one token at least, and some tokenizers add none of their own."""
    blank = "" if tokenizer.num_special_tokens_to_add() else tokenizer.eos_token
    return [text if isinstance(text, dict) or text.strip() else blank for text in texts]


@dataclass(frozen=True, eq=False)
class Classifier:
    """Gives the pipeline's scores, a column for each label."""

    pipeline: Any
    encoding: dict[str, Any]  # the options that it gives its tokenizer
    ending: str  # "softmax", "sigmoid" or "linear"

    def encode(self, texts: Any, **options: Any) -> Any:
        tokenizer = self.pipeline.tokenizer
        # Its own warning of a long text would come before our error.
        encode = functools.partial(tokenizer, **self.encoding, **options, verbose=False)
        if not isinstance(next(iter(texts)), dict):
            return encode(_never_empty(texts, tokenizer))
        # Alone, as in the pipeline, an empty second text makes no pair. In a batch it does.
        each = [encode(**pair) for pair in texts]
        encodings = [own for one in each for own in one.encodings or ()]
        return type(each[0])({k: [one[k] for one in each] for k in each[0]}, encodings or None)

    def __call__(self, texts: Any) -> pd.DataFrame:
        encoded, by_length = self.require_fitting(list(texts)), defaultdict(list)
        for row, own in enumerate(encoded["input_ids"]):
            by_length[len(own)].append(row)
        labels = self.pipeline.model.config.id2label
        scores = np.empty((len(texts), len(labels)))
        # Equal lengths need no padding, so no result depends on its batch.
        for length, rows in by_length.items():
            step = self.batch_size(_BATCH_TOKENS // length)
            for some in (rows[start : start + step] for start in range(0, len(rows), step)):
                inputs = {key: torch.tensor([one[k] for k in some]) for key, one in encoded.items()}
                with torch.no_grad():
                    scores[some] = checks.as_numpy(self.scores(inputs))
        return pd.DataFrame(scores, columns=[labels[k] for k in sorted(labels)])

    def batch_size(self, wanted: int) -> int:
        """A decoder that knows no padding token takes one text at a time."""
        knows_padding = getattr(self.pipeline.model.config, "pad_token_id", None) is not None
        return max(1, wanted) if knows_padding else 1

    def scores(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        check_cancelled()
        model = self.pipeline.model
        logits: torch.Tensor = model(**{k: v.to(model.device) for k, v in inputs.items()}).logits
        if self.ending == "linear":
            return logits
        logits = logits.cpu().double()  # Apple's GPUs have no float64
        return logits.softmax(dim=1) if self.ending == "softmax" else logits.sigmoid()

    def require_fitting(self, texts: list[str], *, of_x: bool = False) -> Any:
        """Return the texts' encoding, unless one is too long for the network."""
        encoded = self.encode(texts)
        positions = getattr(self.pipeline.model.config, "max_position_embeddings", None) or -1
        most = min(
            self.pipeline.tokenizer.model_max_length, positions if positions > 0 else math.inf
        )
        for row, own in enumerate(encoded["input_ids"]):
            if len(own) > most:
                which = (
                    f"Text {row} of X" if of_x else f"The text that starts {str(texts[row])[:30]!r}"
                )
                raise ValueError(
                    f"{which} is too long: it has {len(own):,} tokens, and the model takes "
                    f"{most:,}. Shorten or split it, or give the pipeline truncation=True."
                )
        return encoded


class Transformer(TextModel):
    """The batched route, which also reaches the gradients at the token embeddings."""

    call: Classifier

    def __init__(self, user: Any, call: Classifier, form: TextForm, width: int) -> None:
        super().__init__(user, call, form, width)
        self.no_gradients = 'words have none; "ig" and "smoothgrad" go through the embeddings'
        is_fast = call.pipeline.tokenizer.is_fast
        self.no_path = None if is_fast else "only a fast tokenizer tells each token's word"

    def last_operation(self, rows: Floats) -> str:
        return self.call.ending

    def scoring_call(self) -> Classifier:
        return replace(self.call, ending="linear")

    def line(self, row: Floats) -> EmbeddingPath:
        entries = [entry or "" for entry in self.form.entries_of(row)]
        text = self.form.kind.join([*entries])
        return EmbeddingPath(self.call, self.convert, text, entries, len(row))
