"""A language model that answers questions. The explained number is an answer's log-probability."""

from __future__ import annotations

import json
import math
import sys
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
import xxhash

from ..._inputs.answers import Answers
from ..._inputs.data import Data, Floats
from ..._inputs.ragged import RaggedForm
from ..model import Model
from ..texts import RaggedModel
from ..trials.attempts import attempt
from .log_probabilities import Ids, Scorer

_MOST_NEW_TOKENS = 64
_MOST_KEPT = 2**19


def adapters(user: Any, form: RaggedForm, data: Answers) -> list[Model]:
    """Any other function gets the rows as dicts, and returns a score for each."""
    pipeline = getattr(sys.modules.get("transformers.pipelines"), "Pipeline", ())
    if not (isinstance(user, (tuple, pipeline)) or hasattr(user, "generate")):
        return [RaggedModel(user, user, form, data.values.shape[1])]
    generator = Generator(user)
    for k, row in enumerate(form.joined(data.values)):
        generator.encoded(row, f"Row {k} of X")
    return [AnswerModel(user, generator, form, data.values.shape[1])]


class _Memo(dict[Any, Any]):
    """A copy starts empty, since it may be for a network with other weights."""

    def __deepcopy__(self, memo: Any) -> _Memo:
        return _Memo()


class Generator:
    """Turns rows into prompts, answers them, and scores answers."""

    def __init__(self, user: Any) -> None:
        parts = [getattr(user, name, None) for name in ("model", "tokenizer")]
        pair: Any = user if isinstance(user, tuple) else parts
        self.network, self.tokenizer = pair
        if not (self.tokenizer is not None and getattr(self.network, "can_generate", bool)()):
            raise TypeError(
                "X holds questions, so model must be a pipeline that generates text, or a pair "
                "(model, tokenizer) with one from AutoModelForCausalLM or AutoModelForSeq2SeqLM."
            )
        config = self.network.config.get_text_config()
        self._is_causal = not self.network.config.is_encoder_decoder
        self._is_chat = bool(getattr(self.tokenizer, "chat_template", None))
        positions = getattr(config, "max_position_embeddings", None) or math.inf
        self.limit = int(min(self.tokenizer.model_max_length, positions))
        asked = getattr(user, "_forward_params", {}).get("max_new_tokens")
        self._most_new = asked or _MOST_NEW_TOKENS
        self._known, self._answers = _Memo(), dict[str, Ids]()

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.network, self.limit)

    def _tokens(self, text: str, *, special: bool = False) -> Ids:
        # Its own warning of a long text would come before our error.
        return tuple(self.tokenizer(text, add_special_tokens=special, verbose=False).input_ids)

    def prompt(self, row: Any) -> str:
        context = row["context"] if isinstance(row["context"], str) else "\n\n".join(row["context"])
        text = f"Context: {context}\n\nQuestion: {row['question']}"
        if not self._is_chat:
            return f"{text}\n\nAnswer:"
        chat = [{"role": "user", "content": text}]
        return str(
            self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        )

    def _answer_tokens(self, answer: str) -> Ids:
        """The end of the answer is left out, unless it is all that there is."""
        end = self.tokenizer.eos_token_id
        if not self._is_causal:
            found = tuple(self.tokenizer(text_target=answer, verbose=False).input_ids)
            return found[:-1] if found[1:] and found[-1] == end else found or (end,)
        # A word's first token may depend on what stands before it.
        lead = self.prompt({"context": "", "question": "?"})
        answer = answer if self._is_chat or not answer else f" {answer.lstrip()}"
        before, both = self._tokens(lead), self._tokens(lead + answer)
        found = both[len(before) :] if both[: len(before)] == before else self._tokens(answer)
        return found or (end,)

    def _length(self, prompt: Ids, answer: Ids) -> int:
        return len(prompt) + len(answer) if self._is_causal else max(len(prompt), len(answer))

    def encoded(self, row: Any, what: str = "A row") -> tuple[Ids, Ids]:
        """Return the tokens of the prompt and of the answer, unless they are too many."""
        prompt = self._tokens(self.prompt(row), special=not self._is_chat)
        if (text := row.get("answer", "")) not in self._answers:
            self._answers[text] = self._answer_tokens(text)
        answer = self._answers[text]
        if (length := self._length(prompt, answer)) > self.limit:
            raise ValueError(
                f"{what} is too long: it has {length:,} tokens with its question, and the model's "
                f"limit is {self.limit:,}. Shorten or split the context; nothing is cut for you."
            )
        return prompt, answer

    def fits(self, row: Any) -> bool:
        return not isinstance(attempt(self.encoded, row), Exception)

    def generate(self, row: Any) -> str:
        """Answer greedily."""
        prompt = torch.tensor([self.encoded(row)[0]], device=self.network.device)
        start = prompt.shape[1] * self._is_causal
        padding = self.tokenizer.pad_token_id
        tokens = self.scorer.network.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=min(self._most_new, self.limit - start),
            pad_token_id=self.tokenizer.eos_token_id if padding is None else padding,
            do_sample=False,
            num_beams=1,
            num_return_sequences=1,
        )[0, start:]
        while True:  # a text may come back as more tokens than it was made from
            text = str(self.tokenizer.decode(tokens, skip_special_tokens=True)).strip()
            if self._is_causal and not self._is_chat:  # it goes on to ask itself questions
                text = text.partition("\n")[0]
            if self.fits(row | {"answer": text}):
                return text
            tokens = tokens[:-1]

    def __call__(self, rows: list[Any]) -> Floats:
        """Explainers, nudges and checks ask for the same contexts again and again."""
        keys = [xxhash.xxh3_128_intdigest(json.dumps(row).encode()) for row in rows]
        if len(self._known) > _MOST_KEPT:
            self._known = _Memo()
        known = self._known
        fresh = {key: row for key, row in zip(keys, rows, strict=True) if key not in known}
        if fresh:
            known.update(zip(fresh, self.scorer([*map(self.encoded, fresh.values())]), strict=True))
        return np.array([known[key] for key in keys])


class AnswerModel(RaggedModel):
    call: Generator
    form: RaggedForm
    quantity = "the answer's log-probability"
    no_path = no_gradients = "a source has none"
    most_calls, most_rows = 2**14, 1024
    epsilon = 1e-4  # a log-probability moves by about this share from one batch to another

    def __init__(self, user: Any, call: Generator, form: RaggedForm, width: int) -> None:
        super().__init__(user, call, form, width)
        self._generated: dict[str, str] = {}

    def _fixed_part(self, row: Floats) -> dict[str, Any]:
        """Return the row's question, with an answer: its own, or else a generated one."""
        fixed = json.loads(text := self.form.fixed_part(row))
        if "whole" in fixed:
            whole = {"context": fixed.pop("whole"), "question": fixed["question"]}
            if text not in self._generated:
                self._generated[text] = self.call.generate(whole)
            fixed["answer"] = self._generated[text]
        return dict(fixed)

    def _entries(self, values: Floats) -> list[list[Any]]:
        return [[json.dumps(self._fixed_part(row)), *self.form.entries_of(row)] for row in values]

    def given(self, values: Floats) -> Any:
        return [Answers.join(one) for one in self._entries(values)]

    def result(self, values: Floats) -> Any:
        self.call.scorer.share_of_memory = self.most_rows / AnswerModel.most_rows
        return super().result(values)

    def completed(self, data: Data) -> Data:
        values = self.form.coded("X", self._entries(data.values), data.values.shape[1])
        return replace(data, values=values, fits=self.call.fits)  # type: ignore[call-arg]

    def tune(self, points: Floats) -> None:
        self.epsilon = max(self.epsilon, self.call.scorer.epsilon)
