"""Made-up platforms as files, for `adapt`. They prove mechanics and time them, never accuracy."""

import csv
import json

import numpy as np

_WORDS = "table river window garden paper orange street letter cloud bottle".split()  # noqa: SIM905
_START, _DAY = 1_767_225_600, 86_400


def write_table(path, domain):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["user_id", "label", *domain.names])
        for user, (label, row) in enumerate(zip(domain.labels, domain.values, strict=True)):
            writer.writerow([user, "" if label < 0 else label, *row.tolist()])
    return path


def write_posts(folder, users, posts, platform=None, is_target=False, unlabelled=0):
    """Users labelled 1 say "I" more. They have fewer followers, but in the target more."""
    random = np.random.default_rng([users, is_target])
    folder.mkdir()
    with (folder / "posts.jsonl").open("w") as file:
        for user in range(users + unlabelled):
            lean = user % 2 - 0.5 if user < users else -0.5
            fame = random.normal(8 + 2 * lean if is_target else 5 - 2 * lean)
            own = np.clip(random.normal(0.4 + 0.2 * lean, 0.15), 0, 1)
            count = random.integers(posts // 2, 3 * posts // 2)
            words = random.choice(_WORDS, (count, 12))
            for number, at in enumerate(np.sort(random.uniform(0, 27 * _DAY, count))):
                post = {
                    "post_id": number,
                    "user_id": user,
                    "created_at": _START + int(at),
                    "text": " ".join(["I" if random.random() < own else "the", *words[number]]),
                    "platform": platform,
                    "profile": {"followers": int(np.exp(fame)), "gender": "mf"[user % 2]},
                }
                if is_target:
                    post["replies"] = int(random.poisson(2 - lean / 2))
                print(json.dumps(post), file=file)
    rows = "".join(f"{user},{user % 2}\n" for user in range(users))
    (folder / "labels.csv").write_text(f"user_id,label\n{rows}")
    return folder
