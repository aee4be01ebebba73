"""Time and memory of `earlyrisk train` on a million posts.

The posts are `reddit_ordinary`'s with their words shuffled, so that n-grams keep coming that were
not seen before. The labels are arbitrary.

python -m bench.speed.train [COPIES]
"""

import resource
import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from earlyrisk.events import Post, encode_lines
from earlyrisk.readers import read_events
from starter.corpus import DATA


def main(copies="7"):
    random, users = Random(0), set()
    with TemporaryDirectory() as folder:
        posts, labels = Path(folder, "posts.jsonl"), Path(folder, "labels.csv")
        with posts.open("wb") as file:
            for chunk in read_events([DATA / "reddit_ordinary" / "posts.jsonl.gz"]):
                for post in chunk:
                    words = post.text.split()
                    for copy in range(int(copies)):
                        users.add(user := f"{post.user_id}-{copy}")
                        text = " ".join(words)
                        file.write(encode_lines([Post(post.post_id, user, post.created_at, text)]))
                        random.shuffle(words)
        rows = (f"{user},{int(random.random() < 0.2)}\n" for user in sorted(users))
        labels.write_text("user_id,label\n" + "".join(rows))
        train = ["train", posts, "--labels", labels, "--out", Path(folder, "model")]
        subprocess.run([sys.executable, "-m", "earlyrisk", *train], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{used.ru_utime + used.ru_stime:.0f} CPU seconds, {used.ru_maxrss / 2**20:.1f} GB at most"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
