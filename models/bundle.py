"""The model bundle: a zip of one JSON description and numpy arrays, named by its content."""

import hashlib
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from earlyrisk.errors import InputError, ModelError
from earlyrisk.models.arrays import Arrays, checked
from earlyrisk.models.compiled import Array
from earlyrisk.models.fusion import PARTS
from earlyrisk.models.lexicon import lexicon_from_arrays, lexicon_to_arrays
from earlyrisk.models.network import NETWORK, networks_from_arrays, networks_to_arrays
from earlyrisk.models.scorer import SCORER_VERSION, Scorer, Scores
from earlyrisk.models.step_one import step_one_from_arrays, step_one_to_arrays
from earlyrisk.models.step_two import TWO_STEP
from earlyrisk.models.symptoms import screen_from_arrays, screen_to_arrays

FORMAT = 1
MAX_MODEL_BYTES = 512 << 20
STARTER = Path(__file__).parent / "starter.model"

# The most posts that a window of each activity band holds. A fourth band takes the rest.
BANDS = (10, 30, 100)

_DESCRIPTION = "model.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, msgspec.DecodeError, TokenError, EOFError, KeyError)
_MALFORMED = (MemoryError, OSError, OverflowError, RuntimeError, SyntaxError, ValueError)

Risk = Annotated[float, Meta(gt=0, lt=1)]
ByBand = tuple[Risk, Risk, Risk, Risk]


class Policy(Struct, frozen=True):
    """When to alert. Margins are in log-odds from the threshold."""

    thresholds: ByBand = (0.5, 0.5, 0.5, 0.5)
    thresholds_without_network: ByBand = (0.5, 0.5, 0.5, 0.5)
    min_posts: Annotated[int, Meta(ge=1, le=10_000)] = 3
    hold_posts: Annotated[int, Meta(ge=1, le=10_000)] = 2
    hold_hours: Annotated[float, Meta(ge=0, le=672)] = 12.0
    clear_margin: Annotated[float, Meta(ge=0)] = 1.0
    escalate_margin: Annotated[float, Meta(ge=0)] = 1.5
    escalate_hours: Annotated[float, Meta(ge=0, le=672)] = 72.0


class Reference(Struct, frozen=True):
    """The ordinary traffic that the thresholds were set on, for the worker to compare with."""

    budget: float | None = None  # the share of active users alerted per four weeks
    max_posts_in_window: int | None = None
    score_shares: tuple[float, ...] = ()  # of scored posts, in equal bins of `score` from 0 to 1


class Description(Struct, frozen=True):
    # "none" ignores the time of day; "local" was trained on posts with their own local time;
    # anything else is the time zone in which posts without one were read.
    clock: str = "none"
    platforms: tuple[str, ...] = ()  # one for each network; "" stands for any platform
    step_one_share: Annotated[float, Meta(ge=0, le=1)] = 0.0  # of a post's score; the screen's rest
    policy: Policy = Policy()
    reference: Reference = Reference()
    notes: dict[str, Any] = {}  # how it was made, for people
    format: int = FORMAT


class _Version(Struct):
    format: int


@dataclass(frozen=True, eq=False)
class Model:
    scorer: Scorer
    step_two: Array = field(default_factory=lambda: np.zeros((3, len(TWO_STEP))))
    networks: Array = field(default_factory=lambda: np.zeros(0, NETWORK))
    fusion: Array = field(default_factory=lambda: np.zeros((2, len(PARTS) + 1)))
    description: Description = field(default_factory=Description)

    @cached_property
    def id(self) -> str:
        return _digest(self._json(), self._arrays())

    @cached_property
    def generation(self) -> str:
        """Models of one generation score posts alike, so they can share users' state."""
        return _digest(bytes([SCORER_VERSION]), self._scorer_arrays())[:12]

    def post_scores(self, records: Array, scores: Scores) -> Array:
        """The best post-level evidence, 0 to 1; NaN where the model cannot read the post."""
        share = self.description.step_one_share
        read = records["read"] & (share > 0)
        mixed = share * read * scores.leaning + (1 - share) * np.maximum(scores.evidence, 0)
        return np.where(read | records["screened"], mixed, np.nan)

    def check_clock(self, timezone: str) -> None:
        if self.description.clock not in ("none", "local", timezone):
            raise InputError(
                f"the model learnt its hours in {self.description.clock}, not {timezone}; "
                f"pass --timezone {self.description.clock}, or train it again in {timezone}"
            )

    def save(self, path: Path) -> None:
        """Replace `path` whole. Equal models give equal bytes."""
        partial = path.with_name(path.name + ".partial")
        with zipfile.ZipFile(partial, "w") as bundle:
            bundle.writestr(zipfile.ZipInfo(_DESCRIPTION), self._json())
            for name, array in sorted(self._arrays().items()):
                member = zipfile.ZipInfo(f"{name}.npy")
                member.compress_type = zipfile.ZIP_DEFLATED
                with bundle.open(member, "w") as file:
                    np.save(file, array, allow_pickle=False)
        partial.replace(path)

    def _json(self) -> bytes:
        return msgspec.json.encode(self.description, order="deterministic")

    def _scorer_arrays(self) -> dict[str, Array]:
        return (
            _under("step_one", step_one_to_arrays(self.scorer.step_one))
            | _under("lexicon", lexicon_to_arrays(self.scorer.lexicon))
            | _under("screen", screen_to_arrays(self.scorer.screen))
        )

    def _arrays(self) -> dict[str, Array]:
        networks = _under("networks", networks_to_arrays(self.networks))
        return self._scorer_arrays() | networks | {"step_two": self.step_two, "fusion": self.fusion}


def load_model(path: Path | None = None) -> Model:
    """The bundle at `path`, or the starter."""
    path = path or STARTER
    if not path.is_file():
        raise ModelError(f"there is no model file at {path}; make one with `earlyrisk train`")
    with path.open("rb") as file:
        try:
            return _read(zipfile.ZipFile(file))
        except ModelError as error:
            cause = str(error)
        except (*_DAMAGE, *_MALFORMED):
            cause = "it is damaged, or is not a model"
    raise ModelError(f"cannot load {path}: {cause}; restore the file or train it again")


def _read(bundle: zipfile.ZipFile) -> Model:
    if sum(member.file_size for member in bundle.infolist()) > MAX_MODEL_BYTES:
        raise ModelError(f"it unpacks to over {MAX_MODEL_BYTES >> 20} MB")
    text = bundle.read(_DESCRIPTION)
    if (found := msgspec.json.decode(text, type=_Version).format) != FORMAT:
        raise ModelError(f"it has format {found}, and this release of earlyrisk reads {FORMAT}")
    description = msgspec.json.decode(text, type=Description)
    arrays = {
        name.removesuffix(".npy"): np.lib.format.read_array(bundle.open(name), allow_pickle=False)
        for name in bundle.namelist()
        if name != _DESCRIPTION
    }

    def part(folder: str, build: Callable[[Arrays], Any]) -> Any:
        inside = (name for name in arrays if name.startswith(f"{folder}/"))
        return build({name.partition("/")[2]: arrays[name] for name in inside})

    networks = part("networks", networks_from_arrays)
    if len(networks) != len(description.platforms):
        raise ModelError("its networks and platforms do not match")
    return Model(
        Scorer(
            part("step_one", step_one_from_arrays),
            part("lexicon", lexicon_from_arrays),
            part("screen", screen_from_arrays),
        ),
        checked(arrays, "step_two", np.float64, 3, len(TWO_STEP)),
        networks,
        checked(arrays, "fusion", np.float64, 2, len(PARTS) + 1),
        description,
    )


def _under(folder: str, arrays: Arrays) -> dict[str, Array]:
    return {f"{folder}/{name}": array for name, array in arrays.items()}


def _digest(prefix: bytes, arrays: Arrays) -> str:
    digest = hashlib.sha256(prefix)
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()[:16]
