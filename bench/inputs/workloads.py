"""Real texts from ../shared/data, dealt to made-up users at a steady rate."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
from msgspec import structs

from bench.inputs.decorations import discourse_quote, lines, paragraphs
from earlyrisk.events import Post
from earlyrisk.readers import Report, read_events
from scripts.deployment import EARLYRISK

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
TRAINING = DATA / "twitter"
START = datetime(2010, 1, 1, tzinfo=UTC)
WINDOW = timedelta(days=28)

Markup = Callable[[str, str], str]  # a text, and one that it quotes


def _html(text: str, quoted: str) -> str:
    """As Discourse serves a post."""
    return (quoted and discourse_quote(quoted)) + paragraphs(text)


def _markdown(text: str, quoted: str) -> str:
    quotation = quoted and lines("&gt; ")(quoted) + "\n\n"
    return f"{quotation}**Update:** {text}\n\n[More here](https://a.example/more)"


@dataclass(frozen=True)
class Workload:
    texts: str = "twitter"
    markup: Markup | None = None
    users: int = 100_000
    posts: int = 500_000  # in each backlog
    window: int = 20  # the posts in an average user's window
    skewed: bool = False
    keyed: bool = True
    workers: int = 1

    def posts_from(self, first: int, count: int) -> list[Post]:
        draw = np.random.default_rng(first)
        if self.skewed:  # a user's share falls with their rank, as 1 / (rank + 10)
            users = (10 * (self.users / 10 + 1) ** draw.random(count) - 10).astype(int)
        else:
            users = draw.integers(self.users, size=count)
        gap = WINDOW / (self.users * self.window)
        return self._dealt(users, [START + gap * i for i in range(first, first + count)], first)

    def full_window(self, user: int) -> list[Post]:
        """What a user had posted in the four weeks before the start."""
        times = [START - WINDOW / self.window * (i + 0.5) for i in reversed(range(self.window))]
        return self._dealt(np.full(self.window, user), times, 10**9 + user * self.window)

    def _dealt(self, users: np.ndarray, times: list[datetime], first: int) -> list[Post]:
        sources = _sources(self.texts, self.markup)
        picks = np.random.default_rng(first + 1).integers(len(sources), size=len(users)).tolist()
        return [
            structs.replace(
                sources[pick],
                post_id=f"p{first + i}",
                user_id=f"u{user}",
                created_at=at,
                profile=sources[user % len(sources)].profile,
            )
            for i, (pick, user, at) in enumerate(zip(picks, users.tolist(), times, strict=True))
        ]


TWEETS = Workload()
_COMMENTS = replace(TWEETS, texts="reddit_ordinary", posts=120_000, users=20_000)
BACKLOGS = {
    "tweets": TWEETS,
    "1,000 users": replace(TWEETS, users=1000),
    "1,000,000 users": replace(TWEETS, users=1_000_000),
    "skewed users": replace(TWEETS, skewed=True),
    "unkeyed": replace(TWEETS, keyed=False),
    "long Reddit posts": replace(TWEETS, texts="support_forum_text", posts=60_000, users=10_000),
    "HTML": replace(_COMMENTS, markup=_html),
    "Markdown": replace(_COMMENTS, markup=_markdown),
    "Chinese": replace(TWEETS, texts="weibo_posts", posts=300_000, users=50_000),
    "two workers": replace(TWEETS, workers=2),
}
LONG_WINDOWS = replace(TWEETS, users=200, window=10_000)


@cache
def real_posts(name: str) -> list[Post]:
    chunks = read_events([DATA / name / "posts.jsonl.gz"], report=Report())  # a few rows are spoilt
    return [post for chunk in chunks for post in chunk]


@cache
def _sources(name: str, markup: Markup | None) -> list[Post]:
    posts = real_posts(name)
    if markup is None:
        return posts
    # One post in five quotes the one before it.
    return [
        structs.replace(post, text=markup(post.text, "" if i % 5 else posts[i - 1].text))
        for i, post in enumerate(posts)
    ]


def full_model(folder: Path) -> Path:
    """Both papers' models and the starter's symptom screen, all on."""
    if not (path := folder / "full.model").exists():
        data = [TRAINING / "posts.jsonl.gz", "--labels", TRAINING / "labels.csv"]
        subprocess.run([*EARLYRISK, "train", *data, "--network", "--out", path], check=True)
    return path
