"""Games, edits, and the questions that take one call."""

import pickle

import numpy as np
import pandas as pd
import pytest
from harness import CLASSIC, reason

HIGH, LOW = ["hit", "hot", "dot", "dog", "cog"], ["hit", "hot", "lot", "log", "cog"]


@pytest.fixture
def words(client):
    """The way through "dot" is first in the alphabet, and the way through "lot" is more common."""
    return client.register("t", CLASSIC, rarities=[1, 9, 9, 2, 2, 1])


def test_one_ladder_on_words_that_are_not_stored(client):
    assert client.solve("hit", "cog", iter(CLASSIC)) == HIGH
    assert client.solve("hit", "cog", []) == []
    assert client.solve("at", "CAT", ["cat"], add_or_drop_letter=True) == ["at", "cat"]
    assert client.solve("naw", "llaw", ["llaw"], letters=["ll"], folds=None) == ["naw", "llaw"]
    assert client.solve("Maß", "mess", ["mess"], folds={"ß": "ss"}) == ["mass", "mess"]
    assert [each.name for each in client.word_lists()] == ["english"]


def test_a_ladder_that_is_too_large_is_an_error_and_not_an_empty_list(client):
    chain = ["x" * 1000 + chr(0x4E00 + (n + 1) // 2) + chr(0x4E00 + n // 2) for n in range(1100)]
    assert reason(client.solve, chain[0], chain[-1], chain) == "LIMIT_EXCEEDED"
    assert reason(client.register("t", chain).ladder, chain[0], chain[-1]) == "LIMIT_EXCEEDED"


def test_lists_are_listed_across_pages_and_deleted(client, words):
    names = [f"copy-{number:04}" for number in range(1001)]
    for name in names:
        words.edit(save_as=name)
    assert reason(client.delete, "t@" + "0" * 32) == "VERSION_MISMATCH"
    client.delete("t")
    assert reason(client.delete, "t") == reason(words.neighbors, "hot") == "LIST_NOT_FOUND"
    lists = client.word_lists()
    assert [each.name for each in lists] == [*names, "english"]
    assert (lists[0].version, lists[0].ladder("hit", "cog")) == (words.version, HIGH)


def test_what_a_list_holds(words):
    assert [word in words for word in (" HOT", "hit", "", "\0")] == [True, False, False, False]
    assert (words.neighbors("dot"), words.neighbors("hit")) == (["dog", "hot", "lot"], ["hot"])
    assert words.neighbors("dot", avoid=["hot"], max_rarity=2) == ["lot"]
    assert words.neighbors("zzz") == []
    assert words.explore("hit", max_ladder_length=3) == {"hit": 1, "hot": 2, "dot": 3, "lot": 3}
    assert words.export() == {"cog": 1, "dog": 9, "dot": 9, "hot": 1, "log": 2, "lot": 2}
    assert words.info().word_count == 6
    analysis = words.analyze(find_longest=True)
    assert (analysis.edge_count, len(analysis.longest_ladder)) == (8, 4)
    assert words.analyze(letters=4).word_count == 0


def test_common_ladders(words):
    assert words.ladder("hit", "cog") == HIGH
    assert words.ladder("hit", "cog", prefer_common=True) == LOW
    assert words.ladders(["hit"], ["cog"], prefer_common=True) == [LOW]
    detour = words.edit(add=["hog"], rarities=[50])
    assert detour.ladder("hit", "cog", prefer_common=True) == ["hit", "hot", "hog", "cog"]
    assert detour.ladder("hit", "cog", prefer_common=True, allow_longer=True) == LOW


def test_all_ladders_are_all_unless_fewer_are_asked_for(client, words):
    assert words.all_ladders("hit", "cog") == [HIGH, LOW]
    assert words.all_ladders("hit", "cog", avoid=["dot"]) == [LOW]
    assert words.all_ladders("hit", "zzz") == []
    cube = client.register("cube", [f"{number:08b}" for number in range(256)])
    assert len(cube.all_ladders("00000000", "00111111")) == 720
    assert reason(cube.all_ladders, "00000000", "11111111") == "LIMIT_EXCEEDED"
    first = cube.all_ladders("00000000", "11111111", max_ladders=3)
    assert (len(first), first.exhausted) == (3, False)


def test_a_filling_says_whether_it_is_the_only_one(words):
    blanks = ["hit", "", "", "", "cog"]
    assert words.fill(blanks) == [HIGH, LOW]
    first = words.fill(blanks, max_ladders=1)
    only = pickle.loads(pickle.dumps(words.fill(blanks, max_ladders=1, max_rarity=2)))
    assert (first, first.exhausted, only, only.exhausted) == ([HIGH], False, [LOW], True)


def test_a_move_is_judged(words):
    judged = words.check(["hit", "hot", "zzz"], "cog")
    assert (judged.legal_count, judged.shortest_length, judged.hints) == (2, 5, ["lot", "dot"])
    assert words.check(["hit", "hot"], "cog", max_solution_rarity=2).solution == LOW[1:]
    assert words.check(["hit", "hot", "lot"], "cog", avoid=["lot"]).legal_count == 2
    assert reason(words.check, ["hit"], "zzz") == "END_NOT_IN_LIST"


def test_puzzles(client, words):
    def ends(puzzles):
        return [word for it in puzzles for word in (it.solution[0], it.solution[-1])]

    (only,) = found = words.puzzles(ladder_length=4, count=5, end="cog", max_solution_rarity=2)
    assert (only.solution, only.shortest_count, only.effort) == (LOW[1:], 2, 3)
    assert found.exhausted
    assert words.puzzles(4, max_shortest_count=1) == words.puzzles(4, used_words=["hot"]) == []
    assert words.puzzles(4, avoid=["dot"])[0].shortest_count == 1
    assert sorted(ends(words.puzzles(2, count=9, pick_from={"dog", "log"}))) == ["dog", "log"]

    english = client.word_list("english")
    order = {"count": 40, "letters": 3, "min_detour": 1, "distinct_words": True}
    picked = english.puzzles(5, seed=2**64 - 1, **order)
    assert picked == english.puzzles(5, seed=np.uint64(2**64 - 1), **order)
    assert picked != english.puzzles(5, **order)
    assert len({word for word in ends(picked) if len(word) == 3}) == 80
    assert english.puzzles(2, min_detour=1) == []


def test_an_edit_gives_the_result_at_its_version(client, words):
    copy = words.edit(remove=pd.Series(["hot"]), max_rarity=2, save_as="copy")
    assert (copy.name, list(copy.export())) == ("copy", ["cog", "log", "lot"])
    assert "hot" in words
    assert reason(lambda: words.edit(save_as="copy")) == "LIST_EXISTS"
    assert words.edit(save_as="copy", replace=True).version == words.version

    edited = words.edit(add=iter(["hit"]), rarities=np.array([7]))
    assert edited.export()["hit"] == 7
    assert reason(lambda: words.edit(add=["hat"])) == "VERSION_MISMATCH"
    assert reason(lambda: client.word_list("english").edit(add=["zzz"])) == "LIST_READ_ONLY"


def test_a_list_that_follows_its_name_takes_each_edit(client, words):
    game = client.word_list("t", follow=True)
    sent = pickle.loads(pickle.dumps(game))
    first = game.edit(remove=["dot"])
    assert game.version == first.version != words.version
    assert game.ladder("hit", "cog") == sent.ladder("hit", "cog") == LOW
    game.edit(remove=["lot"])
    assert (
        sent.lengths(["hit"], ["cog"]).tolist() == sent.matrix(["hit"], ["cog"])[0].tolist() == [0]
    )
    assert sent.measure()["word"].tolist() == sent.graph()[0] == ["cog", "dog", "hot", "log"]
    assert reason(lambda: "hot" in first) == "VERSION_MISMATCH"
    assert reason(lambda: client.word_list("absent", follow=True)) == "LIST_NOT_FOUND"


def test_a_wrong_argument_is_named(client, words):
    for kind, text, call in [
        (ValueError, "no version", lambda: client.word_list(f"t@{words.version}", follow=True)),
        (TypeError, "name must be a string", lambda: client.delete(words)),
        (TypeError, "'anagrams'", lambda: client.solve("a", "b", ["b"], anagrams=True)),
        (TypeError, "words must be a column", lambda: client.solve("a", "b", "b")),
        (TypeError, "word must be a string", lambda: None in words),
        (TypeError, "add must be a column", lambda: words.edit(add="hit")),
        (ValueError, "1 words and 0 rarities", lambda: words.edit(add=["hit"], rarities=[])),
        (TypeError, "add is a dict of numbers", lambda: words.edit(add={"hit": 5})),
        (TypeError, "words is a dict of numbers", lambda: client.register("u", words.export())),
        (TypeError, "a whole document", lambda: client.register("u", {"words": ["hit"]})),
        (TypeError, "not a dict", lambda: words.edit(add=["hit"], rarities={"hit": 5})),
        (ValueError, "for a blank", lambda: words.fill(["hot", "_", "dog"])),
        (ValueError, "save_as is empty", lambda: words.edit(remove=["hot"], save_as="")),
        (TypeError, r"words\[1\]", lambda: words.fill(["hot", None, "dog"])),
        (TypeError, "words must be a column", lambda: words.check("hot", "cog")),
        (ValueError, "seed must be from 0", lambda: words.puzzles(4, seed=-1)),
        (ValueError, "pick_from is empty", lambda: words.puzzles(4, pick_from=[])),
    ]:
        with pytest.raises(kind, match=text):
            call()
