"""The choices that training leaves to its caller."""

from enum import StrEnum
from typing import NamedTuple

LEAST_USERS = 5  # of each label, to fit anything on
NETWORK_USERS = 15  # of each label, for a network by default


class Part(StrEnum):
    TWO_STEP = "two-step"
    NETWORK = "network"
    SYMPTOMS = "symptoms"


class Recipe(NamedTuple):
    parts: frozenset[Part] = frozenset(Part)
    network: bool | None = None  # None: where there are enough users
    time: bool = True
    gender: bool = False
    longest_ngram: int = 3
    min_authors: int = 5  # so that a model keeps no phrase that is one person's own
    seed: int = 0


class Budget(NamedTuple):
    """The share of ordinary active users alerted per four weeks, or else reviews a day."""

    share: float = 0.02
    is_stated: bool = False
    reviews_a_day: float | None = None
    floor: bool = True  # leave some of it unused rather than alert on one bad evening
