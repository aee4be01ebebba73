"""Compiles every kernel that a worker uses, or loads it from numba's cache."""

from earlyrisk.events import EPOCH, Post
from earlyrisk.models.bundle import Model
from earlyrisk.state.codec import stored_names
from earlyrisk.stream.batch import make_batch
from earlyrisk.stream.engine import Engine
from earlyrisk.stream.kafka.routing import partitions_of


def warm_up(model: Model) -> None:
    engine = Engine(model)
    engine.process(make_batch([Post("post", "user", EPOCH, "text")], model, 0))
    engine.save(cache_bytes=0)
    engine.snapshot("user")
    stored_names(b"user", engine.windows.store.read([b"user"])[0] or b"")
    partitions_of(["user"], 1)
