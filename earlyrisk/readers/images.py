"""A post's `images`, which are paths, to its `visual`, which is numbers."""

from pathlib import Path

from earlyrisk.errors import EarlyRiskError, RejectedError
from earlyrisk.events import Post
from earlyrisk.readers.sources import STDIN, Source


def load_images(post: Post, source: Source, place: str) -> None:
    paths, post.images = post.images or [], None
    if post.visual:
        return
    visual = []
    for number, path in enumerate(paths, 1):
        if "://" in path:
            source.report.notes["images given as links, which are never fetched"] += 1
            continue
        from earlyrisk.models.visual import visual_features

        try:
            visual.append([float(value) for value in visual_features(_inside(source, path))])
        except EarlyRiskError as error:
            source.report.omit(source.name, place, f"image {number}: {error}")
    post.visual = None if paths and not visual else visual  # [] is no picture; None is unknown


def _inside(source: Source, path: str) -> Path:
    """A post must not make us open any other file on the machine."""
    if source.path == STDIN:
        raise RejectedError("stdin has no folder for images to be in; give the file's path")
    folder = source.path.parent.resolve()
    try:
        image = (folder / path.replace("\\", "/")).resolve()
        if not image.is_relative_to(folder):
            raise RejectedError("the path leads outside the input's folder")
        if image.is_file():
            return image
    except (OSError, RuntimeError, ValueError):
        pass  # a loop of links, or a name that no file can have
    raise RejectedError("no such file in the input's folder")
