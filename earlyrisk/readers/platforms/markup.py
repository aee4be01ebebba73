"""An author's own words, out of a platform's HTML or escaped text."""

import re

from earlyrisk.errors import RejectedError
from earlyrisk.readers.limits import MAX_TAGS

# Quoted replies, link previews and captions of uploads are somebody else's words.
_NOT_THEIRS = (
    "blockquote, aside.quote, aside.onebox, .quote-inline, .lightbox-wrapper, script, style"
)
_BREAKS = "br, p, div, li, tr, pre, hr, summary, h1, h2, h3, h4, h5, h6"


def from_html(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    if html.count("<") > MAX_TAGS:
        raise RejectedError(f"has over {MAX_TAGS:,} HTML tags")
    tree = LexborHTMLParser(html)
    for node in reversed(tree.css(_NOT_THEIRS)):  # the innermost first
        node.replace_with("\n")
    for node in tree.css("img.emoji"):
        node.replace_with(node.attributes.get("alt") or "")
    for node in tree.css(_BREAKS):
        node.insert_before("\n")
        node.insert_after("\n")
    for node in tree.css("td, th"):
        node.insert_after(" ")
    lines = (tree.body.text() if tree.body else "").splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))


def unescaped(text: str) -> str:
    """Twitter and Reddit escape these three alone. A full unescape would spoil `?a=1&copy=2`."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def without_quotes(markdown: str) -> str:
    """Less its quoted lines. `>!` begins a spoiler, which is the author's own."""
    return re.sub(r"^[ \t]{0,3}>(?!!).*\n?", "", markdown, flags=re.MULTILINE).strip()
