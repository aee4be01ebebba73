"""What a window shows a reviewer: the posts that weigh most, and the reasons in words."""

import numpy as np

from earlyrisk.events import Evidence
from earlyrisk.models import fusion
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array, Row, compiled, inlined
from earlyrisk.models.symptoms import PRESENT, SYMPTOM_WORDS, SYMPTOMS
from earlyrisk.state.records import DAY
from earlyrisk.state.windows import Windows
from earlyrisk.stream.risk import case_of

_TOP_POSTS, _TOP_PER_SYMPTOM = 5, 2

# Taken at the moment of an alert, since the window has moved on by the end of the batch.
FINDINGS = np.dtype(
    [
        ("cited", "f8", (1 + len(SYMPTOMS), _TOP_POSTS, 3)),  # weight, place in the heap, id size
        ("parts", "f8", len(fusion.PARTS)),
        ("symptom_posts", "i8", len(SYMPTOMS)),
        ("symptom_days", "f8"),
        ("depressive_share", "f8"),
        ("case", "i8"),
    ]
)


@inlined
def _cite(top: Array, weight: float, post: Row) -> None:
    """Keep the heaviest first; of equals, the newest."""
    at = len(top)
    while at > 0 and weight >= top[at - 1, 0]:
        at -= 1
    if at < len(top) and weight > 0:
        for i in range(len(top) - 1, at, -1):
            top[i, 0], top[i, 1], top[i, 2] = top[i - 1, 0], top[i - 1, 1], top[i - 1, 2]
        top[at, 0], top[at, 1], top[at, 2] = weight, post.extra, post.id_size


@compiled
def gather(user: Row, posts: Array, view: Row, step_one_share: float, findings: Row) -> None:
    findings.cited[:] = 0
    share = max(step_one_share, 0.001)  # step one at least breaks ties
    for at in range(user.start, user.start + user.size):
        post = posts[at]
        _cite(
            findings.cited[0], share * post.read * post.leaning + (1 - share) * post.evidence, post
        )
        for i in range(len(SYMPTOMS) if post.evidence >= PRESENT else 0):
            if post.symptoms[i] >= PRESENT:
                _cite(findings.cited[1 + i], post.symptoms[i], post)
    for i in range(len(SYMPTOMS)):
        findings.symptom_posts[i] = user.symptoms[i]
    for i in range(len(fusion.PARTS)):
        findings.parts[i] = view.parts[i]
    findings.symptom_days, findings.depressive_share = user.symptom_time / DAY, view.two_step[0]
    findings.case = case_of(view)


def in_words(findings: Row, model: Model, windows: Windows) -> Evidence:
    cited, counts = findings["cited"], findings["symptom_posts"].tolist()

    def post_ids(top: Array) -> list[str]:
        return [windows.post_id(int(at), int(size)) for weight, at, size in top.tolist() if weight]

    shown = sorted((i for i, count in enumerate(counts) if count), key=lambda i: -counts[i])
    pull = (model.fusion[findings["case"], :-1] * findings["parts"]).tolist()
    named = ", ".join(f"{SYMPTOM_WORDS[i]} ({_plural(counts[i], 'post')})" for i in shown)
    days = _plural(max(1, round(float(findings["symptom_days"]))), "day")
    reasons = {
        f"Writes of {named}, on about {days}": sum(pull[fusion.STRENGTH :]) if shown else 0,
        f"{findings['depressive_share']:.0%} of posts read like those of the depressed users "
        "in the training data": pull[fusion.TWO_STEP_PART],
        "Word use, posting habits and social activity resemble those of the depressed users "
        "in the training data": pull[fusion.NETWORK_PART],
    }
    leading = sorted((r for r in reasons if reasons[r] > 0), key=lambda reason: -reasons[reason])
    return Evidence(
        post_ids(cited[0]),
        leading or ["Many weak signs add up to more than most ordinary users show"],
        {SYMPTOMS[i]: post_ids(cited[1 + i, :_TOP_PER_SYMPTOM]) for i in shown},
    )


def _plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
