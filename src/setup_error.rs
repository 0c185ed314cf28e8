//! The error of the public API. The ways that a call can fail are in `error`.

use std::fmt::Display;

/// Why a list could not be loaded, or a server could not start or go on serving.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

/// Words a cause as "cannot `to`: cause".
pub fn failed<E: Display>(to: impl Display) -> impl FnOnce(E) -> Error {
    move |cause| Error(format!("cannot {to}: {cause}"))
}
