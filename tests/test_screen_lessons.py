"""What the starter's screen is taught, apart from the real posts."""

import hashlib
import random
import re

import numpy as np

from bench.accuracy.screen_data import HARD_CASES, PAIRS, read_pairs, read_rows
from earlyrisk.models.symptoms import ANY
from earlyrisk.training.distil.codes import cases_in, targets_of
from earlyrisk.training.distil.reading import read_texts
from starter.corpus import Post
from starter.lessons import subjectless_lesson, turned_lesson
from starter.screen import EXERCISES
from starter.spellings import in_slang, with_misspellings
from tests.made_up_screens import screen_of


def test_the_pairs_and_the_hard_cases_are_frozen():
    assert len(read_pairs()) == 200
    assert hashlib.sha256(PAIRS.read_bytes()).hexdigest().startswith("7a0d4ed23a79025a018599b7")
    assert hashlib.sha256(HARD_CASES.read_bytes()).hexdigest().startswith("4ccca90b7b3fa173")


def test_the_exercises_keep_the_codebook():
    codes = {row["codes"] for path in EXERCISES.iterdir() for row in read_rows(path)}
    assert all(re.fullmatch("W|[1-9UD]*", each) for each in codes)
    assert all("9" in each for each in codes if "U" in each)


def runs(text):
    """Every eleven words or eighteen Chinese characters in a row, and the whole text."""
    units = tuple(re.findall(r"[a-z]+|[一-鿿]", re.sub("['’]", "", text.lower())))
    size = 18 if re.search("[一-鿿]", text) else 11
    return {units, *(units[i : i + size] for i in range(len(units) - size + 1))}


def test_no_exercise_gives_away_a_pair_or_a_hard_case():
    sides = [row[side] for row in read_pairs() for side in ("symptom", "look_alike")]
    frozen = set().union(*map(runs, [*sides, *(row["text"] for row in read_rows(HARD_CASES))]))
    assert not {run for text in cases_in(EXERCISES)[0] for run in runs(text) & frozen}


def test_the_split_is_by_author_and_holds_out_unnamed_sets_whole():
    def is_held_out(source, user_id, text="a text"):
        return Post(source, "p0", user_id, "", text).is_held_out

    assert [is_held_out("chat_ordinary", user) for user in ("u00010", "u00011")] == [False, True]
    assert all(is_held_out("crisis_es", "u0", str(n)) for n in range(100))
    assert 150 < sum(is_held_out("distress_text", "u0", str(n)) for n in range(1000)) < 250


def test_a_slip_reads_as_its_word_unless_it_is_a_word():
    screen = screen_of({"gloomy": [ANY], "groomy": [], "glomy": [], "day": []})
    screen = with_misspellings(screen, ["gloomy", "day"], np.array([2, 1]))
    texts = ["glooomy day", "glomoy day", "gloommy day", "glomy day", "groomy day"]
    assert (read_texts(screen, texts).evidence > 0.5).tolist() == [True, True, True, False, False]


def test_slang_keeps_each_text_with_its_targets():
    texts, targets = ["a fine day", "we want to sleep"] * 20, targets_of(["", "3"] * 20)
    changed, kept = in_slang(texts, targets, random.Random(0))
    assert changed
    assert all(text.endswith("sleep") and "want to" not in text for text in changed)
    assert kept[:, ANY].all()


def test_only_a_statement_with_its_subject_is_turned_into_someone_elses():
    texts = ["I hate myself.", "So empty. I give up.", "I like tea."]
    turned = turned_lesson(texts, targets_of(["6", "2", ""])).texts
    assert all(
        re.fullmatch(r"[\w ]+ hate (your|him|her|them)sel(f|ves)\.", text) for text in turned
    )
    assert "she hate herself." in turned
    assert any(text.startswith("my ") for text in turned)


def test_a_chinese_statement_loses_its_subject_only_if_nobody_else_is_in_it():
    texts = ["我被骂到想死", "他让我想死", "我喜欢喝茶"]
    assert subjectless_lesson(texts, targets_of(["9", "9", ""])).texts == ["被骂到想死"]


def test_a_slip_reads_as_its_word_even_if_the_screen_has_met_it_now_and_then():
    screen = screen_of({"empty": [ANY], "emtpy": [], "emty": [], "day": []})
    words, weights = ["empty", "emty", "emtpy"], np.array([100, 1, 0.01])
    found = read_texts(with_misspellings(screen, words, weights), ["emtpy day", "emty day"])
    assert (found.evidence > 0.5).tolist() == [True, False]


def test_a_real_word_is_no_slip_however_rare():
    screen = screen_of({"medication": [ANY], "trapped": [ANY], "mediation": [], "day": []})
    words, weights = ["medication", "trapped", "mediation"], np.array([100, 100, 0])
    texts = ["mediation day", "tripped day", "medicaton day", "trpaped day"]
    found = read_texts(with_misspellings(screen, words, weights), texts)
    assert (found.evidence > 0.5).tolist() == [False, False, True, True]
