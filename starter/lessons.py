"""What the starter's screen is taught: texts, each with the outputs that it should give."""

import random
import re
from collections.abc import Sequence

import numpy as np

from earlyrisk.models.compiled import Array
from earlyrisk.models.symptoms import ANY, OUTPUTS
from earlyrisk.models.text import sentences_of
from earlyrisk.training.distil.lesson import Lesson
from starter.spellings import in_slang

_NO, _YES = 0.0005, 0.98
_TAGGED = 40_000  # texts
_CLEAR, _FAIRLY_CLEAR = 0.9, 0.8  # probabilities from which a statement is worth rewording
_ME, _SOMEONE_ELSE = re.compile("我(?!们)的?"), re.compile("[他她你您爸妈]|朋友|别人")
_FIRST_PERSON = re.compile(r"\b(?:i['’]?m|i['’]?ve|i am|i|me|my|myself)\b|我", re.IGNORECASE)
_OPENS_WITH_I = re.compile(r".{0,8}\bi(?:m|ve)?\b|.{0,3}我", re.IGNORECASE)
_FORMS = ("im", "ive", "i am", "i", "me", "my", "myself", "我")
_OTHER_PEOPLE = [
    dict(zip(_FORMS, forms.split(","), strict=True))
    for forms in (
        "you're,you've,you are,you,you,your,yourself,你",
        "he's,he's,he is,he,him,his,himself,他",
        "she's,she's,she is,she,her,her,herself,她",
        "they're,they've,they are,they,them,their,themselves,他们",
    )
]
_KIN = {
    "he": "my husband|my brother|my dad|my son|my boyfriend|my friend|my partner|our son|a friend",
    "she": "my wife|my sister|my mum|my mom|my daughter|my girlfriend|my best friend|my roommate",
    "他": "我爸|我哥|我弟|我老公|我儿子|我男朋友|我朋友|我同事",
    "她": "我妈|我姐|我妹|我老婆|我女儿|我女朋友|我室友|我闺蜜",
}
_THIRD_PERSON = re.compile(r"\bs?he\b|[他她](?!们)")
_TAGS = """depression,anxiety,mental health,mental illness,mental health awareness,suicide,vent,sad,
suicide prevention,suicide awareness,self harm,self care,therapy,recovery,insomnia,life,love,mood,
selfie,fitness,music,art,follow,news,tw,trigger warning,抑郁症,抑郁,心理健康,失眠,日常,树洞"""


def coded_lesson(texts: Sequence[str], targets: Array, repeats: float) -> Lesson:
    return Lesson(texts, targets.clip(_NO, _YES), repeats)


def slang_lessons(texts: Sequence[str], targets: Array, repeats: float) -> list[Lesson]:
    """The texts that slang changes, in three versions."""
    rng = random.Random(0)
    return [coded_lesson(*in_slang(texts, targets, rng), repeats / 3) for _ in range(3)]


def calm_lesson(texts: Sequence[str], repeats: float) -> Lesson:
    return Lesson(texts, np.full((len(texts), OUTPUTS), _NO, np.float32), repeats)


def turned_lesson(texts: Sequence[str], targets: Array) -> Lesson:
    """Clear statements, said of someone else: look-alikes in real people's words."""
    rng = random.Random(0)
    clear = (texts[i] for i in np.flatnonzero(targets[:, ANY] > _CLEAR))
    own = [text for text in clear if all(map(_OPENS_WITH_I.match, sentences_of(text)))]
    turned = [_said_of(text, person) for text in own for person in _OTHER_PEOPLE]

    def kin(pronoun: re.Match[str]) -> str:
        return rng.choice(_KIN[pronoun[0]].split("|"))

    of_kin = [_THIRD_PERSON.sub(kin, text, 1) for text in turned if _THIRD_PERSON.search(text)]
    return calm_lesson([*turned, *of_kin, *of_kin], 0.04)


def subjectless_lesson(texts: Sequence[str], targets: Array) -> Lesson:
    """Chinese often leaves out "I", above all in titles, and the statement is still one's own."""
    clear = np.flatnonzero(targets[:, ANY] > _FAIRLY_CLEAR)
    own = [i for i in clear if _ME.search(texts[i]) and not _SOMEONE_ELSE.search(texts[i])]
    return Lesson([_ME.sub("", texts[i]) for i in own], targets[own].clip(_NO, _CLEAR), 0.7)


def tag_lesson(texts: Sequence[str], targets: Array) -> Lesson:
    """A run of hashtags reaches the screen as a sentence for each. A topic changes no verdict."""
    rng, tags = random.Random(0), _TAGS.replace("\n", "").split(",")
    chosen = rng.choices(range(len(texts)), k=_TAGGED)
    weights = [1 / rank for rank in range(1, len(tags) + 1)]  # the first mislead the screen most
    runs = (dict.fromkeys(rng.choices(tags, weights, k=rng.randint(1, 5))) for _ in chosen)
    tagged = ["\n".join([texts[i], *run]) for i, run in zip(chosen, runs, strict=True)]
    return Lesson(tagged, targets[chosen].clip(_NO, _YES), 0.5)


def _said_of(text: str, person: dict[str, str]) -> str:
    return _FIRST_PERSON.sub(
        lambda word: person.get(re.sub("['’]", "", word[0].lower()), word[0]), text
    )
