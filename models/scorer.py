"""The one pass over a post's text: step one, the lexicon and the symptom screen."""

from typing import NamedTuple

import numpy as np

from earlyrisk.models.compiled import Array, borrowing
from earlyrisk.models.lexicon import Lexicon, count_words
from earlyrisk.models.packed import Packed
from earlyrisk.models.step_one import StepOne, leaning, log_odds
from earlyrisk.models.symptoms import STATEMENTS, UNREADABLE, Screen, as_byte, screen_post
from earlyrisk.models.table import expect
from earlyrisk.models.text import MENTION, buffers, ngrams, tokenise

# Part of every generation: raise it when a change alters what a post scores, or how it is stored.
SCORER_VERSION = 5


class Scorer(NamedTuple):
    step_one: StepOne
    lexicon: Lexicon
    screen: Screen


class Scores(NamedTuple):
    """Each post's results before they are rounded into its record."""

    log_odds: Array
    leaning: Array
    evidence: Array  # the screen's, or -1 where it cannot read the post
    statements: Array  # for each post, the probability of each of STATEMENTS


def score_texts(scorer: Scorer, texts: Packed, weekend: Array, posts: Array) -> Scores:
    """Fill in what each record of `posts` takes from its text."""
    count = len(posts)
    statements = np.zeros((count, len(STATEMENTS)))
    scores = Scores(np.empty(count), np.empty(count), np.empty(count), statements)
    _score_texts(scorer, texts, weekend, posts, *buffers(texts), scores)
    return scores


@borrowing
def _score_texts(
    scorer: Scorer,
    texts: Packed,
    weekend: Array,
    posts: Array,
    tokens: Array,
    grams: Array,
    scores: Scores,
) -> None:
    step_one, lexicon, screen = scorer
    data, bounds = texts
    all_odds, all_leaning, all_evidence, statements = scores
    for i in range(len(posts)):
        post = posts[i]
        characters = 0
        for at in range(bounds[i], bounds[i + 1]):  # UTF-8 marks the bytes that continue one
            characters += data[np.uint64(at)] & 0xC0 != 0x80
        post.length = min(characters, 0xFFFF)

        count = tokenise(data, bounds[i], bounds[i + 1], tokens)
        count_words(lexicon, data, tokens, count, post.words)
        mentions = 0
        for j in range(count):
            mentions += tokens[j].hash == MENTION
        post.mentions = min(mentions, 255)

        count = ngrams(tokens, count, grams)
        expect(screen.table, grams, count)
        all_odds[i], post.read = log_odds(step_one, grams, count, post.hour, weekend[i])
        all_leaning[i] = leaning(all_odds[i])
        post.depressive, post.leaning = all_odds[i] > 0, round(255 * all_leaning[i])

        # A repost is someone else's words, so it says nothing of this user's symptoms.
        evidence = UNREADABLE
        if post.is_repost != 1:
            evidence = screen_post(screen, grams, count, post.symptoms, statements[i])
        all_evidence[i] = evidence
        post.screened, post.evidence = evidence >= 0, round(255 * max(evidence, 0.0))
        post.self_harm, post.urgent = as_byte(statements[i, 0]), as_byte(statements[i, 1])
        post.disclosure = as_byte(statements[i, 2])
