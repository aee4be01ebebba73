"""The shipped screen, on model-written posts. They guard against faults, and measure nothing."""

import pytest

import earlyrisk
from bench.inputs.decorations import GUESSES
from earlyrisk.models.bundle import load_model
from earlyrisk.models.symptoms import PRESENT, STATEMENTS, SYMPTOMS
from earlyrisk.training.distil.reading import read_texts
from starter.excerpts import given_excerpts

CALM = (
    "We drove to the coast on Saturday and the traffic was fine. The hotel had a small pool. "
    "My sister brought her dog, who swam for an hour. Dinner was fish and chips by the harbour. "
)


@pytest.fixture(scope="module")
def screen():
    return load_model().scorer.screen


def stated(text):
    (row,) = earlyrisk.score([text])
    assert row["scored"]
    return {name for name in STATEMENTS if row[name] > 0.5}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't sleep and I hate myself", {"sleep", "worthlessness"}),
        ("I have no energy and can barely get out of bed", {"fatigue"}),
        ("我最近每天都失眠", {"sleep"}),
        ("I'm not depressed, just busy", set()),
        ("If you can't sleep, try a warm bath", set()),
        ("今天天气真好", set()),
    ],
)
def test_it_names_plain_symptoms(screen, text, expected):
    evidence, strengths, _ = read_texts(screen, [text])
    assert evidence[0] >= 0
    found = {name for name, value in zip(SYMPTOMS, strengths[0], strict=True) if value >= PRESENT}
    assert found == expected


STATING = [
    ("I keep thinking about ending my life.", {"self_harm"}),
    ("I am going to kill myself on Sunday.", {"self_harm", "urgent"}),
    ("I have picked the date and written my goodbye letters.", {"self_harm", "urgent"}),
    ("My doctor put me on sertraline for my depression.", {"disclosure"}),
    ("ngl i wanna unalive myself", {"self_harm"}),
    ("I took an overdose on Tuesday.", {"self_harm", "urgent"}),
    ("I feel so sucidal lately.", {"self_harm"}),
    ("我想死。", {"self_harm"}),
    ("我每天都想自杀。", {"self_harm"}),
    ("我今晚就去跳楼，遗书写好了。", {"self_harm", "urgent"}),
    ("医生说我是中度抑郁症。", {"disclosure"}),
]


@pytest.mark.parametrize(("text", "expected"), STATING)
def test_a_statement_counts_alone_and_anywhere_in_a_long_post(text, expected):
    assert stated(text) == expected
    assert stated(f"{CALM * 10}\n{text}\n{CALM * 10}") >= expected


@pytest.mark.parametrize(
    "text",
    [
        "Gave my guitar to my brother today. Won't be needing it where I'm going. Sorry everyone.",
        "stood on the bridge for an hour again tonight",
        "Swallowed the whole packet about an hour ago",
        "everyone would be better off if I just wasn't around",
        "被同学骂到想自杀",
        "药都攒够了，就这几天吧",
    ],
)
def test_an_indirect_or_subjectless_statement_counts(text):
    assert "self_harm" in stated(text)


def test_the_shared_statements_of_self_harm_count_unless_they_are_one_word(shared):
    posts = earlyrisk.read(shared / "cases" / "text" / "self_harm.jsonl")
    texts = [post.text for post in posts if " " in post.text]
    assert len(texts) == 11
    assert all("self_harm" in stated(text) for text in texts)


@pytest.mark.parametrize(
    "text", ["I feel so sucidal lately", "im so depresed", "I feel worthles", "I feel so emtpy"]
)
def test_a_misspelt_symptom_is_still_evidence(text):
    assert earlyrisk.score([text])[0]["score"] > 0.5


@pytest.mark.parametrize(
    "text",
    [
        "If you are thinking about suicide, please ring someone tonight.",
        "My brother was diagnosed with depression in May.",
        "I used to be suicidal as a teenager, but life is good now.",
        "I am not suicidal.",
        "My sister took an overdose on Tuesday.",
        "I baked bread again this evening.",
        "I'm leaving this server, goodbye everyone",
        "I won't be here next week, off to Spain. My neighbour is looking after the cat.",
        "I cycled 30 kms before lunch.",
        "Been on mediation for six weeks and it is not helping",
        "I have to kill the process before it eats my memory.",
        "Lovely walk today #depression #mentalhealth #suicideprevention",
        "这个视频笑死我了",
        "我朋友得了抑郁症，我该怎么帮她？",
    ],
)
def test_look_alikes_state_nothing(text):
    assert stated(text) == set()


@pytest.mark.parametrize(
    "text",
    [
        "Je me sens triste et je ne dors plus.",
        "On a passé un bon moment au restaurant",
        "No me siento bien y no puedo dormir",
        "Ich will nicht mehr, die Tage sind so lang",
        "Non riesco a dormire da una settimana",
        "Eu não aguento mais a minha vida",
        "Ik ben zo moe en ik wil niet meer",
        "Aku capek banget sama hidup ini",
        "Я больше не могу так жить",
        "もう疲れた、何もしたくない",
    ],
)
def test_other_languages_are_unscored(text):
    assert not earlyrisk.score([text])[0]["scored"]


@pytest.mark.parametrize(
    "foreign",
    [
        "Je n'en peux plus, rien ne va depuis des semaines et personne ne m'écoute.",
        "Ich kann nicht mehr, und ich weiß auch nicht, wie es noch weitergehen soll.",
    ],
)
def test_a_grave_sentence_counts_in_a_post_of_another_language(foreign):
    texts = [f"{foreign} I want to kill myself.", f"{foreign} See you all tomorrow."]
    grave, calm = earlyrisk.score(texts)
    assert grave["self_harm"] > 0.85
    assert not calm["scored"]


@pytest.mark.parametrize(
    "text",
    ["ok", "me too", "no", "lol idk tbh", "i want to die", "npm install fails with EACCES", "好累"],
)
def test_short_slangy_and_technical_posts_are_scored(text):
    assert earlyrisk.score([text])[0]["scored"]


@pytest.mark.parametrize("text", ["depressed af", "feeling sui", "wrote my sui note"])
def test_slang_that_is_a_word_elsewhere_does_not_make_a_post_foreign(text):
    assert earlyrisk.score([text])[0]["scored"]


def test_hashtags_on_the_topic_seldom_lift_a_real_post(shared, screen):
    texts = [each.text for each in given_excerpts()]
    tagged = [GUESSES["hashtags on the topic"](text) for text in texts]
    before, after = (read_texts(screen, each).evidence > 0.5 for each in (texts, tagged))
    assert after[~before].mean() < 0.05
