"""The 21 colour features of an image, from Table 1 of Shen et al., IJCAI 2018.

>>> visual_features("sunset.jpg")  # the `visual` field of a post holds one such list per image
"""

from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from earlyrisk.errors import InputError

MAX_IMAGE_BYTES = 100_000_000
MAX_PIXELS = 80_000_000  # a 64-megapixel photo passes
FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP")  # no decoder that starts a program
_SIDE = 64
_THEME_COLOURS = 5
_WARM_DEGREES = (30, 110)
_CLEAR_SATURATION = 0.7


def visual_features(image: str | Path | bytes) -> list[float]:
    """Numbers from 0 to 1 in the order of `features.VISUAL`, for a file's path or its content.

    A contrast is twice the standard deviation, so that half black and half white gives 1. The theme
    runs from the commonest colour down, and repeats the last if there are fewer than five.
    """
    sample = _sample(image)
    hue, saturation, brightness = _hsv(sample).T
    degrees = hue * 360
    numbers = (
        saturation.mean(),
        2 * saturation.std(),
        brightness.mean(),
        2 * brightness.std(),
        np.mean((degrees >= _WARM_DEGREES[0] - 1) & (degrees <= _WARM_DEGREES[1])),  # 8-bit hue
        np.mean(saturation < _CLEAR_SATURATION),
        *_theme(sample).ravel(),
    )
    return [round(float(number), 4) for number in numbers]


def _sample(source: str | Path | bytes) -> Image.Image:
    """A grid of the first frame's pixels, over white. Averaging would invent colours."""
    name = "the image" if isinstance(source, bytes) else f"the image {source}"
    too_large = InputError(f"{name} has over {MAX_PIXELS:,} pixels; scale it down")
    try:
        if not isinstance(source, bytes) and not Path(source).is_file():
            raise InputError(f"{name} is not a file; check its path")
        size = len(source) if isinstance(source, bytes) else Path(source).stat().st_size
        if size > MAX_IMAGE_BYTES:
            raise InputError(f"{name} is over {MAX_IMAGE_BYTES:,} bytes; scale it down")
        file = BytesIO(source) if isinstance(source, bytes) else source
        with Image.open(file, formats=FORMATS) as image:
            image.draft("RGB", (4 * _SIDE, 4 * _SIDE))  # a JPEG then decodes at up to 1/8 scale
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            grid = (min(image.width, _SIDE), min(image.height, _SIDE))
            sample = image.resize(grid, Image.Resampling.NEAREST)
    except Image.DecompressionBombError:
        raise too_large from None
    except PermissionError:
        raise InputError(f"{name} cannot be read; check its permissions") from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is not {', '.join(FORMATS)}; convert it to one") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError):
        raise InputError(f"{name} is damaged or cut short; save it again") from None
    if sample.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white
        sample = Image.fromarray((np.asarray(sample) >> 8).astype(np.uint8))
    white = Image.new("RGBA", sample.size, "white")
    return Image.alpha_composite(white, sample.convert("RGBA")).convert("RGB")


def _hsv(image: Image.Image) -> NDArray[np.float64]:
    return np.asarray(image.convert("HSV"), np.float64).reshape(-1, 3) / 255


def _theme(sample: Image.Image) -> NDArray[np.float64]:
    reduced = sample.quantize(_THEME_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=8).convert("RGB")
    colours, counts = np.unique(_hsv(reduced), axis=0, return_counts=True)
    ranked = colours[np.argsort(-counts, kind="stable")]
    return ranked[np.minimum(np.arange(_THEME_COLOURS), len(ranked) - 1)]
