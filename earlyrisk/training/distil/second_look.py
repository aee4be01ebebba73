"""Fits the arrays of `earlyrisk.models.rereader`, with the same arithmetic in torch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor
from torch.nn.functional import embedding

from earlyrisk.models import rereader
from earlyrisk.models.compiled import Array
from earlyrisk.models.own_words import own_words
from earlyrisk.models.rereader import (
    DIRECTION_ROWS,
    DIRECTIONS,
    FROM_PEAKS,
    FROM_STATE,
    FROM_WORD,
    GATES,
    OUTPUT,
    Rereader,
    new_rereader,
)
from earlyrisk.models.symptoms import OUTPUTS
from earlyrisk.models.table import build_table, find_all
from earlyrisk.models.text import ngrams_of
from earlyrisk.models.vectors import WIDTH
from earlyrisk.training.distil.lesson import JOINED, Syllabus, drawn, loss_of, pace, thinned
from earlyrisk.training.distil.rows import SCALE, LearntRows, renumbered
from earlyrisk.training.distil.vocabulary import Vocabulary

_BATCH, _LEAST_TEXTS = 128, 20_000
_ROW_RATE, _LAYER_RATE, _PROJECTION_RATE, _WARM_UP = 0.06, 5e-3, 1e-3, 100
_DROPPED = np.array([0.05, 0.15])  # of words and of pairs, so that unknown ones do no harm
_DROPOUT = 0.1
_LONGEST = 80  # words


class Words(NamedTuple):
    """Text `i` is `bounds[i]:bounds[i + 1]` of each."""

    rows: Array  # of each word, and of the pair that it ends; -1 where there is none
    opens: Array  # whether it starts a sentence
    bounds: Array


def words_of(texts: Sequence[str], keys: Array) -> Words:
    grams, bounds = ngrams_of(own_words(texts))
    found = np.append(find_all(build_table(keys), np.ascontiguousarray(grams["hash"])), -1)
    places = np.flatnonzero(grams["order"] == 1)
    opens = np.append(grams["order"], 1)[places + 1] != 2
    rows = np.column_stack([found[places], np.where(opens, -1, found[places + 1])])
    return Words(rows, opens, np.searchsorted(places, bounds))


def forward(layers: Tensor, words: Tensor, opens: Tensor) -> Tensor:
    """The log-odds of texts of one length. `words` has a vector for each place and text."""
    words = words + opens[..., None] * layers[rereader.OPENING]
    directions = layers[DIRECTIONS:].reshape(2, DIRECTION_ROWS, WIDTH)
    weights = []
    for rows in directions:
        bias = rows[:FROM_WORD].flatten()
        blocks = rows[FROM_WORD:FROM_STATE], rows[FROM_STATE:FROM_PEAKS]
        weights += [*(each.reshape(WIDTH, -1).T.contiguous() for each in blocks), bias, 0 * bias]
    start = [torch.zeros(2, words.shape[1], WIDTH)] * 2
    states = torch.lstm(words, start, weights, True, 1, 0.0, True, True, False)[0]
    peaks = states.max(0).values.relu()
    hidden = peaks @ directions[:, FROM_PEAKS:].flatten(0, 1) + layers[rereader.HIDDEN_BIAS]
    outputs = hidden.relu() @ layers[OUTPUT:DIRECTIONS] + layers[rereader.OUTPUT_BIAS]
    return outputs[:, :OUTPUTS]


def fit_rereader(syllabus: Syllabus, base: Rereader, new: Vocabulary, epochs: float) -> Rereader:
    """Learn rows for the new words. The base's other rows and layers stay, unless it is blank."""
    has_meaning = new.meanings.any(axis=1)
    stays = ~np.isin(base.keys, new.keys[has_meaning])
    keys = np.concatenate([base.keys[stays], new.keys[has_meaning]])
    words = words_of(syllabus.texts, keys)
    repeats = syllabus.repeats * (np.diff(words.bounds) > 0)
    syllabus = syllabus._replace(repeats=repeats * max(epochs, _LEAST_TEXTS / repeats.sum()))
    rng, is_blank = np.random.default_rng(0), len(base.layers) == 0
    rows = LearntRows(base.rows[stays], new.meanings[has_meaning], rng)
    layers = torch.from_numpy(_new_layers(rng) if is_blank else _rescaled(base.layers, 1 / SCALE))
    _fit(rows, layers.requires_grad_(is_blank), words, syllabus, rng)
    fitted = _rescaled(layers.detach().numpy(), SCALE) if is_blank else base.layers
    return new_rereader(keys, rows.stored(), fitted)


def _rescaled(layers: Array, scale: np.float32) -> Array:
    """The layers that give the same outputs from words divided by `scale`."""
    layers = layers.copy()
    layers[rereader.OPENING] /= scale
    layers[DIRECTIONS:].reshape(2, DIRECTION_ROWS, WIDTH)[:, FROM_WORD:FROM_STATE] *= scale
    return layers


def _new_layers(rng: np.random.Generator) -> Array:
    layers = rng.normal(0, 0.6 / np.sqrt(WIDTH), (rereader.LAYER_ROWS, WIDTH))
    layers[rereader.HIDDEN_BIAS], layers[rereader.OUTPUT_BIAS] = 0.05, -3
    remembering = np.eye(GATES)[1][:, None]  # an open forget gate lets early words count
    layers[DIRECTIONS:].reshape(2, DIRECTION_ROWS, WIDTH)[:, :FROM_WORD] = remembering
    return layers.astype(np.float32)


def _fit(
    rows: LearntRows, layers: Tensor, words: Words, syllabus: Syllabus, rng: np.random.Generator
) -> None:
    batches, tuned = list(_batches(words, syllabus.repeats, rng)), [layers, rows.projection]
    optimiser = torch.optim.AdamW([layers], _LAYER_RATE, weight_decay=0.05, fused=True)
    optimiser.add_param_group({"params": [rows.projection], "lr": _PROJECTION_RATE})

    def share(step: int) -> float:
        return min((step + 1) / _WARM_UP, pace(step / len(batches)))

    schedule, console = torch.optim.lr_scheduler.LambdaLR(optimiser, share), Console(stderr=True)
    for step, texts in enumerate(track(batches, "Learning", console=console, transient=True)):
        places = _places(words, texts)
        chosen = words.rows[places]
        chosen[rng.random(chosen.shape, np.float32) < _DROPPED] = -1
        used, among_used = renumbered(chosen)
        (table := rows[used]).retain_grad()
        padded = torch.cat([torch.zeros(1, WIDTH), table])
        vectors = embedding(torch.from_numpy(among_used + 1), padded).sum(2)
        logits = forward(
            layers, thinned(vectors, _DROPOUT, rng), torch.from_numpy(words.opens[places])
        )
        wanted, is_graded = syllabus.targets[texts].max(0), syllabus.is_graded[texts].min(0)
        optimiser.zero_grad()
        loss_of(logits, wanted, is_graded).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(tuned, 1.0)
        optimiser.step()
        schedule.step()
        gradient = torch.as_tensor(table.grad)
        rows.learn(used, gradient, _ROW_RATE * share(step))


def _batches(words: Words, repeats: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Each has posts of one length, as their first and their last text, which are mostly one."""
    firsts, sizes = drawn(repeats, rng), np.diff(words.bounds)
    lasts = rng.permutation(firsts)
    is_joined = (rng.random(len(firsts)) < JOINED) & (sizes[firsts] + sizes[lasts] <= _LONGEST)
    posts = np.stack([firsts, np.where(is_joined, lasts, firsts)])
    lengths, found = _lengths(words, posts), []
    for length in np.unique(lengths):
        alike = posts[:, lengths == length]
        found += np.array_split(alike, alike.shape[1] // _BATCH + 1, axis=1)
    return (found[i] for i in rng.permutation(len(found)))


def _lengths(words: Words, posts: Array) -> Array:
    first, last = words.bounds[posts + 1] - words.bounds[posts]
    return np.asarray(np.minimum(first + last * (posts[0] != posts[1]), _LONGEST))


def _places(words: Words, posts: Array) -> Array:
    """Where each post's words stand, a row for each step."""
    steps = np.arange(_lengths(words, posts)[0])[:, None]
    first, last = words.bounds[posts]
    size = words.bounds[posts[0] + 1] - first
    return np.asarray(np.where(steps < size, first + steps, last + steps - size))
