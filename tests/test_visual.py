from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from earlyrisk.errors import InputError
from earlyrisk.models import visual
from earlyrisk.models.features import VISUAL
from earlyrisk.models.visual import visual_features


def saved(image, kind="PNG"):
    file = BytesIO()
    image.save(file, kind)
    return file.getvalue()


def stripes(*colours_and_widths):
    row = [colour for colour, width in colours_and_widths for _ in range(10 * width)]
    return Image.fromarray(np.array([row] * 300, np.uint8))


def named(content):
    return dict(zip(VISUAL, visual_features(content), strict=True))


@pytest.mark.parametrize("kind", visual.FORMATS)
@pytest.mark.parametrize(
    ("colour", "hsv", "warm", "clear"),
    [
        ((255, 255, 0), (1 / 6, 1, 1), 1, 0),
        ((0, 0, 128), (2 / 3, 1, 0.5), 0, 0),
        ((200, 175, 100), (0.125, 0.5, 0.784), 1, 1),
    ],
)
def test_one_colour_in_every_format(kind, colour, hsv, warm, clear):
    found = visual_features(saved(Image.new("RGB", (640, 480), colour), kind))
    assert found == pytest.approx([hsv[1], 0, hsv[2], 0, warm, clear, *hsv * 5], abs=0.02)


def test_contrasts():
    black_and_white = named(saved(stripes(((0, 0, 0), 32), ((255, 255, 255), 32))))
    assert (black_and_white["brightness"], black_and_white["brightness_contrast"]) == (0.5, 1)
    assert black_and_white["saturation_contrast"] == 0
    red_and_white = named(saved(stripes(((255, 0, 0), 32), ((255, 255, 255), 32))))
    assert (red_and_white["saturation_contrast"], red_and_white["clear_colour"]) == (1, 0.5)


def test_the_theme_runs_from_the_commonest_colour_down():
    red, green, blue, yellow, grey = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (51,) * 3
    found = visual_features(
        saved(stripes((red, 4), (green, 24), (blue, 12), (yellow, 16), (grey, 8)))
    )
    theme = [1 / 3, 1, 1, 1 / 6, 1, 1, 2 / 3, 1, 1, 0, 0, 0.2, 0, 1, 1]
    assert found[6:] == pytest.approx(theme, abs=0.005)
    assert found[4] == 0.25


def test_transparency_shows_white_and_deep_grey_keeps_its_shade():
    assert named(saved(Image.new("RGBA", (9, 9), (255, 0, 0, 0))))["saturation"] == 0
    deep = Image.fromarray(np.full((90, 90), 2**15, np.uint16))
    assert named(saved(deep))["brightness"] == pytest.approx(0.5, abs=0.01)


@given(st.integers(0, 999), st.integers(1, 99), st.sampled_from(["1", "L", "P", "LA", "RGB"]))
def test_any_image_gives_the_same_21_fractions_each_time(seed, width, mode):
    pixels = np.random.default_rng(seed).integers(0, 256, (7, width, 3), np.uint8)
    content = saved(Image.fromarray(pixels).convert(mode))
    found = visual_features(content)
    assert len(found) == 21
    assert all(0 <= number <= 1 for number in found)
    assert found == visual_features(content)


@pytest.mark.parametrize("kind", visual.FORMATS)
def test_a_file_cut_short_is_refused_by_name(tmp_path, kind):
    noise = np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8)
    content, path = saved(Image.fromarray(noise), kind), tmp_path / "cut"
    path.write_bytes(content)
    assert visual_features(path) == visual_features(content)
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match="cut is"):
        visual_features(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_refusals(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="is not JPEG"):
        visual_features(b"<html>")
    with pytest.raises(InputError, match="not a file"):
        visual_features(tmp_path)
    for side in (9_000, 10_000, 14_000):  # past our limit, Pillow's warning, and Pillow's error
        with pytest.raises(InputError, match="pixels"):
            visual_features(saved(Image.new("1", (side, side))))
    monkeypatch.setattr(visual, "MAX_IMAGE_BYTES", 10)
    with pytest.raises(InputError, match="bytes"):
        visual_features(saved(Image.new("1", (9, 9))))
