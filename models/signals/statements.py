"""What one post can state that is reason enough to look: a plan, self-harm, or a diagnosis.

Statements add nothing to the risk. Each opens an episode by itself.
"""

from functools import cache
from typing import NamedTuple

from earlyrisk.events import Basis, Priority
from earlyrisk.models.compiled import Array, inlined
from earlyrisk.models.rows import Byte, Int16
from earlyrisk.models.signal import Around, PostRecord, Signal, Window
from earlyrisk.models.symptoms import PRESENT
from earlyrisk.models.times import DAY, NEVER


class Statement(NamedTuple):
    priority: Priority
    basis: Basis
    quiet_time: int  # after a reviewer was told of one, another is no news for this long
    wording: str


# By the field that holds each, gravest first.
STATEMENT_KINDS = {
    "urgent": Statement("urgent", "self_harm", DAY, "suicidal intent, a plan or an act"),
    "self_harm": Statement("high", "self_harm", 7 * DAY, "thoughts of death or self-harm"),
    "disclosure": Statement("routine", "disclosure", NEVER, "their depression or its treatment"),
}


class StatingPost(PostRecord):
    self_harm: Byte
    urgent: Byte
    disclosure: Byte


class StatementCount(Window):
    statements: Int16  # posts that make one, clearly or not


@inlined
def clear_statements(post: StatingPost, least: Array) -> int:
    """Bit `i` is set if the post scores `least[i]` for the `i`th of STATEMENT_KINDS."""
    urgent, self_harm = post.urgent >= least[0], post.self_harm >= least[1]
    return int(urgent + 2 * self_harm + 4 * (post.disclosure >= least[2]))


@cache
def kinds_in(bits: int) -> frozenset[str]:
    return frozenset(kind for i, kind in enumerate(STATEMENT_KINDS) if bits >> i & 1)


@inlined
def _weigh(post: StatingPost) -> int:
    return max(post.self_harm, post.urgent, post.disclosure)


@inlined
def _tally(window: StatementCount, post: StatingPost, sign: int, around: Around) -> None:
    window.statements += sign * (_weigh(post) >= PRESENT)


SIGNAL = Signal("statements", StatingPost, StatementCount, _tally, _weigh, None)
