"""Reaches a server, and turns its failures into retries or into `Error`."""

import json
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import grpc
from google.rpc import error_details_pb2  # type: ignore[import-untyped]
from grpc_status import rpc_status

from .v1.wordladder_pb2_grpc import WordLadderServiceStub

T = TypeVar("T")

_SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [
        {
            "name": [{"service": "wordladder.v1.WordLadderService"}],
            "retryPolicy": {
                "maxAttempts": 5,
                "initialBackoff": "0.25s",
                "maxBackoff": "2s",
                "backoffMultiplier": 2,
                "retryableStatusCodes": ["UNAVAILABLE"],
            },
        }
    ],
}
_RETRY_SECONDS = 5


class Error(Exception):
    """A call failed. `reason` is stable, such as "LIST_NOT_FOUND". If no server answered, it is the
    name of the gRPC code, such as "UNAVAILABLE"."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message, reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.args[0]} ({self.reason})"


def retrying(attempt: Callable[[], T]) -> T:
    """Makes a call until it succeeds. gRPC's own retries leave out a large request, and a stream
    that has begun to answer, so this repeats those."""
    pause, give_up_at = 0.25, None
    while True:
        try:
            return attempt()
        except grpc.RpcError as failure:
            info, status = error_details_pb2.ErrorInfo(), rpc_status.from_call(failure)  # type: ignore[arg-type]
            if status is None or not any(detail.Unpack(info) for detail in status.details):
                info.reason = failure.code().name
            may_pass = failure.code() == grpc.StatusCode.UNAVAILABLE or info.reason == "OVERLOADED"
            give_up_at = give_up_at or time.monotonic() + _RETRY_SECONDS
            if not may_pass or time.monotonic() > give_up_at:
                raise Error(failure.details() or "the call failed", info.reason) from None
        time.sleep(pause * random.uniform(0.5, 1))
        pause *= 2


class _Token(
    grpc.UnaryUnaryClientInterceptor,
    grpc.UnaryStreamClientInterceptor,
    grpc.StreamUnaryClientInterceptor,
    grpc.StreamStreamClientInterceptor,
):
    """Adds a token to every call. gRPC's own call credentials work only with TLS."""

    def __init__(self, token: str) -> None:
        self._metadata = ("authorization", f"Bearer {token}")

    def _intercept(self, continuation: Any, details: Any, request: Any) -> Any:  # noqa: ANN401
        metadata = [*(details.metadata or ()), self._metadata]
        return continuation(details._replace(metadata=metadata), request)

    intercept_unary_unary = intercept_unary_stream = _intercept  # type: ignore[assignment]
    intercept_stream_unary = intercept_stream_stream = _intercept  # type: ignore[assignment]


@dataclass(frozen=True)
class Endpoint:
    """All that it takes to reach a server, in a form that pickles."""

    address: str
    token: str | None = field(default=None, repr=False)
    # The authorities, the client's key and its certificate. `None` means no TLS.
    tls: tuple[bytes | None, bytes | None, bytes | None] | None = field(default=None, repr=False)
    authority: str | None = None

    def open(self) -> tuple[grpc.Channel, WordLadderServiceStub]:
        options: list[tuple[str, Any]] = [("grpc.service_config", json.dumps(_SERVICE_CONFIG))]
        # grpcio would send a whole list of addresses as the host's name, which a server refuses.
        if self.authority or "," in self.address:
            options.append(("grpc.default_authority", self.authority or "localhost"))
        if self.address.startswith(("127.", "localhost:", "[::1]")):
            options.append(("grpc.enable_http_proxy", 0))
        if self.tls:
            credentials = grpc.ssl_channel_credentials(*self.tls)
            channel = grpc.secure_channel(self.address, credentials, options)
        else:
            channel = grpc.insecure_channel(self.address, options)
        if self.token is not None:
            channel = grpc.intercept_channel(channel, _Token(self.token))
        return channel, WordLadderServiceStub(channel)
