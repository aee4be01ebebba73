"""Platforms' exports and research corpora, a module each."""

from earlyrisk.readers.platforms import bluesky, discourse, mastodon, reddit, twitter, wu3d
from earlyrisk.readers.platforms.shape import Page, Shape, page_of

AUTHORLESS_DELETIONS = ("twitter", "mastodon")

_LISTS = "data posts latest_posts statuses tweets comments children items results records messages"


def shapes() -> list[Shape | Page]:
    """The first that fits a record reads it. They are made for each read, as some keep count."""
    return [
        *twitter.SHAPES,
        *reddit.SHAPES,
        *mastodon.SHAPES,
        *bluesky.SHAPES,
        *discourse.SHAPES,
        *wu3d.shapes(),
        *map(page_of, _LISTS.split()),
    ]
