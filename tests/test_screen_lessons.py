"""What the starter's screen is taught, apart from the real posts."""

import hashlib
import random
import re

import numpy as np
import pytest

from bench.accuracy.screen_data import PAIRS, read_pairs
from earlyrisk.models.symptoms import ANY, SYMPTOMS
from earlyrisk.training.distil.codes import targets_of
from earlyrisk.training.distil.reading import read_texts
from starter.corpus import Post
from starter.grammar import KINDS, LANGUAGES, read_rules, write_many
from starter.lessons import turned_lesson
from starter.spellings import in_slang, with_misspellings
from tests.made_up_screens import screen_of


@pytest.fixture(scope="module")
def written():
    rng = random.Random(0)
    return [each for name in LANGUAGES for each in write_many(read_rules(name), 20_000, rng)]


def test_the_grammar_leaves_no_markup_and_covers_everything(written):
    assert not [each.text for each in written if re.search(r"[{}()|␣§]|\w/\w+ing/", each.text)]
    assert {each.kind for each in written} == set(KINDS)
    stated = [each.symptoms for each in written if each.kind == "symptom"]
    assert all(stated)
    assert frozenset.union(*stated) == set(SYMPTOMS)


def test_the_pairs_are_frozen():
    assert len(read_pairs()) == 200
    assert hashlib.sha256(PAIRS.read_bytes()).hexdigest().startswith("7a0d4ed23a79025a018599b7")


def runs(text):
    """Every six words or eight Chinese characters in a row, and the whole text."""
    units = tuple(re.findall(r"[a-z]+|[一-鿿]", text.lower().replace("'", "")))
    size = 8 if re.search("[一-鿿]", text) else 6
    return {units, *(units[i : i + size] for i in range(len(units) - size + 1))}


def test_the_pairs_share_no_template_with_the_training_sentences(written):
    sides = [row[side] for row in read_pairs() for side in ("symptom", "look_alike")]
    frozen = set().union(*map(runs, sides))
    assert not {run for each in written for run in runs(each.text) & frozen}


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
