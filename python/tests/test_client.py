"""Columns, questions and private servers."""

import _thread
import pickle
import socket
import subprocess
import sys
import threading
import time
import urllib.request

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from harness import CLASSIC, eventually, reason, serve

import wordladder
from wordladder.v1 import wordladder_pb2 as pb


@pytest.fixture(scope="module")
def client():
    with wordladder.local(workers=2) as client:
        yield client


@pytest.fixture(scope="module")
def classic(client):
    return client.register("classic", CLASSIC, rarities=np.arange(6))


def chunked(words):
    return pa.chunked_array([words[:1], words[1:]], pa.string())


def categories(words):
    return chunked(words).dictionary_encode()


@pytest.mark.parametrize("column", [list, iter, np.array, pd.Series, pa.array, chunked, categories])
def test_columns_of_any_kind_and_length(classic, column):
    begins, ends = ["hit", "dog", "dog"] * 40_000, ["cog", "log", "zzz"] * 40_000
    assert classic.lengths(column(begins), column(ends)).tolist() == [5, 2, 0] * 40_000
    assert classic.lengths(column([]), column([])).shape == (0,)


def test_an_arrow_column_serves_for_every_argument(client):
    table = pa.table({"word": ["llan", "ban", "can"], "rarity": [1, 2, 3]})
    column = table["word"]
    words = client.register("arrow", column, rarities=table["rarity"], letters=chunked(["ll"]))
    assert words.matrix(column[:1], column).tolist() == [[1, 2, 2]]
    assert words.measure(column)["word"].tolist() == ["llan", "ban", "can"]
    assert words.ladders(column[:1], column[1:2]) == [["llan", "ban"]]


def test_a_series_is_never_paired_against_its_index(client, classic):
    table = pd.DataFrame({"word": ["dot", "hot"], "end": ["cog", "lot"], "rarity": [2, 1]})
    by_word, by_rarity = table.set_index("word"), table.sort_values("rarity")
    words, turned = ["dot", "hot"], ["hot", "dot"]

    def register(words, rarities):
        return client.register("series", words, rarities=rarities, replace=True).export()

    def edit(words, rarities):
        empty = client.register("series", [], replace=True)
        return empty.edit(add=words, rarities=rarities).export()

    for rate in register, edit:
        for column, rarities in [
            (words, by_word.rarity),
            (by_word.index, by_word.rarity),
            (table.word, by_word.rarity),
            (turned, by_word.rarity.loc[turned]),
            (by_rarity.word, by_rarity.rarity),
            (by_rarity.word.tolist(), by_rarity.rarity),
            (table.set_index("end").word, table.set_index("end").rarity),
        ]:
            assert rate(column, rarities) == {"dot": 2, "hot": 1}
        for column, rarities in [
            (turned, by_word.rarity),
            (pd.Series(turned), by_word.rarity),
            (["HOT", "DOT"], by_word.rarity),
            (turned, by_word.rarity.set_axis(pd.CategoricalIndex(words))),
            (turned, table.value_counts(["word"])),
            (table.word, by_rarity.rarity),
            (table.word[:1], by_rarity.rarity[:1]),
        ]:
            with pytest.raises(ValueError, match="rarities is a series"):
                rate(column, rarities)

    assert classic.lengths(words, by_word.end).tolist() == [3, 2]
    assert classic.lengths(by_rarity.word, by_rarity.end).tolist() == [2, 3]
    assert classic.ladders(table.word[:-1], table.word[1:]) == [words]
    for solve in classic.lengths, classic.ladders:
        for pair in (turned, by_word.end), (by_word.end, turned), (table.word, by_rarity.end):
            with pytest.raises(ValueError, match="is a series"):
                solve(*pair)


def test_a_damaged_list_is_listed_and_does_not_follow_its_name(tmp_path):
    (tmp_path / "t.wordlist").write_text("not a list")
    with serve("--store", tmp_path) as (address, _), wordladder.connect(address) as client:
        _, damaged = client.word_lists()
        assert (damaged.name, damaged.version) == ("t", "")
        calls = damaged.info, lambda: damaged.lengths(["hot"], ["dot"]), damaged.edit
        assert [reason(call) for call in calls] == ["LIST_DAMAGED"] * 3
        client.register("t", CLASSIC, replace=True)
        assert [reason(call) for call in calls] == ["VERSION_MISMATCH"] * 3
        assert client.word_lists()[1].ladder("hot", "dot") == ["hot", "dot"]


def test_ladders_and_filters(classic):
    assert classic.ladder("hot", "cog", avoid=chunked(["dot"])) == ["hot", "lot", "log", "cog"]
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
        (TypeError, r"words\[1\].*None", lambda: client.register("t", chunked(["a", None]))),
        (TypeError, "rarities must be a column", lambda: client.register("t", ["a"], rarities="1")),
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

    with serve("--store", "memory", "--metrics-listen", metrics) as (address, _):
        chain = [chr(0x4E00 + (n + 1) // 2) + chr(0x4E00 + n // 2) for n in range(40_000)]
        words = wordladder.connect(address).register("chain", chain)
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            words.measure(chain * 50)
        eventually(lambda: has_open_calls(0))
