"""Other people's words: lines after `>`, and what stands between quotation marks."""

import re

from earlyrisk.models.reading.signs import Rule
from earlyrisk.models.reading.spans import cut

_QUOTED_LINE = r"""\n[^\S\n]*+\u200b?(?:\*\*)?[>＞]
    (?![_.\-/w~^﹏]*+[<＜] | [:;=]\S | [._]>)  # not a face, such as >_< or >:(
    (?!>?\d)  # nor "more than", as in >3 weeks, nor a post's number, as in >>12
    .*+"""
# The search is quick only if the pattern starts with a character, and not with a repeat.
_QUOTED_LINES = re.compile(f"({_QUOTED_LINE}(?:{_QUOTED_LINE})*+)", re.X)
_STORY = re.compile(r"\n> ?(?:[Bb]e (?:me\b|\d)|[MmTt]fw\b)")  # >be me: about oneself
_RUNS_ON = re.compile(r"\n[a-z].*+(?:\n[^\S\n]*+\S.*+)*+(?=\s++\S)")
_ATTRIBUTION = re.compile(r"@?[\w-]{2,30}(?: [A-Z]\w{0,30})? (?:wrote|said|writes):")
_SAID = re.compile(r"^.{1,40} said:", re.M)


def _without_quoted_lines(text: str) -> str:
    lines = f"\n{text}"
    pieces = _QUOTED_LINES.split(lines)  # the author's text and a quotation, by turns
    if len(pieces) == 1 or _STORY.search(lines):
        return text
    if len(pieces) == 3 and pieces[1].startswith("\n>>> ") and pieces[1].count("\n") == 1:
        return pieces[0]  # in Discord and Slack this quotes the rest of the message
    for i in range(1, len(pieces), 2):
        before, quoted, after = pieces[i - 1].rstrip(), pieces[i], pieces[i + 1]
        if before.endswith((":", "：")):
            if _is_own(before, len(before)):
                continue
            earlier, _, last_line = before.rpartition("\n")
            pieces[i - 1] = earlier if _ATTRIBUTION.fullmatch(last_line) else before
        # Markdown lets a quotation run on without >, but people also reply straight under one.
        # So it runs on only if it broke off mid-sentence and a reply is still to come.
        if quoted.rstrip(" ,\r")[-1].isalnum() and (rest := _RUNS_ON.match(after)):
            pieces[i + 1] = after[rest.end() :]
        pieces[i] = "\n"
    return "".join(pieces)


def _without_copied_quotations(text: str) -> str:
    """In text copied from XenForo, they run from "Ann said:" to "Click to expand..."."""
    pieces = text.split("Click to expand")
    for i, piece in enumerate(pieces[:-1]):
        if starts := [said.start() for said in _SAID.finditer(piece)]:
            pieces[i] = piece[: starts[-1]]
    return "\n".join(pieces)


_MARK = re.compile('["“”„「」『』《》«»]')
_STRAIGHT_MARK = re.compile('"')  # a search for one character is several times quicker
_OPENER_OF = {'"': '"', "”": '"', "」": "「", "』": "『", "》": "《", "»": "«"}
_THREE_WORDS = re.compile(r"(?:\W*+(?:[\u0e00-\u0e7f\u3040-\u9fff]|\w[\w'’]*+)){3}")
_SAID_BY_AUTHOR = re.compile(
    r"""(?:\ (?:i|my\ (?:brain|head|mind))(?:['’]?(?:m|ve|d|ll))?
        (?:\ (?!(?:he|she|they|you|who|people|someone|when|was\ told|heard?|saw)\b)[\w'’]++){0,3}?
        \ (?:say|said|tell|told|think|thought|wr[io]t|repeat|scream|whisper|typ|text|googl)\w*+
        (?:\ (?:to\ )?(?:myself|me|him|her|them|my\ \w+|is|was|like|this))?
    | \ (?:thoughts?\ (?:like|of|such\ as) | i(?:['’]?m|\ am|\ was|\ feel)\ like)
    | \ in\ my\ (?:head|mind)\ (?:is|was|says|saying)
    | \ i(?:['’]?(?:m|ve|d))?(?:\ (?:am|was|have|just|really|still|almost|only)){0,2}
        \ (?:(?:want|wanted|tried|going|ready|planning|decided|need)\ to | wanna | gonna | feel)
    | 我(?<![对對跟和给給诉訴]我)(?:[对對跟和].{1,3}|[只就总總是一直在都会會也常心里裡]{0,4})
        (?:想|说|說|告诉自己|觉得)着?
    )[\s,:，：]*+$""",
    re.X,
)
_LONGEST_INTRODUCTION = 50


def _without_quotations(text: str) -> str:
    """A word or two in quotation marks is the author's irony, as in: I am "fine"."""
    opened: list[tuple[str, int]] = []
    spans, lines = [], text.replace("\u2028", "\n").replace("\u2029", "\n")
    for found in (_STRAIGHT_MARK if text.isascii() else _MARK).finditer(text):
        mark, at = found[0], found.start()
        can_close = bool(opened) and opened[-1][0] == _OPENER_OF.get(mark)
        if mark == '"':
            before, after = text[at - 1 : at] or " ", text[at + 1 : at + 2] or " "
            can_close &= not (before.isspace() and after.isalnum())
            can_open = not (before.isascii() and before.isalnum())  # 5'10" opens nothing
        else:
            can_open = mark not in _OPENER_OF
        if can_close:
            start = opened.pop()[1]
            if _is_quotation(lines, start, at):
                spans.append((start, at + 1, "\n" if text[at - 1] in ".!?。！？" else " "))
        elif can_open:
            opened.append(('"' if mark in "“„" else mark, at))
    return cut(text, spans) if spans else text


def _is_quotation(text: str, start: int, stop: int) -> bool:
    """Two stray straight marks on different lines must not hide all that lies between them."""
    if '"' in (text[start], text[stop]) and text.rfind("\n", start, stop) > 0:
        return False
    has_three_words = _THREE_WORDS.match(text, start, min(stop, start + 200))
    return bool(has_three_words) and not _is_own(text, start)


def _is_own(text: str, start: int) -> bool:
    """Whether what starts here is introduced as the author's: I keep thinking "..."."""
    introduction = text[max(start - _LONGEST_INTRODUCTION, 0) : start].lower().replace("\n", " ")
    return bool(_SAID_BY_AUTHOR.search(f" {introduction}"))


QUOTED_LINES = Rule(_without_quoted_lines, ">＞")
COPIED_QUOTATIONS = Rule(_without_copied_quotations, ["click to expand"])
QUOTATION_MARKS = Rule(_without_quotations, '"”」』》»')
