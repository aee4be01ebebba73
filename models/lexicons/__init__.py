"""Word lists: the built-in ones in this folder, and a user's LIWC .dic or `word,category` table."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from earlyrisk.errors import InputError
from earlyrisk.models.features import LEXICON_CATEGORIES

# An entry with no category only keeps a shorter one from matching, as 其他 ("other") does 他.
Entries = dict[str, set[str]]

MAX_LEXICON_BYTES = 20_000_000
_LIWC_NAMES = {
    "positive_words": "posemo emo_pos tone_pos positive",
    "negative_words": "negemo emo_neg tone_neg negative",
    "first_person_singular": "i",
    "first_person_plural": "we",
    "other_pronouns": "you youpl shehe they other",
    "biology_words": "bio physical",
    "society_words": "social",
    "death_words": "death",
    "work_words": "job",
}
_CATEGORY_OF = {
    alias: category
    for category in LEXICON_CATEGORIES
    for alias in (category, category.removesuffix("_words"), *_LIWC_NAMES.get(category, "").split())
}


def builtin_entries() -> Entries:
    """Each .txt here has `== category` lines, then entries between spaces; `_` joins a phrase."""
    entries: Entries = defaultdict(set)
    for file in files(__name__).iterdir():
        if file.name.endswith(".txt"):
            for section in file.read_text("utf-8").split("\n== ")[1:]:
                category, *words = section.split()
                for word in words:
                    entry = re.sub("(?<=[a-z]{2})_(?=[a-z])", " ", word)
                    entries[entry].update({category} - {"none"})
    for categories in entries.values():
        if categories & {"body_words", "health_words"}:
            categories.add("biology_words")  # as in LIWC
    return dict(entries)


def read_entries(path: Path) -> Entries:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_LEXICON_BYTES + 1)
        if len(content) > MAX_LEXICON_BYTES:
            raise InputError(f"the lexicon {path} is over {MAX_LEXICON_BYTES:,} bytes; shorten it")
        lines = [line for line in content.decode("utf-8-sig").splitlines() if line.strip()]
        is_liwc = bool(lines) and lines[0].strip(" \t,") == "%"
        pairs = list(_liwc_pairs(lines, path) if is_liwc else _table_pairs(lines, path))
    except OSError as error:
        raise InputError(f"cannot read the lexicon {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"the lexicon {path} is not UTF-8; save it as UTF-8") from None
    except csv.Error as error:
        raise InputError(f"the lexicon {path} is not a table: {error}") from None
    entries: Entries = defaultdict(set)
    for entry, category in pairs:
        entries[entry].update({category} if category else ())
    if not any(entries.values()):
        raise InputError(
            f"the lexicon {path} has no word in a known category; "
            f"use LIWC's names or {', '.join(LEXICON_CATEGORIES)}"
        )
    return dict(entries)


def _liwc_pairs(lines: list[str], path: Path) -> Iterator[tuple[str, str | None]]:
    """Between two `%` lines, numbers and their names; then words and their numbers."""
    marks = [i for i, line in enumerate(lines) if line.strip(" \t,") == "%"]
    if len(marks) < 2:
        raise InputError(f"the lexicon {path} lacks the `%` line that ends its categories")
    named = (re.match(r"\s*(\d+)\s+(\w+)", line) for line in lines[1 : marks[1]])
    category_of = {int(found[1]): _CATEGORY_OF.get(found[2].lower()) for found in named if found}
    for line in lines[marks[1] + 1 :]:
        entry, *rest = re.split(r"\t|\s(?=\d)", line.strip(), maxsplit=1)
        # LIWC 2007 has rules of context, as in `<of>131/125`. The last number is the default.
        codes = (code.rpartition("/")[2] for code in "".join(rest).split())
        categories = {category_of.get(int(code)) for code in codes if code.isdecimal()}
        if any(categories) or (entry.isascii() and " " not in entry):
            yield from ((entry.strip(), category) for category in categories)


def _table_pairs(lines: list[str], path: Path) -> Iterator[tuple[str, str | None]]:
    delimiter = max(",\t;", key="".join(lines[:1]).count)
    for number, row in enumerate(csv.reader(lines, delimiter=delimiter), 1):
        cells = [cell.strip() for cell in row if cell.strip()]
        names = [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells[1:]]
        categories = [_CATEGORY_OF.get(name) for name in names]
        if categories and all(categories):
            yield from ((cells[0], category) for category in categories)
        elif cells and not (number == 1 and names == ["category"]):
            raise InputError(
                f"row {number} of the lexicon {path} is not `word,category` with one of "
                f"{', '.join(LEXICON_CATEGORIES)}"
            )
