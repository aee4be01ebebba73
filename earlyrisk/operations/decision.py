"""Why a user has, or has no, open alert: the first of the policy's conditions that decides it."""

import time

from msgspec import Struct

from earlyrisk.events import from_micros
from earlyrisk.models.bundle import Policy
from earlyrisk.models.fusion import risk_of
from earlyrisk.operations.history import History
from earlyrisk.state.records import HOUR, LONG_AGO, NEVER, WINDOW
from earlyrisk.stream.policy import CLOSED, ESCALATED


class Decision(Struct):
    code: str
    alerted: bool
    words: str


def decision_for(history: History, policy: Policy, needs_opt_in: bool) -> Decision:
    if history.standing.level != CLOSED:
        return _open_episode(history, policy)
    code, words = _no_window(history, needs_opt_in) or _no_episode(history, policy)
    return Decision(code, False, f"No alert is open. {words}")


def _open_episode(history: History, policy: Policy) -> Decision:
    window, standing = history.window, history.standing
    expiry = max(int(window.user["live_end"]), standing.seen) + WINDOW
    # Files have no present; their episodes stand as at the user's last post.
    if history.unread is not None and expiry < time.time() * 1e6:
        words = f"The episode lapsed on {from_micros(expiry):%Y-%m-%d}, after 28 days with no post."
        return Decision("lapsed", False, f"No alert is open. {words}")
    code = "escalated" if standing.level == ESCALATED else "raised"
    words = f"An alert is open: episode {standing.episode_id}, {code}."
    if standing.verdict:
        words += f" A reviewer {standing.verdict} it."
    if window.has_state:
        clears = risk_of(window.threshold_odds - policy.clear_margin)
        words += f" {_compared(history)}; the episode clears below {clears:.3f}."
    return Decision(code, True, words)


def _no_window(history: History, needs_opt_in: bool) -> tuple[str, str] | None:
    standing = history.standing
    if standing.opted_out:
        return "opted_out", "The user has opted out, so nothing is scored or kept."
    if standing.scoring_from(needs_opt_in) == NEVER:
        return "no_consent", "The user has not opted in, so nothing is scored or kept."
    if history.window.has_state:
        return None
    if standing.erased_until != LONG_AGO:
        return "erased", "The user's window was erased, and no newer post has been scored."
    if history.unread is None:
        return "no_posts", "The files hold no post by this user that may be scored."
    return "no_posts", (
        "No window is stored: the id is unknown, has been idle for 35 days, "
        "or lacks an opt-in that the workers ask for."
    )


def _no_episode(history: History, policy: Policy) -> tuple[str, str]:
    window, compared = history.window, _compared(history)
    user = window.user
    if user["readable"] < policy.min_posts:
        return "too_few_posts", (
            f"The model can read {user['readable']} of the window's {window.posts} post(s), "
            f"and an alert needs {policy.min_posts}."
        )
    if window.odds < window.threshold_odds:
        return "below_threshold", f"{compared}."
    if window.records["at"][0] <= history.standing.dismissed_until:
        return "dismissed", (
            f"{compared}, but a reviewer dismissed the last episode, and the posts since then "
            "have not been enough by themselves."
        )
    held = (window.end - user["above_since"]) / HOUR if user["above_posts"] else 0
    if user["above_posts"] < policy.hold_posts or held < policy.hold_hours:
        return "not_held", (
            f"{compared}, but has been for only {user['above_posts']} post(s) over {held:.1f} "
            f"hours. An alert needs {policy.hold_posts} over {policy.hold_hours:g} hours."
        )
    if user["live_end"] < window.end:
        return "backfill", f"{compared}, but backfilled posts never raise one. A new post can."
    return "awaiting_post", (
        f"{compared}, but it got there by a deletion, a backfill or a change of model, "
        "and those never raise one. A new post can."
    )


def _compared(history: History) -> str:
    window = history.window
    side = "below" if window.odds < window.threshold_odds else "above"
    threshold = risk_of(window.threshold_odds)
    return f"The risk, {window.risk:.3f}, is {side} the threshold of {threshold:.3f}"
