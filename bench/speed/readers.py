"""Posts a second and peak memory for each format, on a file and on one ten times its size.

    python -m bench.speed.readers [--posts 20000] [FORMAT ...]

The posts are made up, but each record carries the other fields that a real one does, since
parsing those is most of the work.
"""

import argparse
import csv
import json
import subprocess
import sys
import zipfile
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

TEXT = "Went for a walk after work, which helped a little. Still not sleeping much this week"
LINK = "https://files.example/attachments/0123456789abcdef0123456789abcdef.png"
EVERYONE = ["https://www.w3.org/ns/activitystreams#Public"]

READ = """
import resource, sys, time
from earlyrisk.readers import read_events
import earlyrisk.models.reading.markup
start = time.process_time()
count = sum(map(len, read_events(sys.argv[1:])))
print(count, time.process_time() - start, resource.getrusage(0).ru_maxrss / 1000)
"""


class Made(NamedTuple):
    id: str
    user: str
    time: datetime
    text: str

    @property
    def iso(self):
        return self.time.isoformat()

    @property
    def epoch(self):
        return int(self.time.timestamp())

    @property
    def twitter_time(self):
        return self.time.strftime("%a %b %d %H:%M:%S +0000 %Y")

    @property
    def html(self):
        mention = f'<a href="https://social.example/@{self.user}" class="u-url mention">@ann</a>'
        return f'<p><span class="h-card">{mention}</span> {self.text}</p><p>It&#39;s late.</p>'


def made_up(count):
    for n in range(count):
        time = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=20 * n)
        yield Made(str(2 * 10**18 + 7919 * n), str(10_001 + n % 500), time, f"{TEXT} {n}")


def unused(count):
    """As many further fields as a real record has."""
    values = (None, False, 12, "some words", LINK, [])
    return {f"field_{n}": values[n % len(values)] for n in range(count)}


def tweet_v1(p):
    user = {"id_str": p.user, "name": "Ann", "followers_count": 3, "friends_count": 4} | unused(36)
    known = {"id_str": p.id, "created_at": p.twitter_time, "text": p.text, "retweet_count": 0}
    return known | {"user": user, "entities": unused(4)} | unused(18)


def tweet_v2(p):
    known = {"id": p.id, "author_id": p.user, "created_at": p.iso, "text": p.text}
    counts = {"like_count": 1, "retweet_count": 0, "reply_count": 2}
    return known | {"public_metrics": counts, "author": {"name": "Ann"} | unused(14)} | unused(8)


def archived_tweet(p):
    known = {"id_str": p.id, "created_at": p.twitter_time, "full_text": p.text}
    more = {"edit_info": {"initial": unused(4)}, "entities": unused(12), "retweet_count": "0"}
    return {"tweet": known | more | unused(12)}


def scraped_tweet(p):
    known = {"id": p.id, "date": p.iso, "rawContent": p.text, "retweetCount": 0, "url": LINK}
    return known | {"user": {"id": p.user, "followersCount": 3} | unused(20)} | unused(22)


def twint_row(p):
    times = {"date": p.iso[:10], "time": p.iso[11:19], "timezone": "+0000"}
    known = {"id": p.id, "conversation_id": p.id, "user_id": p.user, "tweet": p.text}
    return known | times | {"likes_count": 1, "link": LINK, "retweet": False} | unused(26)


def reddit_comment(p):
    known = {"id": p.id, "author": p.user, "created_utc": p.epoch, "body": p.text, "score": 2}
    return known | {"subreddit": "tea", "permalink": "/r/tea/comments/a/b/c/"} | unused(40)


def reddit_row(p):
    known = {"id": p.id, "permalink": LINK, "date": f"{p.time:%Y-%m-%d %H:%M:%S} UTC"}
    return known | {"subreddit": "tea", "body": p.text} | unused(5)


def status(p):
    account = {"id": p.user, "followers_count": 3, "display_name": "Ann"} | unused(22)
    known = {"id": p.id, "created_at": p.iso, "content": p.html, "visibility": "public"}
    return known | {"account": account, "url": LINK, "favourites_count": 1} | unused(18)


def activity(p):
    note = {"id": LINK + p.id, "published": p.iso, "to": EVERYONE, "content": p.html} | unused(14)
    note |= {"contentMap": {"en": p.html}, "replies": unused(8)}
    return {"type": "Create", "actor": LINK, "to": EVERYONE, "object": note} | unused(3)


def jetstream_frame(p):
    record = {"text": p.text, "createdAt": p.iso} | unused(6)
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": p.id}
    event = {"$type": "#commit", "did": p.user, "seq": 1, "time": p.iso, "record": record}
    return {"$type": "message", "payload": event | commit}


def feed_item(p):
    record = {"text": p.text, "createdAt": p.iso} | unused(6)
    view = {"uri": f"at://{p.user}/app.bsky.feed.post/{p.id}", "record": record, "likeCount": 1}
    return {"post": view | {"author": unused(12)} | unused(12)}


def discourse_row(p):
    known = {"id": p.id, "user_id": p.user, "created_at": p.iso, "cooked": p.html, "post_type": 1}
    return known | {"post_number": 2, "archetype": "regular", "deleted_at": None, "version": 1}


def discord_message(p):
    author = {"id": p.user, "name": "ann", "isBot": False, "roles": [unused(4)] * 2} | unused(4)
    known = {"id": p.id, "type": "Default", "timestamp": p.iso, "content": p.text}
    return known | {"author": author, "timestampEdited": None} | unused(9)


def discord_row(p):
    known = {"AuthorID": p.user, "Author": "ann", "Date": p.iso, "Content": p.text}
    return known | {"Attachments": "", "Reactions": ""}


def slack_message(p):
    blocks = [{"type": "rich_text", "elements": [{"elements": [{"text": p.text} | unused(2)]}]}]
    known = {"type": "message", "user": p.user, "ts": f"{p.epoch}.000100", "text": p.text}
    return known | {"user_profile": unused(9), "blocks": blocks} | unused(4)


def telegram_message(p):
    known = {"id": p.id, "type": "message", "date_unixtime": str(p.epoch), "from_id": p.user}
    return known | {"text": p.text, "text_entities": [{"text": p.text}]} | unused(3)


def weibo_post(p):
    known = {"id": p.id, "text": p.text, "created_at": p.iso[:19], "attitudes_count": 1}
    return known | unused(14)


def weibo_row(p):
    return {"id": p.id, "正文": p.text, "日期": p.iso[:19], "点赞数": 1, "评论数": 0} | unused(10)


def utterance(p):
    known = {"id": p.id, "speaker": p.user, "timestamp": p.epoch, "text": p.text}
    meta = {"subreddit": "tea", "score": 1} | unused(8)
    return known | {"conversation_id": "a", "reply_to": None, "meta": meta}


def erisk_thread(p):
    known = {"submissionId": p.id, "author": p.user, "date": p.iso, "body": p.text, "title": "Tea"}
    return known | {"targetSubject": p.user, "comments": []}


def plain_row(p):
    return {"id": p.id, "author": p.user, "date": p.iso, "body": p.text}


def as_lines(file, records):
    file.writelines(json.dumps(record) + "\n" for record in records)


def as_table(file, records):
    first = next(records)
    writer = csv.DictWriter(file, first)
    writer.writeheader()
    writer.writerow(first)
    writer.writerows(records)


def as_list(before="", after=""):
    def write(file, records):
        file.write(f"{before}[\n{json.dumps(next(records), indent=2)}")
        file.writelines(f",\n{json.dumps(record, indent=2)}" for record in records)
        file.write(f"\n]{after}")

    return write


def under(key, **header):
    return as_list(json.dumps(header | {key: 0}, indent=2).removesuffix("0\n}"), "}")


def as_query_result(file, records):
    columns = list(discourse_row(next(made_up(1))))
    under("rows", columns=columns)(file, (list(record.values()) for record in records))


def as_slack_zip(file, records):
    with zipfile.ZipFile(file.buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("channels.json", '[{"id": "C1", "name": "general"}]')
        day = datetime(2000, 1, 1)
        while messages := list(islice(records, 50)):
            day += timedelta(days=1)
            archive.writestr(f"general/{day:%Y-%m-%d}.json", json.dumps(messages, indent=4))


FORMATS = {
    "csv": (plain_row, as_table),
    "json": (plain_row, under("posts")),
    "twitter-v1": (tweet_v1, as_lines),
    "twitter-v1-array": (tweet_v1, as_list()),
    "twitter-v2": (tweet_v2, as_lines),
    "x-archive": (archived_tweet, as_list("window.YTD.tweets.part0 = ")),
    "snscrape": (scraped_tweet, as_lines),
    "twint": (twint_row, as_table),
    "reddit": (reddit_comment, as_lines),
    "reddit-request": (reddit_row, as_table),
    "mastodon": (status, as_list()),
    "mastodon-outbox": (activity, under("orderedItems", type="OrderedCollection")),
    "jetstream": (jetstream_frame, as_lines),
    "bluesky-feed": (feed_item, under("feed")),
    "discourse-table": (discourse_row, as_table),
    "data-explorer": (discourse_row, as_query_result),
    "discord": (discord_message, under("messages", guild={"id": "1"}, channel={"id": "2"})),
    "discord-csv": (discord_row, as_table),
    "slack-zip": (slack_message, as_slack_zip),
    "telegram": (telegram_message, under("messages", type="public_supergroup", id=1)),
    "weibo": (weibo_post, under("weibo", user={"id": "1", "screen_name": "Ann"})),
    "weibo-csv": (weibo_row, as_table),
    "convokit": (utterance, as_lines),
    "erisk-json": (erisk_thread, as_list()),
}


def write(name, path, count):
    record, save = FORMATS[name]
    with path.open("w", encoding="utf-8", newline="") as file:
        save(file, map(record, made_up(count)))


def measure(name, path, count):
    """CPU seconds without start-up, and peak megabytes with it."""
    write(name, path, count)
    command = [sys.executable, "-c", READ, str(path)]
    read, seconds, peak = map(float, subprocess.check_output(command).split())
    if read != count:
        sys.exit(f"{name}: read {read:.0f} of {count} posts")
    return seconds, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help=", ".join(FORMATS))
    parser.add_argument("--posts", type=int, default=20_000, help="in the smaller file")
    arguments = parser.parse_args()
    print("| Format | Posts a second | Ten times the posts takes | Peak MB, small and large |")
    print("|---|---|---|---|")
    with TemporaryDirectory() as folder:
        for name in arguments.formats or FORMATS:
            path, count = Path(folder, "export"), arguments.posts
            small, small_peak = measure(name, path, count)
            large, large_peak = measure(name, path, 10 * count)
            print(
                f"| {name} | {10 * count / large:,.0f} | {large / small:.1f} times "
                f"| {small_peak:.0f}, {large_peak:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
