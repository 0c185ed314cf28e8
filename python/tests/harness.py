"""Starts real servers on loopback. WORDLADDER_BIN names the binary."""

import os
import pickle
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

import wordladder
from wordladder.v1 import wordladder_pb2_grpc as rpc

CLASSIC = ["hot", "dot", "dog", "lot", "log", "cog"]


@contextmanager
def serve(*flags, listen="127.0.0.1:0"):
    """Gives the server's address and its process."""
    command = [os.environ["WORDLADDER_BIN"], "serve", "--listen", listen, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1], process
        finally:
            process.kill()


@contextmanager
def stand_in(service):
    """Gives a client of a Python service, for failures that a real server never has."""
    server = grpc.server(ThreadPoolExecutor(8))
    rpc.add_WordLadderServiceServicer_to_server(service, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield wordladder.connect(f"127.0.0.1:{port}")
    finally:
        server.stop(None).wait()


def reason(call, *args):
    with pytest.raises(wordladder.Error) as failure:
        call(*args)
    return pickle.loads(pickle.dumps(failure.value)).reason


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)
