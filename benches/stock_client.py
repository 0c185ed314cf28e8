"""Times plain Python against a running server, beside NetworKit's pruned landmark labeling.

The client goes from two lists of strings to a list of lengths, one call after another. NetworKit
runs in this process on one thread, and is given integer ids.
"""

import random
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

import grpc
import networkit

sys.path.append(str(Path(__file__).resolve().parent.parent / "proto"))
pb, services = grpc.protos_and_services("wordladder/v1/wordladder.proto")

PAIRS = 1_000_000
PAIRS_PER_CALL = 100_000
ROUNDS = 5


def largest_component(stub: Any, word_list: str) -> tuple[list[str], Any]:
    """Returns its words, and its graph with each word numbered by its position."""
    parts = list(stub.ExportGraph(pb.ExportGraphRequest(word_list=word_list)))
    words = [word for part in parts for word in part.words]
    components = [component for part in parts for component in part.components]
    [(largest, _)] = Counter(components).most_common(1)
    members = [number for number, component in enumerate(components) if component == largest]
    nodes = {number: node for node, number in enumerate(members)}
    graph = networkit.Graph(len(nodes))
    for part in parts:
        for source, target in zip(part.edge_sources, part.edge_targets, strict=True):
            if source in nodes:
                graph.addEdge(nodes[source], nodes[target])
    return [words[number] for number in members], graph


def lengths(stub: Any, word_list: str, begins: list[str], ends: list[str]) -> list[int]:
    found: list[int] = []
    for at in range(0, len(begins), PAIRS_PER_CALL):
        request = pb.SolvePackedRequest(
            word_list=word_list,
            begins=begins[at : at + PAIRS_PER_CALL],
            ends=ends[at : at + PAIRS_PER_CALL],
            options=pb.SolveOptions(detail=pb.DETAIL_LENGTH),
        )
        for response in stub.SolvePacked(request):
            found += response.ladder_lengths
    return found


def main(address: str, word_list: str = "english") -> None:
    stub = services.WordLadderServiceStub(grpc.insecure_channel(address))
    while stub.GetWordList(pb.GetWordListRequest(name=word_list)).word_list.warming:
        time.sleep(0.1)
    words, graph = largest_component(stub, word_list)
    networkit.setNumberOfThreads(1)
    labels = networkit.distance.PrunedLandmarkLabeling(graph)
    labels.run()

    ours, theirs = [], []
    for seed in range(ROUNDS):
        pick = random.Random(seed).randrange
        pairs = [(pick(len(words)), pick(len(words))) for _ in range(PAIRS)]
        begins, ends = [words[a] for a, _ in pairs], [words[b] for _, b in pairs]
        started = time.perf_counter()
        found = lengths(stub, word_list, begins, ends)
        switched = time.perf_counter()
        moves = [labels.query(a, b) for a, b in pairs]
        theirs.append(PAIRS / (time.perf_counter() - switched))
        ours.append(PAIRS / (switched - started))
        if found != [count + 1 for count in moves]:
            sys.exit("the server and NetworKit disagree")
    print(f"{word_list}: pairs from a component of {len(words):,} words")
    print(f"plain Python: {median(ours):,.0f} lengths a second")
    print(f"NetworKit: {median(theirs):,.0f}; ratio {median(ours) / median(theirs):.1f}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit("usage: stock_client.py ADDRESS [LIST]")
    main(*sys.argv[1:])
