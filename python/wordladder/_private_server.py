"""Starts the server that came with the package, for one process's own use."""

import importlib.metadata
import os
import secrets
import subprocess
import tempfile
from pathlib import Path

from ._connection import Error
from ._endpoint import Endpoint


def _binary() -> str:
    if "WORDLADDER_BIN" in os.environ:
        return os.environ["WORDLADDER_BIN"]
    names = ("wordladder", "wordladder.exe")
    files = importlib.metadata.files("wordladder") or []
    recorded = [Path(file.locate()) for file in files if file.name in names]
    # `pip install --target` puts the binary beside the package, and not where its record says.
    for path in recorded + [Path(__file__).parents[1] / "bin" / name for name in names]:
        if path.is_file():
            return str(path)
    raise FileNotFoundError("the wordladder binary is missing; install the package again")


def start(flags: list[str]) -> tuple[subprocess.Popen[str], Endpoint]:
    """The server exits when its standard input closes, as it does when this process ends."""
    token = secrets.token_hex(16)
    variables = {name: it for name, it in os.environ.items() if not name.startswith("WORDLADDER_")}
    # Other users can read a command line, but not this folder.
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        Path(folder, "token").write_text(token)
        command = [_binary(), "serve", "--listen=127.0.0.1:0", "--store=memory", *flags]
        process = subprocess.Popen(
            [*command, "--until-stdin-closes", f"--admin-token-file={Path(folder, 'token')}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env=variables | {"RUST_LOG": "off"},
            # Ctrl-C in a terminal is to cancel a call, and not to end the server.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert process.stdout
        try:
            line = process.stdout.readline()
            if not line.startswith("listening on "):
                log.seek(0)
                raise Error(
                    f"the private server did not start: {log.read().strip()}", "UNAVAILABLE"
                )
        except BaseException:
            stop(process, os.getpid())
            raise
    return process, Endpoint(line.split()[-1], has_tls=False, token=token, is_private=True)


def stop(process: subprocess.Popen[str], owner: int) -> None:
    """A forked copy of the owner leaves the server running."""
    if os.getpid() == owner:
        with process:
            process.kill()
