"""The short form of bench/reliability/serve_crashes.py."""

import random

from bench.reliability.serve_crashes import crash
from earlyrisk.events import Post
from scripts.serving import Serve
from tests.made_up import FINE, SAD
from tests.serve.rig import LAST_WEEK


def test_kills_lose_and_double_nothing(tmp_path, toy_model_file):
    draw = random.Random(0)
    posts = [
        Post(i, draw.randrange(100), LAST_WEEK + 200 * i, draw.choice([SAD, FINE]))
        for i in range(3000)
    ]
    verdict = crash(Serve(tmp_path, model=toy_model_file), posts, kills=3)
    assert verdict.is_right, verdict
    assert verdict.kills_in_a_request
    assert verdict.alerts > 50
