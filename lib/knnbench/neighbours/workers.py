"""Splitting a range of work among threads, for kernels that release the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

Result = TypeVar("Result")


def thread_count(n_jobs: int | None) -> int:
    """Return the threads that `n_jobs` asks for. In a study, -1 means the cores of the job."""
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    import joblib  # it heeds the CPU affinity, a container's quota and LOKY_MAX_CPU_COUNT

    return max(1, joblib.cpu_count() + 1 + n_jobs)


class Workers:
    """A pool of threads that includes the caller.

    Pieces go to whichever thread is free, so no result may depend on which one takes a piece.
    """

    def __init__(self, threads: int = 1) -> None:
        self.threads, self._pool = threads, ThreadPoolExecutor(threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def share_out(
        self,
        work: Callable[[int, int], Result],
        count: int,
        piece: int | None = None,
        meanwhile: Callable[[], object] | None = None,
    ) -> list[Result]:
        """Call `work(first, last)` for each piece of `range(count)`, and list the results in order.

        `piece` is the length of a piece; by default each thread gets one. The calling thread runs
        `meanwhile` before it takes any.
        """
        length = piece or -(-count // self.threads) or 1
        starts, results = iter(range(0, count, length)), {}

        def take_pieces() -> None:
            for start in starts:
                results[start] = work(start, min(start + length, count))

        helpers = min(self.threads, -(-count // length) + bool(meanwhile)) - 1
        others = [self._pool.submit(take_pieces) for _ in range(helpers)]
        if meanwhile:
            meanwhile()
        take_pieces()
        for other in others:
            if not other.cancel():  # a thread that has not started yet would find nothing to do
                other.result()
        return [results[start] for start in sorted(results)]

    def map(self, work: Callable[..., Result], *arguments: Sequence[Any]) -> list[Result]:
        """Like the built-in `map`, with each call as one piece."""
        calls = list(zip(*arguments, strict=True))
        return self.share_out(lambda place, _: work(*calls[place]), len(calls), piece=1)

    def share_out_uneven(
        self, work: Callable[[int, int], Result], count: int, step: int
    ) -> list[Result]:
        """Like `share_out`, for work whose pieces differ in cost and are expensive to set up.

        Each thread gets a few pieces, and their length is a multiple of `step`.
        """
        pieces = 1 if self.threads == 1 else 4 * self.threads
        return self.share_out(work, count, -(-count // (pieces * step)) * step)


ONE_THREAD = Workers()
