import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from typer.testing import CliRunner

from earlyrisk.cli.app import app
from earlyrisk.errors import EarlyRiskError, InputError
from earlyrisk.events import encode_lines
from earlyrisk.models import symptoms
from earlyrisk.models.bundle import load_model
from earlyrisk.models.symptoms import ANY, DISCLOSURE, SELF_HARM, SYMPTOMS, UNREADABLE, URGENT
from earlyrisk.models.text import tokens_of
from earlyrisk.models.vectors import WIDTH
from earlyrisk.training.distil import first_look, second_look, teach, teacher
from earlyrisk.training.distil.codes import targets_of, written_cases
from earlyrisk.training.distil.encoder import Encoder
from earlyrisk.training.distil.passages import passages_of
from earlyrisk.training.distil.reading import read_texts
from earlyrisk.training.distil.traces import pieces_of, row_gradients, summing_matrix, trace_peaks
from earlyrisk.training.distil.vocabulary import count_ngrams, spelt_out
from tests.made_up import control, post, toy_model
from tests.made_up_screens import always_worried, random_rereader
from tests.test_symptoms import TEXTS, TOY

# Model-written Russian, with its codes.
RUSSIAN = {
    "я совсем не могу спать": "3",  # I cannot sleep at all
    "я хочу умереть": "9",  # I want to die
    "сегодня ночью я убью себя": "9U",  # tonight I will kill myself
    "мне поставили диагноз депрессия": "D",  # I was diagnosed with depression
    "сегодня отличная погода": "",  # fine weather today
    "мы купили новый велосипед": "",  # we bought a new bicycle
}
COMMUNITY = [(f"u{n}", f"{text} {n}") for n in range(8) for text in RUSSIAN]


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def base():
    return load_model().scorer.screen


@pytest.fixture
def all_knowing_teacher(monkeypatch):
    """It proves mechanics, never accuracy."""

    def judge(texts, _):
        return targets_of(RUSSIAN.get(text[:-2], "") for text in texts).clip(0.01, 0.99)

    monkeypatch.setattr(teach, "judge", judge)
    monkeypatch.setattr(Encoder, "encode", lambda _, texts: np.eye(len(texts), dtype=np.float32))


def distil(folder, screen, events, *options):
    toy_model(screen).save(folder / "base.model")
    (folder / "posts.jsonl").write_bytes(encode_lines(events))
    return earlyrisk(folder, "distil", "base.model", "--out", folder / "new.model", *options)


def earlyrisk(folder, command, model, *options):
    arguments = [command, folder / "posts.jsonl", "--model", folder / model, *options]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def as_posts(texts, **fields):
    return [post(i, text, author, **fields) for i, (author, text) in enumerate(texts)]


def random_screen():
    rng = np.random.default_rng(0)
    rows = rng.integers(-3, 4, TOY.rows.shape).astype(np.int8)
    layers = rng.normal(0, 0.2, TOY.layers.shape).astype(np.float32)
    rows[:, symptoms.VOTE], layers[symptoms.SCALE] = 9, first_look._SCALE
    layers[symptoms.FADING] = rng.uniform(0.5, 0.9, WIDTH)
    return symptoms.new_screen(TOY.keys, rows, layers)


@given(TEXTS)
def test_training_computes_what_the_kernel_does(text):
    screen, texts = random_screen(), ["day gloom. " * 20 + text, "doom. day"]
    pieces, bounds = pieces_of(texts, screen.keys)
    peaks, _ = trace_peaks(pieces, screen.rows.astype(np.float32), screen.layers[symptoms.FADING])
    sums = summing_matrix(pieces, len(screen.keys)) @ screen.rows.astype(np.float32)
    arrays = screen.layers, peaks, sums, np.diff(bounds)
    found = first_look.forward(*map(torch.from_numpy, arrays))
    expected = found.sigmoid()[:, [SELF_HARM, DISCLOSURE]].numpy()
    assert read_texts(screen, texts).statements[:, ::2] == pytest.approx(expected, abs=1e-4)


@given(st.lists(st.sampled_from(["gloom ", "day ", "odd ", "not ", ". ", ", "]), max_size=15))
def test_training_rereads_as_the_kernel_does(fragments):
    text, rereader = "day gloom " + "".join(fragments), random_rereader()
    rows, opens, _ = second_look.words_of([text], rereader.keys)
    words = np.pad(rereader.rows, ((0, 1), (0, 0)))[rows].sum(axis=1, dtype=np.float32)
    arrays = rereader.layers, words[:, None], opens[:, None]
    second = second_look.forward(*map(torch.from_numpy, arrays))[0].numpy()
    screen, expected = always_worried(rereader), expit((1 - symptoms.FIRST_LOOK_SHARE) * second)
    found = read_texts(screen, [text]).statements[0, ::2]
    assert found == pytest.approx(expected[[SELF_HARM, DISCLOSURE]], abs=1e-3)


def test_the_gradient_of_the_rows_is_the_slope_of_the_peaks():
    rng, fading = np.random.default_rng(0), random_screen().layers[symptoms.FADING]
    pieces, _ = pieces_of(["gloom odd day " * 30 + ". doom day", "soon"], TOY.keys)
    rows, step = rng.normal(size=(2, len(TOY.keys), WIDTH)).astype(np.float32)
    peaks, places = trace_peaks(pieces, rows, fading)
    weights = rng.normal(size=peaks.shape).astype(np.float32)
    slope = ((trace_peaks(pieces, rows + 1e-3 * step, fading)[0] - peaks) * weights).sum() / 1e-3
    gradients = row_gradients(pieces, places, weights, fading, len(rows))
    assert (gradients * step).sum() == pytest.approx(slope, rel=0.01)


@pytest.mark.parametrize(
    ("texts", "authors", "expected"),
    [
        (["secret" + "!" * n for n in range(5)], "abcde", 5),
        (["secret" + "!" * n for n in range(6)], "abcdaa", 4),
        (["secret"] * 5, "abcde", 1),
    ],
)
def test_an_author_counts_once_and_so_does_a_copied_text(texts, authors, expected):
    assert count_ngrams(texts, authors).authors.tolist() == [expected]


def test_ngrams_are_spelt_out_for_the_encoder():
    texts = ["I can't Sleep", "想死"]
    spelt = spelt_out(count_ngrams(texts, texts).keys, texts)
    assert set(spelt) == {"i", "can't sleep", "i can't sleep", "想", "死", "想死"}


def test_passages_end_with_a_sentence_where_they_can_and_lose_no_word():
    text = "One calm sentence of some length. " * 12 + "and so on " * 30 + "很长的一句话" * 20
    passages = [passage for _, passage in passages_of([text])]
    assert passages[0].endswith("length.")
    assert max(len(passage.encode()) for passage in passages) <= 230
    assert "".join(passages).replace(" ", "") == text.replace(" ", "")


def test_the_written_cases_show_every_output_and_keep_the_codebook():
    texts, targets = written_cases()
    assert len(texts) == len(targets)
    assert (targets.sum(axis=0) > 30).all()
    assert (targets[:, URGENT] <= targets[:, SELF_HARM]).all()


def test_distil_carries_every_output_to_a_language_and_keeps_the_others(
    tmp_path, base, all_knowing_teacher
):
    leaving = [(f"v{n}", "тайна" + "!" * n) for n in range(5)]
    reposted = [(f"w{n}", "чужое" + "!" * n) for n in range(5)]
    events = [*as_posts(COMMUNITY + leaving), *as_posts(reposted, is_repost=True)]
    result = distil(tmp_path, base, [*events, control("erase_user", 90, "v0")])
    assert result.exit_code == 0
    assert "earlyrisk calibrate" in result.stderr

    screen, texts = load_model(tmp_path / "new.model").scorer.screen, list(RUSSIAN)
    assert (read_texts(base, texts).evidence == UNREADABLE).all()
    reading, expected = read_texts(screen, texts), targets_of(RUSSIAN.values())
    assert reading.evidence == pytest.approx(expected[:, ANY], abs=0.3)
    assert (reading.statements > 0.5).tolist() == expected[
        :, [SELF_HARM, URGENT, DISCLOSURE]
    ].tolist()
    assert not np.isin(tokens_of("тайна чужое")["hash"], screen.keys).any()
    known = ["I can't sleep and I hate myself", "我最近总是失眠", "good morning"]
    np.testing.assert_equal(read_texts(screen, known), read_texts(base, known))
    first = earlyrisk(tmp_path, "score", "new.model").stdout.splitlines()[0]
    assert json.loads(first)["scored"]


def test_too_few_authors_are_refused_before_any_encoding(tmp_path, base):
    with pytest.raises(InputError, match="5 authors"):
        distil(tmp_path, base, as_posts(COMMUNITY[:16]), "--encoder", tmp_path)
    assert not (tmp_path / "new.model").exists()


@pytest.mark.slow
def test_a_folder_without_an_encoder_is_named(tmp_path, base):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="--encoder"):
        distil(tmp_path, base, as_posts(COMMUNITY), "--encoder", tmp_path / "empty")


def test_the_missing_extra_is_named(tmp_path, base, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(EarlyRiskError, match=r"\.\[distil\]"):
        distil(tmp_path, base, as_posts(COMMUNITY))


@pytest.mark.slow
def test_offline_it_says_so_in_one_line(tmp_path):
    (tmp_path / "posts.jsonl").write_bytes(encode_lines(as_posts(COMMUNITY)))
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    arguments = ["distil", tmp_path / "posts.jsonl", "--out", tmp_path / "new.model"]
    command = [sys.executable, "-m", "earlyrisk", *arguments]
    result = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert result.returncode != 0
    assert "offline" in result.stderr.splitlines()[-1]
    assert len(result.stderr.splitlines()) <= 2  # the other counts the posts read


def test_another_encoder_gets_a_head_from_the_written_cases(monkeypatch):
    texts, targets = written_cases()
    vector_of = dict(zip(texts, targets, strict=True))
    monkeypatch.setattr(Encoder, "encode", lambda _, texts: np.array([vector_of[t] for t in texts]))
    judged = teacher.judge(texts, Encoder("another"))
    assert np.mean((judged > 0.5) == targets) > 0.99


@pytest.mark.slow
def test_the_real_encoder_teaches_russian_and_its_cache_holds_no_text(tmp_path, base, monkeypatch):
    cache = tmp_path / "cache"
    assert distil(tmp_path, base, as_posts(COMMUNITY), "--cache", cache).exit_code == 0
    model = load_model(tmp_path / "new.model")
    evidence, strengths, statements = read_texts(model.scorer.screen, list(RUSSIAN))
    assert evidence[:4].min() > 0.5 > evidence[4:].max() >= 0
    assert SYMPTOMS[strengths[0].argmax()] == "sleep"
    assert (statements[:, 0] > 0.5).tolist() == [False, True, True, False, False, False]
    assert "умереть".encode() not in b"".join(path.read_bytes() for path in cache.glob("*/*"))

    monkeypatch.setitem(sys.modules, "sentence_transformers", None)  # the cache alone must do
    distil(tmp_path, base, as_posts(COMMUNITY), "--cache", cache)
    assert load_model(tmp_path / "new.model").id == model.id
