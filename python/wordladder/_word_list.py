"""The questions that can be asked about one version of a list."""

import functools
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._columns import Column, batches, check_number, check_word
from ._connection import Connection
from ._endpoint import Credentials, Endpoint
from .v1 import wordladder_pb2 as pb
from .v1.wordladder_pb2_grpc import WordLadderServiceStub

Request = TypeVar("Request")
Response = TypeVar("Response")

_ROWS = 50_000
_MATRIX_CELLS = 1 << 24
# The server works on this many calls while Python builds the next and reads the last.
_CALLS_IN_FLIGHT = 3


class WordList:
    """One version of a list. If the list is changed, calls fail with "VERSION_MISMATCH".

    It pickles as its server's address, the paths of its credentials and its version, so Dask, Ray
    and Spark can send it to their workers. Each worker reads those files for itself.

    A length counts a ladder's words, and is 0 if there is none. `avoid` and `max_rarity` leave
    words out of the list for one call.
    """

    def __init__(
        self, endpoint: Endpoint, name: str, version: str, connection: Connection | None = None
    ) -> None:
        self.name, self.version = name, version
        self._endpoint, self._pinned = endpoint, f"{name}@{version}"
        self._connection = connection

    def _connect(self) -> Connection:
        # The files are not read before a call, since a scheduler unpickles a list but lacks them.
        if self._connection is None:
            credentials = self._endpoint.read_credentials()
            self._connection = _shared_connection(self._endpoint, credentials, os.getpid())
        return self._connection

    def __reduce__(self) -> tuple[type["WordList"], tuple[Endpoint, str, str]]:
        return WordList, (self._endpoint, self.name, self.version)

    def __repr__(self) -> str:
        return f"<WordList {self._pinned} at {self._endpoint.address}>"

    def ladder(
        self, begin: str, end: str, *, avoid: Iterable[str] = (), max_rarity: int | None = None
    ) -> list[str]:
        """The alphabetically first of the shortest ladders, or [] if there is none."""
        check_word("begin", begin)
        check_word("end", end)
        return self.ladders([begin], [end], avoid=avoid, max_rarity=max_rarity)[0]

    def ladders(
        self,
        begins: Iterable[str],
        ends: Iterable[str],
        *,
        avoid: Iterable[str] = (),
        max_rarity: int | None = None,
    ) -> list[list[str]]:
        """The ladder from each begin to the end beside it."""
        ladders: list[list[str]] = []
        for part in self._pairs(begins, ends, _options(pb.DETAIL_LADDER, avoid, max_rarity)):
            words = iter(part.ladder_words[:])
            ladders += (list(itertools.islice(words, length)) for length in part.ladder_lengths)
        return ladders

    def lengths(
        self,
        begins: Iterable[str],
        ends: Iterable[str],
        *,
        avoid: Iterable[str] = (),
        max_rarity: int | None = None,
    ) -> NDArray[np.int32]:
        """The length of the shortest ladder from each begin to the end beside it."""
        parts = self._pairs(begins, ends, _options(pb.DETAIL_LENGTH, avoid, max_rarity))
        return _joined((part.ladder_lengths for part in parts), np.int32)

    def matrix(
        self,
        begins: Iterable[str],
        ends: Iterable[str],
        *,
        avoid: Iterable[str] = (),
        max_rarity: int | None = None,
    ) -> NDArray[np.int32]:
        """The lengths from every begin to every end, with a row for each begin."""
        rows, columns = Column("begins", begins), Column("ends", ends)
        options = _options(pb.DETAIL_LENGTH, avoid, max_rarity)
        matrix, left = np.zeros((len(rows.words), len(columns.words)), np.int32), 0
        for block in batches(
            lambda at: pb.SolvePackedRequest(ends=columns.words[at]), _ROWS, columns
        ):
            width, top = len(block.ends), 0
            shared = pb.SolvePackedRequest(
                word_list=self._pinned, ends=block.ends, matrix=True, options=options
            )
            height = min(_ROWS, _MATRIX_CELLS // width)
            requests = batches(
                lambda at: pb.SolvePackedRequest(begins=rows.words[at]), height, rows
            )
            for parts in _pipelined(
                self._connect(), lambda stub: stub.SolvePacked, requests, shared
            ):
                band = _joined((part.ladder_lengths for part in parts), np.int32).reshape(-1, width)
                matrix[top : top + len(band), left : left + width] = band
                top += len(band)
            left += width
        return matrix

    def measure(
        self, words: Iterable[str] | None = None, max_ladder_length: int = 0
    ) -> dict[str, NDArray[Any]]:
        """Columns for `pandas.DataFrame`, with a row for each of `words`, or for each listed word.

        They are `word`, `neighbor_count`, `reach_count`, `longest_length` and `mean_moves`, whose
        inverse is closeness, and which is NaN for a word that reaches none. A `max_ladder_length`
        of 2 looks only at neighbors, and is far quicker.
        """
        limit = check_number("max_ladder_length", max_ladder_length)
        shared = pb.MeasureWordsRequest(word_list=self._pinned, max_ladder_length=limit)
        given = Column("words", () if words is None else words)
        requests = batches(lambda at: pb.MeasureWordsRequest(words=given.words[at]), _ROWS, given)
        if words is None:
            requests = iter([pb.MeasureWordsRequest(all_words=True)])
        calls = _pipelined(self._connect(), lambda stub: stub.MeasureWords, requests, shared)
        parts = list(itertools.chain.from_iterable(calls))
        reach = _joined((part.reach_counts for part in parts), np.int64)
        moves = _joined((part.move_sums for part in parts), np.int64)
        return {
            "word": np.array(
                given.words or [word for part in parts for word in part.words], object
            ),
            "neighbor_count": _joined((part.neighbor_counts for part in parts), np.int64),
            "reach_count": reach,
            "longest_length": _joined((part.longest_lengths for part in parts), np.int64),
            "mean_moves": moves / np.where(reach > 0, reach, np.nan),
        }

    def graph(self) -> tuple[list[str], NDArray[np.int32]]:
        """The words, and an array with a row of two positions among them for each edge."""
        request = pb.ExportGraphRequest(word_list=self._pinned)
        (parts,) = _pipelined(self._connect(), lambda stub: stub.ExportGraph, [request], request)
        sources = _joined((part.edge_sources for part in parts), np.int32)
        targets = _joined((part.edge_targets for part in parts), np.int32)
        return [word for part in parts for word in part.words], np.column_stack([sources, targets])

    def _pairs(
        self, begins: Iterable[str], ends: Iterable[str], options: pb.SolveOptions
    ) -> Iterator[pb.SolvePackedResponse]:
        a, b = Column("begins", begins), Column("ends", ends)
        if len(a.words) != len(b.words):
            raise ValueError(f"there are {len(a.words)} begins and {len(b.words)} ends")
        requests = batches(
            lambda at: pb.SolvePackedRequest(begins=a.words[at], ends=b.words[at]), _ROWS, a, b
        )
        shared = pb.SolvePackedRequest(word_list=self._pinned, options=options)
        calls = _pipelined(self._connect(), lambda stub: stub.SolvePacked, requests, shared)
        return itertools.chain.from_iterable(calls)


@functools.lru_cache(maxsize=16)
def _shared_connection(endpoint: Endpoint, credentials: Credentials, _process: int) -> Connection:
    """A worker unpickles a list for each task, and connects anew only if the credentials change."""
    return Connection(endpoint, credentials)


def _options(
    detail: "pb.Detail.ValueType", avoid: Iterable[str], max_rarity: int | None
) -> pb.SolveOptions:
    column = Column("avoid", avoid)
    column.check()
    rarity = None if max_rarity is None else check_number("max_rarity", max_rarity)
    return pb.SolveOptions(
        detail=detail, filter=pb.WordFilter(avoid=column.words, max_rarity=rarity)
    )


def _joined(parts: Iterable[Iterable[int]], dtype: Any) -> NDArray[Any]:  # noqa: ANN401
    return np.concatenate([np.zeros(0, dtype), *(np.array(part, dtype) for part in parts)])


def _pipelined(
    connection: Connection,
    method: Callable[[WordLadderServiceStub], Callable[[Request], Iterator[Response]]],
    requests: Iterable[Request],
    shared: Request,
) -> Iterator[list[Response]]:
    """Adds the fields of `shared` to each request, and gives each one's responses, in order."""
    calls: deque[tuple[Any, Any]] = deque()

    def read_first(stub: WordLadderServiceStub) -> list[Response]:
        request, call = calls[0]
        if call is None:
            calls[0] = request, (call := method(stub)(request))
        try:
            return list(call)
        except Exception:
            calls[0] = request, None
            raise

    try:
        waiting: Iterator[Any] = iter(requests)
        while True:
            for request in itertools.islice(waiting, _CALLS_IN_FLIGHT - len(calls)):
                request.MergeFrom(shared)
                calls.append((request, method(connection.bare_stub)(request)))
            if not calls:
                return
            responses = connection.retrying(read_first)
            calls.popleft()
            yield responses
    finally:
        # This stops the server's work after Ctrl-C or an error.
        for _, call in calls:
            if call is not None:
                call.cancel()
