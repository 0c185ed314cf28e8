//! Describes a failed call for people, and tells whether trying again could help.

use std::{error::Error, fmt, iter};

use tonic::{Code, Status};
use tonic_types::StatusExt;

/// A failed call, with advice where some is known.
#[derive(Debug, thiserror::Error)]
pub struct CallError {
    code: Code,
    /// The server's stable reason. Failures of the connection or of a proxy have none.
    reason: Option<String>,
    message: String,
}

impl From<Status> for CallError {
    fn from(status: Status) -> Self {
        Self {
            code: status.code(),
            reason: status.get_details_error_info().map(|info| info.reason),
            message: status
                .source()
                .map_or_else(|| status.message().to_owned(), |it| root_cause(it).to_string()),
        }
    }
}

impl CallError {
    pub fn is_transient(&self) -> bool {
        use Code::*;
        match self.reason {
            Some(_) => matches!(self.code, Unavailable | ResourceExhausted | DeadlineExceeded),
            None => {
                matches!(self.code, Unavailable | Unknown | Internal | Cancelled | DeadlineExceeded)
            }
        }
    }

    /// Whether the server found fault with what this one request held.
    pub fn is_about_request(&self) -> bool {
        matches!(self.code, Code::InvalidArgument | Code::OutOfRange)
    }

    fn remedy(&self) -> &'static str {
        match self.reason.as_deref() {
            Some("LIST_NOT_FOUND") => "; `wordladder lists` shows the lists",
            Some("LIST_EXISTS") => "; pass --replace",
            Some("BAD_TOKEN") => "; --token-file must hold one that the server knows",
            None if self.is_transient() => {
                "; if the server is up and uses TLS, pass https://, --tls-ca or --client-cert"
            }
            _ => "",
        }
    }

    /// Describes the failure without advice.
    pub fn cause(&self) -> String {
        match &self.reason {
            Some(reason) => format!("{} ({reason})", self.message),
            None => format!("the call failed: {} ({:?})", self.message, self.code),
        }
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.cause(), self.remedy())
    }
}

/// Finds the innermost error, since the layers around it only say "transport error".
pub fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error)
}
