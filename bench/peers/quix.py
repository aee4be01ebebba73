"""Quix Streams, with its own RocksDB state.

It handles one message at a time, where a call into scikit-learn would cost more than all else, so
it applies the fitted models' coefficients directly. It keeps no changelog, which favours it.
"""

import gc
import math
import os
import sys
from itertools import count, repeat
from pathlib import Path

from quixstreams import Application

from bench.peers import two_step

REPORT_EVERY = 100


def main(training: Path, folder: Path) -> None:
    model, namespace = two_step.TwoStep(training), os.environ["EARLYRISK_NAMESPACE"]
    analyse, first, second = model.vectoriser.build_analyzer(), model.step_one, model.step_two
    odds = (first.feature_log_prob_[1] - first.feature_log_prob_[0]).tolist()
    weights = {gram: odds[column] for gram, column in model.vectoriser.vocabulary_.items()}
    clock, prior = odds[-26:], float(first.class_log_prior_[1] - first.class_log_prior_[0])
    terms = list(zip(*second.theta_.tolist(), *(0.5 / second.var_).tolist(), strict=True))
    at_zero = second.predict_joint_log_proba([[0] * 12])[0].tolist()
    constant = at_zero[1] - at_zero[0] - sum(a * a * u - b * b * v for a, b, u, v in terms)
    full_window, seen = (folder.parent / "window").read_bytes(), count(1)

    def judge(record, state):
        post = two_step.decode_post(record)
        time = post.created_at
        total = sum(map(weights.get, analyse(f"{post.title} {post.text}"), repeat(0)))
        total += prior + clock[time.hour] + clock[24 + (time.weekday() >= 5)]
        window = two_step.decode_window(state.get_bytes("window", full_window))
        counts = two_step.add_one(post, total > 0, window)
        no, yes = sum(counts[:3]), sum(counts[3:6])
        numbers = [no / (no + yes), yes / (no + yes)]
        numbers += [n / (no + yes - 1 or 1) for n in counts[6:]]
        numbers += [n / (no or 1) for n in counts[:3]] + [n / (yes or 1) for n in counts[3:6]]
        total = constant
        for x, (a, b, u, v) in zip(numbers, terms, strict=True):
            total += (x - a) ** 2 * u - (x - b) ** 2 * v
        alert = two_step.alert_for(post, 0.5 + 0.5 * math.tanh(total / 2), window)
        state.set_bytes("window", two_step.encode_window(window))
        if next(seen) % REPORT_EVERY == 0:
            print(REPORT_EVERY, flush=True)
        return [alert[1]] if alert else []

    app = Application(
        os.environ["EARLYRISK_KAFKA"],
        consumer_group=namespace,
        auto_offset_reset="earliest",
        state_dir=folder / "state",
        use_changelog_topics=False,
        commit_interval=2,
        consumer_extra_config={"fetch.queue.backoff.ms": 10},
        loglevel="ERROR",
    )
    posts = app.dataframe(app.topic(f"{namespace}.posts", value_deserializer="bytes"))
    alerts = app.topic(f"{namespace}.alerts", value_serializer="bytes")
    posts.apply(judge, stateful=True, expand=True).to_topic(alerts)
    gc.freeze()
    print(0, flush=True)
    app.run()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
