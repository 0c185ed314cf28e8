//! Describes a failed call for people, and tells whether trying again could help.

use std::{error::Error, iter};

use tonic::{Code, Status};
use tonic_types::StatusExt;

/// Words a command's error with its causes, and with advice if it is a call that failed.
pub fn describe(error: &anyhow::Error) -> String {
    let Some(status) = error.downcast_ref::<Status>() else { return format!("{error:#}") };
    let contexts = error.chain().take_while(|it| !it.is::<Status>()).map(|it| format!("{it}: "));
    let remedy = match reason(status).as_deref() {
        Some("LIST_NOT_FOUND") => "; `wordladder lists` shows the lists",
        Some("LIST_EXISTS") => "; pass --replace",
        Some("BAD_TOKEN") => "; --token-file must hold one that the server knows",
        None if is_transient(status) => {
            "; if the server is up and uses TLS, pass https://, --tls-ca or --client-cert, which its \
             --tls-client-ca must have signed"
        }
        _ => "",
    };
    format!("{}{}{remedy}", String::from_iter(contexts), cause(status))
}

/// Describes a failed call without advice.
pub fn cause(status: &Status) -> String {
    let message = status.source().map_or(status.message().into(), |it| root_cause(it).to_string());
    match reason(status) {
        Some(reason) => format!("{message} ({reason})"),
        None => format!("the call failed: {message} ({:?})", status.code()),
    }
}

pub fn is_transient(status: &Status) -> bool {
    match status.code() {
        Code::Unavailable | Code::DeadlineExceeded => true,
        Code::ResourceExhausted => reason(status).is_some(),
        Code::Unknown | Code::Internal | Code::Cancelled => reason(status).is_none(),
        _ => false,
    }
}

/// The server's stable reason. Failures of the connection or of a proxy have none.
fn reason(status: &Status) -> Option<String> {
    status.get_details_error_info().map(|info| info.reason)
}

/// Finds the innermost error, since the layers around it only say "transport error".
pub fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error)
}
