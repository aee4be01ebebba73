"""HTML and BBCode, as the words that they show.

A post does not say which markup it is in, and most are in none. So only what cannot be prose is
taken for a tag, and an element hides its content only if it is closed. A parser of whole HTML
documents would do neither: to it, "a <b and ..." is a tag that runs to the end of the post.
"""

import html
import re
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import NamedTuple, TypeVar

from earlyrisk.models.reading.signs import Rule, before_letter
from earlyrisk.models.reading.spans import cut

# A quotation leaves an empty quoted line, so that "Ann wrote:" is seen to introduce no more.
_QUOTED = "\n>\n\n"


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_BLOCKS = _names("""address article aside blockquote body br caption center dd details div dl dt
    figcaption figure footer h1 h2 h3 h4 h5 h6 head header hr html li main nav ol p pre section
    summary table tbody tfoot thead tr ul quote list *""")
_CELLS = _names("td th")
_INLINE = _names("""a abbr audio b bdi bdo big button cite code del e em font i iframe img ins kbd
    mark meta noscript o picture q r s samp script small source span spoiler strike strong style sub
    sup svg t time tt u url var video wbr""")
_BBCODES = _names("""align attach attachment b background center code collapse color date details
    email font h heading hide highlight hr i icode img indent ispoiler justify left list media
    mention plain poll quote right s size spoiler strike sub sup table td th tr u url user
    wrap *""")

_HTML_TAG = re.compile(r"""(</?[a-zA-Z][\w:-]*+(?:[\s/](?:[^<>"]++|"[^"<]*+")*+)?>)""")
_HTML_NOTE = re.compile(r"<!--(?:(?!<!--|-->).)*+-->|<[!?](?:doctype|xml)[^<>]*+>", re.I | re.S)
_ATTRIBUTE = re.compile(r"(?:\s++[\w:-]++){1,3}=")
_FLAGS = re.compile(r"(?:[\s/]|open|expandable|controls|hidden|nowrap|:p)*+")
_EMOJI_IMAGE = re.compile(r"emoji|smil(?:ie|ey)|emoticon|url-icon|\bface\b", re.I)
_ALT = re.compile(r"""\balt=(?:"([^"]*)"|'([^']*)')""")
_QUOTING = _names("blockquote q quote mx-reply")
# Older XenForo and vBulletin wrap each post in a blockquote, and Gmail indents with one.
_MERE_WRAPPER = re.compile(r"messageText|postcontent|border: ?none")
_UNSEEN = _names("script style head button svg")
_FOREIGN_CLASS = re.compile(
    r"""\bclass=["']?(?:[\w-]++\s++)*?(?:quote|quote-inline|quotecontent|quotetitle|quoteheader
    |quotemain|(?:gmail|bbcode|bbc_standard|protonmail)_quote|yahoo_quoted|moz-cite-prefix
    |(?:inline-)?onebox|lightbox-wrapper|bbCodeQuote|bbCodeBlock--unfurl
    |(?:gmail_|moz-|message-)?signature)(?![\w-])""",
    re.X,
)
_SPOILER_LABEL = re.compile(r"<summary>\s*+(?:Summary|Spoilers?|Details)\s*+</summary>", re.I)
_NOTE_OR_LABEL = re.compile(r"<(?:[!?]|summary>)")
_ENTITY = re.compile(r"(&(?:amp;){0,3}(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]\w{1,30});)")

# phpBB ends a tag's name with an id, as in [quote="ann":1a2b3c4d].
_BBCODE_TAG = re.compile(
    r"""(\[/?(?:[a-zA-Z]++|\*)(?:[=: ](?:"[^"\n]{0,99}"|[^\[\]\n]){0,300}+)?\])"""
    r"(?!\((?:http|[/#]))"  # not the label of a Markdown link
)
_BBCODE_MEDIA = _names("img attach attachment media youtube video audio")
_PARTS = re.compile(r".(/?)([\w*-]+)(.*).", re.S)

# As a database's dump writes them, and an apostrophe as Windows misreads it.
_ESCAPES = {"\\'": "'", "\\r\\n": "\n", "\\n": "\n", "â€™": "'"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))

_MOST_REMEMBERED = 4096
_LONGEST_REMEMBERED = 200  # a tag may hold a whole image
_Meaning = TypeVar("_Meaning")


class _Tag(NamedTuple):
    name: str
    closes: bool
    hides: str | None  # what stands for the whole element, if that is not the author's
    shown: str  # what stands for the tag


def _parts(tag: str) -> tuple[bool, str, str]:
    """Whether a tag closes, its name and its attributes."""
    slash, name, attributes = _PARTS.findall(tag)[0]
    return bool(slash), name.lower(), attributes


def _html_tag(tag: str) -> _Tag:
    closes, name, attributes = _parts(tag)
    is_known = name in _BLOCKS or name in _INLINE or name in _CELLS
    is_known |= name.startswith(("tg-", "mx-"))
    if not (closes or _ATTRIBUTE.match(attributes) or (is_known and _FLAGS.fullmatch(attributes))):
        return _Tag("", False, None, tag)
    shown = "\n" if name in _BLOCKS else " " if name in _CELLS else ""
    if name == "img":
        alt = _EMOJI_IMAGE.search(attributes) and _ALT.search(attributes)
        return _Tag(name, False, None, f" {alt[1] or alt[2] or ''} " if alt else " ")
    is_quotation = name in _QUOTING and not _MERE_WRAPPER.search(attributes)
    if is_quotation or ("class" in attributes and _FOREIGN_CLASS.search(attributes)):
        return _Tag(name, closes, _QUOTED if shown else " ", shown)
    return _Tag(name, closes, " " if name in _UNSEEN else None, shown)


def _bbcode_tag(tag: str) -> _Tag:
    closes, name, attributes = _parts(tag)
    is_known = name in _BBCODES or name in _BBCODE_MEDIA
    is_prose = "=" not in attributes and " " in attributes and name != "quote"  # [I give up]
    if is_prose or not (closes or is_known or attributes.startswith("=")):
        return _Tag("", False, None, tag)
    whole = _QUOTED if name == "quote" else " " if name in _BBCODE_MEDIA else None
    return _Tag(name, closes, whole, "\n" if name in _BLOCKS else " " if name in _CELLS else "")


class _Memo(dict[str, _Meaning]):
    """Reads each tag or entity once. A dict answers in half the time that `lru_cache` does."""

    def __init__(self, read: Callable[[str], _Meaning]) -> None:
        self._read = read

    def __missing__(self, markup: str) -> _Meaning:
        meaning = self._read(markup)
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if len(markup) <= _LONGEST_REMEMBERED:
            self[markup] = meaning
        return meaning


def _character(entity: str) -> str:
    """Reddit's dumps escape an entity twice, as in &amp;gt;."""
    return html.unescape(re.sub("^&(?:amp;)+(?=.)", "&", entity))


_HTML_TAGS, _BBCODE_TAGS, _CHARACTERS = _Memo(_html_tag), _Memo(_bbcode_tag), _Memo(_character)


def _without_tags(pieces: list[str], meanings: _Memo[_Tag]) -> str:
    """Join a text that has been split at its tags, which are the odd pieces."""
    tags, hiding = [], set()
    for i in range(1, len(pieces), 2):
        tags.append(tag := meanings[pieces[i]])
        name, _, filler, pieces[i] = tag
        if filler:
            hiding.add(name)
    if not hiding:
        return "".join(pieces)
    opened: dict[str, list[tuple[int, str | None]]] = {name: [] for name in hiding}
    starts, hidden = [0, *accumulate(map(len, pieces))], []
    for i, (name, closes, filler, _) in enumerate(tags):
        if name not in hiding:
            continue
        if not closes:
            opened[name].append((starts[2 * i + 1], filler))
        elif opened[name]:
            start, filler = opened[name].pop()
            if filler:
                hidden.append((start, starts[2 * i + 2], filler))
    return cut("".join(pieces), hidden)


def _without_html_tags(text: str) -> str:
    if "<" not in text:
        return text
    if _NOTE_OR_LABEL.search(text):
        text = _HTML_NOTE.sub("", text)
        text = _SPOILER_LABEL.sub("", text) if "<summary>" in text else text
    return _without_tags(_HTML_TAG.split(text), _HTML_TAGS)


def _from_html(text: str) -> str:
    text = _without_html_tags(text)
    if "&" not in text:
        return text
    pieces = _ENTITY.split(text)
    pieces[1::2] = map(_CHARACTERS.__getitem__, pieces[1::2])
    return _without_html_tags("".join(pieces))  # an export may have escaped the tags too


def _from_bbcode(text: str) -> str:
    return _without_tags(_BBCODE_TAG.split(text), _BBCODE_TAGS)


HTML = Rule(_from_html, ["</", "<!", "&#", *before_letter("<"), *before_letter("&")])
BBCODE = Rule(_from_bbcode, ["[/", "[*]", "[quote", "[spoiler", "[b]"])
ESCAPES = Rule(partial(_ESCAPE.sub, lambda escape: _ESCAPES[escape[0]]), _ESCAPES)
