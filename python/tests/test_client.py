"""The package against real servers on loopback. WORDLADDER_BIN names the binary."""

import _thread
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import wordladder
from wordladder.v1 import wordladder_pb2 as pb

CLASSIC = ["hot", "dot", "dog", "lot", "log", "cog"]


@pytest.fixture(scope="module")
def client():
    with wordladder.local(workers=2) as client:
        yield client


@pytest.fixture(scope="module")
def classic(client):
    return client.register("classic", CLASSIC, rarities=np.arange(6))


@contextmanager
def serve(*flags, listen="127.0.0.1:0"):
    command = [os.environ["WORDLADDER_BIN"], "serve", "--listen", listen, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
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


@pytest.mark.parametrize("column", [list, iter, np.array, pd.Series])
def test_columns_of_any_kind_and_length(classic, column):
    begins, ends = ["hit", "dog", "dog"] * 40_000, ["cog", "log", "zzz"] * 40_000
    assert classic.lengths(column(begins), column(ends)).tolist() == [5, 2, 0] * 40_000
    assert classic.lengths(column([]), column([])).shape == (0,)


def test_ladders_and_filters(classic):
    assert classic.ladders(["hit", "hit"], ["zzz", "dot"]) == [[], ["hit", "hot", "dot"]]
    assert classic.ladder("hot", "cog", avoid={"dot"}) == ["hot", "lot", "log", "cog"]
    assert classic.ladder("hot", "cog", max_rarity=1) == []


def test_long_words_are_cut_into_messages_that_fit(client):
    a, b = "é" * 500, "é" * 499 + "e"
    words = client.register("long", [a, b] * 3000)
    assert words.lengths([a] * 6000, [b] * 6000).tolist() == [2] * 6000
    matrix = words.matrix([a, b] * 700, [a, b, "x"] * 1500)
    assert np.array_equal(matrix, np.tile([[1, 2, 0], [2, 1, 0]], (700, 1500)))
    assert words.measure([a] * 6000)["neighbor_count"].tolist() == [1] * 6000
    assert words.matrix([], [a]).shape == (0, 1)


def test_measures_and_the_graph(client):
    sounds = client.register(
        "sounds", ["k a t", "a t", "z u"], add_or_drop_letter=True, separator=" "
    )
    table = pd.DataFrame(sounds.measure()).fillna(-1)
    assert table.values.tolist() == [
        ["a t", 1, 1, 2, 1],
        ["k a t", 1, 1, 2, 1],
        ["z u", 0, 0, 1, -1],
    ]
    assert len(pd.DataFrame(sounds.measure([]))) == 0
    words, edges = sounds.graph()
    assert (words, edges.tolist()) == (["a t", "k a t", "z u"], [[0, 1]])


def test_a_wrong_argument_is_named_with_its_position(client, classic):
    many = ["hot"] * 60_000
    for kind, text, call in [
        (
            TypeError,
            r"ends\[60000\]",
            lambda: classic.lengths([*many, "a"], pd.Series([*many, None])),
        ),
        (ValueError, r"begins\[1\]", lambda: classic.matrix(["a", "\ud800"], ["a"])),
        (ValueError, "1 begins and 0 ends", lambda: classic.ladders(["a"], [])),
        (TypeError, "begins must be a column", lambda: classic.lengths("hot", "dot")),
        (TypeError, "not DataFrame", lambda: classic.measure(pd.DataFrame({"word": ["hot"]}))),
        (TypeError, "avoid must be a column", lambda: classic.ladder("a", "b", avoid="dot")),
        (TypeError, r"words\[1\]", lambda: client.register("t", ["a", 7])),
        (ValueError, r"rarities\[0\]", lambda: client.register("t", ["a"], rarities=[-1])),
    ]:
        with pytest.raises(kind, match=text):
            call()


def test_a_list_keeps_to_its_version_and_pickles(client):
    words = pickle.loads(pickle.dumps(client.register("changing", CLASSIC)))
    assert words.ladder("dog", "cog") == ["dog", "cog"]
    client.stub.EditWordList(pb.EditWordListRequest(word_list="changing", add=["cat"]))
    assert reason(words.ladder, "dog", "cog") == "VERSION_MISMATCH"
    assert client.word_list("changing").ladder("cot", "cat") == ["cot", "cat"]


def test_a_private_server_refuses_others_and_says_why_it_cannot_start(client):
    assert reason(wordladder.connect(client.address).word_list, "english") == "BAD_TOKEN"
    with pytest.raises(wordladder.Error, match="--max-memory"):
        wordladder.local(max_memory="plenty")


def test_a_private_server_lasts_while_a_list_does_and_ends_with_a_killed_owner():
    script = """if True:
        import gc, os, wordladder
        client = wordladder.local()
        address, words = client.address, client.word_list("english")
        del client
        gc.collect()
        print(address, len(words.ladder("cold", "warm")), flush=True)
        os.kill(os.getpid(), 9)"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=60, check=False
    )
    address, length = done.stdout.split()
    assert (length, done.stderr) == ("5", "")

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(address.split(":")[1]))) != 0

    eventually(is_closed)


def test_ctrl_c_cancels_the_servers_work():
    with socket.create_server(("127.0.0.1", 0)) as free:
        metrics = f"127.0.0.1:{free.getsockname()[1]}"

    def has_open_calls(count):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return b"open_calls %d" % count in opener.open(f"http://{metrics}/metrics").read()

    def interrupt():
        eventually(lambda: has_open_calls(3))
        time.sleep(0.5)
        _thread.interrupt_main()

    with serve("--store", "memory", "--metrics-listen", metrics) as address:
        chain = [chr(0x4E00 + (n + 1) // 2) + chr(0x4E00 + n // 2) for n in range(40_000)]
        words = wordladder.connect(address).register("chain", chain)
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            words.measure(chain * 50)
        eventually(lambda: has_open_calls(0))


def test_a_job_outlives_a_restart(tmp_path):
    with serve("--store", tmp_path) as address:
        words = wordladder.connect(address).register("t", CLASSIC)
    lengths = []
    job = threading.Thread(
        target=lambda: lengths.extend(words.lengths(["hit"] * 120_000, ["cog"] * 120_000))
    )
    job.start()
    with serve("--store", tmp_path, listen=address):
        job.join()
    assert lengths == [5] * 120_000


def test_mutual_tls_and_a_token(tmp_path):
    cert, key, token = tmp_path / "cert", tmp_path / "key", tmp_path / "token"
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-days",
        "1",
    ]
    extensions = ["-addext", "subjectAltName=DNS:ladders", "-addext", "basicConstraints=CA:false"]
    subprocess.run([*request, *extensions, "-out", cert, "-keyout", key], check=True)
    token.write_text("secret")
    flags = ["--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert]
    with serve("--store", "memory", "--admin-token-file", token, *flags) as address:
        tls = {"tls_ca": cert, "tls_name": "ladders", "client_cert": cert, "client_key": key}
        words = wordladder.connect(address, token="secret", **tls).word_list("english")
        assert pickle.loads(pickle.dumps(words)).ladder("cat", "cot") == ["cat", "cot"]
        assert reason(wordladder.connect(address, **tls).word_list, "english") == "BAD_TOKEN"
