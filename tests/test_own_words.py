import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bench.inputs.decorations import FORMS, QUOTATIONS, REPLY
from earlyrisk.models import own_words as pipeline
from earlyrisk.models.own_words import own_words
from earlyrisk.models.packed import pack, unpack
from earlyrisk.models.reading.signs import Rule, compile_signs, rules_needed
from earlyrisk.models.text import ngrams_of, tokens_of

WORDS = ["I", "can't", "never", "sleep", "myself", "today,", "the", "我", "失眠", "没用，睡不着"]
SENTENCES = st.builds(
    lambda words, stop: " ".join(["Lately", *words, "again"]) + stop,
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=8),
    st.sampled_from([".", "?", "!", "。"]),
)
POSTS = st.lists(SENTENCES, min_size=1, max_size=4).flatmap(
    lambda sentences: st.sampled_from([" ", "\n", "\n\n"]).map(lambda gap: gap.join(sentences))
)
SIGNS = sorted({sign for rule in pipeline._RULES for sign in rule.signs})
PIECES = [*"<>[]()*#@:/\\\"'.! \n13é我😭\u0301і", "aaa", "RT @", "//@", "<b>", "</b>", "[/quote]"]
NOISE = st.lists(st.sampled_from(SIGNS) | st.sampled_from(PIECES) | st.text(max_size=3)).map(
    "".join
)


def read(text):
    """What the models are given."""
    return ngrams_of(own_words([text])).grams[["hash", "sentence"]].tolist()


def as_written(text):
    return ngrams_of(pack([text])).grams[["hash", "sentence"]].tolist()


@given(POSTS, st.sampled_from(list(FORMS)))
@example("Lately never never never again.", "bold words")
@example("Lately I I I again.", "struck letters")
def test_no_form_changes_what_is_read(post, form):
    assert read(FORMS[form](post)) == as_written(post)


@given(POSTS, st.sampled_from(list(QUOTATIONS)))
def test_only_the_reply_to_a_quotation_is_read(post, form):
    assert read(QUOTATIONS[form](post)) == as_written(REPLY)


@given(st.lists(NOISE, max_size=5))
def test_any_text_stays_valid_and_does_not_depend_on_its_neighbours(texts):
    assert unpack(own_words(texts)) == [unpack(own_words([text]))[0] for text in texts]


@given(st.lists(st.lists(st.text("ab\n", min_size=1, max_size=3)), max_size=4), st.text("abAB\n"))
def test_a_rule_is_needed_exactly_when_one_of_its_signs_is_there(signs, text):
    needed = rules_needed(compile_signs([Rule(str, each) for each in signs]), pack([text]))[0]
    for number, each in enumerate(signs):
        is_there = any(sign in f"\n{text.lower()}" for sign in each)
        assert bool(needed >> number & 1) == is_there


@pytest.mark.parametrize(
    "text",
    [
        "I love you <3 but I give up </3 for good",
        "if a < b and b > c then I give up",
        "my mood is <b and I give up",
        "<I give up> [I give up] [I] give up",
        ">_< I give up\n>.< truly\n>:( again",
        ">3 weeks without sleep",
        ">>1234 I give up",
        ">be me\n>give up",
        "sleep > food",
        "    I give up\n\tfor good",
        "**I give up for good.**",
        'he said "go away. I give up. I am "fine"',
        "I am 5'10\" and I give up on being 6'0\" tall",
        '"sigh\nI have given up on all of it\nso much for fine" and that is that',
        'she said "whatever\nI will give up tonight\nso much for fine"',
        '"whatever\r\nI will give up tonight.\r\nThe screen is 32"\r\nbye',
        'she said "whatever\n\nI will give up tonight” - Ann',
        'she said “whatever\n\nI will give up tonight".',
        'My brother only shrugged at me today and said "whatever you like\nI will give up tonight"',
        'she said "whatever\u2028I will give up tonight\u2029so much for fine"',
        'I keep thinking "I want to give up"',
        'I told my doctor, "I want to give up"',
        "The note I wrote:\n> I give up",
        "我总是想“不如放弃算了”",
        "On 3/4/21 my sister wrote:\nhello\n\nI give up",
        "On Monday at 10:30 I gave up, as in 2019.\nMy sister wrote:\nhello",
        "On Monday at 10:30 I gave up, and Ann wrote:\nhello",
        "fine\n-- \nI give up",
        "fine\n--\ngiving up",
        "mood:awful:again",
        "Q&A; R&D at 5am, 10ft, F17, 5 kms, mp3, 1st, covid19",
        "*sigh* I *really* give up *hugs",
        "well-known self-harm and/or tired.I give up!now",
        "my art @ann likes",
        "[a note](see below) I give up",
        "Tired. Empty. Numb. I give up. So. There we are",
        "No, I do not give up. no i'm not done, no I never said so. No, I really don't",
        "no idea, no impulse, on the piano I give up",
        'I just want to "give up on all of it"',
        'The only thought in my head is "I should give up"',
        "I think so... But I give up",
        "Très fatiguée, déprimée",
        "他不理我。好。我放弃了",
    ],
)
def test_the_authors_words_are_all_kept(text):
    assert read(text) == as_written(text)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("<blockquote>I give up", "I give up"),
        ("[quote=ann]I give up", "I give up"),
        ("[quote][quote]hello[/quote]I give up", "I give up"),
        ("[quote]a[quote]b[/quote]c[/quote]I give up[quote]d[/quote]truly", "I give up. truly"),
        ('[quote="ann [mod]":1a2b]hello[/quote:1a2b][b:1a2b]I give up[/b:1a2b]', "I give up"),
        (
            '<r><QUOTE author="a"><s>[quote=a]</s>hi<e>[/quote]</e></QUOTE>I give up</r>',
            "I give up",
        ),
        ('<blockquote class="messageText"><blockquote>hi</blockquote>tired</blockquote>', "tired"),
        ('<p class="quote-inline">RE: <a href="/">a</a></p><p>I give up</p>', "I give up"),
        ("<!-- a --><style>p {}</style>I give up<o:p></o:p><script>x</script>", "I give up"),
        ("<table><tr><td>I give</td><td>up</td></tr></table>", "I give up"),
        ("![photo|690x388](upload://a.png) [img]a.png[/img] I give up", "I give up"),
        ('[spoiler](/s "I give up")', "I give up"),
        ("I <https://a.example|give> up <!here>", "I give up"),
        ("u/ann r/mood @bob@a.example I give up", "I give up"),
        ("I can\\'t, I canâ€™t", "I can't, I can't"),
        ("> hello\nI give up", "I give up"),
        ("> hello\ni give up\n\n> and\ntruly", "i give up. truly"),
        ("> they said that\nit was over\n\nI give up", "I give up"),
        (">>> old\n>> newer\n> newest\nI give up", "I give up"),
        ("Ann said:\n> hello\n\nI give up", "I give up"),
        ("I give up. She said:\n> hello", "I give up. She said"),
        ("Ann said:\nhello\nClick to expand...\nI give up", "I give up"),
        ('<p>Oh "well</p><p>I give up for good"</p>', "Oh well. I give up for good"),
        ('Oh "well\nI give up\nShe said "go to bed"', "Oh well. I give up. She said"),
        ('She said "I am so tired." I give up', "She said. I give up"),
        ("From: Ann\nDate: Monday\n\nI give up", "From Ann. Date Monday. I give up"),
        ("I give up\n\nSent from my iPhone", "I give up"),
        ("I give up\n---------- Forwarded message ---------\nhello", "I give up"),
        ("好累hhh http://a.example/b//@小安:你好", "好累h"),
        ("\ue627抑郁症 我很累 L小安的微博视频", "我很累"),
        ("我有#抑郁症#", "我有抑郁症"),
        ("#不想活了# 真的", "不想活了。真的"),
        ("#活着好累#", "活着好累"),
        ("@小安 [想死]", "想死"),
        ("@朋友我很累 真的", "朋友我很累真的"),
        ("我覺得很難過，睡不著", "我觉得很难过，睡不着"),
        ("好累啊啊啊啊", "好累啊"),
        ("#I #give #up", "I give up"),
        ("I\u200bgive\u200bup\\ntruly", "I give up. truly"),
        ("hugs\n\nOn Tue, 3 Mar 2020, Ann Lee wrote:\nI give up", "hugs"),
        ("Ann <ann@a.example> wrote:\r\n> hello\r\n\r\nI give up", "I give up"),
        ("hugs -----Original Message----- From: Ann I give up", "hugs"),
        ("#IGiveUp", "I give up"),
        ("#cantsleepagain", "cant sleep again"),
        ("so tired #mental_health #selfharm", "so tired. mental health. self harm"),
        ("I feel #sad #lonely", "I feel sad lonely"),
        ("it makes me #really #tired today", "it makes me really tired today"),
        ("sooo tiiiired, I feeeel baaad, goood", "so tired, I feel bad, good"),
        ("su1c1de d3pr3ssed d13 s@d $uicide d!e", "suicide depressed die sad suicide die"),
        ("k*ll d*e *xhausted k*** **h0peless**", "kill die exhausted kill hopeless"),
        ("s.u.i.c.i.d.e, d i e, sui-cide, k/m/s", "suicide, die, suicide, kms"),
        ("suіcіde ᴅᴇᴀᴅ 🅢🅐🅓 ｄｉｅ", "suicide dead sad die"),
        ("cafe\u0301", "café"),
        ("so dépréssed I could DÏE", "so depressed I could die"),
        ("Not again. I. Give. Up. It is over", "Not again. I give up. It is over"),
        ("i\r\nhate\r\nmyself", "i hate myself"),
        ("I... am... going... to... give up", "I am going to give up"),
        ("No, I give up. nah im done", "No. I give up. nah. im done"),
        ("No. I. Give. Up.", "No. I give up"),
        ("Help. Me. Please!", "Help me please"),
        ("I feel so... low, I want to…stop", "I feel so low, I want to stop"),
        ("唉，我。不。想。活。了", "唉，我不想活了"),
        (
            "It has been a long and heavy winter here and by now I really do not\nwant to go on",
            "It has been a long and heavy winter here and by now I really do not want to go on",
        ),
    ],
)
def test_a_text_is_read_as_its_plain_form(text, plain):
    assert read(text) == as_written(plain)


@pytest.mark.parametrize("text", [":sob:", "<:sob:1>", '<img class="emoji" alt=":sob:">', "😭"])
def test_an_emoji_is_left_for_the_lexicon(text):
    assert unpack(own_words([text]))[0].strip() == "😭"


def test_a_word_keeps_the_hash_that_model_files_hold():
    assert tokens_of("Sleep 我")["hash"].tolist() == [0x3D5DD56BE3296048, 0xAF81CC4C8634CB5C]


@pytest.mark.parametrize(
    ("opening", "closing"), [("<blockquote>", "</blockquote>"), ("[quote]", "[/quote]"), "“”"]
)
def test_nesting_has_no_limit(opening, closing):
    depth = 100_000 // len(opening + closing)
    assert read(f"{opening * depth}a b c{closing * depth} I give up") == as_written("I give up")
