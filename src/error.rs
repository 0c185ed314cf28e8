//! Every way that a call can fail. `service::status` gives each its gRPC code and reason.

use std::time::Duration;

use crate::{
    engine::word::CollectError,
    limits::LimitExceeded,
    memory::OutOfMemory,
    name::{BadName, ListName},
    scheduler::work::Interrupted,
    store::{ConditionalChange, Damage, Unavailable},
};

/// Why a call failed. A client's text appears only escaped, and cut short by [`excerpt`].
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{0:?} is not a list name: use 1 to 64 of a-z, 0-9, '-', '_' and '.', starting with a letter or digit"
    )]
    BadName(String),
    #[error("{0}")]
    BadWord(String),
    #[error("{0}")]
    BadUpload(String),
    #[error("{field}: {problem}")]
    BadOption { field: &'static str, problem: String },
    #[error("the message is not valid protobuf: {0}")]
    BadMessage(String),
    /// The body of a Connect request does not parse.
    #[error("{0}")]
    BadBody(String),
    /// A request asks for a compression that the server lacks, or for a stream through Connect.
    #[error("{0}")]
    Unsupported(String),
    #[error("there is no list named \"{0}\"; check the name, or register it")]
    ListNotFound(ListName),
    #[error("list \"{name}\" exists with other content (version {version}); ask to replace it")]
    ListExists { name: ListName, version: String },
    #[error("list \"{name}\" is at version {held}, not {wanted:?}")]
    VersionMismatch { name: ListName, held: String, wanted: String },
    #[error(
        "list \"{0}\" came with the server and is read-only; use another name, or save an edit as a copy"
    )]
    ListReadOnly(ListName),
    /// The store cannot make this change safely.
    #[error("{}", unsafe_change(*.0))]
    UnsafeChange(ConditionalChange),
    #[error("list \"{0}\" kept changing until the deadline, so the edit was not made; try again")]
    EditConflict(ListName),
    #[error("end: {0:?} is not in the list")]
    EndNotInList(String),
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    #[error("the server is at its limit of {0}; try again shortly")]
    Overloaded(String),
    #[error("the call's deadline passed")]
    Deadline,
    #[error("the client neither sent nor read anything for {}", humantime::format_duration(*.0))]
    StreamIdle(Duration),
    #[error("the request's body stopped, or came too slowly")]
    SlowBody,
    #[error("the server is shutting down; try again, or try another replica")]
    ShuttingDown,
    #[error(transparent)]
    StoreUnavailable(#[from] Unavailable),
    #[error("stored list \"{name}\" {damage}; replace it, delete it or restore it from a backup")]
    ListDamaged { name: ListName, damage: Damage },
    #[error("the call needs a valid token, sent as \"authorization: Bearer TOKEN\"")]
    BadToken,
    #[error("this token can only read; changing a list needs an admin token")]
    ReadOnlyToken,
    #[error("pages from {0:?} may not call this server, unless --allow-origin names that origin")]
    BadOrigin(String),
    #[error("the server failed while working on this call; its log has the cause")]
    Internal,
}

fn unsafe_change(change: ConditionalChange) -> &'static str {
    match change {
        ConditionalChange::Create => {
            "the server's store cannot write only if a name is free (If-None-Match, or a file lock), so one new list could overwrite another; register the list, or save the copy, with replace"
        }
        ConditionalChange::Update => {
            "the server's store cannot write only if a list is unchanged (If-Match, or a file lock), so an edit in place could undo another; save the edit under another name with replace, or register the list again with replace"
        }
        ConditionalChange::Delete => {
            "the server's store cannot delete only if a list is unchanged (If-Match, or a file lock), so it could remove a newer version; delete the list by its name alone, with no @version"
        }
    }
}

impl From<BadName<'_>> for Error {
    fn from(BadName(text): BadName) -> Self {
        Self::BadName(excerpt(text))
    }
}

impl From<CollectError> for Error {
    fn from(error: CollectError) -> Self {
        match error {
            CollectError::BadWord { .. } => Self::BadWord(error.to_string()),
            CollectError::Limit(limit) => limit.into(),
            CollectError::OutOfMemory(memory) => memory.into(),
            CollectError::Interrupted(cause) => cause.into(),
        }
    }
}

impl From<Interrupted> for Error {
    fn from(cause: Interrupted) -> Self {
        match cause {
            // Indexing is cancelled only once nobody waits for it, so no client sees this.
            Interrupted::Cancelled | Interrupted::Overran => Self::Internal,
            Interrupted::OutOfMemory(memory) => memory.into(),
        }
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        if error.is_panic() { Self::Internal } else { Self::ShuttingDown }
    }
}

/// Shortens a client's text for a message, because a status travels in headers of limited size.
pub fn excerpt(text: &str) -> String {
    text.chars().take(72).collect()
}
