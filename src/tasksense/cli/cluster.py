"""Work on a Dask cluster that the user already runs. None is ever started here."""

import logging
import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Exit, Option

from tasksense.cli.command import DEBUG_VARIABLE
from tasksense.core.errors import InputError

Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
]
_WAIT_SECONDS = 30
_RESENDS = 3


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A client, which is Dask's scheduler within the block; without an address, None."""
    if address is None:
        yield None
        return
    try:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'dask[array,distributed]'") from error
    with _quiet(), _client(address) as client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
            yield client
        except (InputError, Exit):
            raise
        except Exception as error:
            # Once the scheduler is gone, Dask raises errors of many kinds.
            if client.status != "running" or isinstance(error, CommClosedError):
                raise OSError(
                    f"Lost the cluster at {address}. Start it again, or leave out --scheduler."
                ) from error
            if isinstance(error, CancelledError | KilledWorker):
                raise OSError(f"The cluster lost some work ({error}). Run again.") from error
            raise


def _client(address: str) -> Any:
    from distributed import Client

    try:
        if ":" not in address:
            raise ValueError("it has no port")
        return Client(address, timeout=_WAIT_SECONDS)
    except ValueError as error:
        raise InputError(
            f"--scheduler takes an address such as tcp://HOST:8786 ({error})."
        ) from error


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask's threads log a traceback for each lost connection, which we report in a line."""
    before = logging.root.manager.disable
    logging.disable(before if os.environ.get(DEBUG_VARIABLE) else logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        logging.disable(before)


class SharedSignals:
    """X (n, N) for the cluster of `client`, if there is one."""

    def __init__(self, X: Any, client: Any) -> None:
        self._X, self._client = X, client
        self._sent = X if client is None else None

    def given_to(self, work: Callable[[Any], Any]) -> Any:
        """`work(X)`. Blocks vanish with the worker that holds them, so then it starts again."""
        for _ in range(_RESENDS if self._client else 0):
            from distributed.comm import CommClosedError

            try:
                return self._attempt(work)
            except (CancelledError, CommClosedError):
                self._sent = None
                self._client.wait_for_workers(1, timeout=_WAIT_SECONDS)
                warnings.warn("The cluster lost a worker. Sending the data again.", stacklevel=1)
        return self._attempt(work)

    def _attempt(self, work: Callable[[Any], Any]) -> Any:
        if self._sent is None:
            self._sent = _scattered(self._X, self._client)
        return work(self._sent)


def _scattered(X: Any, client: Any) -> Any:
    """X as a Dask array, sent a block at a time, so that workers need not see its file."""
    import dask.array
    import numpy as np

    from tasksense.core.arrays import row_blocks

    chunks = []
    for rows in row_blocks(*X.shape):
        block = np.array(X[rows])
        sent = client.scatter(block, hash=False)
        chunks.append(dask.array.from_delayed(sent, block.shape, block.dtype))
    return dask.array.concatenate(chunks)


def paired(
    function: Callable[[Any], Any], items: Iterable[Any], client: Any
) -> Iterator[tuple[Any, Any]]:
    """Each item with `function` of it, in order. Each worker holds at most two at a time."""
    if client is None:
        yield from ((item, function(item)) for item in items)
        return
    window = 2 * len(client.nthreads())
    pending: deque[tuple[Any, Any]] = deque()
    for item in items:
        pending.append((item, client.submit(function, item, pure=False)))
        if len(pending) >= window:
            first, future = pending.popleft()
            yield first, future.result()
    yield from ((item, future.result()) for item, future in pending)
