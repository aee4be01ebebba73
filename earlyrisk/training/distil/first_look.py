"""Fits the first look of `earlyrisk.models.symptoms`, with the same arithmetic in torch."""

from collections.abc import Iterator

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor
from torch.nn.functional import pad

from earlyrisk.models import symptoms
from earlyrisk.models.compiled import Array
from earlyrisk.models.symptoms import (
    NEIGHBOURS,
    OUTPUT,
    OUTPUTS,
    OWN,
    SUMMED,
    VOTE,
    Screen,
    new_screen,
)
from earlyrisk.models.vectors import WIDTH
from earlyrisk.training.distil.lesson import JOINED, Syllabus, drawn, loss_of, pace, thinned
from earlyrisk.training.distil.rows import SCALE, LearntRows, renumbered
from earlyrisk.training.distil.traces import (
    Pieces,
    pieces_of,
    ranges,
    row_gradients,
    summing_matrix,
    trace_peaks,
)
from earlyrisk.training.distil.vocabulary import Vocabulary

_BATCH, _LEAST_STEPS = 256, 300
_ROW_RATE, _LAYER_RATE = 0.03, 4e-3
_DROPPED = np.array([0, 0.08, 0.35, 0.6])  # by order: new text has fewer known long n-grams
_SCALE, _SUM_GAIN = 0.4, 3
_FADING = (0.6, 0.88)  # what the trace keeps at each n-gram, in its first and last number
_DROPOUT = 0.15


def forward(layers: Tensor, peaks: Tensor, sums: Tensor, sizes: Tensor) -> Tensor:
    """The log-odds of posts, from the peaks and sums of their `sizes` pieces each."""
    own = (peaks * _SCALE + layers[symptoms.PEAK_BIAS]).relu()
    post = torch.repeat_interleave(sizes)
    follows = (post[1:] == post[:-1])[:, None]
    before, after = pad(own[:-1] * follows, (0, 0, 1, 0)), pad(own[1:] * follows, (0, 0, 0, 1))
    hidden = own @ layers[OWN:NEIGHBOURS] + before.maximum(after) @ layers[NEIGHBOURS:SUMMED]
    hidden = hidden + sums * _SCALE @ layers[SUMMED:OUTPUT]
    hidden = (hidden + layers[symptoms.HIDDEN_BIAS]).relu()
    outputs = hidden @ layers[OUTPUT:, :OUTPUTS] + layers[symptoms.OUTPUT_BIAS, :OUTPUTS]
    return torch.segment_reduce(outputs, "max", lengths=sizes)


def fit_first_look(syllabus: Syllabus, base: Screen, new: Vocabulary, epochs: float) -> Screen:
    """Learn rows for the new n-grams. The base's other rows and layers stay, unless it is blank."""
    stays = ~np.isin(base.keys, new.keys)
    keys, kept = np.concatenate([base.keys[stays], new.keys]), int(stays.sum())
    pieces, bounds = pieces_of(syllabus.texts, keys)
    new_so_far = np.append(0, np.cumsum(pieces.rows >= kept))
    teaches = np.diff(new_so_far[pieces.edges[bounds]]) > 0
    repeats = syllabus.repeats * teaches

    rng = np.random.default_rng(0)
    layers = torch.tensor(base.layers) if len(base.keys) else _new_layers(rng).requires_grad_()
    fading = layers[symptoms.FADING].detach().numpy().copy()
    is_learnt = torch.arange(WIDTH) != VOTE
    learnt = LearntRows(base.rows[stays], new.meanings, rng)
    optimiser = torch.optim.AdamW([layers], _LAYER_RATE, weight_decay=0.02, fused=True)
    optimiser.add_param_group({"params": [learnt.projection], "lr": _LAYER_RATE / 2})

    steps = max(int(epochs * repeats.sum() / _BATCH), _LEAST_STEPS)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: pace(step / steps))
    batches = _batches(repeats, rng)
    for step in track(range(steps), "Learning", console=Console(stderr=True), transient=True):
        texts = next(batches)
        chosen, counts = ranges(bounds, texts)
        used, batch = _draw(pieces, chosen, rng)
        rows = learnt[used] * is_learnt
        found, places = trace_peaks(batch, rows.detach().numpy(), fading)
        peaks = torch.from_numpy(found).requires_grad_()
        summing = summing_matrix(batch, len(used))
        sums = torch.from_numpy(summing @ rows.detach().numpy()).requires_grad_()
        firsts = np.flatnonzero(np.append(True, rng.random(len(texts) - 1) >= JOINED))
        wanted = np.maximum.reduceat(syllabus.targets[texts], firsts)
        is_graded = np.minimum.reduceat(syllabus.is_graded[texts], firsts)
        posts = torch.from_numpy(np.add.reduceat(counts, firsts))
        logits = forward(layers, thinned(peaks, _DROPOUT, rng), thinned(sums, _DROPOUT, rng), posts)
        optimiser.zero_grad()
        loss_of(logits, wanted, is_graded).backward()  # type: ignore[no-untyped-call]
        gradient = row_gradients(batch, places, np.asarray(peaks.grad), fading, len(used))
        of_rows = torch.from_numpy(gradient + summing.T @ np.asarray(sums.grad))
        rows.backward(of_rows)  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
        learnt.learn(used, of_rows, _ROW_RATE * pace(step / steps))

    stored = learnt.stored()
    stored[kept:, VOTE] = new.votes
    if len(base.keys):
        return new_screen(keys, stored, base.layers)
    final = layers.detach().numpy()
    final[symptoms.FADING], final[symptoms.SCALE] = fading, _SCALE * SCALE * is_learnt.numpy()
    return new_screen(keys, stored, final)


def _new_layers(rng: np.random.Generator) -> Tensor:
    layers = rng.normal(0, 0.6 / np.sqrt(WIDTH), (symptoms.LAYER_ROWS, WIDTH))
    layers[:OWN] = 0
    layers[symptoms.FADING] = 1 - np.geomspace(1 - _FADING[0], 1 - _FADING[1], WIDTH)
    layers[symptoms.HIDDEN_BIAS], layers[symptoms.OUTPUT_BIAS] = 0.05, -3
    layers[NEIGHBOURS:SUMMED] *= 0.3
    layers[SUMMED:OUTPUT] *= _SUM_GAIN
    return torch.tensor(layers, dtype=torch.float32)


def _batches(repeats: Array, rng: np.random.Generator) -> Iterator[Array]:
    while True:
        epoch = drawn(repeats, rng)
        yield from np.array_split(epoch, len(epoch) // _BATCH + 1)


def _draw(pieces: Pieces, chosen: Array, rng: np.random.Generator) -> tuple[Tensor, Pieces]:
    """The rows that these pieces use, and the pieces over those rows, with some n-grams dropped."""
    grams, lengths = ranges(pieces.edges, chosen)
    rows, orders = pieces.rows[grams], pieces.orders[grams]
    rows[rng.random(len(rows)) < _DROPPED[orders]] = -1
    used, among_used = renumbered(rows)
    edges = np.append(0, np.cumsum(lengths))
    return used, Pieces(among_used, orders, edges, pieces.opens[chosen])
