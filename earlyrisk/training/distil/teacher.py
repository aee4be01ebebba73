"""The teacher: a small head on the sentence encoder, fitted on the written sentences.

Nearness to a symptom's description and a linear probe find the topic, but not who has it or when.
The head adds that, from the look-alikes. The topic alone still earns a little evidence, which
orders the many posts that state no symptom outright.
"""

import random
from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from torch.nn import Dropout, Linear, ReLU, Sequential
from torch.nn.functional import binary_cross_entropy_with_logits

from earlyrisk.models.compiled import Array
from earlyrisk.models.symptoms import OUTPUTS, OVERALL, SYMPTOMS
from earlyrisk.training.distil.encoder import Encode
from earlyrisk.training.distil.grammar import Rules, Written, descriptions, write_many

_DESCRIPTIONS = 40  # for each symptom and language
_NEAREST = 3
_OFF_TOPIC = 0.35  # a cosine
_TOPIC_EVIDENCE = 0.15  # the most that the topic alone can give
_ORDINARY_DOUBT = 1.0  # log-odds: the same words are seldom a symptom among the general public
_FLOOR = 0.001
_STEPS, _BATCH = 1500, 128


def targets_of(written: Sequence[Written]) -> Array:
    targets = np.zeros((len(written), OUTPUTS), np.float32)
    for target, sentence in zip(targets, written, strict=True):
        if sentence.kind == "symptom":
            target[[OVERALL, *map(SYMPTOMS.index, sentence.symptoms)]] = 1
    return targets


def judge(
    sentences: Sequence[str],
    is_ordinary: Array,
    grammars: Sequence[Rules],
    encode: Encode,
    examples: int,
) -> Array:
    """The probability of each output for each real sentence.

    The head learns from `examples` written sentences a language, and takes as further negatives
    the real ones that are off the topic or come from ordinary users.
    """
    rng = random.Random(0)
    described = [text for rules in grammars for text in descriptions(rules, _DESCRIPTIONS, rng)]
    written = [sentence for rules in grammars for sentence in write_many(rules, examples, rng)]
    vectors = encode([*described, *(sentence.text for sentence in written), *sentences])
    anchors, taught, real = np.split(vectors, np.cumsum([len(described), len(written)]))
    kinds = np.array([sentence.kind for sentence in written])
    stating, everyday = taught[kinds == "symptom"], taught[kinds == "ordinary"]
    nearness = _nearness(real, anchors)
    # Short sentences lie near everything, so nearness is set against that to everyday ones.
    near, near_everyday = nearness.max(axis=1), _nearest(real, everyday)
    negatives = real[is_ordinary | (near < np.maximum(near_everyday, _OFF_TOPIC))]
    probe = _fit_topic(stating, np.concatenate([everyday, negatives]))
    topic = 0.7 * probe.decision_function(real) + 8 * (near - near_everyday / 2) - 3.3
    head = _fit_head(taught, targets_of(written), negatives)
    logits = head(torch.from_numpy(real)).numpy()
    topic -= _ORDINARY_DOUBT * is_ordinary
    # The head is overconfident on sentences unlike the written ones, hence the limit.
    stated = expit(topic + 0.4 * np.clip(logits[:, OVERALL], -5, 5))
    overall = stated + (1 - stated) * _TOPIC_EVIDENCE * expit(topic)
    overall = np.clip(overall, _FLOOR, 1 - _FLOOR)
    # Which symptom, given that there is one: the likeliest, and any that come close to it.
    which = 0.4 * logits[:, :OVERALL] + 12 * nearness
    shares = np.exp(which - which.max(axis=1, keepdims=True))
    return np.column_stack([shares * overall[:, None], overall]).astype(np.float32)


def _nearness(vectors: Array, anchors: Array) -> Array:
    """The mean cosine between each vector and the nearest few descriptions of each symptom."""
    by_symptom = anchors.reshape(-1, OVERALL, _DESCRIPTIONS, anchors.shape[1]).swapaxes(0, 1)
    return np.column_stack([_nearest(vectors, np.concatenate(each)) for each in by_symptom])


def _nearest(vectors: Array, anchors: Array) -> Array:
    blocks = torch.split(torch.from_numpy(vectors), 4096)
    cosines = (block @ torch.from_numpy(anchors).T for block in blocks)
    return torch.cat([block.topk(_NEAREST).values.mean(1) for block in cosines]).numpy()


def _fit_topic(stating: Array, others: Array) -> LogisticRegression:
    labels = np.repeat([1, 0], [len(stating), len(others)])
    probe = LogisticRegression(C=0.5, class_weight="balanced")
    return probe.fit(np.concatenate([stating, others]), labels)


def _fit_head(written: Array, targets: Array, negatives: Array) -> torch.nn.Module:
    width = written.shape[1]
    head = Sequential(Dropout(0.15), Linear(width, 192), ReLU(), Dropout(0.2), Linear(192, OUTPUTS))
    torch.nn.init.normal_(head.get_parameter("1.weight"), std=0.5)  # inputs are unit vectors
    optimiser = torch.optim.AdamW(head.parameters(), 1e-2, weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    inputs = torch.from_numpy(np.concatenate([written, negatives]))
    wanted = torch.from_numpy(np.pad(targets, ((0, len(negatives)), (0, 0))))
    for _ in range(_STEPS):
        batch = torch.cat(
            [torch.randint(len(written), (_BATCH,)), torch.randint(len(inputs), (_BATCH // 2,))]
        )
        losses = binary_cross_entropy_with_logits(
            head(inputs[batch]), wanted[batch], reduction="none"
        )
        optimiser.zero_grad()
        (losses.mean() + losses[:, OVERALL].mean()).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    return head.eval().requires_grad_(False)
