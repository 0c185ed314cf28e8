"""Registers the words of FILE, one a line, and prints the ladder from each to END."""

import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import grpc
from google.rpc.error_details_pb2 import ErrorInfo  # type: ignore[import-untyped]
from grpc_status import rpc_status

from wordladder.v1 import wordladder_pb2 as pb
from wordladder.v1.wordladder_pb2_grpc import WordLadderServiceStub

NAME = "my-words"
BATCH = 1000
# A column takes up to 100,000 words, and a request up to 4 MiB.
PACKED_BATCH = 50_000
RETRIES = 6
# A proxy that loses its server may report any of the last three.
DROPPED = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
}
OPTIONS = [
    # Without pings, a call to a frozen server would wait for good.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    # gRPC would wait up to 120 s to try a server again.
    ("grpc.max_reconnect_backoff_ms", 1000),
]


def upload(words: list[str]) -> Iterator[pb.RegisterWordListRequest]:
    yield pb.RegisterWordListRequest(name=NAME)
    for i in range(0, len(words), BATCH):
        yield pb.RegisterWordListRequest(words=words[i : i + BATCH])
    yield pb.RegisterWordListRequest(commit=True)


def batches(word_list: str, begins: list[str], end: str) -> Iterator[pb.SolveStreamRequest]:
    for i in range(0, len(begins), BATCH):
        queries = [pb.Query(begin=begin, end=end) for begin in begins[i : i + BATCH]]
        yield pb.SolveStreamRequest(word_list=word_list, queries=queries)


def solve(
    stub: WordLadderServiceStub, word_list: str, begins: list[str], end: str
) -> Iterator[pb.Answer]:
    """Yields one answer for each begin, in order, even if the stream drops."""
    answered = failures = 0
    while answered < len(begins):
        try:
            # grpcio sends from a thread of its own while this one reads.
            for response in stub.SolveStream(batches(word_list, begins[answered:], end)):
                yield from response.answers
                answered += len(response.answers)
                failures = 0
        except grpc.RpcError as error:
            if error.code() not in DROPPED or failures == RETRIES:
                raise
            print(f"resuming after {answered} answers", file=sys.stderr)
            time.sleep(0.5 * 2**failures)
            failures += 1


def solve_packed(
    stub: WordLadderServiceStub, word_list: str, begins: list[str], end: str
) -> Iterator[list[str]]:
    """Yields one ladder for each begin, empty if there is none, with no message for each query."""
    for i in range(0, len(begins), PACKED_BATCH):
        column = begins[i : i + PACKED_BATCH]
        request = pb.SolvePackedRequest(word_list=word_list, begins=column, ends=[end], matrix=True)
        for response in stub.SolvePacked(request):
            words = iter(response.ladder_words[:])
            for length in response.ladder_lengths:
                yield list(islice(words, length))


def reason(error: grpc.RpcError) -> str:
    status = rpc_status.from_call(error) if isinstance(error, grpc.Call) else None
    info = ErrorInfo()
    if status and any(detail.Unpack(info) for detail in status.details):
        return str(info.reason)
    return ""


def main(address: str, file: str, end: str, packed: bool) -> None:
    words = Path(file).read_text(encoding="utf-8").splitlines()
    with grpc.insecure_channel(address, OPTIONS) as channel:
        stub = WordLadderServiceStub(channel)
        try:
            version = stub.RegisterWordList(upload(words)).word_list.version
        except grpc.RpcError as error:
            if reason(error) == "LIST_EXISTS":
                sys.exit(f"{NAME} holds other words: delete it first")
            raise
        # With the version, a resumed job cannot mix answers from two lists.
        word_list = f"{NAME}@{version}"
        if packed:
            for ladder in filter(None, solve_packed(stub, word_list, words, end)):
                print(" ".join(ladder))
        else:
            for answer in solve(stub, word_list, words, end):
                if answer.outcome == pb.OUTCOME_FOUND:
                    print(" ".join(answer.ladder))


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[4:] not in ([], ["--packed"]):
        sys.exit("usage: client.py ADDRESS FILE END [--packed]")
    address, file, end, *flags = sys.argv[1:]
    main(address, file, end, packed=bool(flags))
