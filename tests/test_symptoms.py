from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlyrisk.errors import ModelError
from earlyrisk.models import symptoms
from earlyrisk.models.bundle import load_model
from earlyrisk.models.format_1_screen import format_1_screen_from_arrays
from earlyrisk.models.symptoms import (
    ANY,
    DISCLOSURE,
    PRESENT,
    SELF_HARM,
    STATEMENTS,
    UNREADABLE,
    URGENT,
    blank_screen,
    screen_from_arrays,
    screen_to_arrays,
)
from earlyrisk.models.text import tokens_of
from earlyrisk.models.vectors import WIDTH
from earlyrisk.stream.engine.batch import make_batch
from earlyrisk.training.distil.reading import read_texts
from tests.made_up import post, toy_model
from tests.made_up_screens import random_rereader, screen_of

TOY = screen_of(
    {
        "gloom": [2, ANY],
        "doom": [SELF_HARM],
        "soon": [URGENT],
        "pills": [DISCLOSURE, ANY],
        "day": [],
    }
)
FRAGMENTS = ["gloom ", "doom ", "soon ", "pills ", "day ", "odd ", ". ", "\n", ", ", "day " * 30]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


def read(text, screen=TOY):
    return [column[0] for column in read_texts(screen, [text])]


def format_1_screen():
    """It knows "day", and takes "murk" for a statement of the fourth symptom."""
    rows, layers = np.zeros((2, WIDTH), np.int8), np.zeros((4 + 2 * WIDTH, WIDTH), np.float32)
    rows[0, 0], layers[0], layers[4, 0] = 100, 1, 1
    layers[4 + WIDTH, [3, 9]], layers[3, :10] = 0.5, -6
    keys = tokens_of("murk day")["hash"].copy()
    arrays = {"screen_keys": keys, "screen_rows": rows, "screen_layers": layers}
    return TOY._replace(format_1=format_1_screen_from_arrays(arrays))


def test_evidence_and_strengths_follow_from_the_weights():
    evidence, strengths, statements = read("gloom")
    assert evidence == pytest.approx(1 / (1 + np.exp(-10)))
    assert strengths.tolist() == [0, 0, 255, 0, 0, 0, 0, 0, 0]
    assert statements.max() < 0.001


def test_a_disclosure_is_evidence_but_names_no_symptom():
    evidence, strengths, statements = read("pills")
    assert evidence > 0.99
    assert not strengths.any()
    assert statements.round().tolist() == [0, 0, 1]


@pytest.mark.parametrize("calm", ["day. " * 2000, "day odd day " * 2000])
def test_length_alone_adds_no_evidence_and_hides_no_statement(calm):
    assert read(calm)[0] == pytest.approx(read("day")[0])
    assert read(f"{calm} gloom {calm}")[0] == pytest.approx(read("gloom")[0])


@pytest.mark.parametrize("text", ["", "123 !!", "😀", "นอนไม่หลับ", "doom with other words"])
def test_unknown_words_are_not_read(text):
    evidence, strengths, statements = read(text)
    assert evidence == UNREADABLE
    assert not strengths.any()
    assert not statements.any()


def test_a_post_is_urgent_only_if_its_self_harm_is_sure():
    doubtful = TOY._replace(layers=TOY.layers.copy())
    doubtful.layers[symptoms.OUTPUT_BIAS, SELF_HARM] = 1
    self_harm, urgent, _ = read("soon", doubtful)[2]
    assert urgent < 0.5 < self_harm
    assert read("doom soon", doubtful)[2][1] > 0.99


def test_unknown_hashtags_do_not_make_another_language():
    assert read("gloom. #fyp #xyzbca #qwrt")[0] > 0.5


@given(TEXTS)
def test_the_outputs_agree_with_each_other(text):
    evidence, strengths, (self_harm, urgent, disclosure) = read(text)
    assert evidence == UNREADABLE or 0 <= max(self_harm, disclosure) <= evidence <= 1
    assert urgent <= self_harm
    assert (strengths[SELF_HARM] >= PRESENT) == (self_harm >= 0.5)
    assert (strengths.max() >= PRESENT or disclosure >= 0.5) == (evidence >= 0.5)
    assert read(text, blank_screen())[0] == UNREADABLE


def test_only_a_worrying_sentence_is_reread_and_with_just_its_neighbours():
    screen, calm = TOY._replace(rereader=random_rereader()), "day odd day. " * 50
    np.testing.assert_equal(read(calm, screen), read(calm))
    passage = "odd day. day gloom. day day. "
    assert read(passage, screen)[0] != pytest.approx(read(passage)[0])
    for post_text in (calm + passage, passage + calm, calm + passage + calm):
        assert read(post_text, screen)[0] == read(passage, screen)[0]
    for shorter in ("day gloom. day day. ", "odd day. day gloom. "):
        assert read(shorter, screen)[0] != read(passage, screen)[0]


@given(TEXTS)
def test_a_second_look_changes_no_verdict_on_the_language_and_gives_no_nan(text):
    evidence, _, statements = read(text, TOY._replace(rereader=random_rereader()))
    assert (evidence == UNREADABLE) == (read(text)[0] == UNREADABLE)
    assert ((statements >= 0) & (statements <= max(evidence, 0))).all()


def test_records_hold_the_statements_and_a_repost_has_none():
    posts = [post(0, "doom soon"), post(1, "pills"), post(2, "doom soon pills", is_repost=True)]
    batch = make_batch(posts, toy_model(TOY), 0)
    records, scores = batch.records, batch.scores
    expected = [[255, 255, 0], [0, 0, 255], [0, 0, 0]]
    assert [[record[name] for name in STATEMENTS] for record in records] == expected
    assert (255 * scores.statements.round()).tolist() == expected


def test_a_screen_of_format_1_gives_the_symptoms_and_the_new_one_the_statements():
    screen = format_1_screen()
    evidence, strengths, _ = read("murk", screen)
    assert evidence == pytest.approx(1 / (1 + np.exp(6 - 0.5 * 100 / 3)))
    assert strengths.tolist() == [0, 0, 0, 255, 0, 0, 0, 0, 0]
    assert read("gloom", screen)[0] == UNREADABLE
    for text in ("day day doom", "doom"):  # the second is beyond the older screen
        evidence, strengths, statements = read(text, screen)
        assert 0 <= evidence < 0.01
        assert not strengths.any()
        assert statements[0] > 0.99


def test_a_model_file_of_format_1_takes_its_statements_from_the_starter():
    old = load_model(Path(__file__).with_name("format_1") / "toy.model").scorer.screen
    text = "I am going to kill myself tonight"
    assert read(text, old)[2].tolist() == read(text, load_model().scorer.screen)[2].tolist()
    assert read(text, old)[2][1] > 0.5


@pytest.mark.parametrize(
    "screen", [TOY, format_1_screen(), TOY._replace(rereader=random_rereader())]
)
def test_arrays_round_trip(screen):
    again = screen_from_arrays(screen_to_arrays(screen))
    np.testing.assert_equal(read("murk day doom", again), read("murk day doom", screen))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("rows", lambda rows: rows[:-1]),
        ("rows", lambda rows: rows[:, :-1]),
        ("keys", lambda keys: keys.astype(np.int64)),
        ("layers", lambda layers: layers * np.float32("nan")),
        ("layers", lambda layers: layers * np.float32(1e30)),
        ("reader_rows", lambda rows: rows[:-1]),
        ("reader_rows", lambda rows: rows[:, :-1]),
        ("reader_layers", lambda layers: layers[:, :-1]),
        ("screen_rows", lambda rows: rows[:-1]),
        ("screen_layers", lambda layers: layers[:-1]),
    ],
)
def test_damaged_arrays_are_refused(name, damage):
    arrays = screen_to_arrays(format_1_screen()._replace(rereader=random_rereader()))
    with pytest.raises(ModelError, match=f"`{name}`"):
        screen_from_arrays(arrays | {name: damage(arrays[name])})


def test_a_trace_that_would_grow_gives_no_nan():
    layers = TOY.layers.copy()
    layers[symptoms.FADING] = 1000
    screen = screen_from_arrays(screen_to_arrays(TOY) | {"layers": layers})
    assert 0 <= read("gloom day " * 500, screen)[0] <= 1
