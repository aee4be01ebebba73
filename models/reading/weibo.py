"""What Weibo and Chinese forums add to a post: topics, reply prefixes and links' labels."""

import re
from functools import partial

from earlyrisk.models.reading.signs import Rule

# By their signs. Each is a rule of its own, as one pattern for all is slow to search for.
_BOILERPLATE = {
    ("回复", "回覆", "回復"): r"回[复覆復] ?@[^\s:：]{1,30} ?[:：]",
    ("超话", "超話"): r"(?<!\S)[^\W我]{1,12}?超[话話](?=\s)",
    ("全文",): r"(?:展[开開]|收起)全文[cd]?",
    ("的微博视频", "的秒拍视频"): r"(?:L|(?<!\S))[^\W我]{1,20}?的(?:微博|秒拍)视频",
    ("网页链接",): r"O?网页链接",
    ("查看图片", "转发微博", "轉發微博"): r"查看图片|转发微博|轉發微博",
    ("分享图片", "分享视频"): r"(?<!\S)分享(?:图片|视频)(?!\w)",
    ("本帖最后由",): r"本帖最后由.{1,60}?编辑",
    ("客户端",): r"(?m)^\W{0,9}(?:来自|发送自).{1,60}客户端.{0,20}$",
}
# Unlike a run of hashtags, a topic does not end in a space. U+E627 is the icon of a super topic.
_TOPIC = re.compile(
    r"#(?=[^#\n]{0,40}[\u3400-\u9fff])([^#\s][^#\n]{0,40}+)(?<!\s)#"
    r"|\ue627(\w{1,8}+)(?![^\s#\ue627])"
)
_PERSONAL = re.compile("我|^(?:不?想|好)")  # "I", "want to" and "so" start the author's own cry
_SOME_WORDS = re.compile(r"(?:\W*+\w){2}")


def _without_topics(text: str) -> str:
    """A topic is a label that others made, unless it is part of a sentence or all that is said."""
    if text.isascii() or not _TOPIC.search(text):
        return text
    says_more = _SOME_WORDS.match(_TOPIC.sub("", text))

    def shown(topic: re.Match[str]) -> str:
        name = topic[1] or topic[2]
        if name.endswith(("超话", "[超话]", "[超話]", "[地点]")):
            return " "
        if topic[1] and text[topic.start() - 1 : topic.start()].isalpha():
            return name
        return " " if says_more and not _PERSONAL.search(name) else f"\n{name}\n"

    return _TOPIC.sub(shown, text)


BOILERPLATE = [
    Rule(partial(re.compile(pattern).sub, " "), signs) for signs, pattern in _BOILERPLATE.items()
]
TOPICS = Rule(_without_topics, "#\ue627")
