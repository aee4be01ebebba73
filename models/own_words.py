"""What a post's author wrote, as the models read it: no markup, quotation or disguise."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from unicodedata import is_normalized, normalize

import numpy as np

from earlyrisk.models.compiled import Array
from earlyrisk.models.packed import Packed, pack, spliced
from earlyrisk.models.reading import (
    chat,
    hashtags,
    mail,
    markup,
    quotes,
    sentences,
    spelling,
    weibo,
)
from earlyrisk.models.reading.odd_words import respelt
from earlyrisk.models.reading.signs import compile_signs, rules_needed

# In the order in which they apply. Markup can hide the signs of the others, so it goes first.
_MARKUP = (markup.HTML, markup.BBCODE, markup.ESCAPES)
_RULES = (
    *_MARKUP,
    chat.CHAT_CODES,
    chat.SPOILERS,
    chat.LINKS,
    chat.SHORTCODES,
    *mail.EARLIER_MAIL,
    quotes.QUOTED_LINES,
    quotes.COPIED_QUOTATIONS,
    mail.SIGNATURES,
    mail.WRAPPED_LINES,
    *weibo.BOILERPLATE,
    weibo.TOPICS,
    quotes.QUOTATION_MARKS,
    sentences.LONE_WORDS,
    sentences.LONE_CHARACTERS,
    sentences.HESITATIONS,
    sentences.ANSWERS,
    hashtags.HASHTAGS,
    spelling.HIDDEN_SPACES,
    spelling.ACCENTS,
)
_IS_MARKUP = np.uint64((1 << len(_MARKUP)) - 1)
_START_AND_STOP = np.arange(2)
_SIGNS = compile_signs(_RULES)


def own_words(texts: Sequence[str]) -> Packed:
    texts = [t if t.isascii() or is_normalized("NFC", t) else _composed(t) for t in texts]
    packed = pack(texts)
    needed = rules_needed(_SIGNS, packed)
    rows = needed.nonzero()[0]
    if len(rows):
        if len(in_markup := (needed & _IS_MARKUP).nonzero()[0]):
            shown = _rewrite(texts, in_markup, needed & _IS_MARKUP)
            needed[in_markup] = rules_needed(_SIGNS, shown) & ~_IS_MARKUP
        spans = packed.bounds[rows[:, None] + _START_AND_STOP]
        packed = spliced(packed, spans, _rewrite(texts, rows, needed))
    return respelt(packed)


def _composed(text: str) -> str:
    """Some systems store accents apart. In pieces, as sorting a pile of them is quadratic."""
    return re.sub(r"(?s).{1,200}\S{0,40}", lambda piece: normalize("NFC", piece[0]), text)


def _rewrite(texts: list[str], rows: Array, needed: Array) -> Packed:
    """Change these rows of `texts` in place, and return them."""
    rewritten = []
    for row, bits in zip(rows.tolist(), needed[rows].tolist(), strict=True):
        text = texts[row]
        for rewrite in _rewrites(bits):
            text = rewrite(text)
        texts[row] = text
        rewritten.append(text)
    return pack(rewritten)


@lru_cache(1024)
def _rewrites(bits: int) -> list[Callable[[str], str]]:
    return [rule.rewrite for number, rule in enumerate(_RULES) if bits >> number & 1]
