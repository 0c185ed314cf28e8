"""Starts real servers on loopback. WORDLADDER_BIN names the binary."""

import os
import pickle
import subprocess
import time
from contextlib import contextmanager

import pytest

import wordladder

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


def reason(call, *args):
    with pytest.raises(wordladder.Error) as failure:
        call(*args)
    return pickle.loads(pickle.dumps(failure.value)).reason


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)
