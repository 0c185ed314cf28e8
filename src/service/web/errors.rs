//! Writes a gRPC status as the Connect protocol's JSON error.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use http::{HeaderValue, Response, StatusCode, header};
use prost::Message;
use serde_json::{Value, json};
use tonic::{Code, Status, body::Body};
use tonic_types::{StatusExt, pb};

use super::body::whole_response;

/// The flag of the last message in a Connect stream, which tells how the call ended.
const END_OF_STREAM: u8 = 2;

/// A unary call's error, under the HTTP status that its code stands for.
pub fn response(status: &Status) -> Response<Body> {
    let mut response = whole_response("application/json", to_json(status).to_string());
    *response.status_mut() = StatusCode::from_u16(translate(status.code()).1).unwrap_or_default();
    if status.code() == Code::Unauthenticated {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}

/// A streaming call's error. A Connect client shows its message only if it comes in this form.
pub fn end_of_stream(status: &Status, content_type: &'static str) -> Response<Body> {
    let json = json!({ "error": to_json(status) }).to_string();
    let length = (json.len() as u32).to_be_bytes();
    whole_response(content_type, [&[END_OF_STREAM], &length[..], json.as_bytes()].concat())
}

fn to_json(status: &Status) -> Value {
    let details = status.get_details_error_info().map(|info| {
        let debug = json!({ "reason": info.reason, "domain": info.domain });
        let value = BASE64_STANDARD_NO_PAD.encode(pb::ErrorInfo::from(info).encode_to_vec());
        json!({ "type": "google.rpc.ErrorInfo", "value": value, "debug": debug })
    });
    let (code, _) = translate(status.code());
    json!({ "code": code, "message": status.message(), "details": details.as_slice() })
}

/// Connect's name for a code, and its HTTP status.
fn translate(code: Code) -> (&'static str, u16) {
    match code {
        Code::Cancelled => ("canceled", 499),
        Code::Ok | Code::Unknown => ("unknown", 500),
        Code::InvalidArgument => ("invalid_argument", 400),
        Code::DeadlineExceeded => ("deadline_exceeded", 504),
        Code::NotFound => ("not_found", 404),
        Code::AlreadyExists => ("already_exists", 409),
        Code::PermissionDenied => ("permission_denied", 403),
        Code::ResourceExhausted => ("resource_exhausted", 429),
        Code::FailedPrecondition => ("failed_precondition", 400),
        Code::Aborted => ("aborted", 409),
        Code::OutOfRange => ("out_of_range", 400),
        Code::Unimplemented => ("unimplemented", 501),
        Code::Internal => ("internal", 500),
        Code::Unavailable => ("unavailable", 503),
        Code::DataLoss => ("data_loss", 500),
        Code::Unauthenticated => ("unauthenticated", 401),
    }
}
