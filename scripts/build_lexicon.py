"""Write models/lexicons/english.txt from the `vaderSentiment` and `empath` packages.

pip install vaderSentiment==3.3.2 empath==0.89 && python -m scripts.build_lexicon
"""

import textwrap
from importlib.metadata import distribution
from pathlib import Path

OUT = Path(__file__).parent.parent / "models" / "lexicons" / "english.txt"
LEAST_VALENCE = 1.0  # of 4; below it are words such as "want" and "number"
NOT_SENTIMENT = "ill like no well yes ok okay please pretty sure xd orz"  # "ill" is also "I'll"

# Empath grew its lists from fiction by word vectors, so "death" holds "wife" and "wish".
# For each of our categories: Empath's lists, the words to drop from them, and those to add.
TOPICS = {
    "body_words": (
        "body",
        """feel touch stiff clothed frame tighten lean kneel embrace hers stand hunch manhood
        stretch upright stiffen frail""",
        """ankle belly blood bone brain breath breathe breathing ear feet hair heart heartbeat lung
        nerve nose sleep sleeping slept asleep spine sweat teeth throat toe tongue tooth""",
    ),
    "health_words": (
        "health",
        "vet suffer condition testing institution behavioral severe specialist injures discharge",
        """ache ambulance bipolar cough diagnosed dizzy dose fatigue headache heal healing injured
        insomnia nausea overdose pain painful sore wound""",
    ),
    "biology_words": (
        "eating",
        "serving apple junk plate slice serve turkey picky mush canned topping",
        "alcohol beer coffee drank drinking drunk eaten hunger pregnant sex sexual thirsty wine",
    ),
    "death_words": (
        "death",
        """befall victim cancer pray beloved loss devastate torture devastated suffering closure
        rebirth brother fateful starvation miserable grandmother avenge distraught revenge tragedy
        survivor misery neglect son sadly revive tragic doom life tragically gruesome ultimatum
        wish war illness haunt torment sympathize leukemia heartbreaking destruction wife
        devastating""",
        """autopsy buried bury coroner cremated died fatal killed killing morgue murdered obituary
        overdose passed_away suicidal suicide""",
    ),
    "society_words": (
        "family friends",
        """foster beloved conceive illegitimate biological biologically legacy home best leave
        finance always popular nice fun love loving longtime partied crush childhood""",
        """children community conversation kid people share talk talked talking tell told
        together""",
    ),
    "money_words": (
        "money payment",
        """employee worth change count hundred trillion mint membership clerk employment reward
        generously marketing wad trade prize negotiate overtime overdue bail""",
        "afford bought poverty sell selling sold wealth",
    ),
    "work_words": (
        "work school",
        """laptop therapist psychologist desktop folder photography computer dental online record
        cleaning principle reception appointment equipment insurance participate culinary primary
        secondary term performing honor sixth period drama transfer gym locker history practical
        technology tech orientation subject program file paper test""",
        "career coworker deadline fired hired meeting salary unemployed worked",
    ),
    "leisure_words": (
        "leisure fun",
        """evening dessert activity lazy exciting family interest conversation spend bonding themed
        goof favorite spoil win excite controller twister join silly bet chat enjoy enjoyable""",
        """baseball basketball beach camping concert football game golf guitar hiking movie novel
        piano played playing relax relaxing sing singing soccer song sport tennis travel yoga""",
    ),
}


def rows(package: str, file: str) -> list[list[str]]:
    text = distribution(package).locate_file(file).read_text(encoding="utf-8")
    return [line.split("\t") for line in text.splitlines()]


def is_word(entry: str) -> bool:
    return entry.isascii() and entry.isalpha() and entry.islower()


def with_plurals(words: set[str]) -> set[str]:
    regular = (w for w in words if not w.endswith(("s", "y", "ed", "ing", "ch", "sh", "x")))
    return words | {word + "s" for word in regular}


def main() -> None:
    valences = {
        word: float(valence)
        for word, valence, *_ in rows("vaderSentiment", "vaderSentiment/vader_lexicon.txt")
        if is_word(word) and len(word) > 2 and word not in NOT_SENTIMENT.split()
    }
    lists = {
        "positive_words": {word for word, value in valences.items() if value >= LEAST_VALENCE},
        "negative_words": {word for word, value in valences.items() if value <= -LEAST_VALENCE},
    }
    empath = {name: words for name, *words in rows("empath", "empath/data/categories.tsv")}
    for category, (names, dropped, added) in TOPICS.items():
        words = {word for name in names.split() for word in empath[name] if is_word(word)}
        lists[category] = with_plurals(words - set(dropped.split()) | set(added.split()))
    sections = (
        f"== {category}\n{textwrap.fill(' '.join(sorted(words)), 100)}\n"
        for category, words in lists.items()
    )
    header = "Written by scripts/build_lexicon.py from VADER and Empath. See NOTICE.\n"
    OUT.write_text("\n".join([header, *sections]), "utf-8")


if __name__ == "__main__":
    main()
