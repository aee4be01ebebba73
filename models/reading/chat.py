"""What Markdown and chat programs add to words. Marks of emphasis are left to the tokeniser."""

import re
from functools import partial

from rich.emoji import Emoji

from earlyrisk.models.reading.signs import Rule, before_letter

_CHAT_CODE = re.compile(
    r"""<(?:(?P<mention>[@!][!&]?\w[\w^]*+(?:\|[^<>]*+)?)
    | \#\w++(?:\|[^<>]*+)? | t:\d[\w:]*+
    | a?(?P<emoji>:\w++:)\d++
    | (?:https?|mailto):[^\s<>|]++\|(?P<label>[^<>]*+))>""",
    re.X,
)
_SPOILER_MARK = re.compile(r">!|!<")
_ADDRESS = r"(?:[^()\s]++|\([^()\s]*+\))*+"
_IMAGE = re.compile(rf'!\[[^\[\]\n]*+\]\({_ADDRESS}(?: "[^"\n]*+")?\)')
_LINK = re.compile(
    rf"""\[(?P<label>(?:[^\[\]]++|\[[^\[\]]*+\])*+)\]\ ?
    \((?:(?P<local>[/\#])|https?:|www\.|upload:|mailto:|tg:){_ADDRESS}
    (?:\ "(?P<title>[^"\n]*+)")?\)""",
    re.X,
)
_SHORTCODE = re.compile(r":([a-zA-Z][\w+-]{0,39}+|\+1):(?:t\d:|:skin-tone-\d:)?", re.A)


def _from_chat_code(code: re.Match[str]) -> str:
    """Discord's and Slack's <@123>, <#123>, <:name:1> and <url|label>."""
    return " @member " if code["mention"] else code["label"] or f" {code['emoji'] or ''} "


def _from_link(link: re.Match[str]) -> str:
    """Reddit's older spoilers are a link's title: [spoiler](/s "the words")."""
    return (link["local"] and link["title"]) or link["label"]


def _from_links(text: str) -> str:
    """An image's label is only a file's name. One character is found far sooner than two."""
    return _LINK.sub(_from_link, _IMAGE.sub(" ", text) if "!" in text else text)


def _from_shortcode(code: re.Match[str]) -> str:
    name = f":{code[1]}:"
    if (emoji := Emoji.replace(name)) != name:
        return f" {emoji} "
    # A community's own emoji has no character. The middle of "mood:awful:again" is not one.
    before = code.string[code.start() - 1 : code.start()]
    return code[0] if before.isascii() and before.isalnum() and "_" not in name else " "


CHAT_CODES = Rule(
    partial(_CHAT_CODE.sub, _from_chat_code), ["<@", "<!", "<#", "<:", "<a:", "<t:", "<h", "<m"]
)
SPOILERS = Rule(partial(_SPOILER_MARK.sub, ""), [">!"])
LINKS = Rule(_from_links, ["](", "] ("])
SHORTCODES = Rule(partial(_SHORTCODE.sub, _from_shortcode), [":+1:", *before_letter(":")])
