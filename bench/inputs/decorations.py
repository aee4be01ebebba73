"""A text as platforms and people dress it up, and as they quote it. Each takes plain text."""

import re
import textwrap
from html import escape

from earlyrisk.models.reading.spellings import simplified_characters

REPLY = "Thanks for sharing this, it was good to see you here."
_LONG_WORD = re.compile(r"(?<![^ ])[a-z]{5,}(?![^ .,])")
_MASKED_WORD = re.compile(r"\b(?:die|kill|myself|suicid\w+|depress\w+)\b")
_ACCENTS = str.maketrans("eiu", "éíü")
_OPENING = re.compile(r"^I(?: [a-z']+){2,}(?=\.)")
_TRADITIONAL = {ord(new): old for old, new in simplified_characters().items()}


def words(form):
    """Rewrite each long word."""
    return lambda text: _LONG_WORD.sub(lambda word: form(word[0]), text)


def lines(before, after=""):
    return lambda text: "\n".join(before + line + after for line in text.split("\n"))


def letters(first):
    """Write in one of Unicode's ornate alphabets, given its a."""
    table = {ord("a") + i: ord(first) + i for i in range(26)}
    return words(lambda word: word.translate(table))


def paragraphs(text):
    return "".join(f"<p>{escape(line)}</p>\n" for line in text.split("\n") if line)


def mastodon(text):
    return (
        '<p><span class="h-card" translate="no"><a href="https://a.example/@ann" class="u-url '
        f'mention">@<span>ann</span></a></span> {escape(text).replace(chr(10), "<br />")}</p>'
        '<p><a href="https://a.example/b" rel="nofollow noopener" target="_blank"><span '
        'class="invisible">https://</span><span class="ellipsis">a.example/some/pa</span>'
        '<span class="invisible">ge</span></a></p>'
    )


def discourse_quote(text):
    return (
        '<aside class="quote no-group" data-username="ann" data-post="2" data-topic="7">\n<div '
        'class="title">\n<div class="quote-controls"></div>\n<img alt="" width="24" height="24" '
        'src="https://a.example/ann.png" class="avatar"> ann:</div>\n'
        f"<blockquote>\n{paragraphs(text)}</blockquote>\n</aside>\n"
    )


def wrapped(text):
    return "\n".join(textwrap.fill(line, 72, break_on_hyphens=False) for line in text.split("\n"))


# These leave the n-grams exactly as they were.
FORMS = {
    "HTML": paragraphs,
    "HTML, escaped again": lambda text: escape(paragraphs(text)),
    "entities": escape,
    "entities, twice": lambda text: escape(escape(text)),
    "Mastodon": mastodon,
    "Discourse's details": lambda text: (
        f"<details>\n<summary>\nSpoiler</summary>\n{paragraphs(text)}</details>"
    ),
    "emoji image": lambda text: paragraphs(text) + '<img class="emoji" alt=":sob:" src="/s.png">',
    "BBCode": lambda text: f"[size=4][COLOR=rgb(1, 2, 3)]{text}[/COLOR][/size]",
    "BBCode spoiler": lambda text: f'[spoiler="tw"]{text}[/spoiler]',
    "BBCode words": words("[b]{}[/b]".format),
    "bold": lambda text: f"**{text}**",
    "bold words": words("**{}**".format),
    "italic words": words("_{}_".format),
    "linked words": words("[{}](https://a.example/b_(c))".format),
    "list": lines("- "),
    "heading": lines("## "),
    "indented": lines("    "),
    "Discord spoiler": lambda text: f"||{text}||",
    "Reddit spoiler": lines(">!", "!<"),
    "Reddit spoiler words": words("&gt;!{}!&lt;".format),
    "chat codes": lambda text: f"<@123> {text} <:blobcry:456> <#789>",
    "shortcodes": lambda text: f"{text} :sob: :slight_frown:",
    "mentions": lambda text: f"@ann @bob_2 {text}",
    "link": lambda text: f"{text} https://a.example/b?c=1&d=2",
    "emoji": lambda text: f"💔 {text} 😭😭😭😭😭😭😭😭",
    "emoticons": lambda text: f"{text} :( T_T <3 >_<",
    "marks": lambda text: f"{text}!!!!!...",
    "zero-width": words(lambda word: f"{word[:2]}\u200b{word[2:]}"),
    "bold letters": letters("𝐚"),
    "circled letters": letters("ⓐ"),
    "struck letters": words(lambda word: "".join(f"{letter}\u0336" for letter in word)),
    "mail signature": lambda text: f"{text}\n\n-- \nAnn Lee\nA Street 1",
    "Weibo topic": lambda text: f"#树洞# {text} #抑郁症[超话]#",
    "Weibo stickers": lambda text: f"{text}[泪][泪][doge]",
    "Weibo reply": lambda text: f"回复@小安:{text}",
    "Weibo boilerplate": lambda text: f"{text} 网页链接 ...展开全文c",
}
# These add words, or are undone by a guess.
GUESSES = {
    "four hashtags": lambda text: f"{text} #mentalhealth #vent #fyp #relatable",
    "hashtags on the topic": lambda text: f"{text}\n#depression #anxiety #MentalHealthAwareness",
    "tagged words": words("#{}".format),
    "stretched": words(lambda word: word + word[-1] * 3),
    "digits": words(lambda word: word.replace("e", "3").replace("i", "1").replace("o", "0")),
    "stars": words(lambda word: re.sub("(?<=.)[aeiou](?=.)", "*", word, count=1)),
    "dots": words(".".join),
    "accents": lambda text: _MASKED_WORD.sub(lambda word: word[0].translate(_ACCENTS), text),
    "a stop after each word": lambda text: _OPENING.sub(
        lambda run: run[0].replace(" ", ". "), text
    ),
    "wrapped at 72": wrapped,
    "traditional Chinese": lambda text: text.translate(_TRADITIONAL),
}
# Each is someone's reply to the text.
QUOTATIONS = {
    "Markdown": lambda text: f"{lines('> ')(text)}\n\n{REPLY}",
    "Reddit": lambda text: f"{lines('&gt; ')(escape(text))}\n\n{REPLY}",
    "Discord": lambda text: f"{REPLY}\n>>> {text}",
    "blockquote": lambda text: f"<blockquote>{paragraphs(text)}</blockquote>{REPLY}",
    "Discourse, cooked": lambda text: f"{discourse_quote(text)}<p>{REPLY}</p>",
    "Discourse, raw": lambda text: f'[quote="ann, post:2, topic:7"]\n{text}\n[/quote]\n\n{REPLY}',
    "onebox": lambda text: f'<p>{REPLY}</p><aside class="onebox"><p>{escape(text)}</p></aside>',
    "nested BBCode": lambda text: f"[QUOTE=ann][quote]Well?[/quote]{text}[/QUOTE]{REPLY}",
    "Gmail": lambda text: (
        f"{REPLY}\n\nOn Mon, 4 Jan 2021 at 10:15, Ann <ann@a.example>\nwrote:\n\n{text}"
    ),
    "mail, reply below": lambda text: f"On 4/1/21, Ann wrote:\n{lines('> ')(text)}\n\n{REPLY}",
    "Outlook": lambda text: f"{REPLY}\n\nFrom: Ann\nSent: Monday\nTo: Bob\n\n{text}",
    "retweet": lambda text: f"{REPLY} RT @ann: {text}",
    "Weibo repost": lambda text: f"{REPLY}//@小安:{text}",
    "quotation marks": lambda text: f"“{text}” {REPLY}",
}
