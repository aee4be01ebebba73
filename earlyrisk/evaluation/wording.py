"""Two fixed rules over a post's words, in English, Chinese and Thai. Neither is ever fitted."""

import re

import numpy as np

from earlyrisk.models.compiled import Array
from earlyrisk.training.timelines import Timelines

_DEPRESSION = "depress|抑郁|抑鬱|忧郁|憂鬱|ซึมเศร้า"
_DIAGNOSIS = "diagnos|确诊|確診|诊断|診斷|วินิจฉัย|หมอบอก"
_HAVING = (
    r"\bi(?:['’]?ve| have| had| got| suffer(?:ed)? from)(?: \w+){0,2} depression"
    "|我(?:有|得了|患有?|患上了?).{0,3}(?:抑郁|抑鬱|忧郁|憂鬱)症"
    "|เป็น(?:โรค)?ซึมเศร้า"
)

# What a moderator's word filter would catch.
KEYWORDS = re.compile(
    rf"{_DEPRESSION}|suicid|self.?harm|kill myself|want to die|自杀|自殺|想死|ฆ่าตัวตาย|อยากตาย",
    re.IGNORECASE,
)
# Corpora find their positives by such posts, so a model that spots them has learnt the sampling.
DISCLOSURE = re.compile(
    rf"\A(?=.*(?:{_DEPRESSION}))(?=.*(?:{_DIAGNOSIS}))|{_HAVING}", re.IGNORECASE | re.DOTALL
)


def matches(users: Timelines, rule: re.Pattern[str]) -> Array:
    """A flag for each post."""
    return np.array([rule.search(text) is not None for text in users.strings()], bool)
