//! Decides from a request's bearer token whether it may call an RPC, and may go on with the call.

use std::{
    fmt,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
};

use http::{HeaderMap, header::AUTHORIZATION};
use parking_lot::RwLock;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::sync::Notify;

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

/// The tokens that the server accepts. Until they are first set, no call needs one.
#[derive(Default)]
pub struct Tokens {
    /// Only hashes are compared, so that timing reveals nothing about a token, not even its length.
    hashes: RwLock<Vec<(TokenId, [u8; 32])>>,
    /// Counts the replacements, so that an open call sees with one load that there has been none.
    generation: AtomicU64,
    replaced: Notify,
}

impl Tokens {
    /// Whether calls need a token. Once they do they always will, even if every token is revoked.
    pub fn are_required(&self) -> bool {
        self.generation.load(SeqCst) > 0
    }

    /// Replaces all tokens of each of these roles, in one step.
    pub fn replace(&self, roles: &[(Role, &[(usize, String)])]) {
        let mut hashes = self.hashes.write();
        for &(role, tokens) in roles {
            hashes.retain(|(id, _)| id.role != role);
            for (number, token) in tokens {
                hashes.push((TokenId { role, number: *number }, Sha256::digest(token).into()));
            }
            self.generation.fetch_add(1, SeqCst);
        }
        drop(hashes);
        self.replaced.notify_waiters();
    }
}

/// One call's access, which lasts for as long as its token allows its method.
pub struct Access {
    pub method: Method,
    /// The first token that a check found.
    pub token: OnceLock<TokenId>,
    hash: Option<[u8; 32]>,
    tokens: Arc<Tokens>,
    /// The generation of the tokens that last allowed the call, or `u64::MAX` if none has.
    allowed_by: AtomicU64,
}

impl Access {
    pub fn new(tokens: Arc<Tokens>, method: Method, headers: &HeaderMap) -> Self {
        let hash = bearer_token(headers).map(|token| Sha256::digest(token).into());
        Self { method, token: OnceLock::new(), hash, tokens, allowed_by: u64::MAX.into() }
    }

    /// Whether the call is allowed now. A token that has both roles is an admin token.
    pub fn check(&self) -> Result<(), Error> {
        let generation = self.tokens.generation.load(SeqCst);
        if self.allowed_by.load(SeqCst) == generation {
            return Ok(());
        }
        let hashes = self.tokens.hashes.read();
        let token = self.hash.and_then(|hash| {
            hashes.iter().filter(|(_, known)| known.ct_eq(&hash).into()).map(|(id, _)| *id).min()
        });
        token.inspect(|&token| _ = self.token.set(token));
        match token {
            Some(TokenId { role: Role::Read, .. }) if self.method.needs_admin() => {
                return Err(Error::ReadOnlyToken);
            }
            None if !self.method.is_probe() && self.tokens.are_required() => {
                return Err(Error::BadToken);
            }
            _ => self.allowed_by.store(generation, SeqCst),
        }
        Ok(())
    }

    /// Completes when the call is no longer allowed, with the reason.
    pub async fn revocation(&self) -> Error {
        loop {
            // The wait begins before the check, so that no replacement can fall between them.
            let replaced = self.tokens.replaced.notified();
            if let Err(error) = self.check() {
                return error;
            }
            replaced.await;
        }
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, token) =
        headers.get(AUTHORIZATION)?.as_bytes().split_at_checked("Bearer ".len())?;
    scheme.eq_ignore_ascii_case(b"Bearer ").then(|| token.trim_ascii())
}
