"""The starter's teachers: pretrained encoders, fine-tuned on coded texts."""

import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModel, AutoTokenizer

from earlyrisk.models.compiled import Array
from earlyrisk.models.own_words import own_words
from earlyrisk.models.packed import unpack
from earlyrisk.models.symptoms import OUTPUTS
from earlyrisk.training.distil import DEFAULT_ENCODER
from earlyrisk.training.distil.memory import Memory


class Recipe(NamedTuple):
    encoder: str
    epochs: int


RECIPES = {
    "en": Recipe("sentence-transformers/all-MiniLM-L6-v2", 1),
    "zh": Recipe(DEFAULT_ENCODER, 2),  # Chinese has a third as many coded texts
}

_CHINESE = re.compile("[一-鿿]")
_LONGEST = 72  # word pieces
_BATCH = 800  # word pieces
_RATE, _HEAD_RATE, _WARM_UP = 1e-4, 1e-3, 40
_WEIGHTS = torch.tensor([*[0.5] * 8, 1, 1.5, 1, 1, 0.7])  # of each target in the loss


def language_of(text: str) -> str:
    return "zh" if _CHINESE.search(text) else "en"


class Teacher(torch.nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.tokeniser = AutoTokenizer.from_pretrained(recipe.encoder)
        self.encoder = AutoModel.from_pretrained(recipe.encoder, add_pooling_layer=False)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, OUTPUTS)

    def forward(self, pieces: list[list[int]]) -> Tensor:
        """A vector for each text."""
        batch = self.tokeniser.pad({"input_ids": pieces}, return_tensors="pt")
        states, mask = self.encoder(**batch).last_hidden_state, batch["attention_mask"][..., None]
        return (states * mask).sum(1) / mask.sum(1)

    def fit(self, texts: Sequence[str], targets: Array) -> None:
        rng, pieces, wanted = np.random.default_rng(0), self._pieces(texts), torch.tensor(targets)
        batches = []
        for _ in range(self.recipe.epochs):
            epoch = _batches(pieces, 3 * rng.random(len(pieces)))
            batches += [epoch[i] for i in rng.permutation(len(epoch))]
        self.encoder.embeddings.requires_grad_(False)
        self.head.bias.data = wanted.mean(0).logit(1e-4)
        tuned = [weights for weights in self.encoder.parameters() if weights.requires_grad]
        groups = [{"params": tuned}, {"params": self.head.parameters(), "lr": _HEAD_RATE}]
        optimiser = torch.optim.AdamW(groups, _RATE, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / _WARM_UP, 1 - step / len(batches))
        )
        for batch in track(batches, "Fine-tuning"):
            logits = self.head(self([pieces[i] for i in batch]))
            losses = binary_cross_entropy_with_logits(logits, wanted[batch], reduction="none")
            ((losses * _WEIGHTS).sum() / 24).backward()
            torch.nn.utils.clip_grad_norm_(tuned, 2.0, foreach=True)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> Tensor:
        pieces, vectors = self._pieces(texts), torch.empty(len(texts), self.head.in_features)
        for batch in _batches(pieces):
            vectors[batch] = self([pieces[i] for i in batch])
        return vectors

    @torch.inference_mode()
    def judge(self, texts: Sequence[str]) -> Tensor:
        return self.head(self.encode(texts)).sigmoid()

    def _pieces(self, texts: Sequence[str]) -> list[list[int]]:
        return self.tokeniser(list(texts), truncation=True, max_length=_LONGEST)["input_ids"]


def _batches(pieces: list[list[int]], jitter: Array | float = 0) -> list[Array]:
    """Texts of like length together, which spares the padding."""
    lengths = np.array(list(map(len, pieces)))
    order = np.argsort(lengths + jitter)
    return np.split(order, np.flatnonzero(np.diff(np.cumsum(lengths[order] + 4) // _BATCH)) + 1)


class Teachers:
    """One for each language, fitted when first needed. `cache` keeps them and their work."""

    def __init__(self, texts: Sequence[str], targets: Array, cache: Path) -> None:
        self._texts, self._targets, self._cache = unpack(own_words(texts)), targets, cache
        self._tuned = functools.cache(self._tune)
        self.encode = Memory(functools.partial(self._ask, Teacher.encode), cache / "meanings")
        self.judge = Memory(functools.partial(self._ask, Teacher.judge), cache / "judged")

    def _ask(self, question: Callable[..., Tensor], texts: Sequence[str]) -> Array:
        """Each text's answer, from the teacher of its language."""
        answers: dict[int, Tensor] = {}
        for language in set(map(language_of, texts)):
            rows = rows_in(language, texts)
            found = question(self._tuned(language), [texts[i] for i in rows])
            answers.update(zip(rows, found, strict=True))
        return np.stack([answers[i] for i in range(len(texts))])

    def _tune(self, language: str) -> Teacher:
        torch.manual_seed(0)
        teacher, path = Teacher(RECIPES[language]), self._cache / f"teacher-{language}.pt"
        if path.exists():
            teacher.load_state_dict(torch.load(path, weights_only=True))
        else:
            rows = rows_in(language, self._texts)
            teacher.fit([self._texts[i] for i in rows], self._targets[rows])
            torch.save(teacher.state_dict(), path)
        return teacher


def rows_in(language: str, texts: Sequence[str]) -> list[int]:
    return [i for i, text in enumerate(texts) if language_of(text) == language]
