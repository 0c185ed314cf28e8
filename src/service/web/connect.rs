//! A unary call in the Connect protocol: a POST whose body is one bare message.
//!
//! The body is read and translated only once the gate has admitted the call, and under its watch.
//! So the token, the deadline, the drain and the budget for buffers apply from the first byte.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Request, Response, header};
use http_body_util::BodyExt;
use prost_reflect::MethodDescriptor;
use tonic::{Status, body::Body};

use super::{
    body::{paced, whole_response},
    encoding::{BodyEncoding, Format},
    errors,
};
use crate::{
    error::Error,
    limits::{self, at_most},
    service::{
        Context,
        gate::Gate,
        in_flight::{Counted, Reservation},
        rpc::call_unary,
    },
};

/// Translating this much takes about as long as handing it to a worker and back.
const MAX_BYTES_IN_PLACE: usize = 4 << 10;

/// Makes the call through the gate, and answers as the Connect protocol does.
pub async fn call(gate: &Gate, format: Format, request: Request<Body>) -> Response<Body> {
    let timeout = timeout(request.headers());
    let valid_timeout = timeout.clone().unwrap_or_default();
    let guarded = gate.guard(request.map(paced), valid_timeout, |cx, request| async move {
        timeout?;
        answer(&cx, format, request).await
    });
    match guarded.await {
        Ok(mut response) => {
            response.body_mut().record.end(None);
            response.map(Body::new)
        }
        Err(status) => errors::response(&status),
    }
}

/// The error for a streaming RPC that is called with the Connect protocol.
pub fn not_unary(rpc: &MethodDescriptor) -> Error {
    let choices = if rpc.is_client_streaming() { "gRPC" } else { "gRPC or gRPC-Web" };
    let name = rpc.name();
    Error::Unsupported(format!("{name} is a streaming RPC: call it with a {choices} client"))
}

fn timeout(headers: &HeaderMap) -> Result<Option<Duration>, Error> {
    let Some(value) = headers.get("connect-timeout-ms") else { return Ok(None) };
    let digits = value.to_str().ok().filter(|it| it.len() <= 10 && !it.starts_with('+'));
    let problem = || "give a number of milliseconds, of at most 10 digits".to_owned();
    let milliseconds = digits.and_then(|digits| digits.parse().ok());
    let milliseconds = milliseconds
        .ok_or_else(|| Error::BadOption { field: "Connect-Timeout-Ms", problem: problem() })?;
    Ok(Some(Duration::from_millis(milliseconds)))
}

async fn answer(
    cx: &Context,
    format: Format,
    request: Request<Body>,
) -> Result<Counted<Response<Body>>, Status> {
    let rpc = cx.call.access.method.descriptor().ok_or(Error::Internal)?;
    if cx.call.access.method.is_streaming() {
        return Err(not_unary(rpc).into());
    }
    let (head, body) = request.into_parts();
    let encoding = BodyEncoding::of_request(format, &head.headers)?;
    let body = read(cx, &head.headers, body).await?;
    // The token may have been revoked while the body was arriving.
    cx.call.access.check()?;
    // A few compressed bytes can stand for megabytes.
    let is_small = body.len() <= MAX_BYTES_IN_PLACE && !encoding.gzip;
    let decode = move |body| encoding.decode(body, rpc.input());
    let message = translate(cx, is_small, body, decode).await?;
    let reply = call_unary(cx, message.into_inner()).await.map_err(blame_client)?;

    let encoding = BodyEncoding::of_response(format, reply.len(), &head.headers);
    let is_small = reply.len() <= MAX_BYTES_IN_PLACE;
    let encode = move |reply| encoding.encode(reply, rpc.output());
    let Counted(body, reservation) = translate(cx, is_small, reply, encode).await?;
    let length = HeaderValue::from(body.len());
    let mut response = whole_response(encoding.content_type(), body);
    response.headers_mut().insert(header::CONTENT_LENGTH, length);
    if encoding.gzip {
        response.headers_mut().insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    Ok(Counted(response, reservation))
}

/// Reads the whole body, and takes memory for it only as it arrives. The result is the caller's to count.
async fn read(cx: &Context, headers: &HeaderMap, mut body: Body) -> Result<Bytes, Status> {
    let fits = |len| at_most(limits::MESSAGE_BYTES, "bytes in a message", len).map_err(Error::from);
    let promised = headers.get(header::CONTENT_LENGTH).and_then(|len| len.to_str().ok());
    fits(promised.and_then(|len| len.parse().ok()).unwrap_or(0))?;
    let (mut bytes, mut reservation) = (Vec::new(), Reservation::default());
    loop {
        let _waiting = cx.call.wait_for_client();
        let Some(frame) = body.frame().await else { return Ok(bytes.into()) };
        let data = frame?.into_data().unwrap_or_default();
        let len = bytes.len() + data.len();
        fits(len)?;
        reservation.resize(cx.call.budget(), len.next_power_of_two())?;
        bytes.reserve_exact(len.next_power_of_two() - bytes.len());
        bytes.extend_from_slice(&data);
    }
}

/// Large messages go to the workers. That keeps this thread free for other calls, and bounds how
/// many translations, with the scratch space of each, are under way at once.
async fn translate(
    cx: &Context,
    is_small: bool,
    bytes: Bytes,
    work: impl FnOnce(Bytes) -> Result<Bytes, Error> + Send + 'static,
) -> Result<Counted<Bytes>, Error> {
    if is_small {
        return Ok(Counted(work(bytes)?, Reservation::default()));
    }
    let (Counted(bytes, mut reservation), budget) =
        (cx.call.count(bytes.len(), bytes)?, cx.call.budget().clone());
    // The result is counted at once, as it may have to wait for the call's task to run.
    let job = move |_| async move {
        let result = work(bytes)?;
        reservation.resize(&budget, result.len())?;
        Ok(Counted(result, reservation))
    };
    cx.call.spawn(job).join().await?
}

/// gRPC calls a message that does not parse INTERNAL, which in HTTP would be the server's fault.
fn blame_client(error: Error) -> Error {
    if let Error::BadMessage(_) = error { Error::BadBody(error.to_string()) } else { error }
}
