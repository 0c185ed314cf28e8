"""Solves word ladders in bulk, on a private server or a running one.

>>> with wordladder.local() as client:
...     client.word_list("english").ladder("cold", "warm")
['cold', 'cord', 'card', 'ward', 'warm']

The messages and the stubs of every call are in `wordladder.v1`.
"""

from ._client import Client, connect, local
from ._connection import Error
from ._word_list import Found, WordList

__all__ = ["Client", "Error", "Found", "WordList", "connect", "local"]
