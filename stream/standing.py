"""What must be known of a user even when their window is lost: consent, episode and review."""

from msgspec import Struct
from msgspec.structs import replace

from earlyrisk.events import Verdict
from earlyrisk.models.compiled import Row
from earlyrisk.state.records import DAY, LONG_AGO, NEVER
from earlyrisk.stream.policy import CLOSED

_REMEMBERED_WITHDRAWALS = 16
_EPISODE = ("episode_id", "level", "seen", "verdict", "dismissed_until")


class Standing(Struct, omit_defaults=True, gc=False):
    """Times are epoch microseconds."""

    episode_id: str | None = None  # the latest, open or not
    level: int = CLOSED
    seen: int = LONG_AGO  # the window's end when last noted, to within a day
    verdict: Verdict | None = None
    dismissed_until: int = LONG_AGO

    opted_out: bool = False
    opted_out_at: int = LONG_AGO
    opted_in_at: int = LONG_AGO
    consent_from: int = LONG_AGO
    erased_until: int = LONG_AGO
    withdrawals: tuple[str, ...] = ()  # the latest, to tell a redelivery from a new request
    since: int = LONG_AGO  # the position in the log at which the window was last emptied

    def scoring_from(self, needs_opt_in: bool) -> int:
        """The earliest date of a post that may be scored."""
        if self.opted_out or (needs_opt_in and self.opted_in_at == LONG_AGO):
            return NEVER
        consent_matters = needs_opt_in or self.opted_out_at != LONG_AGO
        return max(self.erased_until + 1, self.consent_from if consent_matters else LONG_AGO)

    def copy_to(self, user: Row, needs_opt_in: bool) -> None:
        user["level"], user["seen"], user["since"] = self.level, self.seen, self.since
        user["dismissed_until"] = self.dismissed_until
        user["scoring_from"] = self.scoring_from(needs_opt_in)

    def with_episode_of(self, other: "Standing") -> "Standing":
        return replace(self, **{name: getattr(other, name) for name in _EPISODE})

    def is_new_withdrawal(self, kind: str, at: int) -> bool:
        return f"{kind} {at}" not in self.withdrawals

    def withdraw(self, kind: str, at: int, arrival: int, window_end: int) -> None:
        """Apply an erasure or opt-out. One with an impossible date counts from its arrival."""
        if at > arrival + DAY:
            at = arrival
        self.withdrawals = (*self.withdrawals, f"{kind} {at}")[-_REMEMBERED_WITHDRAWALS:]
        self.erased_until = max(self.erased_until, at, window_end)
        if kind == "opt_out":
            self.opted_out, self.opted_out_at = True, max(self.opted_out_at, at)
        self.episode_id, self.level, self.verdict = None, CLOSED, None
        self.seen = self.dismissed_until = LONG_AGO

    def opt_in(self, at: int) -> None:
        """Ignored if it is a redelivery, or older than an opt-out."""
        if at < self.opted_out_at or at <= self.opted_in_at:
            return
        if self.opted_out or self.opted_in_at == LONG_AGO:
            self.consent_from = at
        self.opted_out, self.opted_in_at = False, at
