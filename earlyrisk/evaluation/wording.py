"""Two fixed rules over a post's words, in English, Chinese and Thai. Neither is ever fitted."""

import re
from collections.abc import Callable

import numpy as np

from earlyrisk.models.compiled import Array
from earlyrisk.training.timelines import Timelines

_DEPRESSION = re.compile("depress|抑郁|抑鬱|忧郁|憂鬱|ซึมเศร้า")
_DIAGNOSIS = re.compile("diagnos|确诊|確診|诊断|診斷|วินิจฉัย|หมอบอก")
_HAVING = re.compile(
    r"\bi(?:['’]?ve| have| had| got| suffer(?:ed)? from)(?: \w+){0,2} depression"
    "|我(?:有|得了|患有?|患上了?).{0,3}(?:抑郁|抑鬱|忧郁|憂鬱)症"
    "|เป็น(?:โรค)?ซึมเศร้า",
    re.DOTALL,
)
_SELF_HARM = re.compile("suicid|self.?harm|kill myself|want to die|自杀|自殺|想死|ฆ่าตัวตาย|อยากตาย")


def has_keyword(text: str) -> bool:
    """What a moderator's word filter would catch."""
    return bool(_DEPRESSION.search(text) or _SELF_HARM.search(text))


def is_disclosure(text: str) -> bool:
    """Corpora find positives by such posts, so a model that spots them has learnt the sampling."""
    return bool(_DEPRESSION.search(text) and (_DIAGNOSIS.search(text) or _HAVING.search(text)))


def matches(users: Timelines, rule: Callable[[str], bool]) -> Array:
    """A flag for each post. The rules take text in lower case."""
    return np.array([rule(text.lower()) for text in users.strings()], bool)
