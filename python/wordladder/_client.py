"""A connection to a server, and the two ways to get one."""

import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Self

from . import _private_server
from ._columns import Column, batches, check_number, check_word, to_list
from ._connection import Connection
from ._endpoint import Endpoint, check_token
from ._word_list import WordList
from .v1 import wordladder_pb2 as pb

File = str | os.PathLike[str] | None

_WORDS_PER_PART = 20_000


class Client:
    """Finds and registers lists. `stub` makes every other call, and raises gRPC's own errors."""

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

    def word_list(self, name: str) -> WordList:
        """The present version of a list, or with "name@version", that version."""
        check_word("name", name)
        request = pb.GetWordListRequest(name=name)
        found = self._connection.retrying(lambda stub: stub.GetWordList(request)).word_list
        return WordList(self._endpoint, found.name, found.version, self._connection)

    def register(
        self,
        name: str,
        words: Iterable[str],
        *,
        rarities: Iterable[int] | None = None,
        replace: bool = False,
        add_or_drop_letter: bool = False,
        anagram: bool = False,
        keep_case: bool = False,
        strip_accents: bool = False,
        letters: Iterable[str] = (),
        folds: Mapping[str, str] | None = None,
        turkic_case: bool = False,
        separator: str = "",
    ) -> WordList:
        """Uploads a list. The keywords are the fields of the contract's `Rules` and `Alphabet`."""
        check_word("name", name)
        check_word("separator", separator)
        column, digraphs = Column("words", words), Column("letters", letters)
        digraphs.check()
        numbered = enumerate(() if rarities is None else to_list("rarities", "numbers", rarities))
        rated = [check_number(f"rarities[{at}]", rarity) for at, rarity in numbered]
        if rarities is not None and len(rated) != len(column.words):
            raise ValueError(f"there are {len(column.words)} words and {len(rated)} rarities")
        first = pb.RegisterWordListRequest(
            name=name,
            replace=replace,
            rules=pb.Rules(
                add_or_drop_letter=add_or_drop_letter,
                anagram=anagram,
                keep_case=keep_case,
                strip_accents=strip_accents,
            ),
            alphabet=pb.Alphabet(
                letters=digraphs.words, folds=folds, turkic_case=turkic_case, separator=separator
            ),
        )

        def part(at: slice) -> pb.RegisterWordListRequest:
            return pb.RegisterWordListRequest(words=column.words[at], rarities=rated[at])

        # The parts are built first, because gRPC would hide an error that they raised.
        parts = [
            first,
            *batches(part, _WORDS_PER_PART, column),
            pb.RegisterWordListRequest(commit=True),
        ]
        made = self._connection.retrying(lambda stub: stub.RegisterWordList(iter(parts))).word_list
        return WordList(self._endpoint, made.name, made.version, self._connection)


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
