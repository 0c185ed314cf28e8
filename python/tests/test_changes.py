"""Spellings, an edit's changes and their undoing, and servers that lose replies or are older."""

import pickle
import time
from contextlib import contextmanager

import grpc
import pytest
from harness import reason, stand_in

import wordladder
from wordladder.v1 import wordladder_pb2 as pb
from wordladder.v1 import wordladder_pb2_grpc as rpc

FRENCH = {"strip_accents": True, "keep_spellings": True}


@pytest.fixture
def words(client):
    return client.register("t", ["pâté", "pâte", "pâle", "Bâle"], rarities=[0, 2, 3, 4], **FRENCH)


def test_spellings_are_shown_however_words_are_typed(client, words):
    assert words.ladder("PATE", "bale") == ["pâté", "pâle", "Bâle"]
    assert words.ladders(["pale"], ["PÂTE"]) == [["pâle", "pâté"]]
    assert words.check(["PATE", "pale", "x"], "bale").played == ["pâté", "pâle"]
    assert words.export() == {"Bâle": 4, "pâle": 3, "pâté": 0, "pâte": 2}
    assert "PATE" in words
    assert words.graph(letters=4)[0] == ["Bâle", "pâle", "pâté"]
    assert words.graph(letters=5)[0] == []
    assert client.solve("ETE", "ote", ["été", "ôté"], **FRENCH) == ["été", "ôté"]


def test_changes_outlive_a_pickle_and_undo_their_edit(words):
    assert words.changes is None
    assert words.edit(list_changes=True).changes == []
    new = words.edit(
        remove_spellings=["pâté"], add=["pâlé", "Bâle"], rarities=[0, 9], list_changes=True
    )
    sent = pickle.loads(pickle.dumps(new))
    assert sent.changes == [
        pb.WordChange(word="Bâle", old_rarity=4, new_rarity=9),
        pb.WordChange(word="pâlé", new_rarity=0),
        pb.WordChange(word="pâté", old_rarity=0),
    ]
    undone = sent.revert(sent.changes)
    assert undone.version == undone.revert(new.changes).version == words.version


def test_a_word_that_changed_again_is_undone_only_with_the_later_change(words):
    first = words.edit(add=["pâle", "Bâle"], rarities=[7, 7], list_changes=True)
    second = first.edit(remove=["pale"], list_changes=True)
    last = second.edit(add=["bêle"])
    with pytest.raises(ValueError, match=r"changed again: \['pâle'\]"):
        last.revert(first.changes)
    undone = last.revert(first.changes + second.changes)
    assert undone.edit(remove=["bele"]).version == words.version


def test_what_is_no_change_is_named(words):
    for kind, text, changes in [
        (TypeError, "list_changes=True", words.changes),
        (TypeError, r"changes\[0\] must be a WordChange", ["pâle"]),
        (ValueError, "neither rarity", [pb.WordChange(word="pâle")]),
    ]:
        with pytest.raises(kind, match=text):
            words.revert(changes)


class Relay(rpc.WordLadderServiceServicer):
    """Passes calls on to a real server."""

    def __init__(self, client):
        self.stub = client.stub

    def GetWordList(self, request, context):
        return self.stub.GetWordList(request)

    def Solve(self, request, context):
        return self.stub.Solve(request)

    def EditWordList(self, request, context):
        try:
            return self.stub.EditWordList(request)
        except grpc.RpcError as failure:
            context.set_trailing_metadata(failure.trailing_metadata())
            context.abort(failure.code(), failure.details())


class Flaky(Relay):
    """Fails the first edit, either before or after the server has made it."""

    has_failed = makes_edit = False

    def EditWordList(self, request, context):
        if self.has_failed:
            return super().EditWordList(request, context)
        self.has_failed = True
        if self.makes_edit:
            self.stub.EditWordList(request)
        return context.abort(grpc.StatusCode.UNAVAILABLE, "cut off")


def test_a_retry_gives_the_true_changes_or_an_error(client, words, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)

    @contextmanager
    def flaky(makes_edit):
        service = Flaky(client)
        service.makes_edit = makes_edit
        with stand_in(service) as relayed:
            yield relayed.word_list("t", follow=True)

    removal = [pb.WordChange(word="pâle", old_rarity=3)]
    with flaky(makes_edit=True) as game:
        assert game.edit(remove=["pale"], save_as="copy", list_changes=True).changes == removal
    with flaky(makes_edit=False) as game:
        assert game.edit(remove=["pale"], list_changes=True).changes == removal
    with flaky(makes_edit=True) as game, pytest.raises(wordladder.Error, match="may have been"):
        game.edit(remove=["bale"], list_changes=True)


class OlderReplica(Relay):
    """Ignores the fields that came with spellings and changes, in edits and uploads."""

    def EditWordList(self, request, context):
        request.ClearField("list_changes")
        request.ClearField("remove_spellings")
        return super().EditWordList(request, context)

    def RegisterWordList(self, requests, context):
        parts = list(requests)
        parts[0].rules.ClearField("keep_spellings")
        return self.stub.RegisterWordList(iter(parts))


class OlderServer(OlderReplica):
    def Solve(self, request, context):
        request.inline_list.rules.ClearField("keep_spellings")
        return super().Solve(request, context)


@pytest.mark.parametrize("older", [OlderServer, OlderReplica])
def test_an_older_server_never_passes_unnoticed(client, older):
    client.register("t", ["cat", "cot", "dog"])
    with stand_in(older(client)) as relayed:
        words = relayed.word_list("t").edit(remove_spellings=["DOG"])
        assert list(client.word_list("t").export()) == ["cat", "cot"]
        assert reason(lambda: words.edit(remove=["cat"], list_changes=True)) == "UNIMPLEMENTED"
        assert reason(lambda: relayed.register("u", ["été"], **FRENCH)) == "UNIMPLEMENTED"
        if older is OlderServer:
            assert reason(lambda: relayed.solve("a", "b", ["B"], **FRENCH)) == "UNIMPLEMENTED"
            assert [each.name for each in client.word_lists()] == ["english", "t"]
            assert "cat" in client.word_list("t")
