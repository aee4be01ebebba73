import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from earlyrisk.models.table import build_table, find_all


@given(st.lists(st.integers(0, 2**64 - 1)))
@example([0, 1, 221])
def test_each_key_finds_its_last_position(keys):
    positions = {key: position for position, key in enumerate(keys)}
    array = np.array(keys, np.uint64)
    assert find_all(build_table(array), array).tolist() == [positions[key] for key in keys]


def test_a_large_table_holds_its_keys_and_no_others():
    own, others = np.random.default_rng(0).integers(2**64, size=(2, 500_000), dtype=np.uint64)
    table = build_table(own)
    assert (find_all(table, own) == np.arange(len(own))).all()
    assert (find_all(table, others) == -1).all()
