//! The one place where an [`Error`] becomes a gRPC status.

use std::collections::HashMap;

use http::HeaderMap;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::error::Error;

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let (code, reason) = match error {
            Error::BadName(_) => (Code::InvalidArgument, "BAD_NAME"),
            Error::BadWord(_) => (Code::InvalidArgument, "BAD_WORD"),
            Error::BadUpload(_) => (Code::InvalidArgument, "BAD_UPLOAD"),
            Error::BadOption { .. } => (Code::InvalidArgument, "BAD_OPTION"),
            Error::ListNotFound(_) => (Code::NotFound, "LIST_NOT_FOUND"),
            Error::ListExists { .. } => (Code::AlreadyExists, "LIST_EXISTS"),
            Error::VersionMismatch { .. } => (Code::FailedPrecondition, "VERSION_MISMATCH"),
            Error::ListReadOnly(_) | Error::UnsafeChange(_) => {
                (Code::FailedPrecondition, "LIST_READ_ONLY")
            }
            Error::EndNotInList(_) => (Code::FailedPrecondition, "END_NOT_IN_LIST"),
            Error::EditConflict(_) => (Code::Aborted, "EDIT_CONFLICT"),
            Error::Limit(_) => (Code::OutOfRange, "LIMIT_EXCEEDED"),
            Error::OutOfMemory(_) => (Code::ResourceExhausted, "OUT_OF_MEMORY"),
            Error::Overloaded(_) => (Code::ResourceExhausted, "OVERLOADED"),
            Error::Deadline => (Code::DeadlineExceeded, "DEADLINE"),
            Error::StreamIdle(_) | Error::SlowBody => (Code::DeadlineExceeded, "STREAM_IDLE"),
            Error::ShuttingDown => (Code::Unavailable, "SHUTTING_DOWN"),
            Error::StoreUnavailable(_) => (Code::Unavailable, "STORE_UNAVAILABLE"),
            Error::ListDamaged { .. } => (Code::DataLoss, "LIST_DAMAGED"),
            Error::BadToken => (Code::Unauthenticated, "BAD_TOKEN"),
            Error::ReadOnlyToken => (Code::PermissionDenied, "READ_ONLY_TOKEN"),
            Error::BadOrigin(_) => (Code::PermissionDenied, "BAD_ORIGIN"),
            Error::BadBody(_) => (Code::InvalidArgument, "BAD_MESSAGE"),
            Error::Unsupported(_) => (Code::Unimplemented, "BAD_MESSAGE"),
            // gRPC's own code for a message that does not parse.
            Error::BadMessage(_) => (Code::Internal, "BAD_MESSAGE"),
            Error::Internal => (Code::Internal, "INTERNAL"),
        };
        let details = ErrorDetails::with_error_info(reason, "wordladder", HashMap::new());
        Status::with_error_details(code, error.to_string(), details)
    }
}

/// Adds an error reason to a failure that tonic raised, such as a call with no message.
pub fn explain(status: &Status) -> Option<Status> {
    (status.code() == Code::Internal && status.details().is_empty())
        .then(|| Error::BadMessage(status.message().to_owned()).into())
}

/// The trailers that end a response with this status.
pub fn trailers(status: &Status) -> HeaderMap {
    let mut trailers = HeaderMap::new();
    status.add_header(&mut trailers).expect("tonic escapes the message and the details");
    trailers
}
