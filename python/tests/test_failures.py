"""Servers that restart, freeze, stay away or refuse, and a proxy in the way."""

import os
import signal
import socket
import socketserver
import struct
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from harness import CLASSIC, reason, serve, stand_in

import wordladder
from wordladder.v1 import wordladder_pb2 as pb
from wordladder.v1 import wordladder_pb2_grpc as rpc

ENGLISH = pb.GetWordListRequest(name="english")


def test_a_job_outlives_a_restart(tmp_path):
    with serve("--store", tmp_path) as (address, _):
        words = wordladder.connect(address).register("t", CLASSIC)
    lengths = []
    job = threading.Thread(
        target=lambda: lengths.extend(words.lengths(["hit"] * 120_000, ["cog"] * 120_000))
    )
    job.start()
    with serve("--store", tmp_path, listen=address):
        job.join()
    assert lengths == [5] * 120_000


def test_a_frozen_replica_is_passed_over():
    memory = "--store", "memory"
    # The servers end before the pool does, so that a call that hangs cannot hang the test.
    with ThreadPoolExecutor(8) as pool, serve(*memory) as (one, _), serve(*memory) as (two, frozen):
        client = wordladder.connect(f"ipv4:{one},{two}")
        english = client.word_list("english")
        for _ in range(20):
            english.ladder("cat", "cot")
            client.stub.GetWordList(ENGLISH)
        frozen.send_signal(signal.SIGSTOP)

        # The upload is larger than the buffers on the way, so it stops in the middle of a write.
        many = 1_000_000
        checks = [
            lambda: english.ladder("cat", "cot") == ["cat", "cot"],
            lambda: english.lengths(["cat"] * many, ["cot"] * many).tolist() == [2] * many,
            lambda: client.register("t", ["ladders"] * many).name == "t",
            lambda: client.stub.GetWordList(ENGLISH).word_list.name == "english",
        ]
        jobs = [pool.submit(lambda it: it() and it(), check) for check in checks * 2]
        assert [job.result(timeout=120) for job in jobs] == [True] * 8


def test_a_server_is_tried_as_often_after_a_long_outage():
    with socket.create_server(("127.0.0.1", 0)) as broken:
        address = f"127.0.0.1:{broken.getsockname()[1]}"
        client = wordladder.connect(address)
        with ThreadPoolExecutor(1) as pool:
            failure = pool.submit(reason, client.word_list, "english")
            # With gRPC's own backoff, the last of these would come 17 s after the one before.
            broken.settimeout(10)
            for _ in range(8):
                broken.accept()[0].close()
            broken.close()
            assert failure.result() == "UNAVAILABLE"
    with serve("--store", "memory", listen=address):
        assert client.word_list("english").name == "english"


class NameServer(socketserver.BaseRequestHandler):
    """Answers DNS queries with 127.0.0.1, or with "no such name"."""

    def handle(self):
        query, sender = self.request
        question = query[12 : query.index(0, 12) + 5]
        wants_ipv4 = question.endswith(struct.pack(">2H", 1, 1))
        is_known = self.server.knows_names
        records = [struct.pack(">3HIH4B", 0xC00C, 1, 1, 0, 4, 127, 0, 0, 1)]
        records *= is_known and wants_ipv4
        header = struct.pack(">5H", 0x8180 if is_known else 0x8183, 1, len(records), 0, 0)
        sender.sendto(b"".join([query[:2], header, question, *records]), self.client_address)


def test_a_name_that_had_no_address_is_looked_up_again_by_the_next_call(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    monkeypatch.setenv("no_grpc_proxy", "ladders.test.")
    with (
        serve("--store", "memory") as (address, _),
        socketserver.UDPServer(("127.0.0.1", 0), NameServer) as names,
    ):
        names.knows_names = False
        threading.Thread(target=names.serve_forever).start()
        try:
            host = address.replace("127.0.0.1", "ladders.test.")
            client = wordladder.connect(f"dns://127.0.0.1:{names.server_address[1]}/{host}")
            assert reason(client.word_list, "english") == "UNAVAILABLE"
            names.knows_names = True
            assert client.word_list("english").ladder("cat", "cot") == ["cat", "cot"]
        finally:
            names.shutdown()


class Refusing(rpc.WordLadderServiceServicer):
    """Has the list `t`, and is unavailable for all else."""

    def __init__(self):
        self.attempts = Counter()

    def refuse(self, what, context):
        self.attempts[what] += 1
        context.abort(grpc.StatusCode.UNAVAILABLE, "not now")

    def GetWordList(self, request, context):
        if request.name != "t":
            self.refuse(request.name, context)
        return pb.GetWordListResponse(word_list={"name": "t", "version": "1"})

    def RegisterWordList(self, requests, context):
        self.refuse("upload", context)

    def SolvePacked(self, request, context):
        self.refuse("solve", context)

    def SolveStream(self, requests, context):
        self.refuse("stream", context)


def test_a_refused_call_is_sent_five_times(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with stand_in(service := Refusing()) as client:
        assert reason(client.register, "t", CLASSIC) == "UNAVAILABLE"
        assert reason(client.word_list, "get") == "UNAVAILABLE"
        assert reason(client.word_list("t").ladder, "hot", "cog") == "UNAVAILABLE"
        assert (
            reason(client.word_list("t").lengths, ["a"] * 60_000, ["b"] * 60_000) == "UNAVAILABLE"
        )
        with pytest.raises(grpc.RpcError):
            client.stub.GetWordList(pb.GetWordListRequest(name="stub"))
    # A job's two spare streams are opened once.
    assert service.attempts == {"upload": 5, "get": 5, "solve": 5, "stream": 7, "stub": 5}


@pytest.mark.parametrize("no_proxy", ["", "127.0.0.1"])
def test_loopback_and_lists_of_addresses_never_go_to_a_proxy(no_proxy):
    script = """if True:
        import sys, wordladder
        for address in sys.argv[1:]:
            wordladder.connect(address).word_list("english")"""
    with (
        socket.create_server(("127.0.0.1", 0)) as proxy,
        serve("--store", "memory") as (one, _),
        serve("--store", "memory") as (two, _),
    ):
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        variables = os.environ | {"grpc_proxy": url, "no_grpc_proxy": no_proxy}
        addresses = [f"ipv4:{one},{two}", f"ipv4:{one}", f"dns:///{one}", one]
        command = [sys.executable, "-c", script, *addresses]
        subprocess.run(command, env=variables, timeout=60, check=True)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
