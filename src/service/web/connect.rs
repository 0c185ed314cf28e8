//! A unary call in the Connect protocol: a POST whose body is one bare message.
//!
//! The body is read and translated only once the gate has admitted the call, and under its watch.
//! So the token, the deadline, the drain and the budget for buffers apply from the first byte.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::FutureExt;
use http::{HeaderMap, HeaderValue, Request, Response, header};
use http_body_util::BodyExt;
use tonic::{Status, body::Body};

use super::{
    body::PacedBody,
    encoding::{BodyEncoding, Format},
    errors, streaming, whole_response,
};
use crate::{
    error::Error,
    limits::{LIMITS, at_most},
    service::{
        Service,
        call::{Buffer, Call},
        gate::{Access, Gate, Outbound},
        method::Method,
        rpc::call_unary,
    },
};

/// Translating this much takes about as long as handing it to a worker and back.
const MAX_BYTES_IN_PLACE: usize = 4 << 10;

/// Makes the call through the gate, and answers as the Connect protocol does.
pub fn call(
    gate: &Gate,
    method: Method,
    format: Format,
    request: Request<Body>,
) -> impl Future<Output = Response<Body>> + use<> {
    let (service, timeout) = (gate.service.clone(), timeout(request.headers()));
    let valid_timeout = timeout.clone().unwrap_or_default();
    let guarded = gate.guard(
        request.map(PacedBody::wrap),
        valid_timeout,
        move |request, call, access| async move {
            timeout?;
            let (head, body) = request.into_parts();
            Unary { service, call, method, format }.answer(&head.headers, body, access).await
        },
    );
    guarded.map(|guarded| match guarded {
        Ok((response, call, mut record)) => {
            record.end(None);
            response.map(|body| Body::new(Outbound::new(body, call, record)))
        }
        Err(status) => errors::response(&status),
    })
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

/// One admitted call.
struct Unary {
    service: Arc<Service>,
    call: Arc<Call>,
    method: Method,
    format: Format,
}

impl Unary {
    async fn answer(
        &self,
        headers: &HeaderMap,
        body: Body,
        mut access: Access,
    ) -> Result<Response<Body>, Status> {
        let rpc = self.method.descriptor().ok_or(Error::Internal)?;
        if self.method.is_streaming() {
            return Err(streaming(rpc).into());
        }
        let encoding = BodyEncoding::of_request(self.format, headers)?;
        let body = self.read(headers, body).await?;
        // The token may have been revoked while the body was arriving.
        access.check()?;
        // A few compressed bytes can stand for megabytes.
        let is_small = body.len() <= MAX_BYTES_IN_PLACE && !encoding.gzip;
        let decode = move |body| encoding.decode(body, rpc.input());
        let message = self.translate(Buffer::Request, is_small, body, decode).await;
        self.call.release(Buffer::Request);

        let reply = async { call_unary(&self.service, rpc.name(), message?, &self.call).await };
        let reply = reply.await.map_err(blame_client)?;

        let encoding = BodyEncoding::of_response(self.format, reply.len(), headers);
        let is_small = reply.len() <= MAX_BYTES_IN_PLACE;
        let encode = move |reply| encoding.encode(reply, rpc.output());
        let body = self.translate(Buffer::Response, is_small, reply, encode).await?;
        let length = HeaderValue::from(body.len());
        let mut response = whole_response(encoding.content_type(), body);
        response.headers_mut().insert(header::CONTENT_LENGTH, length);
        if encoding.gzip {
            let gzip = HeaderValue::from_static("gzip");
            response.headers_mut().insert(header::CONTENT_ENCODING, gzip);
        }
        Ok(response)
    }

    /// Reads the whole body, and takes memory for it only as it arrives.
    async fn read(&self, headers: &HeaderMap, mut body: Body) -> Result<Bytes, Status> {
        let fits = |len| at_most(LIMITS.message_bytes, "bytes in a message", len);
        let promised = headers.get(header::CONTENT_LENGTH).and_then(|len| len.to_str().ok());
        fits(promised.and_then(|len| len.parse().ok()).unwrap_or(0)).map_err(Error::from)?;
        let mut bytes = Vec::new();
        self.call.set_waiting(true);
        while let Some(frame) = body.frame().await {
            let data = frame?.into_data().unwrap_or_default();
            self.call.touch();
            let len = bytes.len() + data.len();
            fits(len).map_err(Error::from)?;
            self.call.hold(Buffer::Request, len.next_power_of_two())?;
            bytes.reserve_exact(len.next_power_of_two() - bytes.len());
            bytes.extend_from_slice(&data);
        }
        self.call.set_waiting(false);
        Ok(bytes.into())
    }

    /// Large messages go to the workers. That keeps this thread free for other calls, and bounds
    /// how many translations, with the scratch space of each, are under way at once.
    async fn translate(
        &self,
        buffer: Buffer,
        is_small: bool,
        bytes: Bytes,
        work: impl Fn(Bytes) -> Result<Bytes, Error> + Copy + Send + 'static,
    ) -> Result<Bytes, Error> {
        if is_small {
            return work(bytes);
        }
        self.call.hold(buffer, bytes.len())?;
        let call = self.call.clone();
        // The result is counted at once, as it may have to wait for the call's task to run.
        let job = move |_| async move {
            let result = work(bytes)?;
            call.hold(buffer, result.len()).map(|()| result)
        };
        self.service.workers.spawn(&self.call, job).join().await?
    }
}

/// gRPC calls a message that does not parse INTERNAL, which in HTTP would be the server's fault.
fn blame_client(error: Error) -> Error {
    if let Error::BadMessage(_) = error { Error::BadBody(error.to_string()) } else { error }
}
