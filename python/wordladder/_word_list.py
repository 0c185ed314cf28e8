"""The questions that can be asked about a list."""

import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from . import _changes, _job
from ._columns import (
    Column,
    batches,
    check_number,
    check_optional,
    check_word,
    paired_words,
    rated_words,
)
from ._connection import Connection, Error
from ._endpoint import Credentials, Endpoint
from .v1 import wordladder_pb2 as pb
from .v1.wordladder_pb2_grpc import WordLadderServiceStub

M = TypeVar("M", bound=Message)
T = TypeVar("T")

_PAIRS = 50_000
# These are the server's limits on the words of a column, and on the ladders of an answer.
_MAX_WORDS = 100_000
_MAX_LADDERS = 10_000
# Stands for the version of a list that the server could not load. No list ever has this version.
UNLOADED = "unloaded"


class Found(list[T]):
    """What a bounded search found. `exhausted` says that there is nothing more to find."""

    def __init__(self, found: Iterable[T] = (), exhausted: bool = False) -> None:
        super().__init__(found)
        self.exhausted = exhausted


class WordList:
    """A list on a server. No call mixes two of its versions.

    Unless it follows its name, it is one version, and a call that starts after the list has
    changed fails with "VERSION_MISMATCH".

    It pickles as its server's address, the paths of its credentials and its version, so Dask, Ray
    and Spark can send it to their workers. Each worker reads those files for itself.

    `changes` is what the edit that gave this list did, if it had `list_changes`, and else None.

    A length counts a ladder's words, and is 0 if there is none. `avoid` and `max_rarity` leave
    words out of the list for one call. Other keywords are the contract's fields of those names.
    """

    def __init__(
        self, endpoint: Endpoint, name: str, version: str, connection: Connection | None = None
    ) -> None:
        # A list that follows its name has the version "".
        self.name, self._version = name, version
        self._endpoint, self._reference = endpoint, _job.reference(name, version)
        self._connection = connection
        self.changes: list[pb.WordChange] | None = None

    def __reduce__(self) -> tuple[type["WordList"], tuple[Endpoint, str, str], dict[str, Any]]:
        return WordList, (self._endpoint, self.name, self._version), {"changes": self.changes}

    def __repr__(self) -> str:
        return f"<WordList {self._reference} at {self._endpoint.address}>"

    def __contains__(self, word: str) -> bool:
        return bool(self.ladder(check_word("word", word), word))

    @property
    def version(self) -> str:
        """The list's version, or "" if the server could not load it. A list that follows its name
        asks the server for the present one."""
        return "" if self._version == UNLOADED else self._version or self.info().version

    def info(self) -> pb.WordList:
        """The server's description of the list, with its `word_count` and its `rules`."""
        request = pb.GetWordListRequest(name=self._reference)
        return self._call(lambda stub: stub.GetWordList(request)).word_list

    def export(self) -> dict[str, int]:
        """Every word, or every kept spelling, with its rarity, in alphabetical order."""
        request = pb.ExportWordListRequest(name=self._reference)
        parts = self._call(lambda stub: _read_all(stub.ExportWordList(request)))
        return {
            word: it for part in parts for word, it in zip(part.words, part.rarities, strict=True)
        }

    def edit(
        self,
        *,
        add: Iterable[str] = (),
        remove: Iterable[str] = (),
        remove_spellings: Iterable[str] = (),
        rarities: Iterable[int] | None = None,
        max_rarity: int | None = None,
        save_as: str | None = None,
        replace: bool = False,
        list_changes: bool = False,
    ) -> "WordList":
        """Changes the list, or a copy named `save_as`, and gives the result at its version.

        It removes `remove`, `remove_spellings` and the words over `max_rarity`, and then adds `add`
        with `rarities`. With `list_changes`, the result has `changes`, which `revert` undoes.
        """
        if save_as == "":
            raise ValueError("save_as is empty; leave it out to edit the list in place")
        added, rated = rated_words("add", add, rarities)
        request = pb.EditWordListRequest(
            word_list=self._reference,
            add=added.check(),
            remove=Column("remove", remove).check(),
            remove_spellings=Column("remove_spellings", remove_spellings).check(),
            rarities=rated,
            max_rarity=check_optional("max_rarity", max_rarity),
            save_as="" if save_as is None else check_word("save_as", save_as),
            replace=replace,
            list_changes=list_changes,
        )
        if request.remove_spellings and not self.info().rules.keep_spellings:
            # Here `remove` means the same, and an older server knows only that.
            request.remove.extend(request.remove_spellings)
            del request.remove_spellings[:]
        if list_changes:
            response = _changes.edit_and_list(self._connect(), request, self.info())
        else:
            response = self._call(lambda stub: stub.EditWordList(request))
        made = response.word_list
        edited = WordList(self._endpoint, made.name, made.version, self._connection)
        edited.changes = response.changes[:] if list_changes else None
        return edited

    def revert(self, changes: Iterable[pb.WordChange]) -> "WordList":
        """Undoes the `changes` of one edit, or of several in their order, and gives the result.

        Later edits of other words stay. If one of these words has changed again, it raises
        ValueError and undoes nothing.
        """
        if changes is None:
            raise TypeError("changes is None; only an edit with list_changes=True has them")
        before = _changes.rarities_before(changes, self.export())
        listed = {word: rarity for word, rarity in before.items() if rarity is not None}
        unlisted = [word for word in before if word not in listed]
        return self.edit(add=list(listed), rarities=listed.values(), remove_spellings=unlisted)

    def neighbors(
        self, word: str, *, avoid: Iterable[str] = (), max_rarity: int | None = None
    ) -> list[str]:
        """The listed words that are one move from `word`, in alphabetical order."""
        reached = self.explore(word, max_ladder_length=2, avoid=avoid, max_rarity=max_rarity)
        return [neighbor for neighbor, length in reached.items() if length == 2]

    def explore(
        self,
        word: str,
        *,
        max_ladder_length: int = 0,
        avoid: Iterable[str] = (),
        max_rarity: int | None = None,
    ) -> dict[str, int]:
        """Every word within reach, nearest first, with the length of the shortest ladder to it."""
        request = pb.ExploreRequest(
            word_list=self._reference,
            word=check_word("word", word),
            max_ladder_length=check_number("max_ladder_length", max_ladder_length),
            filter=_filter(avoid, max_rarity),
        )
        parts = self._call(lambda stub: _read_all(stub.Explore(request)))
        return {reached: part.ladder_length for part in parts for reached in part.words}

    def ladder(
        self,
        begin: str,
        end: str,
        *,
        prefer_common: bool = False,
        allow_longer: bool = False,
        avoid: Iterable[str] = (),
        max_rarity: int | None = None,
    ) -> list[str]:
        """The alphabetically first of the shortest ladders, or [] if there is none.

        `prefer_common` picks the one with the most common words, and with `allow_longer`, it picks
        among ladders of any length.
        """
        request = pb.SolvePackedRequest(
            word_list=self._reference,
            begins=[check_word("begin", begin)],
            ends=[check_word("end", end)],
            options=pb.SolveOptions(
                prefer_common=prefer_common,
                allow_longer=allow_longer,
                filter=_filter(avoid, max_rarity),
            ),
        )
        return self._call(lambda stub: _read_all(stub.SolvePacked(request)))[0].ladder_words[:]

    def all_ladders(
        self,
        begin: str,
        end: str,
        *,
        max_ladders: int | None = None,
        avoid: Iterable[str] = (),
        max_rarity: int | None = None,
    ) -> Found[list[str]]:
        """Every shortest ladder in alphabetical order, or at most `max_ladders` of them.

        Without `max_ladders`, it fails with "LIMIT_EXCEEDED" if they do not all fit in an answer.
        """
        options = pb.SolveOptions(
            detail=pb.DETAIL_ALL_LADDERS,
            max_ladders=check_optional("max_ladders", max_ladders) or _MAX_LADDERS,
            filter=_filter(avoid, max_rarity),
        )
        query = pb.Query(begin=check_word("begin", begin), end=check_word("end", end))
        request = pb.SolveRequest(word_list=self._reference, queries=[query], options=options)
        (answer,) = self._call(lambda stub: stub.Solve(request)).answers
        if answer.truncated and not max_ladders:
            problem = f"{answer.shortest_count} ladders do not fit in an answer; pass max_ladders"
            raise Error(problem, "LIMIT_EXCEEDED")
        return Found((ladder.words[:] for ladder in answer.all_ladders), not answer.truncated)

    def fill(
        self,
        words: Iterable[str],
        *,
        max_ladders: int = 100,
        avoid: Iterable[str] = (),
        max_rarity: int | None = None,
    ) -> Found[list[str]]:
        """The first ways to fill in a ladder that has "" for each blank, with no word twice."""
        request = pb.FillLadderRequest(
            word_list=self._reference,
            words=Column("words", words).check(),
            max_ladders=check_number("max_ladders", max_ladders),
            filter=_filter(avoid, max_rarity),
        )
        found = self._call(lambda stub: stub.FillLadder(request))
        if not found.ladders and "_" in request.words and "_" not in self:
            raise ValueError('"_" is not in the list; write "" for a blank')
        return Found((ladder.words[:] for ladder in found.ladders), found.exhausted)

    def check(
        self,
        words: Iterable[str],
        end: str,
        *,
        max_solution_rarity: int | None = None,
        avoid: Iterable[str] = (),
        max_rarity: int | None = None,
    ) -> pb.CheckLadderResponse:
        """The verdict, par and hints for a player's words, which start with the puzzle's begin."""
        request = pb.CheckLadderRequest(
            word_list=self._reference,
            words=Column("words", words).check(),
            end=check_word("end", end),
            max_solution_rarity=check_optional("max_solution_rarity", max_solution_rarity),
            filter=_filter(avoid, max_rarity),
        )
        return self._call(lambda stub: stub.CheckLadder(request))

    def puzzles(
        self,
        ladder_length: int,
        *,
        count: int = 1,
        letters: int = 0,
        seed: int = 0,
        end: str | None = None,
        max_solution_rarity: int | None = None,
        max_shortest_count: int = 0,
        min_detour: int = 0,
        distinct_words: bool = False,
        used_words: Iterable[str] = (),
        pick_from: Iterable[str] | None = None,
        avoid: Iterable[str] = (),
        max_rarity: int | None = None,
    ) -> Found[pb.Puzzle]:
        """Up to `count` puzzles. The same `seed` gives the same ones, so change it for others."""
        request = pb.GeneratePuzzlesRequest(
            word_list=self._reference,
            ladder_length=check_number("ladder_length", ladder_length),
            count=check_number("count", count),
            letters=check_number("letters", letters),
            seed=check_number("seed", seed, bits=64),
            end="" if end is None else check_word("end", end),
            max_solution_rarity=check_optional("max_solution_rarity", max_solution_rarity),
            max_shortest_count=check_number("max_shortest_count", max_shortest_count),
            min_detour=check_number("min_detour", min_detour),
            distinct_words=distinct_words,
            used_words=Column("used_words", used_words).check(),
            pick_from=() if pick_from is None else Column("pick_from", pick_from).check(),
            filter=_filter(avoid, max_rarity),
        )
        if pick_from is not None and not request.pick_from:
            raise ValueError("pick_from is empty; leave it out to pick from every word")
        found = self._call(lambda stub: stub.GeneratePuzzles(request))
        return Found(found.puzzles, found.exhausted)

    def ladders(
        self,
        begins: Iterable[str],
        ends: Iterable[str],
        *,
        prefer_common: bool = False,
        allow_longer: bool = False,
        avoid: Iterable[str] = (),
        max_rarity: int | None = None,
    ) -> list[list[str]]:
        """The `ladder` from each begin to the end beside it."""
        options = pb.SolveOptions(
            prefer_common=prefer_common,
            allow_longer=allow_longer,
            filter=_filter(avoid, max_rarity),
        )
        return self._pairs(begins, ends, options, _ladders)

    def lengths(
        self,
        begins: Iterable[str],
        ends: Iterable[str],
        *,
        avoid: Iterable[str] = (),
        max_rarity: int | None = None,
    ) -> NDArray[np.int32]:
        """The length of the shortest ladder from each begin to the end beside it."""
        options = pb.SolveOptions(detail=pb.DETAIL_LENGTH, filter=_filter(avoid, max_rarity))
        return self._pairs(begins, ends, options, _lengths)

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
        options = pb.SolveOptions(detail=pb.DETAIL_LENGTH, filter=_filter(avoid, max_rarity))
        shared = pb.SolvePackedRequest(matrix=True, options=options)
        matrix = np.zeros((len(rows.words), len(columns.words)), np.int32)

        def work(job: _job.Job) -> NDArray[np.int32]:
            blocks = _requests(shared, _MAX_WORDS, columns)
            requests = (it for block in blocks for it in _requests(block, _MAX_WORDS, rows))
            top = left = 0
            for band in job.calls("SolvePacked", requests, _whole_rows):
                height, width = band.shape
                matrix[top : top + height, left : left + width] = band
                top += height
                if top == len(matrix):
                    top, left = 0, left + width
            return matrix

        return self._run(work)

    def measure(
        self, words: Iterable[str] | None = None, max_ladder_length: int = 0
    ) -> dict[str, NDArray[Any]]:
        """Columns for `pandas.DataFrame`, with a row for each of `words`, or for each listed word.

        They are `word`, `neighbor_count`, `reach_count`, `longest_length` and `mean_moves`, whose
        inverse is closeness, and which is NaN for a word that reaches none. A `max_ladder_length`
        of 2 looks only at neighbors, and is far quicker.
        """
        limit = check_number("max_ladder_length", max_ladder_length)
        shared = pb.MeasureWordsRequest(all_words=words is None, max_ladder_length=limit)
        given = Column("words", () if words is None else words)

        def work(job: _job.Job) -> list[pb.MeasureWordsResponse]:
            requests = [shared] if words is None else _requests(shared, _MAX_WORDS, given)
            return list(job.calls("MeasureWords", requests))

        parts = self._run(work)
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

    def analyze(
        self, *, letters: int = 0, find_longest: bool = False
    ) -> pb.AnalyzeWordListResponse:
        """Counts the words, edges and components. `find_longest` adds the longest ladder."""
        request = pb.AnalyzeWordListRequest(
            word_list=self._reference,
            letters=check_number("letters", letters),
            find_longest=find_longest,
        )
        return self._call(lambda stub: stub.AnalyzeWordList(request))

    def graph(self, *, letters: int = 0) -> tuple[list[str], NDArray[np.int32]]:
        """The words, and an array with a row of two positions among them for each edge.

        With `letters`, it has only the words of that many letters.
        """
        request = pb.ExportGraphRequest(
            word_list=self._reference, letters=check_number("letters", letters)
        )
        parts = self._call(lambda stub: _read_all(stub.ExportGraph(request)))
        sources = _joined((part.edge_sources for part in parts), np.int32)
        targets = _joined((part.edge_targets for part in parts), np.int32)
        return [word for part in parts for word in part.words], np.column_stack([sources, targets])

    def _pairs(
        self,
        begins: Iterable[str],
        ends: Iterable[str],
        options: pb.SolveOptions,
        collect: Callable[[Iterator[Any]], T],
    ) -> T:
        a, b = paired_words(begins, ends)
        if len(a.words) <= _PAIRS:
            # One call keeps its version too, and starts sooner than a stream.
            packed = _requests(pb.SolvePackedRequest(options=options), _PAIRS, a, b)
            if len(first := list(itertools.islice(packed, 2))) < 2:
                return self._run(lambda job: collect(job.calls("SolvePacked", first)))
        shared = pb.SolveStreamRequest(options=options)
        return self._run(lambda job: collect(job.streams(_requests(shared, _PAIRS, a, b))))

    def _call(self, attempt: Callable[[WordLadderServiceStub], T]) -> T:
        return self._connect().retrying(attempt)

    def _run(self, work: Callable[[_job.Job], T]) -> T:
        return _job.run(self._connect(), self.name, self._version, work)

    def _connect(self) -> Connection:
        # The files are not read before a call, since a scheduler unpickles a list but lacks them.
        if self._connection is None:
            credentials = self._endpoint.read_credentials()
            self._connection = _shared_connection(self._endpoint, credentials, os.getpid())
        return self._connection


@functools.lru_cache(maxsize=16)
def _shared_connection(endpoint: Endpoint, credentials: Credentials, _process: int) -> Connection:
    """A worker unpickles a list for each task, and connects anew only if the credentials change."""
    return Connection(endpoint, credentials)


def _filter(avoid: Iterable[str], max_rarity: int | None) -> pb.WordFilter:
    rarity = check_optional("max_rarity", max_rarity)
    return pb.WordFilter(avoid=Column("avoid", avoid).check(), max_rarity=rarity)


def _requests(shared: M, rows: int, *columns: Column) -> Iterator[M]:
    """Copies of `shared`, each with a run of every column in the field of that column's name."""

    def build(at: slice) -> M:
        return type(shared)(**{column.name: column.words[at] for column in columns})

    for request in batches(build, rows, *columns):
        request.MergeFrom(shared)
        yield request


def _read_all(call: Iterator[T]) -> list[T]:
    try:
        return list(call)
    finally:
        # This stops the server's work after Ctrl-C.
        call.cancel()  # type: ignore[attr-defined]


def _whole_rows(
    request: pb.SolvePackedRequest, parts: Iterator[pb.SolvePackedResponse]
) -> Iterator[NDArray[np.int32]]:
    """Gives a matrix's rows as they come, and leaves in the request only those still to come."""
    width, cells = len(request.ends), np.zeros(0, np.int32)
    for part in parts:
        cells = np.concatenate([cells, np.array(part.ladder_lengths, np.int32)])
        if height := len(cells) // width:
            del request.begins[:height]
            yield cells[: height * width].reshape(height, width)
            cells = cells[height * width :]


def _ladders(parts: Iterator[pb.SolvePackedResponse]) -> list[list[str]]:
    ladders: list[list[str]] = []
    for part in parts:
        words = iter(part.ladder_words[:])
        ladders += (list(itertools.islice(words, length)) for length in part.ladder_lengths)
    return ladders


def _lengths(parts: Iterator[pb.SolvePackedResponse]) -> NDArray[np.int32]:
    return _joined((part.ladder_lengths for part in parts), np.int32)


def _joined(parts: Iterable[Iterable[int]], dtype: Any) -> NDArray[Any]:  # noqa: ANN401
    return np.concatenate([np.zeros(0, dtype), *(np.array(part, dtype) for part in parts)])
