//! The forms of a Connect message: JSON or protobuf, with or without gzip.

use std::io::Write;

use bytes::Bytes;
use flate2::write::GzEncoder;
use http::{HeaderMap, header};
use prost_reflect::MessageDescriptor;

use super::json;
use crate::{
    error::{Error, excerpt},
    limits,
    service::wire::Compression,
};

/// A smaller message fits in a packet or two as it is, and takes less time than gzip's set-up.
const MIN_GZIP_BYTES: usize = 1 << 10;

/// How a message is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Json,
    Proto,
}

/// The form of a request's body, or of a response's.
#[derive(Clone, Copy)]
pub struct BodyEncoding {
    pub format: Format,
    pub gzip: bool,
}

impl BodyEncoding {
    pub fn of_request(format: Format, headers: &HeaderMap) -> Result<Self, Error> {
        let coding = headers.get(header::CONTENT_ENCODING).map(|value| value.as_bytes());
        match &coding.unwrap_or_default().to_ascii_lowercase()[..] {
            b"" | b"identity" => Ok(Self { format, gzip: false }),
            b"gzip" => Ok(Self { format, gzip: true }),
            other => Err(Error::Unsupported(format!(
                "the content encoding {:?} is not supported: use gzip or identity",
                excerpt(&String::from_utf8_lossy(other))
            ))),
        }
    }

    /// The form for a response of `len` encoded bytes, to a request with these headers.
    pub fn of_response(format: Format, len: usize, headers: &HeaderMap) -> Self {
        let is_gzip = |coding: &str| {
            let (name, weight) = coding.split_once(';').unwrap_or((coding, ""));
            let is_refused = weight.trim().strip_prefix("q=").is_some_and(|q| q.parse() == Ok(0.0));
            name.trim().eq_ignore_ascii_case("gzip") && !is_refused
        };
        let accepted = headers.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
        let gzip = len >= MIN_GZIP_BYTES && accepted.is_some_and(|all| all.split(',').any(is_gzip));
        Self { format, gzip }
    }

    pub fn content_type(self) -> &'static str {
        match self.format {
            Format::Json => "application/json",
            Format::Proto => "application/proto",
        }
    }

    /// Turns a request's body into protobuf.
    pub fn decode(self, mut body: Bytes, message: MessageDescriptor) -> Result<Bytes, Error> {
        // The protocol says that an empty body is not compressed, whatever the header says.
        if self.gzip && !body.is_empty() {
            let mut plain = Vec::new();
            let malformed =
                |problem| Error::BadBody(format!("the body is not valid gzip: {problem}"));
            Compression::Gzip.decompress(&body, limits::MESSAGE_BYTES, &mut plain, malformed)?;
            body = plain.into();
        }
        match self.format {
            Format::Json => json::to_protobuf(&body, message).map(Bytes::from),
            Format::Proto => Ok(body),
        }
    }

    /// Turns protobuf into a response's body.
    pub fn encode(self, encoded: Bytes, message: MessageDescriptor) -> Result<Bytes, Error> {
        let plain = match self.format {
            Format::Json => json::from_protobuf(&encoded, &message)?.into(),
            Format::Proto => encoded,
        };
        if !self.gzip {
            return Ok(plain);
        }
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        let compressed = encoder.write_all(&plain).and_then(|()| encoder.finish());
        compressed.map(Bytes::from).map_err(|_| Error::Internal)
    }
}
