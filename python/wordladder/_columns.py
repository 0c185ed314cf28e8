"""Checks arguments, and cuts columns of words into requests that fit a message."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, TypeVar

from google.protobuf.message import Message

M = TypeVar("M", bound=Message)
T = TypeVar("T")

# Three quarters of a message's 4 MiB are left for a matrix's other side and the words to avoid.
_MAX_BYTES = 1 << 20


class Column:
    """The words of one argument. To save time, they are checked only if a request fails."""

    def __init__(self, name: str, words: Iterable[str]) -> None:
        self.name, self.words = name, to_list(name, "words", words)
        self.index = _pandas_index(words)

    def check(self) -> list[str]:
        for position, word in enumerate(self.words):
            check_word(f"{self.name}[{position}]", word)
        return self.words


def to_list(name: str, kind: str, column: Iterable[T]) -> list[T]:
    """Gives a column's plain Python values. Iterating over Arrow's would give its own scalars."""
    if isinstance(column, list):
        return column
    is_flat = isinstance(column, Iterable) and getattr(column, "ndim", 1) == 1
    if isinstance(column, str | bytes) or not is_flat:
        raise TypeError(f"{name} must be a column of {kind}, not {type(column).__name__}")
    convert = getattr(column, "to_pylist", None) or getattr(column, "tolist", None)
    return convert() if convert else list(column)


def _pandas_index(column: object) -> Any:  # noqa: ANN401
    """The index of a pandas series, or None for any other column."""
    index = getattr(column, "index", None)
    return index if hasattr(index, "equals") else None


def check_word(name: str, word: str) -> str:
    if not isinstance(word, str):
        raise TypeError(f"{name} must be a string, not {word!r:.40}") from None
    try:
        word.encode()
    except UnicodeEncodeError:
        raise ValueError(f"{name} is not valid Unicode: {word!r:.40}") from None
    return word


def check_number(name: str, number: int, bits: int = 32) -> int:
    try:
        number = operator.index(number)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {number!r:.40}") from None
    if not 0 <= number < 1 << bits:
        raise ValueError(f"{name} must be from 0 to 2**{bits} - 1, not {number}")
    return number


def check_optional(name: str, number: int | None) -> int | None:
    return None if number is None else check_number(name, number)


def rated_words(
    name: str, words: Iterable[str], rarities: Iterable[int] | None
) -> tuple[Column, list[int]]:
    """A dict's numbers could be rarities or frequencies, so they are neither used nor dropped."""
    if isinstance(words, Mapping) and isinstance(words.get("words"), list):
        raise TypeError(f'{name} is a whole document; pass its "words", and any "rarities"')
    column = Column(name, words)
    if rarities is None:
        if isinstance(words, Mapping) and any(isinstance(it, Real) for it in words.values()):
            raise TypeError(f"{name} is a dict of numbers; pass list(d), and rarities=d.values()")
        return column, []
    if isinstance(rarities, Mapping):
        raise TypeError(f"rarities must be a column in the order of {name}, not a dict")
    numbers = to_list("rarities", "numbers", rarities)
    if len(numbers) != len(column.words):
        raise ValueError(f"there are {len(column.words)} words and {len(numbers)} rarities")
    index = _pandas_index(rarities)
    if index is not None and not _labels_each_row(index, column):
        raise _misaligned("rarities", column)
    return column, [check_number(f"rarities[{at}]", it) for at, it in enumerate(numbers)]


def paired_words(begins: Iterable[str], ends: Iterable[str]) -> tuple[Column, Column]:
    """Two series may be any rows of a table, such as s[:-1] and s[1:]. So only an index that would
    pair the same rows in another way is refused."""
    a, b = Column("begins", begins), Column("ends", ends)
    if len(a.words) != len(b.words):
        raise ValueError(f"there are {len(a.words)} begins and {len(b.words)} ends")
    for series, beside in (b, a), (a, b):
        if series.index is None or _labels_each_row(series.index, beside):
            continue
        labels = set(series.index)
        if labels == set(beside.words) or beside.index is not None and labels == set(beside.index):
            raise _misaligned(series.name, beside)
    return a, b


def _labels_each_row(index: Any, beside: Column) -> bool:  # noqa: ANN401
    """Whether to pair a series with a column by position agrees with the series' index. That is the
    column's own index, or its words, or row numbers if the column has no index."""
    agrees = index.dtype.kind in "iu" if beside.index is None else index.equals(beside.index)
    return bool(agrees or index.tolist() == beside.words)


def _misaligned(name: str, beside: Column) -> ValueError:
    return ValueError(
        f"{name} is a series whose index does not match {beside.name}; align it with .loc[...], "
        f"or pass {name}.to_numpy() to pair the two by position"
    )


def batches(build: Callable[[slice], M], rows: int, *columns: Column) -> Iterator[M]:
    """Builds a request for each run of `rows` rows of the columns, or of fewer if they are long."""

    def within_limit(start: int, stop: int) -> Iterator[M]:
        try:
            request = build(slice(start, stop))
        except (TypeError, ValueError):
            for column in columns:
                column.check()
            raise
        if request.ByteSize() <= _MAX_BYTES or stop - start == 1:
            yield request
        else:
            yield from within_limit(start, (start + stop) // 2)
            yield from within_limit((start + stop) // 2, stop)

    count = len(columns[0].words)
    for start in range(0, count, rows):
        yield from within_limit(start, min(start + rows, count))
