import subprocess
import sys

import numba
import numpy as np
from numba.core import event

from earlyrisk.models.arrays import checked
from earlyrisk.models.kernel_cache import NOTICE, Progress, start_from
from earlyrisk.models.linking import Kernel


def kernels():
    inner = Kernel(lambda values, factor: max(values[0], 1) * factor, {})
    return inner, Kernel(lambda values: inner(values, 2) + inner(values, 3), {})


def test_what_a_kernel_calls_is_compiled_once_and_gets_no_machine_code():
    inner, outer = kernels()
    assert outer(np.array([4])) == 20
    (part,) = inner._part.overloads.values()
    assert part.library._compiled_object is None
    assert not inner.overloads
    assert inner(np.array([4]), 2) == 8


def test_other_users_of_numba_are_left_as_they_were():
    assert kernels()[1](np.array([0])) == 5
    own = numba.njit(lambda values: max(values[0], 1))
    assert numba.njit(lambda values: own(values))(np.array([7])) == own(np.array([7])) == 7
    assert type(own.overloads[own.signatures[0]].library).__name__ == "JITCodeLibrary"


def test_a_second_start_neither_compiles_nor_imports_the_compiler():
    script = "import earlyrisk, sys; print(earlyrisk.score(['sooo sad']), *sys.modules)"
    for _ in range(2):
        said = subprocess.run(
            [sys.executable, "-c", script], capture_output=True, check=True
        ).stdout
    assert b"'scored': True" in said
    assert b"numba.np.linalg" not in said


def test_progress_shows_for_our_kernels_alone_and_then_goes(capsys):
    with event.install_listener("numba:compile", Progress()):
        numba.njit(lambda: 1)()
        assert not capsys.readouterr().err
        kernels()[1](np.array([0]))
    first, *_, last = filter(None, capsys.readouterr().err.split("\r"))
    assert (first.strip(), last.strip()) == (f"{NOTICE} 0 s", "")


def test_installed_kernels_start_an_empty_cache_and_replace_none(tmp_path):
    installed, folder = tmp_path / "installed", tmp_path / "cache" / "digest"
    start_from(installed, folder)
    assert not folder.exists()
    installed.mkdir()
    for content in ("first", "second"):
        (installed / "kernel").write_text(content)
        start_from(installed, folder)
        assert (folder / "kernel").read_text() == "first"
    assert list(folder.parent.iterdir()) == [folder]


def test_a_models_arrays_start_on_a_line_of_the_cache():
    for rows in range(1, 9):
        given = np.arange(3 * rows, dtype=np.float32).reshape(3, rows).T
        array = checked({"rows": given}, "rows", np.float32, rows, 3)
        assert (array == given).all()
        assert (array.ctypes.data % 64, array.flags.c_contiguous) == (0, True)
