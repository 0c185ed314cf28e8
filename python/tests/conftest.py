"""Fixtures that several files of tests share."""

import pytest

import wordladder


@pytest.fixture
def client():
    with wordladder.local(workers=2) as client:
        yield client
