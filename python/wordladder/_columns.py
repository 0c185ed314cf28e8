"""Checks columns of words, and cuts them into requests that fit a message."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from google.protobuf.message import Message

M = TypeVar("M", bound=Message)
T = TypeVar("T")

# Three quarters of a message's 4 MiB are left for a matrix's other side and the words to avoid.
_MAX_BYTES = 1 << 20


class Column:
    """The words of one argument. To save time, they are checked only if a request fails."""

    def __init__(self, name: str, words: Iterable[str]) -> None:
        self.name, self.words = name, to_list(name, "words", words)

    def check(self) -> None:
        for position, word in enumerate(self.words):
            check_word(f"{self.name}[{position}]", word)


def to_list(name: str, kind: str, column: Iterable[T]) -> list[T]:
    """Gives a column's plain Python values. Iterating over Arrow's would give its own scalars."""
    is_flat = isinstance(column, Iterable) and getattr(column, "ndim", 1) == 1
    if isinstance(column, str | bytes) or not is_flat:
        raise TypeError(f"{name} must be a column of {kind}, not {type(column).__name__}")
    convert = getattr(column, "to_pylist", None) or getattr(column, "tolist", None)
    return convert() if convert else list(column)


def check_word(name: str, word: str) -> None:
    if not isinstance(word, str):
        raise TypeError(f"{name} must be a string, not {word!r:.40}") from None
    try:
        word.encode()
    except UnicodeEncodeError:
        raise ValueError(f"{name} is not valid Unicode: {word!r:.40}") from None


def check_number(name: str, number: int) -> int:
    try:
        number = operator.index(number)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {number!r:.40}") from None
    if not 0 <= number < 1 << 32:
        raise ValueError(f"{name} must be from 0 to 2**32 - 1, not {number}")
    return number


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
