"""Why a user has, or has no, open episode, in words. The engine's own rules give the answer."""

from copy import deepcopy

from msgspec import Struct

from earlyrisk.events import Basis, Priority, from_micros
from earlyrisk.models.description import Policy
from earlyrisk.models.fusion import risk_of
from earlyrisk.models.times import LONG_AGO, NEVER
from earlyrisk.settings import RETENTION_DAYS
from earlyrisk.stream.engine.engine import Engine
from earlyrisk.stream.engine.episode import Episode, advance
from earlyrisk.stream.engine.snapshot import Snapshot
from earlyrisk.stream.engine.standing import Standing
from earlyrisk.wording import counted

_BASES: dict[Basis, str] = {
    "pattern": "the four-week pattern",
    "self_harm": "a post on self-harm",
    "disclosure": "a disclosure of depression",
}
_DISMISSED = "A reviewer dismissed an alert, and the posts since are not enough by themselves."


class Decision(Struct):
    code: str
    alerted: bool
    words: str
    # Of the open episode, or of the one that a new post would open.
    priority: Priority | None = None
    basis: list[Basis] = []


def decision_for(engine: Engine, user_id: str, window: Snapshot, now: int | None) -> Decision:
    """Files have no present, so with no `now` an episode stands as at the user's last post."""
    standing, policy = engine.standing(user_id), engine.model.description.policy
    episode = standing.episode
    if episode.is_open_at(max(window.end, now or LONG_AGO)):
        return _open(episode, window, policy)
    following, _ = advance(user_id, deepcopy(episode), window.moment("post"), policy)
    if following.id != episode.id:
        return _waiting(following, window)
    if episode.is_open:
        found = "lapsed", f"The episode lapsed on {from_micros(episode.expires_at):%Y-%m-%d}."
    else:
        found = _no_window(standing, window, engine.needs_opt_in, now) or _short(window, policy)
    return Decision(found[0], False, f"No alert is open. {found[1]}")


def _open(episode: Episode, window: Snapshot, policy: Policy) -> Decision:
    grounds = episode.grounds
    words = f"An alert is open: episode {episode.id}, {episode.stage}, {grounds.priority}."
    words += f" It rests on {_listed(grounds.basis)}."
    if episode.verdict:
        words += f" A reviewer {episode.verdict} it."
    if window.has_state and not grounds.statements:
        clears = risk_of(float(window.view.threshold) - policy.clear_margin)
        words += f" {_compared(window)}; the episode clears below {clears:.3f}."
    return Decision(episode.stage, True, words, grounds.priority, grounds.basis)


def _waiting(episode: Episode, window: Snapshot) -> Decision:
    code, how = "awaiting_post", "a deletion, a backfill or a change of model"
    if window.user.ends_in_backfill:
        code, how = "backfill", "a backfill"
    words = (
        f"No alert is open. The window shows {_listed(episode.grounds.basis)}, but only through "
        f"{how}, which never raises one. A new post can."
    )
    return Decision(code, False, words, episode.grounds.priority, episode.grounds.basis)


def _no_window(
    standing: Standing, window: Snapshot, needs_opt_in: bool, now: int | None
) -> tuple[str, str] | None:
    if standing.consent.opted_out:
        return "opted_out", "The user has opted out, so nothing is scored or kept."
    if standing.consent.scoring_from(needs_opt_in) == NEVER:
        return "no_consent", "The user has not opted in, so nothing is scored or kept."
    if window.has_state:
        return None
    if standing.consent.has_withdrawn:
        return "erased", "The user's window was erased, and no newer post has been scored."
    if now is None:
        return "no_posts", "There is no post by this user that may be scored."
    return "no_posts", (
        f"No window is stored: the id is unknown, has been idle for {RETENTION_DAYS} days, "
        "or lacks an opt-in that the workers ask for."
    )


def _short(window: Snapshot, policy: Policy) -> tuple[str, str]:
    if window.user.statements and window.records[0].at <= window.user.dismissed_until:
        return "dismissed", _DISMISSED
    words = {
        "too_few_posts": f"The model can read {window.user.readable} of the window's "
        f"{counted(window.posts, 'post')}, and a pattern needs {policy.min_posts}.",
        "below_threshold": f"{_compared(window)}.",
        "not_held": f"{_compared(window)}, but a pattern needs evidence in "
        f"{counted(policy.hold_posts, 'post')} that span {policy.hold_hours:g} hours.",
        "dismissed": f"{_compared(window)}. {_DISMISSED}",
    }
    return window.pattern, words[window.pattern]


def _listed(basis: list[Basis]) -> str:
    return " and ".join(_BASES[name] for name in basis)


def _compared(window: Snapshot) -> str:
    side = "below" if window.excess < 0 else "above"
    return f"The risk, {window.risk:.3f}, is {side} the threshold of {window.threshold:.3f}"
