"""What the peers share: scikit-learn's two models, and a window with running counts.

It is the paper's job and no more: no lexicon, symptoms, network, edits, consent or transactions.
Nothing here comes from earlyrisk, which would make the comparison circular.
"""

import gzip
import re
from bisect import bisect
from csv import DictReader
from datetime import datetime
from pathlib import Path

import msgspec
import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import GaussianNB, MultinomialNB

WINDOW_SECONDS = 28 * 86400
THRESHOLD = 0.999

_UNSPACED = "\u4e00-\u9fff"
_TOKENS = re.compile(
    rf"[{_UNSPACED}]|(?:not |no |never |\w+n't )?[^\W\d{_UNSPACED}]+|[^\w\s]"
).findall


class Post(msgspec.Struct, gc=False):
    post_id: str
    user_id: str
    created_at: datetime
    text: str
    title: str = ""


class Window(msgspec.Struct, array_like=True, gc=False):
    """Parallel lists, oldest first. A code is label * 3 + period."""

    times: list[int] = []
    ids: list[str] = []
    codes: list[int] = []
    periods: list[int] = msgspec.field(default_factory=lambda: [0] * 6)
    pairs: list[int] = msgspec.field(default_factory=lambda: [0] * 4)
    alerted: bool = False

    def add(self, post_id: str, time: int, code: int) -> None:
        times, codes = self.times, self.codes
        at = bisect(times, time)
        if at and times[at - 1] == time and self.ids[at - 1] == post_id:
            return
        times.insert(at, time)
        codes.insert(at, code)
        self.ids.insert(at, post_id)
        self._count(at, 1)
        while times[0] <= times[-1] - WINDOW_SECONDS:
            self._count(0, -1)
            del times[0], codes[0], self.ids[0]

    def _count(self, at: int, sign: int) -> None:
        codes, pairs = self.codes, self.pairs
        own, has_next = codes[at] // 3, at + 1 < len(codes)
        self.periods[codes[at]] += sign
        if at:
            pairs[codes[at - 1] // 3 * 2 + own] += sign
        if has_next:
            pairs[own * 2 + codes[at + 1] // 3] += sign
        if at and has_next:
            pairs[codes[at - 1] // 3 * 2 + codes[at + 1] // 3] -= sign


decode_post = msgspec.json.Decoder(Post).decode
decode_window = msgspec.msgpack.Decoder(Window).decode
encode_window = msgspec.msgpack.Encoder().encode


def twelve_numbers(counts: list[list[int]]) -> np.ndarray:
    table = np.array(counts, float)
    periods, pairs = table[:, :6].reshape(-1, 2, 3), table[:, 6:]
    labels = periods.sum(axis=2)
    shares = (periods / np.maximum(labels, 1)[:, :, None]).reshape(-1, 6)
    return np.hstack(
        [p / np.maximum(p.sum(1, keepdims=True), 1) for p in (labels, pairs)] + [shares]
    )


class TwoStep:
    """Fitted at start-up, which no benchmark times."""

    def __init__(self, folder: Path) -> None:
        with gzip.open(folder / "posts.jsonl.gz") as lines:
            posts = list(map(decode_post, lines))
        with (folder / "labels.csv").open() as file:
            labels = {row["user_id"]: int(row["label"]) for row in DictReader(file)}
        self.vectoriser = CountVectorizer(
            tokenizer=_TOKENS, token_pattern=None, ngram_range=(1, 3), max_features=30_000
        ).fit(post.text for post in posts)
        self.step_one = MultinomialNB().fit(self._matrix(posts), [labels[p.user_id] for p in posts])
        windows = {user: Window() for user in labels}
        counts = self.add(posts, windows)
        self.step_two = GaussianNB().fit(twelve_numbers(counts), [labels[p.user_id] for p in posts])

    def _matrix(self, posts: list[Post]) -> sparse.csr_matrix:
        words = self.vectoriser.transform([f"{post.title} {post.text}" for post in posts])
        columns = [(p.created_at.hour, 24 + (p.created_at.weekday() >= 5)) for p in posts]
        starts = np.arange(0, 2 * len(posts) + 1, 2)
        clock = sparse.csr_matrix(
            (np.ones(starts[-1]), np.ravel(columns), starts), (len(posts), 26)
        )
        return sparse.hstack([words, clock], format="csr")

    def odds(self, posts: list[Post]) -> np.ndarray:
        joint = self.step_one.predict_joint_log_proba(self._matrix(posts))
        return joint[:, 1] - joint[:, 0]

    def add(self, posts: list[Post], windows: dict[str, Window]) -> list[list[int]]:
        """Put each post in its window; returns the window's counts after each."""
        labels = (self.odds(posts) > 0).tolist()
        return [
            add_one(p, label, windows[p.user_id]) for p, label in zip(posts, labels, strict=True)
        ]

    def judge(self, posts: list[Post], windows: dict[str, Window]) -> list[tuple[str, bytes]]:
        risks = self.step_two.predict_proba(twelve_numbers(self.add(posts, windows)))[:, 1].tolist()
        alerts = (alert_for(p, r, windows[p.user_id]) for p, r in zip(posts, risks, strict=True))
        return [alert for alert in alerts if alert]


def add_one(post: Post, label: bool, window: Window) -> list[int]:
    time = post.created_at
    window.add(post.post_id, int(time.timestamp()), 3 * label + (time.hour + 18) % 24 // 8)
    return window.periods + window.pairs


def alert_for(post: Post, risk: float, window: Window) -> tuple[str, bytes] | None:
    if window.alerted:
        window.alerted = risk > 1 - THRESHOLD
    elif risk > THRESHOLD:
        window.alerted = True
        return post.user_id, msgspec.json.encode({"user_id": post.user_id, "risk": risk})
    return None
