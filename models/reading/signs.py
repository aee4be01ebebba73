"""Which rules a text needs, found in one compiled pass, so that a plain post meets none of them.

The search is Aho and Corasick's (1975): one table look-up a byte, however many signs there are.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from earlyrisk.models.compiled import Array, borrowing
from earlyrisk.models.packed import Packed

_NEWLINE = ord("\n")


class Rule(NamedTuple):
    """`rewrite` is called only on a text that holds one of `signs`.

    Signs are in lower case and match either case. A text counts as starting with a newline.
    """

    rewrite: Callable[[str], str]
    signs: Iterable[str]


def before_letter(start: str) -> list[str]:
    return [start + letter for letter in ascii_lowercase]


class Signs(NamedTuple):
    following: Array  # the next state, by the byte and the state
    rules: Array  # by state, a bit for each rule whose sign ends there
    longest: int  # sign, in bytes


def compile_signs(rules: Sequence[Rule]) -> Signs:
    children: list[dict[int, int]] = [{}]
    bits = [0]
    for number, rule in enumerate(rules):
        for sign in rule.signs:
            state = 0
            for byte in sign.encode():
                state = children[state].setdefault(byte, len(children))
                if state == len(children):
                    children.append({})
                    bits.append(0)
            bits[state] |= 1 << number

    following = np.zeros((len(children), 256), np.uint16)
    waiting = deque([(0, 0)])  # a state, and that of its longest suffix
    while waiting:
        state, suffix = waiting.popleft()
        following[state], bits[state] = following[suffix], bits[state] | bits[suffix]
        for byte, child in children[state].items():
            waiting.append((child, int(following[state, byte])))
            following[state, byte] = child
    following[:, ord("A") : ord("Z") + 1] = following[:, ord("a") : ord("z") + 1]
    longest = max((len(sign.encode()) for rule in rules for sign in rule.signs), default=0)
    return Signs(following.T.copy(), np.array(bits, np.uint64), longest)


def rules_needed(signs: Signs, texts: Packed) -> Array:
    """For each text, a bit for each rule whose sign it holds."""
    needed = np.empty(len(texts.bounds) - 1, np.uint64)
    _search(*signs, *texts, needed)
    return needed


@borrowing
def _search(
    following: Array, rules: Array, longest: int, data: Array, bounds: Array, needed: Array
) -> None:
    """Each step waits for the last, so it goes through two overlapping halves of a text at once."""
    for i in range(len(needed)):
        start, stop = bounds[i], bounds[i + 1]
        half = min(stop - start, (stop - start + longest) // 2)
        first, second = following[_NEWLINE, 0], np.uint16(0)
        found = rules[first]
        for at in range(half):
            first = following[data[np.uint64(start + at)]][first]
            second = following[data[np.uint64(stop - half + at)]][second]
            found |= rules[first] | rules[second]
        needed[i] = found
