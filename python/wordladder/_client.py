"""A connection to a server, and the two ways to get one."""

import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from . import _private_server
from ._columns import Column, batches, check_word, rated_words
from ._connection import Connection, Error
from ._endpoint import Endpoint, check_token
from ._word_list import UNLOADED, WordList
from .v1 import wordladder_pb2 as pb

File = str | os.PathLike[str] | None

_WORDS_PER_PART = 20_000


class Rules(TypedDict, total=False):
    """The keywords that say how a list is played, and what counts as one letter."""

    add_or_drop_letter: bool
    anagram: bool
    keep_case: bool
    strip_accents: bool
    keep_spellings: bool
    letters: Iterable[str]
    folds: Mapping[str, str] | None
    turkic_case: bool
    separator: str


class Client:
    """Finds, registers and deletes lists. `stub` makes raw calls, and raises gRPC's own errors."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.address = endpoint.address
        self._endpoint = endpoint
        self._connection = Connection(endpoint, endpoint.read_credentials())
        self.stub = self._connection.stub
        self._stop_server: Callable[[], object] = lambda: None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the connection, and ends the server if it is a private one."""
        self._connection.close()
        self._stop_server()

    def word_list(self, name: str, *, follow: bool = False) -> WordList:
        """The present version of a list, or with "name@version", that version.

        With `follow`, each call of the list takes the version that is present then.
        """
        request = pb.GetWordListRequest(name=check_word("name", name))
        if follow and "@" in name:
            raise ValueError(f"follow=True needs a name with no version, not {name!r}")
        found = self._connection.retrying(lambda stub: stub.GetWordList(request)).word_list
        return self._list(found.name, "" if follow else found.version)

    def word_lists(self) -> list[WordList]:
        """The present version of every list, by name.

        A list that is damaged, or does not fit in memory, has the version "". Its calls fail with
        that reason, and with "VERSION_MISMATCH" once it has been mended.
        """
        request = pb.ListWordListsRequest(page_size=1000)
        lists: list[WordList] = []
        while True:
            page = self._connection.retrying(lambda stub: stub.ListWordLists(request))
            lists += (self._list(it.name, it.version or UNLOADED) for it in page.word_lists)
            if not page.next_page_token:
                return lists
            request.page_token = page.next_page_token

    def delete(self, name: str) -> None:
        """Deletes a list, or with "name@version", only that version."""
        request = pb.DeleteWordListRequest(name=check_word("name", name))
        self._connection.retrying(lambda stub: stub.DeleteWordList(request))

    def solve(
        self, begin: str, end: str, words: Iterable[str], **rules: Unpack[Rules]
    ) -> list[str]:
        """A shortest ladder through `words`, which are not stored, or [] if there is none."""
        query = pb.Query(begin=check_word("begin", begin), end=check_word("end", end))
        inline = pb.InlineWordList(words=Column("words", words).check(), **_rules(**rules))
        request = pb.SolveRequest(queries=[query], inline_list=inline)
        if inline.rules.keep_spellings:
            self._connection.refuse_older_server("keep_spellings")
        (answer,) = self._connection.retrying(lambda stub: stub.Solve(request)).answers
        if answer.truncated:
            raise Error("the ladder is over 1 MiB", "LIMIT_EXCEEDED")
        return answer.ladder[:]

    def register(
        self,
        name: str,
        words: Iterable[str],
        *,
        rarities: Iterable[int] | None = None,
        replace: bool = False,
        **rules: Unpack[Rules],
    ) -> WordList:
        """Uploads a list. `rules` are the fields of the contract's `Rules` and `Alphabet`."""
        check_word("name", name)
        column, rated = rated_words("words", words, rarities)
        first = pb.RegisterWordListRequest(name=name, replace=replace, **_rules(**rules))

        def part(at: slice) -> pb.RegisterWordListRequest:
            return pb.RegisterWordListRequest(words=column.words[at], rarities=rated[at])

        # The parts are built first, because gRPC would hide an error that they raised.
        parts = [
            first,
            *batches(part, _WORDS_PER_PART, column),
            pb.RegisterWordListRequest(commit=True),
        ]
        if first.rules.keep_spellings:
            self._connection.refuse_older_server("keep_spellings")
        made = self._connection.retrying(lambda stub: stub.RegisterWordList(iter(parts))).word_list
        if first.rules.keep_spellings and not made.rules.keep_spellings:
            raise Error("an older replica stored the list without its spellings", "UNIMPLEMENTED")
        return self._list(made.name, made.version)

    def _list(self, name: str, version: str) -> WordList:
        return WordList(self._endpoint, name, version, self._connection)


def _rules(**given: Unpack[Rules]) -> dict[str, Any]:
    """Sorts the keywords into a request's `rules` and `alphabet`."""
    known = Rules.__annotations__
    if unknown := given.keys() - known:
        raise TypeError(f"unexpected keyword {min(unknown)!r}; the rules are {', '.join(known)}")
    check_word("separator", given.get("separator", ""))
    given["letters"] = Column("letters", given.get("letters", ())).check()
    moves = pb.Rules.DESCRIPTOR.fields_by_name
    return {
        "rules": {name: it for name, it in given.items() if name in moves},
        "alphabet": {name: it for name, it in given.items() if name not in moves},
    }


def local(*, workers: int | None = None, max_memory: int | str | None = None) -> Client:
    """Starts a private server, which stores nothing and ends with this process.

    It listens on loopback, and a random token keeps the machine's other users out. `workers` and
    `max_memory` are as for `wordladder serve`.
    """
    settings = {"workers": workers, "max-memory": max_memory}
    process, endpoint = _private_server.start(
        [f"--{flag}={it}" for flag, it in settings.items() if it is not None]
    )
    client = Client(endpoint)
    # The client's lists hold its stub too, so the server lasts for as long as any of them does.
    client._stop_server = weakref.finalize(client.stub, _private_server.stop, process, os.getpid())
    return client


def connect(
    address: str = "127.0.0.1:50051",
    *,
    token: str | None = None,
    token_file: File = None,
    tls_ca: File = None,
    tls_name: str | None = None,
    client_cert: File = None,
    client_key: File = None,
) -> Client:
    """Connects to "HOST:PORT", or to several replicas as "ipv4:ADDRESS:PORT,ADDRESS:PORT".

    It uses TLS if the address starts with "https://" or a PEM file is given. `tls_name` is the
    name in the server's certificate, if that is not the address's host. Several addresses need it.

    The token is the first line of `token_file`. A list from a client that was given the `token`
    itself cannot be pickled.
    """
    check_word("address", address)
    if token is not None and token_file is not None:
        raise ValueError("give token or token_file, not both")
    if (client_cert is None) != (client_key is None):
        raise ValueError("client_cert and client_key go together")
    endpoint = Endpoint(
        address.removeprefix("https://").removeprefix("http://").removesuffix("/"),
        token=None if token is None else check_token("token", token),
        token_file=_absolute(token_file),
        has_tls=address.startswith("https://") or any((tls_ca, client_cert, tls_name)),
        tls_name=tls_name,
        tls_ca=_absolute(tls_ca),
        client_key=_absolute(client_key),
        client_cert=_absolute(client_cert),
    )
    return Client(endpoint)


def _absolute(file: File) -> Path | None:
    """A worker may run in another folder. Links are not followed, since a secret's can change."""
    return Path(file).absolute() if file else None
