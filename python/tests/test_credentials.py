"""Tokens and TLS, and what a pickle holds of them."""

import copy
import multiprocessing
import pickle
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from harness import reason, serve

import wordladder


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """Writes `cert`, `key` and `token` in the current folder, and gives the server's flags."""
    monkeypatch.chdir(tmp_path)
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -days 1 -out cert -keyout key "
        "-addext subjectAltName=DNS:ladders -addext basicConstraints=CA:false"
    )
    subprocess.run(command.split(), check=True)
    Path("token").write_text("hunter2\n")
    return ["--store=memory", "--tls-cert=cert", "--tls-key=key"]


@pytest.fixture
def guarded(tmp_path):
    """The address of a server that takes the tokens `hunter2` and `hunter3`."""
    (tmp_path / "admin").write_text("hunter2\nhunter3\n")
    with serve("--store", "memory", "--admin-token-file", tmp_path / "admin") as (address, _):
        yield address


def test_a_pickle_holds_paths_that_work_from_another_folder(tls, monkeypatch):
    with serve(*tls, "--tls-client-ca=cert", "--admin-token-file=token") as (address, _):
        # One file may hold both the certificate and its key.
        Path("both").write_text(Path("cert").read_text() + Path("key").read_text())
        files = {"tls_ca": "both", "client_cert": "both", "client_key": "key"}
        anonymous = wordladder.connect(address, tls_name="ladders", **files)
        assert reason(anonymous.word_list, "english") == "BAD_TOKEN"
        client = wordladder.connect(address, token_file="token", tls_name="ladders", **files)
        words = client.word_list("english")
        for secret in b"hunter2", Path("key").read_bytes().splitlines()[1]:
            assert secret not in pickle.dumps(words)

        monkeypatch.chdir("..")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            assert pool.submit(words.ladder, "cat", "cot").result() == ["cat", "cot"]


def test_a_token_given_as_text_is_copied_but_never_pickled(guarded):
    words = wordladder.connect(guarded, token="hunter2\n").word_list("english")
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        with pytest.raises(TypeError, match="token_file"):
            pickle.dumps(words, protocol)
    for copied in copy.copy(words), copy.deepcopy(words):
        assert copied.ladder("cat", "cot") == ["cat", "cot"]


def test_a_worker_reads_the_token_file_as_it_is_at_the_first_call(guarded, tmp_path):
    file = tmp_path / "token"
    file.write_text("\ufeff\n#old\n hunter2\r\nsecond\n", "utf-8")
    sent = pickle.dumps(wordladder.connect(guarded, token_file=file).word_list("english"))

    file.unlink()
    forwarded = pickle.dumps(pickle.loads(sent))
    with pytest.raises(FileNotFoundError):
        pickle.loads(forwarded).ladder("cat", "cot")
    file.write_text("revoked")
    assert reason(pickle.loads(forwarded).ladder, "cat", "cot") == "BAD_TOKEN"
    file.write_text("hunter3")
    assert pickle.loads(forwarded).ladder("cat", "cot") == ["cat", "cot"]


def test_a_bad_token_is_refused_and_not_quoted(guarded, tmp_path):
    (tmp_path / "empty").write_text("\n")
    (tmp_path / "binary").write_bytes(b"hunter2\xff")
    for kind, text, keywords in [
        (ValueError, "empty holds no token", {"token_file": tmp_path / "empty"}),
        (ValueError, "binary must be printable", {"token_file": tmp_path / "binary"}),
        (FileNotFoundError, "absent", {"token_file": tmp_path / "absent"}),
        (ValueError, "token must be printable", {"token": "hunter2\nhunter3"}),
        (TypeError, "token must be a string", {"token": b"hunter2"}),
        (ValueError, "not both", {"token": "hunter2", "token_file": tmp_path / "admin"}),
    ]:
        with pytest.raises(kind, match=text) as failure:
            wordladder.connect(guarded, **keywords)
        assert "hunter2" not in str(failure.value)


def test_several_addresses_under_tls_are_checked_against_tls_name(tls, monkeypatch):
    with serve(*tls) as (one, _), serve(*tls) as (two, _):
        both = f"ipv4:{one},{two}"
        for address, keywords in (both, {"tls_ca": "cert"}), (f"https://{both}", {}):
            with pytest.raises(ValueError, match="tls_name"):
                wordladder.connect(address, **keywords)
        right = wordladder.connect(both, tls_ca="cert", tls_name="ladders")
        assert right.word_list("english").name == "english"

        monkeypatch.setattr(time, "sleep", lambda _: None)
        wrong = wordladder.connect(both, tls_ca="cert", tls_name="snakes")
        assert reason(wrong.word_list, "english") == "UNAVAILABLE"


def test_pem_files_may_have_byte_order_marks(tls):
    for file in Path("cert"), Path("key"):
        file.write_text(file.read_text(), "utf-8-sig", newline="\r\n")
    with serve(*tls, "--tls-client-ca=cert") as (address, _):
        files = {"tls_ca": "cert", "client_cert": "cert", "client_key": "key"}
        assert wordladder.connect(address, tls_name="ladders", **files).word_list("english").version
        with pytest.raises(ValueError, match="token is not PEM"):
            wordladder.connect(address, tls_ca="token")
