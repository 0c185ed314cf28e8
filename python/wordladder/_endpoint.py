"""Where a server is, and the credentials that it asks for."""

import codecs
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self


class Credentials(NamedTuple):
    """The token, and the contents of the PEM files."""

    token: str | None
    tls_ca: bytes | None
    client_key: bytes | None
    client_cert: bytes | None


@dataclass(frozen=True)
class Endpoint:
    """All that it takes to reach a server. Its pickle holds paths, and no secret of the user's."""

    address: str
    has_tls: bool
    token: str | None = field(default=None, repr=False)
    # A private server's token is made for that server and ends with it, so it may be pickled.
    is_private: bool = False
    token_file: Path | None = None
    tls_name: str | None = None
    tls_ca: Path | None = None
    client_key: Path | None = None
    client_cert: Path | None = None

    def __getstate__(self) -> dict[str, Any]:
        if self.token and not self.is_private:
            raise TypeError(
                "a pickle would reveal the token that was given as token=; "
                "connect with token_file= instead"
            )
        return self.__dict__

    def __deepcopy__(self, _: object) -> Self:
        """A copy stays in this process, so it need not be refused as a pickle is."""
        return self

    def read_credentials(self) -> Credentials:
        token = self.token
        if self.token_file:
            lines = map(str.strip, self.token_file.read_text("utf-8-sig", "replace").splitlines())
            first = next((line for line in lines if line and not line.startswith("#")), None)
            if first is None:
                raise ValueError(f"{self.token_file} holds no token")
            token = check_token(f"the token in {self.token_file}", first)
        files = self.tls_ca, self.client_key, self.client_cert
        return Credentials(token, *(_read_pem(file) if file else None for file in files))


def _read_pem(file: Path) -> bytes:
    """gRPC skips a block that starts with a byte-order mark, and names no file when it fails."""
    pem = file.read_bytes().replace(codecs.BOM_UTF8, b"")
    if b"-----BEGIN " not in pem:
        raise ValueError(f"{file} is not PEM in UTF-8, with a line that starts with -----BEGIN")
    return pem


def check_token(name: str, token: str) -> str:
    """Gives the token without the space around it. No message quotes it, as gRPC's own would."""
    if not isinstance(token, str):
        raise TypeError(f"{name} must be a string, not {type(token).__name__}")
    if not re.fullmatch("[!-~]*", token.strip()):
        raise ValueError(f"{name} must be printable ASCII with no spaces")
    return token.strip()
