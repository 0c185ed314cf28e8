"""Reaches a server, and turns its failures into retries or into `Error`."""

import json
import random
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

import grpc
from google.rpc import error_details_pb2  # type: ignore[import-untyped]
from grpc_status import rpc_status

from ._endpoint import Credentials, Endpoint
from .v1 import wordladder_pb2 as pb
from .v1.wordladder_pb2_grpc import WordLadderServiceStub

T = TypeVar("T")

_CHANNEL_OPTIONS = {
    # Without pings, a call to a frozen server would wait for good. With these it fails in 30 s.
    "grpc.keepalive_time_ms": 20_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,
    "grpc.http2.max_pings_without_data": 0,
    # gRPC would wait up to 120 s to try a server again, and 30 s to look up where it has moved.
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
}
_GRPC_RETRIES = {
    "name": [{"service": "wordladder.v1.WordLadderService"}],
    "retryPolicy": {
        "maxAttempts": 5,
        "initialBackoff": "0.25s",
        "maxBackoff": "2s",
        "backoffMultiplier": 2,
        "retryableStatusCodes": ["UNAVAILABLE"],
    },
}
# The seconds between attempts. It is attempts that are limited, and not time, because an attempt
# can spend 30 s on a frozen replica.
PAUSES = (0.25, 1, 3, 6)
# A proxy that loses its server resets the call, or ends it with no status. gRPC reports that as one
# of these codes.
_RESETS = (grpc.StatusCode.CANCELLED, grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN)
_LOOPBACK = re.compile(r"(ipv[46]:|dns:/*)?(127\.[\d.]+|localhost|\[::1\])(:\d+)?")


class Error(Exception):
    """A call failed. `reason` is stable, such as "LIST_NOT_FOUND". If no server answered, it is the
    name of the gRPC code, such as "UNAVAILABLE"."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message, reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.args[0]} ({self.reason})"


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


class Connection:
    """Two stubs of one server, so that no call is retried twice over. gRPC retries the calls of
    `stub`, and `retrying` those of `bare_stub`. Neither connects before its first call."""

    def __init__(self, endpoint: Endpoint, credentials: Credentials) -> None:
        self._endpoint, self._credentials = endpoint, credentials
        self._channel = _channel(endpoint, credentials, [_GRPC_RETRIES])
        self.stub = WordLadderServiceStub(self._channel)
        self._open_bare_channel()
        self._is_closed = False

    def _open_bare_channel(self) -> None:
        self._bare_channel = _channel(self._endpoint, self._credentials, [])
        self.bare_stub = WordLadderServiceStub(self._bare_channel)

    def close(self) -> None:
        self._is_closed = True
        self._channel.close()
        self._bare_channel.close()

    def refuse_older_server(self, keyword: str) -> None:
        """A server ignores a field that it does not know, so this finds out before anything is
        changed. Spellings and changes came in one release, and an inline list shows the first."""
        inline = pb.InlineWordList(words=["A"], rules=pb.Rules(keep_spellings=True))
        request = pb.SolveRequest(inline_list=inline, queries=[pb.Query(begin="a", end="a")])
        if self.retrying(lambda stub: stub.Solve(request)).answers[0].ladder != ["A"]:
            raise Error(f"{keyword} needs a server of release 0.2.0 or later", "UNIMPLEMENTED")

    def retrying(self, attempt: Callable[[WordLadderServiceStub], T]) -> T:
        """Repeats a call while its failure may pass. gRPC's own retries would leave out a large
        request, and a stream that has begun to answer."""
        retries = 0
        while True:
            try:
                return attempt(self.bare_stub)
            except grpc.RpcError as failure:
                code, given = failure.code(), _reason(failure)
                may_pass = code == grpc.StatusCode.UNAVAILABLE or (
                    given in ("OVERLOADED", "STREAM_IDLE") if given else code in _RESETS
                )
                if not may_pass or self._is_closed or retries == len(PAUSES):
                    message = failure.details() or "the call failed"
                    raise Error(message, given or code.name) from None
                if code == grpc.StatusCode.UNAVAILABLE and not given and retries == 0:
                    # A channel waits up to 120 s to look up a name that had no address, and no
                    # option shortens that. The old channel closes when its last call ends.
                    self._open_bare_channel()
            time.sleep(PAUSES[retries] * random.uniform(0.8, 1.2))
            retries += 1


def _reason(failure: grpc.RpcError) -> str:
    """The reason that the server gave, or "" if the failure is not the server's."""
    info, status = error_details_pb2.ErrorInfo(), rpc_status.from_call(failure)  # type: ignore[arg-type]
    has_info = status is not None and any(detail.Unpack(info) for detail in status.details)
    return str(info.reason) if has_info else ""


def _channel(endpoint: Endpoint, credentials: Credentials, methods: list[Any]) -> grpc.Channel:
    config = {"loadBalancingConfig": [{"round_robin": {}}], "methodConfig": methods}
    options = [*_CHANNEL_OPTIONS.items(), ("grpc.service_config", json.dumps(config))]
    # gRPC takes a list of addresses for one host's name. A server refuses that name, a proxy cannot
    # connect to it, and `no_proxy` never matches it.
    is_list = "," in endpoint.address
    if is_list and endpoint.has_tls and not endpoint.tls_name:
        raise ValueError("with several addresses, TLS needs tls_name, the name in the certificates")
    if is_list or endpoint.tls_name:
        options.append(("grpc.default_authority", endpoint.tls_name or "localhost"))
    if is_list or _LOOPBACK.fullmatch(endpoint.address):
        options.append(("grpc.enable_http_proxy", 0))
    if endpoint.has_tls:
        tls = grpc.ssl_channel_credentials(
            credentials.tls_ca, credentials.client_key, credentials.client_cert
        )
        channel = grpc.secure_channel(endpoint.address, tls, options)
    else:
        channel = grpc.insecure_channel(endpoint.address, options)
    if credentials.token:
        channel = grpc.intercept_channel(channel, _Token(credentials.token))
    return channel
