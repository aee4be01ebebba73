"""Compiles every kernel that a worker uses, or loads it from numba's cache."""

import numpy as np

from earlyrisk.events import EPOCH, Post
from earlyrisk.models.bundle import Model
from earlyrisk.models.fusion import risk_of
from earlyrisk.state.codec import summary_of
from earlyrisk.stream.engine.batch import make_batch
from earlyrisk.stream.engine.engine import Engine
from earlyrisk.stream.engine.evidence import evidence_in
from earlyrisk.stream.kafka.records import Records, whole_records
from earlyrisk.stream.kafka.routing import partitions_of


def warm_up(model: Model) -> None:
    engine = Engine(model)
    engine.process(make_batch([Post("post", "user", EPOCH, "#text")], model, 0))
    engine.windows.close_gaps()
    engine.save(cache_bytes=0)
    window = engine.snapshot("user")
    evidence_in(window)
    risk_of(window.odds)
    summary_of(engine.windows.store.read([b"user"])[0] or b"")
    partitions_of(["user"], 1)
    whole_records(np.frombuffer(b"", np.uint8))
    Records.of([]).json_lines(0)
