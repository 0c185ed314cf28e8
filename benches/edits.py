"""Times edits of a whole list beside an upload of it, on a server that it starts in a new folder.

The list is the lower-case, letters-only lines of a file. It needs Linux, for the processor time.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import grpc

sys.path.append(str(Path(__file__).resolve().parent.parent / "proto"))
pb, services = grpc.protos_and_services("wordladder/v1/wordladder.proto")

EDITS = 11
CALLERS = 32
CROWD_SECONDS = 10
WORDS_PER_PART = 20_000


def timed(server: int, call: Callable[[], object]) -> tuple[float, float]:
    """Returns the seconds that a call took, and the processor's seconds in the process `server`."""

    def processor_seconds() -> float:
        fields = Path(f"/proc/{server}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    started, used = time.perf_counter(), processor_seconds()
    call()
    return time.perf_counter() - started, processor_seconds() - used


def wait_until_warm(stub: Any) -> None:
    while any(it.warming for it in stub.ListWordLists(pb.ListWordListsRequest()).word_lists):
        time.sleep(0.1)


def crowd_rate(stub: Any) -> float:
    """Each caller adds one new word after another. Returns the edits acknowledged in a second."""
    started = time.perf_counter()

    def keep_adding(caller: int) -> int:
        done = 0
        while time.perf_counter() - started < CROWD_SECONDS:
            word = f"{caller}-{random.getrandbits(32):08x}"
            reply = stub.EditWordList(pb.EditWordListRequest(word_list="t", add=[word]))
            done += reply.added_count
        return done

    with ThreadPoolExecutor(CALLERS) as pool:
        return sum(pool.map(keep_adding, range(CALLERS))) / (time.perf_counter() - started)


def measure(server: int, stub: Any, words: list[str], rules: Any) -> None:
    picked = random.Random(0).sample(words, 2 * EDITS)
    removed, added = picked[:EDITS], picked[EDITS:]
    absent = set(added)
    listed = [word for word in words if word not in absent]
    parts = [pb.RegisterWordListRequest(name="t", rules=rules)]
    for at in range(0, len(listed), WORDS_PER_PART):
        parts.append(pb.RegisterWordListRequest(words=listed[at : at + WORDS_PER_PART]))
    parts.append(pb.RegisterWordListRequest(commit=True))

    wait_until_warm(stub)
    upload, upload_cost = timed(server, lambda: stub.RegisterWordList(iter(parts)))
    print(f"an upload of {len(listed):,} words: {upload:.2f} s, {upload_cost:.2f} s of processor")
    wait_until_warm(stub)
    times = []
    for old, new in zip(removed, added, strict=True):
        request = pb.EditWordListRequest(word_list="t", remove=[old], add=[new])
        times.append(timed(server, partial(stub.EditWordList, request)))
    edit, edit_cost = map(median, zip(*times, strict=True))
    print(f"an edit of one word for another: {edit:.3f} s, {edit_cost:.2f} s of processor")
    rate = crowd_rate(stub)
    print(f"{CALLERS} callers: {rate:.0f} edits a second, {rate * upload:.0f} in an upload's time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="a release build of wordladder")
    parser.add_argument("file", type=Path)
    parser.add_argument("--add-or-drop-letter", action="store_true")
    args = parser.parse_args()
    words = [word for word in args.file.read_text().split() if word.isalpha() and word.islower()]
    with tempfile.TemporaryDirectory() as store:
        command = [args.binary, "serve", "--listen", "127.0.0.1:0", "--store", store]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env={"RUST_LOG": "error"}
        ) as server:
            try:
                assert server.stdout
                address = server.stdout.readline().split()[-1]
                stub = services.WordLadderServiceStub(grpc.insecure_channel(address))
                rules = pb.Rules(add_or_drop_letter=args.add_or_drop_letter)
                measure(server.pid, stub, words, rules)
            finally:
                server.kill()


if __name__ == "__main__":
    main()
