"""Small pieces of text for people."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Names and cells from a file may hold terminal escapes."""
    return "".join(character if character.isprintable() else "?" for character in text)
