//! Reads and writes entity tags in the forms that providers use.

use object_store::{PutMode, UpdateVersion};

use crate::store::object::ETag;

/// How a provider wants the tag in `If-Match` to be written.
#[derive(Clone, Copy)]
pub enum TagForm {
    /// As HTTP says.
    Quoted,
    /// As some versions of Ceph compare it.
    Bare,
}

impl TagForm {
    pub fn write(self, ETag(tag): &ETag) -> String {
        match self {
            Self::Quoted => format!("\"{tag}\""),
            Self::Bare => tag.clone(),
        }
    }

    pub fn if_match(self, tag: &ETag) -> PutMode {
        PutMode::Update(UpdateVersion { e_tag: Some(self.write(tag)), version: None })
    }
}

/// A tag that no object has.
pub fn impossible_tag() -> ETag {
    ETag("0".repeat(32))
}

/// Providers differ on whether a listing quotes its tags.
pub fn unquoted(tag: &str) -> ETag {
    ETag(tag.trim_matches('"').to_owned())
}
