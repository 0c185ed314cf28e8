"""Adds a column of ladder lengths to a Parquet table of pairs, with Dask and several replicas.

Usage: python lengths.py ADDRESS PAIRS OUT
"""

import sys

import dask.dataframe as dd
import pandas as pd
from dask.distributed import Client

import wordladder


def with_lengths(pairs: pd.DataFrame, words: wordladder.WordList) -> pd.DataFrame:
    return pairs.assign(ladder_length=words.lengths(pairs["begin"], pairs["end"]))


def main(address: str, source: str, target: str) -> None:
    # The list pickles with its version, so every worker and replica answers from the same words.
    words = wordladder.connect(address).word_list("english")
    # For a cluster, give Client the address of its scheduler instead.
    with Client(n_workers=2, host="127.0.0.1", dashboard_address=None):  # type: ignore[no-untyped-call]
        pairs = dd.read_parquet(source)
        columns = with_lengths(pairs.head(0), words)
        pairs.map_partitions(with_lengths, words, meta=columns).to_parquet(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
