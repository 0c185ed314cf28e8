"""Gets an edit's changes with certainty, and turns changes into the edit that undoes them."""

from collections.abc import Iterable, Mapping

import grpc

from ._columns import to_list
from ._connection import Connection, Error
from .v1 import wordladder_pb2 as pb
from .v1.wordladder_pb2_grpc import WordLadderServiceStub


def edit_and_list(
    connection: Connection, request: pb.EditWordListRequest, before: pb.WordList
) -> pb.EditWordListResponse:
    """Makes an edit that lists its changes. `before` is the list as it is now.

    If the edit took effect but its reply was lost, a plain retry would find nothing to change. So
    after a failure that leaves this open, it is retried only on the version that it started from.
    """
    connection.refuse_older_server("list_changes")
    may_be_made = False

    def attempt(stub: WordLadderServiceStub) -> pb.EditWordListResponse:
        nonlocal may_be_made
        try:
            return stub.EditWordList(request)
        except grpc.RpcError as failure:
            is_refused = failure.code() in (
                grpc.StatusCode.RESOURCE_EXHAUSTED,
                grpc.StatusCode.FAILED_PRECONDITION,
            )
            if not is_refused and request.save_as in ("", before.name):
                may_be_made, request.word_list = True, f"{before.name}@{before.version}"
            raise

    try:
        response = connection.retrying(attempt)
    except Error as error:
        if may_be_made and error.reason == "VERSION_MISMATCH":
            problem = "a reply was lost and the list has changed, so the edit may have been made"
            raise Error(problem, error.reason) from None
        raise
    if not response.changes and (response.added_count or response.removed_count):
        problem = "the edit was made, but by an older replica that does not list changes"
        raise Error(problem, "UNIMPLEMENTED")
    return response


def rarities_before(
    changes: Iterable[pb.WordChange], present: Mapping[str, int]
) -> dict[str, int | None]:
    """Each changed word's rarity before its first change, or None if it was not listed.

    A word must be as its last change left it, or as the first found it. To undo one that has
    changed again would lose the later edit.
    """
    old: dict[str, int | None] = {}
    new: dict[str, int | None] = {}
    for position, change in enumerate(to_list("changes", "WordChange rows", changes)):
        if not isinstance(change, pb.WordChange):
            raise TypeError(f"changes[{position}] must be a WordChange, not {change!r:.40}")
        has_old, has_new = change.HasField("old_rarity"), change.HasField("new_rarity")
        if not has_old and not has_new:
            raise ValueError(f"changes[{position}] has neither rarity")
        old.setdefault(change.word, change.old_rarity if has_old else None)
        new[change.word] = change.new_rarity if has_new else None
    if again := [word for word in old if present.get(word) not in (old[word], new[word])]:
        raise ValueError(
            f"nothing was undone, because words have changed again: {again[:10]} "
            f"({len(again)} in all); leave their rows out, or add those of the later edits"
        )
    return old
