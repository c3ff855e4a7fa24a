"""The machine code on disk and the BLAS threads, which outlive a fit."""

import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numba
import pytest
import scipy.linalg  # noqa: F401  # brings a second BLAS
from threadpoolctl import threadpool_info, threadpool_limits

from tasksense.core.linalg import one_blas_thread

SOURCE = "from tasksense.core.jit import kernel\n@kernel\ndef triple(x):\n    return 3 * x\n"


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Makes the kernel as a new process would, with its cache in tmp_path / "cache"."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "tripling.py").write_text(SOURCE)
    return lambda: runpy.run_path(str(tmp_path / "tripling.py"), run_name=__name__)["triple"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda old: old[:-40], lambda old: old[:200] + bytes(200) + old[400:]],
    ids=["emptied", "cut", "zeroed"],
)
def test_a_damaged_cache_is_made_again(fresh_kernel, tmp_path, suffix, damage):
    assert fresh_kernel()(2) == 6
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    for hits in (0, 1):
        triple = fresh_kernel()
        assert triple(2) == 6
        assert sum(triple.stats.cache_hits.values()) == hits


def test_a_cache_that_cannot_be_written_is_done_without(fresh_kernel, tmp_path):
    triple = fresh_kernel()
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_text("no longer a folder")
    assert triple(2) == 6


@pytest.fixture
def two_blas_threads():
    """Set from a thread that ends, since one that lives on would keep control of BLAS."""

    def apart(*call):
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(*call).result()

    limit = apart(threadpool_limits, 2, "blas")
    yield
    apart(limit.restore_original_limits)


def test_blas_threads_return_after_work_that_overlaps(two_blas_threads):
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    before, first, second = counts(), ExitStack(), ExitStack()
    with ThreadPoolExecutor(1) as other:
        first.enter_context(one_blas_thread())
        other.submit(second.enter_context, one_blas_thread()).result()
        assert counts() <= {1}
        first.close()
        other.submit(second.close).result()
    assert counts() == before
