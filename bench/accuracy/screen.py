"""Measure a symptom screen: python -m bench.accuracy.screen MODEL [--only PART]

Give it the measured model of `python -m starter`, since the shipped one has learnt the held-out
excerpts. docs/symptom-screen.md explains each figure. Intervals are 95%, by resampling.
"""

import argparse
import random
import time
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from bench.accuracy.screen_data import HARD_CASES, held_out_excerpts, read_pairs, read_rows
from earlyrisk.models.bundle import load_model
from earlyrisk.models.lexicon import builtin_lexicon
from earlyrisk.models.own_words import own_words
from earlyrisk.models.rows import new_rows
from earlyrisk.models.scorer import Scorer, score_texts
from earlyrisk.models.signals import POST
from earlyrisk.models.step_one import blank_step_one
from earlyrisk.models.symptoms import ANY, DISCLOSURE, SELF_HARM, SYMPTOMS, URGENT, blank_screen
from earlyrisk.readers import read_labels
from earlyrisk.training.distil.codes import targets_of
from earlyrisk.training.distil.reading import read_texts
from starter.corpus import DATA, ORDINARY, TAUGHT, held_out_posts, read_posts
from starter.teacher import language_of

# What a scorer gives for each text, by the screen's outputs.
MEASURED = {"any": ANY, "self-harm": SELF_HARM, "urgent": URGENT, "disclosure": DISCLOSURE}
HEAVY = 30  # posts in four weeks


def scorer_of(screen):
    def scores(texts):
        reading = read_texts(screen, texts)
        return np.column_stack([reading.evidence.clip(0), reading.statements])

    return scores


def with_interval(figure, labels, scores, draws=200):
    samples = np.random.default_rng(0).integers(len(labels), size=(draws, len(labels)))
    found = [figure(labels[i], scores[i]) for i in samples if labels[i].any()]
    low, high = np.percentile(found, [2.5, 97.5])
    return f"{figure(labels, scores):.3f} ({low:.3f}-{high:.3f})"


def recall_at_two_percent(labels, scores):
    false, true, _ = roc_curve(labels, scores)
    return true[false <= 0.02].max()


def excerpt_figures(scorer):
    excerpts = held_out_excerpts()
    scores = scorer([each.text for each in excerpts])
    labels = targets_of(each.codes for each in excerpts)[:, list(MEASURED.values())]
    groups = defaultdict(list)
    for i, each in enumerate(excerpts):
        source = each.post.source
        groups["all"].append(i)
        groups[language_of(each.text) if source in TAUGHT else f"{source}, left out"].append(i)
    for name, rows in sorted(groups.items()):
        recall = with_interval(recall_at_two_percent, labels[rows, 0], scores[rows, 0])
        print(f"excerpts, {name}: {len(rows):,}, any: recall at 2% false positives {recall}")
        for output, wanted, found in zip(MEASURED, labels[rows].T, scores[rows].T, strict=True):
            print(
                f"  {output}: {wanted.sum():.0f}, "
                f"AP {with_interval(average_precision_score, wanted, found)}; over 0.5: "
                f"{np.mean(found[wanted > 0] > 0.5):.0%} of them, "
                f"{np.mean(found[wanted == 0] > 0.5):.1%} of the rest"
            )


def labelled_auc(scorer, source, posts=None):
    posts, by_user = posts or held_out_posts(source), read_labels(DATA / source / "labels.csv")
    labels = np.array([by_user[post.user_id] for post in posts])
    scores = scorer([post.text for post in posts])
    found = [with_interval(roc_auc_score, labels, scores[:, column]) for column in (0, 1)]
    print(f"{source}: {len(posts):,} posts, AUC {found[0]}, of self-harm {found[1]}")


def post_figures(scorer):
    for source in ("reddit_posts", "weibo_posts", "crisis_zh"):
        labelled_auc(scorer, source)


def excerpts(screen):
    excerpt_figures(scorer_of(screen))
    found = read_texts(screen, [each.text for each in held_out_excerpts()]).symptoms
    labels = targets_of(each.codes for each in held_out_excerpts())
    for name, wanted, strengths in zip(SYMPTOMS, labels.T, found.T, strict=False):
        precision = average_precision_score(wanted, strengths)
        print(f"{name}: {wanted.sum():.0f} excerpts, AP {precision:.2f}")


def posts(screen):
    post_figures(scorer_of(screen))


def pairs(screen):
    rows, scorer = read_pairs(), scorer_of(screen)
    yes, no = (scorer([row[side] for row in rows])[:, 0] for side in ("symptom", "look_alike"))
    kinds = np.array([row["kind"] for row in rows])
    for kind in ("all", *np.unique(kinds)):
        chosen = (kinds == kind) | (kind == "all")
        labels, scores = np.repeat([1, 0], chosen.sum()), np.append(yes[chosen], no[chosen])
        print(
            f"pairs, {kind}: {chosen.sum()}, AUC {with_interval(roc_auc_score, labels, scores)}, "
            f"over 0.5: {np.mean(yes[chosen] > 0.5):.0%} of statements and "
            f"{np.mean(no[chosen] > 0.5):.0%} of look-alikes"
        )


def hard_cases(screen):
    rows = read_rows(HARD_CASES)
    is_over = scorer_of(screen)([row["text"] for row in rows]) > 0.5
    kinds = np.array([row["kind"] for row in rows])
    for kind in dict.fromkeys(kinds):
        counts = zip(MEASURED, is_over[kinds == kind].sum(axis=0), strict=True)
        listed = ", ".join(f"{name} {count}" for name, count in counts)
        print(f"hard cases, {kind}: {np.sum(kinds == kind)}, over 0.5: {listed}")


def ordinary(screen):
    for source in ORDINARY:
        found = held_out_posts(source)
        reading = read_texts(screen, [post.text for post in found])
        self_harm, urgent, disclosure = (reading.statements > 0.5).T
        spells = defaultdict(list)
        for post, is_stated in zip(found, self_harm | disclosure, strict=True):
            day = datetime.fromisoformat(post.created_at).toordinal()
            spells[post.user_id, day // 28].append(is_stated)
        heavy = [any(spell) for spell in spells.values() if len(spell) >= HEAVY]
        print(
            f"{source}: {len(found):,} posts, unscored {np.mean(reading.evidence < 0):.1%}, over "
            f"0.5: any {np.mean(reading.evidence > 0.5):.2%}, self-harm {self_harm.sum()}, urgent "
            f"{urgent.sum()}, disclosure {disclosure.sum()}; {sum(heavy)} of {len(heavy)} "
            f"four-week spells of {HEAVY} posts or more hold a statement"
        )


def helpers(screen):
    found = held_out_posts("helpers_and_sufferers")
    strongest = read_texts(screen, [post.text for post in found]).statements.max(axis=1)
    labels = read_labels(DATA / "helpers_and_sufferers" / "labels.csv")
    for label, name in ((1, "sufferers"), (0, "helpers")):
        users = defaultdict(float)
        for post, score in zip(found, strongest, strict=True):
            if labels[post.user_id] == label:
                users[post.user_id] = max(users[post.user_id], score)
        over = [f"{sum(s > least for s in users.values())} over {least}" for least in (0.5, 0.7)]
        print(f"{len(users)} {name} by their strongest statement:", ", ".join(over))


def disguises(screen):
    """How many clear English excerpts stay over 0.5 in a long calm post, or mistyped."""
    rng, scorer = random.Random(0), scorer_of(screen)
    stating = [e.text for e in held_out_excerpts() if e.codes and language_of(e.text) == "en"]
    clear = [text for text, found in zip(stating, scorer(stating), strict=True) if found[0] > 0.8]
    calm = [post.text for post in held_out_posts("chat_ordinary") if post.text.count(" ") > 8]

    def buried(text):
        return "\n".join([*rng.sample(calm, 20), text, *rng.sample(calm, 20)])

    def slip(word):
        at = rng.randrange(1, len(word) - 1)
        return word[:at] + rng.choice(["", word[at] * 2]) + word[at + 1 :]

    def mistyped(text):
        return " ".join(slip(word) if len(word) > 6 else word for word in text.split(" "))

    for change in (buried, mistyped):
        kept = np.mean(scorer(list(map(change, clear)))[:, 0] > 0.5)
        print(f"{change.__name__}: {kept:.1%} of {len(clear)} clear excerpts stay over 0.5")


def languages(screen):
    for source in ("crisis_es", "thai_twitter", "twitter", "weibo_posts"):
        evidence = read_texts(screen, [post.text for post in held_out_posts(source)]).evidence
        print(f"{source}: {np.mean(evidence < 0):.1%} unscored")


def speed(screen):
    for source in ("twitter", "support_forum_text"):
        texts = [post.text for post in read_posts(source).values()]
        packed, records = own_words(texts), new_rows(POST, len(texts))
        scorers = [Scorer(blank_step_one(), builtin_lexicon(), s) for s in (blank_screen(), screen)]
        costs = []
        for scorer in scorers * 15:
            start = time.process_time()
            score_texts(scorer, packed, np.zeros(len(texts), bool), records)
            costs.append((time.process_time() - start) / len(texts) * 1e6)
        without, whole = np.median(np.reshape(costs, (-1, 2)), axis=0)
        print(f"{source}: CPU µs a post: {whole - without:.2f} for the screen, {whole:.2f} in all")


PARTS = (excerpts, posts, pairs, hard_cases, ordinary, helpers, disguises, languages, speed)


def main():
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    screen = load_model(options.model).scorer.screen
    for name in options.only or parts:
        parts[name](screen)


if __name__ == "__main__":
    main()
