"""Slang, disguises and slips of the keyboard, so that the screen reads them as the plain words."""

import random
import re
from collections.abc import Iterator, Sequence

import numpy as np
from spellchecker import SpellChecker

from earlyrisk.models.compiled import Array
from earlyrisk.models.own_words import own_words
from earlyrisk.models.rereader import Rereader, new_rereader
from earlyrisk.models.symptoms import VOTE, Screen, new_screen
from earlyrisk.models.table import find_all
from earlyrisk.models.text import ngrams_of

# A pattern, and what people write in its place.
_SLANG = {
    "kill myself": "kms|unalive myself|off myself|kill my self|kermit sewerslide|end myself",
    "killing myself": "kms|unaliving myself|offing myself|kmsing|unaliving",
    "commit suicide": "kermit sewerslide|commit sudoku|commit die|self delete|unalive myself",
    "suicide": (
        "sewerslide|sewer slide|sewercide|sui|suislide|unaliving|self deletion|sucide|suicde"
    ),
    "suicidal": "sewerslidal|sewercidal|sui|suislidal|sucidal|suicidial|suicdal",
    "die": "unalive|be unalive|not exist",
    "self.?harm": "sh|selfharm|self injury",
    "self.?harming": "shing|sh ing|selfharming",
    "overdosed": "od'd|oded",
    "overdose": "od",
    "depressed": "depresso|deppy|depressy",
    "depression": "depresso|mdd|depresh",
    "antidepressants": "anti depressants|ssris|antideps",
    "diagnosed": "dx|dxed",
    "therapist": "psych|shrink",
    "want to": "wanna|wana|want 2|wna",
    "going to": "gonna|gunna|gna",
    "I'm going to": "imma|ima",
    "you": "u",
    "your": "ur",
    "because": "cuz|bc|cos",
    "really": "rly|rlly",
    "people": "ppl",
    "anymore": "any more",
    "myself": "my self|meself",
    "fucking": "fkn|fking|fuckin|effing",
    "tonight": "tonite|tn",
    "tomorrow": "tmrw|tmr",
    "can't": "cannot|can not|cnt",
    "don't": "do not|dnt",
    "with": "w",
    "^I(?= )": "",
    "^I'm": "",
    "^我": "|俺|本人",
    "想死": "想s|想4|想噶|想亖|想鼠|想似|想去世",
    "去死": "去s|去4|去亖",
    "自杀": "紫砂|zs|自鲨|自s|自沙",
    "自残": "zc|自can|紫餐",
    "割腕": "改花刀|割手|划手",
    "跳楼": "跳l|tl",
    "抑郁症": "玉玉症|yyz|yy症|抑郁",
    "抑郁": "玉玉|yy",
}
_REWRITES = [
    (re.compile(rf"\b{plain}\b" if plain.isascii() else plain, re.IGNORECASE), slang.split("|"))
    for plain, slang in _SLANG.items()
]
_MISSPELT_WORDS = 250
_SHORTEST = 5  # letters; a slip in a shorter word is too often a name or an abbreviation
_SELDOM = 0.001  # of the word's weight
_VOWELS = "aeiouy"
_SOUND_ALIKES = (("c", "s"), ("s", "c"), ("ss", "sh"), ("ssion", "tion"), ("x", "xs"), ("c", "k"))


def in_slang(texts: Sequence[str], targets: Array, rng: random.Random) -> tuple[list[str], Array]:
    """Those of the texts that slang changes, as changed, with their targets."""
    changed = {}
    for i, text in enumerate(texts):
        for plain, slang in _REWRITES:
            if rng.random() < 0.6:
                text = plain.sub(rng.choice(slang), text)
        if text != texts[i]:
            changed[i] = text
    return list(changed.values()), targets[list(changed)]


def with_misspellings(screen: Screen, words: Sequence[str], weights: Array) -> Screen:
    """The likely slips in the weightiest `words` get those words' rows, unless they are words."""
    ranked = (words[i] for i in np.argsort(-weights))
    chosen = [word for word in ranked if re.fullmatch(f"[a-z]{{{_SHORTEST},}}", word)]
    dictionary = SpellChecker(language="en")
    slips = ((slip, word) for word in chosen[_MISSPELT_WORDS::-1] for slip in _slips(word))
    word_of = {slip: word for slip, word in slips if slip not in dictionary}
    keys, firsts = np.unique(_hashes(list(word_of)), return_index=True)
    is_new = ~np.isin(keys, screen.keys) | np.isin(keys, _hashes(_met(word_of, words, weights)))
    keys, meant = keys[is_new], _hashes(list(word_of.values()))[firsts][is_new]
    rereader = screen.rereader
    rereader = new_rereader(*_with_copies(rereader, keys, meant), rereader.layers)
    all_keys, rows = _with_copies(screen, keys, meant)
    rows[np.isin(all_keys, keys), VOTE] = 0  # some are words of other languages
    return new_screen(all_keys, rows, screen.layers)._replace(rereader=rereader)


def _met(word_of: dict[str, str], words: Sequence[str], weights: Array) -> list[str]:
    """The slips that the screen has met, but too seldom to learn."""
    weight = dict(zip(words, weights.tolist(), strict=True))
    met = (slip for slip in word_of if slip in weight)
    return [slip for slip in met if weight[slip] < _SELDOM * weight[word_of[slip]]]


def _with_copies(look: Screen | Rereader, keys: Array, meant: Array) -> tuple[Array, Array]:
    """The look's keys and rows, and `keys` with the rows of the `meant` words that it knows."""
    sources = find_all(look.table, meant)
    copies = look.rows[sources[sources >= 0]]
    stays = ~np.isin(look.keys, copied := keys[sources >= 0])
    return np.append(look.keys[stays], copied), np.concatenate([look.rows[stays], copies])


def _hashes(words: Sequence[str]) -> Array:
    grams, bounds = ngrams_of(own_words(words))
    return grams["hash"][bounds[:-1]]


def _slips(word: str) -> Iterator[str]:
    """A letter left out, doubled, swapped with the next or changed for one of like sound."""
    for i in range(1, len(word)):
        start, letter, rest = word[:i], word[i], word[i + 1 :]
        yield from (start + rest, start + 2 * letter + rest, start + rest[:1] + letter + rest[1:])
        if letter in _VOWELS:
            yield from (start + vowel + rest for vowel in _VOWELS)
        for right, wrong in _SOUND_ALIKES:
            if word.startswith(right, i):
                yield start + wrong + word[i + len(right) :]
        if rest[:1] == letter:  # the wrong letter doubled: deppresed
            yield from (start[: j + 1] + start[j:] + rest for j in range(1, i))
