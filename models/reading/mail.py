"""What a mail program adds to a reply: the earlier mail, a signature and line breaks."""

import re
from functools import partial
from string import ascii_lowercase

from earlyrisk.models.reading.signs import Rule
from earlyrisk.models.reading.spans import cut

_DIVIDER = re.compile(
    r"--- ?(?:original message|forwarded message|原始[邮郵]件)|begin forwarded message:", re.I
)
_FIELDS = re.compile(
    r"""^[ \t*]*+(?:from|发件人)[:：].{1,200}+\s{1,9}+(?:\**to:.{1,200}+\s{1,9}+)?
    \**(?:sent|date|subject|发送时间)[:：]""",
    re.I | re.M | re.X,
)
_ATTRIBUTION = re.compile(
    r"""^[ \t]*+(?:On\ |Le\ |El\ |Am\ |在|\d{4}年|[\w ]{1,40}+<)
    .{1,200}?(?:(?<=[<>])\r?\n.{0,60}?|\r?\n)??  # a long one is wrapped
    (?:wrote|a\ écrit|escribió|schrieb\ .{1,100}|写道|寫道)\ ?[:：][ \t\r]*+
    (?:(?P<marked>(?=\s*+>))|$)""",
    re.M | re.X,
)
# What tells a program's "On ..., Ann wrote:" from a person's story.
_SENDER = re.compile(r"\d:\d\d|@|, (?:[A-Z][\w.]*+ ){1,3}wrote")
_NARRATOR = re.compile(r"\b(?:I|[Mm]y)\b|我")
_SIGNATURE = re.compile(
    r"""^(?:--\ \r?(?:\n(?!.{0,80}(?:\b(?:i|im|me|my|myself)\b|我)).{0,80}+){1,6}+\s*+\Z
    | (?:sent\ from\ my\ (?:i?phone|ipad|android|samsung|galaxy|blackberry|mobile|.{1,30}\ using)
      | get\ outlook\ for | 发自我的)[\w ]{0,20}\.?\r?$)""",
    re.I | re.M | re.X,
)
_WIDTHS = range(55, 81)  # of a full line
_BREAK = re.compile(r" ?\r?\n(?=[a-z]|I\b)")
_MAY_RUN_ON = re.compile(r"\n(?<=.\n)[a-zI]")  # far quicker to search for
_SPEAKS_OF_SELF = re.compile(r"[iI]m?\b")


def _before_divider(text: str) -> str:
    return _DIVIDER.split(text, maxsplit=1)[0]


def _before_fields(text: str) -> str:
    """From: and Sent: at the very top are this mail's own."""
    earlier = _FIELDS.search(text, len(text) - len(text.lstrip()) + 1)
    return text[: earlier.start()] if earlier else text


def _without_attributed_mail(text: str) -> str:
    """Where `>` marks the earlier mail, the reply may go on below it."""
    spans = [
        (line.start(), len(text) if line["marked"] is None else line.end(), "")
        for line in _ATTRIBUTION.finditer(text)
        if _SENDER.search(line[0]) and not _NARRATOR.search(line[0])
    ]
    return cut(text, spans)


def _unwrapped(text: str) -> str:
    """A line that was full does not end a sentence."""
    if not _MAY_RUN_ON.search(text) or max(map(len, text.split("\n"))) not in _WIDTHS:
        return text

    def joint(end: re.Match[str]) -> str:
        line = text[text.rfind("\n", 0, end.start()) + 1 : end.start()]
        # Joined to this line, the author's next sentence could be hidden by a stray mark.
        is_doubtful = line.count('"') % 2 and _SPEAKS_OF_SELF.match(text, end.end())
        return " " if len(line) >= _WIDTHS[0] and not is_doubtful else end[0]

    return _BREAK.sub(joint, text)


EARLIER_MAIL = [
    Rule(_before_divider, ["original message", "forwarded message", "原始邮件", "原始郵件"]),
    Rule(_before_fields, ["from:", "发件人"]),
    Rule(_without_attributed_mail, ["wrote:", "a écrit", "escribió", "schrieb ", "写道", "寫道"]),
]
SIGNATURES = Rule(
    partial(_SIGNATURE.sub, ""), ["\n-- ", "sent from my", "get outlook for", "发自我的"]
)
WRAPPED_LINES = Rule(_unwrapped, [f"{last}\n" for last in f"{ascii_lowercase}, \r"])
