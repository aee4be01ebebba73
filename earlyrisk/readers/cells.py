"""Ids, flags, labels and numbers, as tables spell them. An error never quotes the cell."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from earlyrisk.errors import RejectedError
from earlyrisk.events import normal_id

_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "<na>", "\\n"}
_FLAGS = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "wahr", "vrai", "是"], True),
    **dict.fromkeys(["0", "false", "f", "no", "n", "falsch", "faux", "否"], False),
}
_CLASSES = {
    **dict.fromkeys(["depressed", "depression", "positive"], True),
    **dict.fromkeys(["control", "normal", "negative", "not depressed", "non-depressed"], False),
}
SPREADSHEET_DIGITS = 15
FORMULA_ERRORS = ("#NAME?", "#VALUE!", "#REF!", "#ERROR!")
_EXPONENT = re.compile(r"\d([.,]\d+e\+?|e\+)\d+", re.I)  # but 1e5234 is a Reddit id
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")  # 1.234: either mark, either meaning
_MYRIADS = re.compile(r"(\d{1,5}(?:\.\d+)?)([万亿])\+?")  # as Weibo shows large counts
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(\d+|[1-9]\d{{0,2}}([{group} '’]\d{{2,3}})*[{group} '’]\d{{3}})?"
        rf"([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) < 6 and value.strip().lower() in _MISSING
    return value is None or value != value


def as_text(value: Any) -> str:
    if isinstance(value, str):
        # Half an emoji, as a cut-off tweet has, cannot be written as UTF-8.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, dict | list | bytes):
        raise RejectedError("is not text")
    if isinstance(value, float) and value.is_integer() and value < 10**SPREADSHEET_DIGITS:
        return str(int(value))
    return "" if is_missing(value) else str(value)


def as_id(value: Any) -> str:
    """As `normal_id` has it, or empty. A number that a spreadsheet rounded is refused."""
    if type(value) is str and value.isalnum():
        return value
    if type(value) is int and 0 <= value < 2**64:
        return str(value)
    if isinstance(value, bool):
        raise RejectedError("is true or false, not an id")
    text = as_text(value).strip()
    try:
        normal = text and normal_id(text)
    except ValueError as error:
        raise RejectedError(f"cannot be used: {error}") from None
    if _EXPONENT.fullmatch(normal) or (normal != text and len(normal) > SPREADSHEET_DIGITS):
        raise RejectedError(rounded(normal))
    return normal


def zero_filled(ids: Iterable[Any]) -> str | None:
    """An example, if long ids all end in zeros where a spreadsheet's digits run out."""
    long = {each for each in map(str, ids) if each.isdigit() and len(each) > SPREADSHEET_DIGITS + 1}
    if len(long) >= 3 and all(len(each.rstrip("0")) <= SPREADSHEET_DIGITS for each in long):
        return min(long)
    return None


def rounded(example: str) -> str:
    return f"was rounded by a spreadsheet ({example[:24]}); export it again with ids as text"


def is_set(value: Any) -> bool:
    """A flag that may be absent."""
    return bool(value) and not is_missing(value) and as_flag(value)


def as_flag(value: Any) -> bool:
    if type(value) is bool:
        return value
    word = plain_word(value)
    if word in _FLAGS:
        return _FLAGS[word]
    if number := re.fullmatch(r"([01])([.,]0+)?(e\+?0+)?", word):
        return number[1] == "1"
    raise RejectedError("is not 1/0, true/false or yes/no")


def as_label(value: Any) -> int:
    word = plain_word(value)
    return int(_CLASSES[word] if word in _CLASSES else as_flag(word))


def plain_word(value: Any) -> str:
    return unicodedata.normalize("NFKC", str(value)).strip().lower().replace("−", "-")


def as_count(value: Any) -> int:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 19:
        return int(value)
    if type(value) is int:
        if 0 <= value < 2**63:
            return value
        number: float = value
    elif isinstance(value, str) and _GROUPED.fullmatch(text := plain_word(value)):
        if text.endswith(".000"):
            raise RejectedError(_ambiguous(text))
        number = int(re.sub("[.,]", "", text))  # a count has no fraction
    elif isinstance(value, str) and (myriads := _MYRIADS.fullmatch(value)):
        number = round(float(myriads[1]) * (10**4 if myriads[2] == "万" else 10**8))
    else:
        number = as_number(value)
    if not 0 <= number < 2**63 or number != int(number):
        raise RejectedError("is not a whole number of zero or more")
    return int(number)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some of the cells can be read with only one, and agree on it."""
    marks = set()
    for cell in cells:
        if "." in cell or "," in cell:
            text = plain_word(cell).rstrip("% ")
            fitting = [mark for mark, form in _NUMBER.items() if form.fullmatch(text)]
            if len(fitting) == 1:
                marks.add(fitting[0])
    return marks.pop() if len(marks) == 1 else None


def as_number(value: Any, mark: str | None = None) -> float:
    """`mark` is the decimal mark, which decides what 1.234 and 1,234 mean."""
    if type(value) is int and abs(value) < 2**63:
        return value
    text = plain_word(value)
    digits = text.rstrip("% ")
    if not isinstance(value, str):
        mark = "."
    if mark is None or not _NUMBER[mark].fullmatch(digits):
        if _GROUPED.fullmatch(digits):
            raise RejectedError(_ambiguous(digits))
        mark = "." if _NUMBER["."].fullmatch(digits) else ","
    try:
        number = float(re.sub(rf"[^-+\de{mark}]", "", digits).replace(mark, "."))
    except ValueError:
        number = math.nan
    if not (_NUMBER[mark].fullmatch(digits) and math.isfinite(number)):
        raise RejectedError("is not a number")
    return number / 100 if text.endswith("%") else number


def _ambiguous(text: str) -> str:
    return (
        f"is {text}, which could have a decimal mark or a thousands mark; "
        "save numbers with a decimal point and no thousands marks"
    )
