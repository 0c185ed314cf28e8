"""Jobs of many requests, with edits and broken connections in the middle of them."""

import contextlib
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from harness import eventually, reason, serve, stand_in

import wordladder
from wordladder.v1 import wordladder_pb2 as pb
from wordladder.v1 import wordladder_pb2_grpc as rpc

# From "cat", these give the lengths 1 to 3 and 0. Seven is prime to the size of every request, so
# answers that are repeated, lost or out of order show.
ENDS, BEFORE = ["cog", "cat", "cot", "cog", "zzz", "cot", "cog"], [3, 1, 2, 3, 0, 2, 3]
AFTER = [0, 1, 0, 0, 0, 0, 0]
REPEATS = 10_000


class Relay:
    """Passes connections on to a server. It runs each step of `script` once the server has sent
    another 10 KB, and holds back the answers meanwhile."""

    def __init__(self, server):
        self.script, self.answered = [], 0
        self._server, self._sockets, self._lock = server, [], threading.Lock()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        while self._sockets:
            with contextlib.suppress(OSError):
                self._sockets.pop().shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.create_connection(self._server.split(":"))
                self._sockets += [near, far]
                for way in (near, far, False), (far, near, True):
                    threading.Thread(target=self._copy, args=way, daemon=True).start()

    def _copy(self, source, target, is_answer):
        with contextlib.suppress(OSError):
            while data := source.recv(8192):
                if is_answer:
                    self._count(len(data))
                target.sendall(data)

    def _count(self, size):
        with self._lock:
            self.answered += size
            if self.script and self.answered % 10_000 < size:
                self.script.pop(0)()


@pytest.fixture(autouse=True)
def small_requests(monkeypatch):
    """A job of few words then takes many requests, which keeps these tests quick."""
    monkeypatch.setattr("wordladder._word_list._PAIRS", 5000)
    monkeypatch.setattr("wordladder._word_list._MAX_WORDS", 10_000)


@pytest.fixture
def setup():
    """A client through a relay, the relay, and a function that removes "cot" from the list `t`."""
    with serve("--store", "memory") as (address, _), contextlib.closing(Relay(address)) as relay:
        direct = wordladder.connect(address).register("t", ["cat", "cot", "cog"])
        with wordladder.connect(relay.address) as client:
            yield client, relay, lambda: direct.edit(remove=["cot"])
        assert not relay.script


def lengths(words):
    return words.lengths(["cat"] * 7 * REPEATS, ENDS * REPEATS).tolist()


def ladders(words):
    return [len(it) for it in words.ladders(["cat"] * 7 * REPEATS, ENDS * REPEATS)]


def matrix(words):
    """It has 4 million cells, and its rows do not end where its responses do."""
    table = words.matrix(["cat", "zzz", "zzz"] * 200, ENDS * 1000)
    assert (table[::3] == table[0]).all() and (table[1::3] == table[1]).all()
    return table[0].tolist() * (REPEATS // 1000)


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("job", [lengths, ladders, matrix])
def test_a_job_keeps_its_version_through_an_edit(setup, job, follow):
    client, relay, edit = setup
    relay.script = [edit]
    assert job(client.word_list("t", follow=follow)) == BEFORE * REPEATS
    assert "cot" not in client.word_list("t")


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("job", [lengths, ladders, matrix])
def test_a_job_resumes_each_time_that_its_connection_is_cut(setup, job, follow):
    client, relay, _ = setup
    relay.script = [relay.cut, lambda: None, relay.cut]
    assert job(client.word_list("t", follow=follow)) == BEFORE * REPEATS


def test_a_matrix_resumes_at_the_row_that_it_had_reached(setup):
    client, relay, _ = setup
    # These are more cuts than a call has attempts, and each comes after 0.6 MB of the 4.2 MB.
    relay.script = [*[lambda: None] * 59, relay.cut] * 6
    assert matrix(client.word_list("t")) == BEFORE * REPEATS


@pytest.mark.parametrize("job", [lengths, matrix])
def test_a_job_that_loses_its_version_fails(setup, job):
    client, relay, edit = setup
    relay.script = [lambda: None, edit, relay.cut]
    assert reason(job, client.word_list("t")) == "VERSION_MISMATCH"


@pytest.mark.parametrize("job", [lengths, matrix])
def test_a_job_that_follows_and_loses_its_version_starts_again(setup, job):
    client, relay, edit = setup
    relay.script = [*[lambda: None] * (60 if job is matrix else 2), edit, relay.cut]
    assert job(client.word_list("t", follow=True)) == AFTER * REPEATS


def test_a_measure_of_many_calls_is_of_one_version(setup):
    client, relay, edit = setup
    relay.script = [edit]
    words = client.word_list("t", follow=True)
    assert set(words.measure(["cat"] * 60_000)["reach_count"].tolist()) == {0}


def test_a_matrix_of_many_calls_each_way(setup):
    words = setup[0].word_list("t")
    expected = np.array([BEFORE * 6000, [2, 2, 1, 2, 0, 1, 2] * 6000])
    assert np.array_equal(words.matrix(["cat", "cot"], ENDS * 6000), expected)
    tall = words.matrix(["cat", "cot", "cog"] * 15_000, ["cat", "cot"])
    assert np.array_equal(tall, np.tile([[1, 2], [2, 1], [3, 2]], (15_000, 1)))


def test_replicas_that_differ_are_never_mixed(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with serve("--store", "memory") as (one, _), serve("--store", "memory") as (two, _):
        wordladder.connect(one).register("t", ["cat", "cot", "cog"])
        wordladder.connect(two).register("t", ["cat", "cog"])
        words = wordladder.connect(f"ipv4:{one},{two}").word_list("t", follow=True)
        eventually(lambda: words.version != words.version)
        assert lengths(words) in (BEFORE * REPEATS, AFTER * REPEATS)
        assert reason(words.measure, ["cat"] * 30_000) == "VERSION_MISMATCH"


def test_a_job_that_fails_leaves_no_thread(setup):
    words = setup[0].word_list("t")
    before = set(threading.enumerate())
    with pytest.raises(TypeError, match=r"ends\[20000\]"):
        words.lengths(["cat"] * 20_001, ["cog"] * 20_000 + [None])
    eventually(lambda: set(threading.enumerate()) <= before)


class Streaming(rpc.WordLadderServiceServicer):
    """Has the list `t`, and answers each request of a stream with what `answer` gives."""

    def __init__(self, answer):
        self.answer = answer

    def GetWordList(self, request, context):
        return pb.GetWordListResponse(word_list={"name": "t", "version": "1"})

    def SolveStream(self, requests, context):
        for request in requests:
            yield pb.SolveStreamResponse(version="1", ladder_lengths=self.answer(request, context))


def test_only_a_few_jobs_at_once_get_spare_streams(monkeypatch):
    """Jobs that each held some of a connection's streams, and waited for more, would never end."""
    monkeypatch.setattr("wordladder._job._SPARES", threading.Semaphore(1))
    opened, last_requests = [], threading.Barrier(3, timeout=60)

    def answer(request, _):
        if not request.begins:
            opened.append(request)
        elif len(request.begins) == 1:
            last_requests.wait()
        return [2] * len(request.begins)

    with stand_in(Streaming(answer)) as client, ThreadPoolExecutor(3) as pool:
        words, column = client.word_list("t"), ["a"] * 5001
        # The second round shows that a job gives its spares back.
        for rounds in 1, 2:
            jobs = [pool.submit(words.lengths, column, column) for _ in range(3)]
            assert [job.result().sum() for job in jobs] == [10_002] * 3
            assert len(opened) == rounds * (3 + 1 + 1)


def test_a_stream_that_a_proxy_resets_is_resumed():
    resets = [grpc.StatusCode.CANCELLED, grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN]

    def answer(request, context):
        if len(request.begins) == 1 and resets:
            context.abort(resets.pop(), "reset")
        return [2] * len(request.begins)

    with stand_in(Streaming(answer)) as client:
        assert client.word_list("t").lengths(["a"] * 5001, ["b"] * 5001).sum() == 10_002
    assert not resets


def test_a_server_that_ignores_columns_in_a_stream_is_an_error():
    with stand_in(Streaming(lambda *_: [])) as client:
        assert reason(lengths, client.word_list("t")) == "UNIMPLEMENTED"


def test_closing_the_client_ends_a_job_with_no_retry(setup):
    client, relay, _ = setup
    relay.script = [client.close]
    assert reason(matrix, client.word_list("t")) == "CANCELLED"
