"""What `doctor` finds in a data folder."""

import shutil
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from earlyrisk.homes.embedded import EmbeddedHome
from earlyrisk.homes.folder import Folder
from earlyrisk.operations.doctor import check_model, check_unscored, noting
from earlyrisk.operations.findings import Finding, ok, problem, problem_in, warning

_FULL_MB, _LOW_MB = 100, 1000
_SILENCE = timedelta(days=1)


def examine_folder(folder: Folder) -> list[Finding]:
    findings: list[Finding] = []
    with noting(findings, "folder"):
        label = folder.used_label()
        findings += _check_files(folder)
        findings += _check_process(folder)
        if label.home == "embedded":
            with EmbeddedHome(folder) as home:
                findings += _check_log(home)
    return findings


def _check_files(folder: Folder) -> Iterator[Finding]:
    free = shutil.disk_usage(folder.path).free >> 20
    found = f"{folder.path} has {free:,} MB free"
    if free < _LOW_MB:
        level = problem if free < _FULL_MB else warning
        yield level("folder", found, "free some space: events are refused when the disk is full")
    else:
        yield ok("folder", found)
    if loose := [path.name for path in folder.private_files() if path.stat().st_mode & 0o007]:
        found = f"other accounts may read {', '.join(sorted(loose))}"
        yield problem("folder", found, f"chmod -R go= {folder.path}")


def _check_process(folder: Folder) -> Iterator[Finding]:
    if not folder.is_served():
        yield problem("serve", "it is not running, so nobody is told", "start `earlyrisk serve`")
        return
    yield ok("serve", "it is running")
    status = folder.status()
    for job, why in status.failures.items():
        yield problem_in("serve", f"{job} is failing: {why}", "read the log of `serve`")
    if not status.is_telling:
        found = "nobody is told of an urgent alert"
        yield warning("notices", found, "set EARLYRISK_NOTIFY (docs/notices.md)")


def _check_log(home: EmbeddedHome) -> Iterator[Finding]:
    (rules, model), health = home.rules(), home.health()
    yield from check_model(model)
    whose = "those who opt in" if rules.needs_opt_in else "everyone who has not opted out"
    yield ok("consent", f"it scores {whose}")
    if health.last_event and datetime.now(UTC) - health.last_event < _SILENCE:
        yield ok("posts", f"the last event came at {health.last_event:%Y-%m-%d %H:%M} UTC")
    else:
        fix = "look at your platform's list of webhook deliveries"
        yield warning("posts", "no event has come in the last 24 hours", fix)
    yield from check_unscored(health.unscored_share or 0)
