//! The terms that the store and its backends share: the names, tags and conditions of objects.

use std::{error::Error, time::Duration};

use crate::name::ListName;

const EXTENSION: &str = ".wordlist";
/// How long a request that transfers no list may take, retries included.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a listing may take. A transfer gets this, plus one second per megabyte.
pub const BULK_TIMEOUT: Duration = Duration::from_secs(15);

pub type Cause = Box<dyn Error + Send + Sync>;

/// An object's entity tag, which changes whenever its content does.
#[derive(Clone, Debug, PartialEq)]
pub struct ETag(pub(super) String);

impl ETag {
    /// Providers differ on whether a listing quotes its tags.
    pub(super) fn unquoted(tag: &str) -> Self {
        Self(tag.trim_matches('"').to_owned())
    }

    /// A tag that no object has.
    pub(super) fn impossible() -> Self {
        Self("0".repeat(32))
    }
}

/// What the store knows of a list without reading it.
pub struct Metadata {
    pub etag: ETag,
    pub size: u64,
}

/// What a name must hold for a write to it to go ahead.
#[derive(Clone, PartialEq)]
pub enum Precondition {
    None,
    Absent,
    Matches(ETag),
}

impl Precondition {
    pub fn holds_for(&self, stored: Option<&Metadata>) -> bool {
        match self {
            Self::None => true,
            Self::Absent => stored.is_none(),
            Self::Matches(etag) => stored.is_some_and(|stored| stored.etag == *etag),
        }
    }
}

/// A change that is safe only if the store can check a condition and make the change in one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConditionalChange {
    /// A write with [`Precondition::Absent`].
    Create,
    /// A write with [`Precondition::Matches`].
    Update,
    /// A deletion of the list that has a given tag.
    Delete,
}

/// How surely a write whose [`Precondition`] failed changed nothing.
#[derive(Clone, Copy, PartialEq)]
pub enum Refusal {
    Certain,
    /// An earlier try got no clear reply, so it may be what made the precondition fail.
    AfterLostReply,
}

/// What to do with a list's claim: a small object, `NAME.wordlist=claim`, with which an editor asks
/// the others to wait.
#[derive(Clone, Copy)]
pub enum ClaimRequest {
    Exists,
    Create,
    Remove,
}

pub fn file_name(name: &ListName) -> String {
    format!("{name}{EXTENSION}")
}

pub fn list_name(file_name: &str) -> Option<ListName> {
    ListName::parse(file_name.strip_suffix(EXTENSION)?).ok()
}
