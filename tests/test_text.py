import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlyrisk.models.packed import pack
from earlyrisk.models.text import ngrams_of, sentences_of, tokens_of


def pieces(text):
    return [text.encode()[a:b].decode() for a, b in tokens_of(text)[["start", "stop"]].tolist()]


def hashes(text, order=None):
    grams = ngrams_of(pack([text])).grams
    return grams["hash"][grams["order"] == order if order else slice(None)].tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't want 2 go.", ["I", "don't", "want", "go", "."]),
        ("at 3.30, or 10:45", ["at", ",", "or"]),
        ("我很累ok😭😭", ["我", "很", "累", "ok", "😭", "😭"]),
        ("ไม่มี", ["ไ", "ม่", "มี"]),
        ("see https://a.example/b?c=1 @ann_2!", ["see", "https://a.example/b?c=1", "@ann_2", "!"]),
        ("well.... fine", ["well", "....", "fine"]),
    ],
)
def test_tokens(text, expected):
    assert pieces(text) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I DON’T Ｃare!", "i dont care！"),
        ("covid19 2020", "covid"),
        ("👍🏽 ❤️", "👍 ❤"),
        ("so... @ann www.a.example", "so… @bob http://b.example/c"),
    ],
)
def test_spellings_that_are_one_to_the_model(one, other):
    assert hashes(one) == hashes(other)


def test_a_negation_is_joined_to_the_next_word():
    unigrams = hashes("i don't want it", 1)
    assert len(unigrams) == 3
    assert not set(unigrams) & set(hashes("want") + hashes("dont"))
    assert [len(hashes("a b c d", order)) for order in (1, 2, 3)] == [4, 3, 2]


def test_ngrams_stay_within_a_sentence():
    assert sentences_of("Not now. Why? 😭\nLater") == ["Not now.", "Why? 😭", "Later"]
    assert hashes("a b. c d") == hashes("a b.") + hashes("c d")


@given(st.lists(st.text()))
def test_a_text_does_not_depend_on_its_neighbours(texts):
    together = ngrams_of(pack(texts)).grams["hash"].tolist()
    assert together == [hashed for text in texts for hashed in hashes(text)]
