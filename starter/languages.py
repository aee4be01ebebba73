"""Each n-gram's vote on whether a post is in English or Chinese."""

from collections.abc import Sequence

import numpy as np
import stopwordsiso

from earlyrisk.models.compiled import Array
from earlyrisk.models.own_words import own_words
from earlyrisk.models.text import ngrams_of
from earlyrisk.training.distil.vocabulary import WORD_VOTE, Counts, Vocabulary

# A small word of another language votes by how often our own posts use it, in a million words:
# "je" is rare, "de" less so, and "die" and "me" are common.
_RATES, _VOTES = (8, 60), np.array([-6, -2, 1])
_COMMON = 10  # in a million words; foreign posts do not make a word that common
_LEAST_WRITTEN = 10  # uses


def foreign_words(counts: Counts) -> tuple[Array, Array]:
    """The small words of other languages, in the order of their hashes, and their votes."""
    words = stopwordsiso.stopwords(stopwordsiso.langs() - {"en", "zh"})
    grams = ngrams_of(own_words(list(words))).grams
    keys = np.unique(grams["hash"][(grams["order"] == 1) & grams["is_word"]])
    return keys, _VOTES[np.digitize(looked_up(keys, counts.keys, _rates(counts), 0), _RATES)]


def is_english_or_chinese(texts: Sequence[str], counts: Counts) -> Array:
    """By their words alone, so that foreign posts can be kept out of the vocabulary."""
    grams, bounds = ngrams_of(own_words(texts))
    is_word = (grams["order"] == 1) & grams["is_word"]
    words, text = grams["hash"][is_word], np.repeat(np.arange(len(texts)), np.diff(bounds))[is_word]
    is_common = looked_up(words, counts.keys, _rates(counts), 0) >= _COMMON
    votes = looked_up(words, *foreign_words(counts), np.where(is_common, WORD_VOTE, -1))
    return np.bincount(text, votes, len(texts)) >= 0


def with_foreign_words(vocabulary: Vocabulary, counts: Counts, written: Counts) -> Vocabulary:
    """Slang of the `written` cases, such as "af" or "sui", must not outvote the word beside it."""
    foreign, votes = foreign_words(counts)
    is_also_ours = looked_up(foreign, written.keys, written.uses, 0) >= _LEAST_WRITTEN
    votes = np.where(is_also_ours, votes.clip(min=1 - WORD_VOTE), votes)
    is_added = ~np.isin(foreign, vocabulary.keys) & (votes < 0)
    return Vocabulary(
        np.append(vocabulary.keys, foreign[is_added]),
        np.append(looked_up(vocabulary.keys, foreign, votes, vocabulary.votes), votes[is_added]),
        np.pad(vocabulary.meanings, ((0, is_added.sum()), (0, 0))),
    )


def _rates(counts: Counts) -> Array:
    return 1e6 * counts.uses / counts.uses[counts.orders == 1].sum()


def looked_up(wanted: Array, keys: Array, values: Array, default: Array | int) -> Array:
    """The value of each wanted key. `keys` are in order."""
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], default)
