"""A backlog of long, repetitive posts that zstd packs into almost nothing: the worker's memory.

python -m bench.reliability.spam [--posts 16000]
"""

import tempfile
import time
from pathlib import Path

import typer
from confluent_kafka import Producer

from earlyrisk.events import Post, encode
from earlyrisk.stream.kafka.topics import open_topics
from scripts.deployment import Deployment
from scripts.servers import Kafka, Redis

_ALLOWED_MB = 1000
_SHAPES = {  # a text, whether it is keyed, and the producer's batch in bytes
    "keyed": ("buy now ", True, 1_000_000),
    "unkeyed": ("buy now ", False, 1_000_000),
    "one-letter words, in batches of 500 MB": ("a ", True, 500_000_000),
}


def drain(
    live: Deployment, posts: int, words: str, is_keyed: bool, batch: int
) -> tuple[int, float]:
    """The worker's peak memory in MB, and the seconds that it takes."""
    with open_topics(live.settings) as topics:
        topics.ensure(["posts"])
    options = {"bootstrap.servers": live.settings.kafka, "partitioner": "murmur2_random"}
    options |= {"compression.type": "zstd", "batch.size": batch, "message.max.bytes": batch}
    producer = Producer(options | {"linger.ms": 20_000, "queue.buffering.max.kbytes": 2**31 - 1})
    text = (words * 99_000)[:99_000]
    for number in range(posts):
        post = Post(number, number % 500, time.time(), text)
        producer.produce(
            live.settings.topic("posts"), encode(post), post.user_id if is_keyed else None
        )
    producer.flush()
    worker, started = live.worker().wait(), time.monotonic()
    live.drain(seconds=1200)
    if (added := worker.metric("posts_total", outcome="added")) != posts:
        raise RuntimeError(f"only {added:,.0f} posts were added")
    return worker.peak_megabytes(), time.monotonic() - started


def main(posts: int = 16_000) -> None:
    peaks = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Kafka(folder / "kafka") as kafka, Redis(folder / "redis") as redis:
            for shape, how in _SHAPES.items():
                with Deployment(folder / shape, kafka.address, redis.url) as live:
                    peak, seconds = drain(live, posts, *how)
                print(
                    f"{shape}: {posts:,} posts in {seconds:.0f} s, within {peak:,} MB", flush=True
                )
                peaks.append(peak)
    raise typer.Exit(max(peaks) > _ALLOWED_MB)


if __name__ == "__main__":
    typer.run(main)
