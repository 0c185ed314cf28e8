//! Decides from a request's bearer token whether it may call an RPC.

use std::{fmt, sync::Arc};

use http::{HeaderMap, header::AUTHORIZATION};
use parking_lot::RwLock;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::{error::Error, service::method::Method};

/// What a token may do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Admin,
    Read,
}

/// Names a token without revealing it, as in `admin:2`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TokenId {
    role: Role,
    number: usize,
}

impl fmt::Display for TokenId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", if self.role == Role::Admin { "admin" } else { "read" }, self.number)
    }
}

/// Some tokens. Only hashes are kept and compared, so that timing reveals nothing about a token, not
/// even its length.
#[derive(Default)]
pub struct Tokens(RwLock<Vec<(TokenId, [u8; 32])>>);

impl Tokens {
    /// Replaces all tokens of one role.
    pub fn replace(&self, role: Role, tokens: &[(usize, String)]) {
        let mut hashes = self.0.write();
        hashes.retain(|(id, _)| id.role != role);
        for (number, token) in tokens {
            hashes.push((TokenId { role, number: *number }, Sha256::digest(token).into()));
        }
    }
}

/// The tokens that the server accepts.
pub struct Access {
    pub replaceable: Arc<Tokens>,
    /// These count for each role that has no replaceable token.
    pub configured: Arc<Tokens>,
}

impl Access {
    pub fn is_open(&self) -> bool {
        self.replaceable.0.read().is_empty() && self.configured.0.read().is_empty()
    }

    /// Finds the request's token. A token that has both roles is an admin token.
    pub fn identify(&self, headers: &HeaderMap) -> Option<TokenId> {
        let (scheme, token) =
            headers.get(AUTHORIZATION)?.as_bytes().split_at_checked("Bearer ".len())?;
        if !scheme.eq_ignore_ascii_case(b"Bearer ") {
            return None;
        }
        let hash = Sha256::digest(token.trim_ascii());
        let (replaceable, configured) = (self.replaceable.0.read(), self.configured.0.read());
        let is_replaced = |role| replaceable.iter().any(|(id, _)| id.role == role);
        let accepted =
            configured.iter().filter(|(id, _)| !is_replaced(id.role)).chain(&*replaceable);
        accepted.filter(|(_, known)| known[..].ct_eq(&hash).into()).map(|(id, _)| *id).min()
    }

    pub fn check(&self, method: Method, token: Option<TokenId>) -> Result<(), Error> {
        match token {
            Some(TokenId { role: Role::Read, .. }) if method.needs_admin() => {
                Err(Error::ReadOnlyToken)
            }
            None if method.needs_token() && !self.is_open() => Err(Error::BadToken),
            _ => Ok(()),
        }
    }
}
