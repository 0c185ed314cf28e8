"""Runs a job of many requests on one version of a list, and resumes it if a call breaks."""

import contextlib
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import grpc

from ._connection import PAUSES, Connection, Error
from .v1 import wordladder_pb2 as pb

T = TypeVar("T")

# Turns a request's responses into parts of the result. If the call breaks, the request is sent
# again, so a reader that gives a part before the last response must cut it from the request.
Reader = Callable[[Any, Iterator[Any]], Iterator[Any]]

# The servers work on this many requests while Python builds the next and reads the last.
_LANES = 3
# Only this many jobs at once get more than one stream. A connection has room for 256, and jobs that
# each held some and waited for more would never end.
_SPARES = threading.Semaphore(32)


def run(connection: Connection, name: str, version: str, work: Callable[["Job"], T]) -> T:
    """With no `version`, the job takes the present one, and starts again if it loses that."""
    pauses = iter(PAUSES)
    while True:
        try:
            with contextlib.closing(Job(connection, name, version)) as job:
                return work(job)
        except Error as error:
            if version or error.reason != "VERSION_MISMATCH" or not (pause := next(pauses, 0)):
                raise
        time.sleep(pause)


def reference(name: str, version: str) -> str:
    """How a request names a list."""
    return f"{name}@{version}" if version else name


def _whole(_request: object, responses: Iterator[T]) -> Iterator[T]:
    """A reader that gives no response until it has them all."""
    yield from list(responses)


class Job:
    """The open calls of one job. If it is given no version, its first response sets one."""

    def __init__(self, connection: Connection, name: str, version: str) -> None:
        self.connection, self.name, self.version = connection, name, version
        self._lanes: list[_Lane] = []
        self._has_spares = False

    def close(self) -> None:
        """Stops the server's work after Ctrl-C or an error."""
        while self._lanes:
            self._lanes.pop().cancel()
        if self._has_spares:
            _SPARES.release()

    def calls(self, method: str, requests: Iterable[Any], read: Reader = _whole) -> Iterator[Any]:
        """Makes a call for each request. One that starts after an edit cannot have the version."""
        self._lanes = [_Lane(self, method, read) for _ in range(_LANES)]
        return _in_turn(self._lanes, requests)

    def streams(self, requests: Iterable[pb.SolveStreamRequest]) -> Iterator[Any]:
        """Sends the requests on streams, which hold the version whatever is edited."""
        self._has_spares = _SPARES.acquire(blocking=False)
        count = _LANES if self._has_spares else 1
        streams = [_Stream(self, "SolveStream", _whole) for _ in range(count)]
        self._lanes = [*streams]
        # An empty request binds a stream to its version.
        for stream in streams:
            stream.send(pb.SolveStreamRequest())
        list(streams[0].receive())
        for spare in streams[1:]:
            try:
                list(spare.receive())
            except Error:
                # An edit may have come since the first stream was bound. That one is enough.
                streams.remove(spare)
        yield from _in_turn(streams, requests)
        # The server would count a stream that is not left to end as cancelled.
        for call in [stream.end_requests() for stream in streams]:
            call.code()

    def checked(self, responses: Iterator[Any]) -> Iterator[Any]:
        for response in responses:
            self.version = self.version or response.version
            if response.version != self.version:
                raise Error(f"two versions of {self.name} answered one job", "VERSION_MISMATCH")
            yield response


def _in_turn(lanes: Iterable["_Lane"], requests: Iterable[Any]) -> Iterator[Any]:
    """Deals the requests out to the lanes, and gives the parts of their answers in order."""
    turns = deque(lanes)
    for request in requests:
        yield from turns[0].receive()
        turns[0].send(request)
        turns.rotate(-1)
    for lane in turns:
        yield from lane.receive()


class _Lane:
    """Has one request in flight at a time, and sends it again if its call breaks."""

    def __init__(self, job: Job, method: str, read: Reader) -> None:
        self._job, self._method, self._read = job, method, read
        self._call: Any = None
        self._parts: Iterator[Any] | None = iter(())

    def send(self, request: Any) -> Iterator[Any]:  # noqa: ANN401
        self._request = request
        request.word_list = reference(self._job.name, self._job.version)
        self._parts = self._read(request, self._job.checked(self._start()))
        return self._parts

    def receive(self) -> Iterator[Any]:
        while (part := self._job.connection.retrying(lambda _: self._next_part())) is not None:
            yield part

    def cancel(self) -> None:
        if self._call is not None:
            self._call.cancel()
        self._call = self._parts = None

    def _open(self, argument: object) -> None:
        self._call = getattr(self._job.connection.bare_stub, self._method)(argument)

    def _start(self) -> Iterator[Any]:
        self._open(self._request)
        return (response for response in self._call)

    def _next_part(self) -> object:
        try:
            return next(self._parts or self.send(self._request), None)
        except grpc.RpcError:
            self.cancel()
            raise


class _Stream(_Lane):
    """A lane whose requests share one call, and so one version."""

    def end_requests(self) -> Any:  # noqa: ANN401
        """Ends the thread that gRPC sends from, and gives the call."""
        self._outbox.put(None)
        return self._call

    def cancel(self) -> None:
        if self._call is not None:
            self.end_requests()
        super().cancel()

    def _start(self) -> Iterator[pb.SolveStreamResponse]:
        if self._call is None:
            self._outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
            self._open(iter(self._outbox.get, None))
        else:
            # To name the list again would be to ask for what it holds now.
            self._request.word_list = ""
        self._outbox.put(self._request)
        return self._responses(len(self._request.begins))

    def _responses(self, unanswered: int) -> Iterator[pb.SolveStreamResponse]:
        for response in self._call:
            if unanswered and not response.ladder_lengths:
                break
            yield response
            unanswered -= len(response.ladder_lengths)
            if unanswered == 0:
                return
        raise Error("the server does not answer columns in a stream: upgrade it", "UNIMPLEMENTED")
