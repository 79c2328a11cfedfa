"""Damaged kernel caches, forks, closed pipes and imports on the clock."""

import importlib
import os
import subprocess
import sys
import time
from pathlib import Path

import numba
import pytest

from knnbench.core.caches import writable_cache
from knnbench.neighbours import compiled, distance, majority
from knnbench.neighbours.kernel_compiler import KernelCompiler
from knnbench.neighbours.kernel_files import KernelFiles
from knnbench.tasks.common.timing import Stopwatch

KERNELS = """
import multiprocessing, os, numba
from knnbench.neighbours.compiled import cache_folder, kernel
from knnbench.tasks.common.timing import Stopwatch

@kernel
def first(x): return x + 1
@kernel
def second(x): return x + 2
numba.config.CACHE_DIR = str(cache_folder() / "own")  # as in a job
@numba.njit(cache=True)
def own(x): return x + 3

def in_child(x):
    import colorsys
    return second(x), len(second.stats.cache_misses)

with Stopwatch(60):
    found = first(1), own(1), len(first.stats.cache_misses), len(own.stats.cache_misses)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(*found, *pool.apply(in_child, [1]))
"""


def test_kernels_survive_a_fork_on_a_cold_cache_and_a_damaged_one(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)

    def run():
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, tmp_path / "kernels.py"]
        return subprocess.check_output(command, env=env, text=True, timeout=100).strip()

    assert run() == "2 4 1 1 3 1"
    for name in ("first", "own"):
        (path,) = tmp_path.rglob(f"kernels.{name}-*")
        path.write_bytes(path.read_bytes()[:100])
    assert run() == "2 4 1 1 3 0"


@pytest.mark.parametrize("in_a_study", [False, True])
def test_kernels_run_where_no_cache_can_be_written(tmp_path, in_a_study):
    (tmp_path / "kernels.py").write_text(KERNELS)
    (blocked := tmp_path / "a file").touch()
    (temporary := tmp_path / "tmp").mkdir()
    if in_a_study:
        (tmp_path / ".snakemake").mkdir()
    env = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    done = subprocess.run(
        [sys.executable, "kernels.py"],
        cwd=tmp_path, env=env | {"TMPDIR": str(temporary)}, capture_output=True, text=True,
    )  # fmt: skip
    assert (done.stdout.strip(), done.stderr) == ("2 4 1 1 3 1", "")
    assert not any(temporary.iterdir())
    kept = {path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.nbc")}
    assert kept == ({".snakemake"} if in_a_study else set())


def test_a_cache_that_another_user_could_have_filled_is_not_used(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a file").touch()
    (tmp_path / ".snakemake").mkdir()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "a file"))
    assert writable_cache("kernels", None).is_relative_to(tmp_path / ".snakemake")
    monkeypatch.setattr(os, "getuid", lambda: tmp_path.stat().st_uid + 1)
    folder = writable_cache("kernels", None)
    assert not folder.is_relative_to(tmp_path)
    assert folder.parent.stat().st_mode & 0o777 == 0o700


def test_a_kernel_runs_where_its_own_folder_cannot_be_written_or_locked(monkeypatch):
    def refuse(*_):
        raise OSError("No locks available")

    monkeypatch.setattr(compiled, "_file_lock", refuse)
    monkeypatch.setattr(Path, "touch", refuse)
    assert compiled.kernel(lambda x: x + 5)(1) == 6
    monkeypatch.setattr(compiled, "is_writable", lambda folder: False)
    uncached = compiled.kernel(lambda x: x + 6)
    assert (uncached(1), uncached.stats.cache_path) == (7, None)


def test_only_the_function_that_python_calls_becomes_machine_code():
    def defined(compiled):
        (result,) = compiled.overloads.values()
        return [each.name for each in result.library.get_defined_functions()]

    inner = numba.njit(pipeline_class=KernelCompiler, no_cpython_wrapper=True)(lambda x: abs(x))
    outer = numba.njit(pipeline_class=KernelCompiler)(lambda x: inner(x) + 1)
    assert outer(-2) == 3
    assert defined(outer)
    assert not defined(inner)
    assert numba.njit(lambda x: inner(x) + 2)(-2) == 4  # as a user's kernel calls one of ours


def test_loading_a_kernel_does_not_import_the_compiler():
    assert not distance.aligned_zeros(3).any()
    script = (
        "import sys; from knnbench.neighbours.distance import aligned_zeros\n"
        "print(aligned_zeros(3), {'numba.np.arraymath', 'scipy.linalg'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"[0. 0. 0.] set()\n"


def test_a_kernel_file_is_used_only_as_it_was_written(tmp_path):
    files = KernelFiles(str(tmp_path), "kernel", "date")
    files.save("key", b"machine code")
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for damaged in (b"", whole[:-1], bytes(len(whole)), whole.replace(b"machine", b"mochine")):
        path.write_bytes(damaged)
        assert files.load("key") is None
        files.save("key", b"machine code")
        assert files.load("key") == b"machine code"
    assert KernelFiles(str(tmp_path), "kernel", "later date").load("key") is None
    files.save("other key", b"other code")
    path.replace(next(each for each in tmp_path.iterdir() if each != path))
    assert files.load("other key") is None


@pytest.mark.parametrize(("argument", "unbuffered"), [("datasets", "1"), ("--help", "")])
def test_a_closed_pipe_ends_a_command_quietly(argument, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [sys.executable, "-c", "from knnbench.cli import main; main()", argument],
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered}, stdout=writer, stderr=subprocess.PIPE,
    )  # fmt: skip
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("load", [__import__, importlib.import_module])
def test_the_stopwatch_leaves_imports_out(load, tmp_path, monkeypatch):
    monkeypatch.setattr(time, "spent", [0.0], raising=False)
    monkeypatch.setattr(time, "process_time", lambda: time.spent[0])
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "slow_inner.py").write_text("import time; time.spent[0] += 100")
    (tmp_path / "slow_outer.py").write_text("import slow_inner, time; time.spent[0] += 100")
    (tmp_path / "slow_broken.py").write_text("import time; time.spent[0] += 100; 1 / 0")
    with Stopwatch() as watch:
        time.spent[0] += 2
        load("slow_outer")
        with pytest.raises(ZeroDivisionError):
            load("slow_broken")
        time.spent[0] += 3
    del sys.modules["slow_outer"], sys.modules["slow_inner"]
    assert (time.spent[0], watch.seconds) == (305, 5)


def test_the_time_limit_stops_an_import_that_never_ends(tmp_path):
    (tmp_path / "endless.py").write_text("import time\ntime.sleep(100)")
    script = (
        "from knnbench.tasks.common import timing\ntiming.IMPORT_SECONDS = 0.2\n"
        "with timing.Stopwatch(0.2): import endless"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 1
    assert b"Timeout" in done.stderr


def test_an_edit_recompiles_only_the_kernels_that_can_reach_it(edit):
    def forget():
        compiled.cache_folder.cache_clear()
        compiled._our_fingerprint.cache_clear()

    def folders():
        forget()
        functions = [lanes_user.py_func, stranger.py_func, lambda: 0]  # the last is a user's
        return [compiled.kernel(each).stats.cache_path for each in functions]

    lanes_user, stranger = distance.padded, majority.winner
    before = folders()
    edit("neighbours/vectors/lanes.py")
    after = folders()
    forget()
    assert [old == new for old, new in zip(before, after, strict=True)] == [False, True, False]
