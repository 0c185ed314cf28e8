//! Who may call: the tokens and the TLS settings, which can be replaced while the server runs.

use std::{net::SocketAddr, sync::Arc};

use parking_lot::RwLock;
use rustls::{RootCertStore, ServerConfig, server::WebPkiClientVerifier};
use tokio_rustls::TlsAcceptor;

use super::{
    Error,
    certificates::{certificates, explain_tls_error, private_key},
    failed,
};
use crate::service::{
    call::{Role, Tokens},
    web::Origins,
};

/// Tokens and TLS settings for [`Server::with_credentials`](crate::Server::with_credentials).
///
/// Clones share their content, so keep one to make changes while the server runs. New tokens apply
/// at once, and end the open calls that they do not allow. New TLS settings apply to the next
/// connection. A change that would let anyone in fails, and a method that fails changes nothing.
///
/// The default has no TLS and demands no token. Once tokens have been set, even to an empty list,
/// calls need one.
#[derive(Clone, Default)]
pub struct Credentials {
    pub(super) tokens: Arc<Tokens>,
    tls: Arc<RwLock<Tls>>,
}

#[derive(Default)]
struct Tls {
    acceptor: Option<TlsAcceptor>,
    is_mutual: bool,
}

impl Credentials {
    /// Replaces the tokens that may do anything. Each comes with the number that logs show for it.
    pub fn set_admin_tokens(&self, tokens: &[(usize, String)]) -> Result<(), Error> {
        self.set_tokens(Some(tokens), None)
    }

    /// Replaces the tokens that may not change lists. They are numbered like admin tokens.
    pub fn set_read_tokens(&self, tokens: &[(usize, String)]) -> Result<(), Error> {
        self.set_tokens(None, Some(tokens))
    }

    /// Replaces both kinds in one step, so that a token that moves from one to the other keeps the
    /// calls that both allow. `None` leaves a kind as it is.
    pub fn set_tokens(
        &self,
        admin: Option<&[(usize, String)]>,
        read: Option<&[(usize, String)]>,
    ) -> Result<(), Error> {
        let roles = [(Role::Admin, admin), (Role::Read, read)].into_iter();
        let roles = Vec::from_iter(roles.filter_map(|(role, tokens)| Some((role, tokens?))));
        if roles.iter().flat_map(|(_, tokens)| *tokens).any(|(_, token)| token.trim().is_empty()) {
            return Err(Error("a token is blank, and would let anyone in".to_owned()));
        }
        self.tokens.replace(&roles);
        Ok(())
    }

    /// Serves TLS with this certificate chain and key. With `client_ca`, it admits only clients
    /// whose certificates one of those signed. All three are PEM.
    pub fn set_tls(&self, chain: &[u8], key: &[u8], client_ca: Option<&[u8]>) -> Result<(), Error> {
        #[expect(deprecated, reason = "tonic and the S3 client use ring too")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ServerConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()
            .map_err(failed("set up TLS"))?;
        let builder = match client_ca {
            None => builder.with_no_client_auth(),
            Some(pem) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(certificates(pem)?);
                let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider);
                let verifier = verifier.build().map_err(failed("use the TLS client CA"))?;
                builder.with_client_cert_verifier(verifier)
            }
        };
        let mut config = builder
            .with_single_cert(certificates(chain)?, private_key(key)?)
            .map_err(|error| explain_tls_error(&error).unwrap_or_else(|| error.to_string()))
            .map_err(failed("use the TLS certificate and key"))?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        let (mut tls, is_mutual) = (self.tls.write(), client_ca.is_some());
        if tls.is_mutual && !is_mutual && !self.tokens.are_required() {
            return Err(Error("with no token, dropping the client CA would let anyone in".into()));
        }
        *tls = Tls { acceptor: Some(Arc::new(config).into()), is_mutual };
        Ok(())
    }

    pub(super) fn tls_acceptor(&self) -> Option<TlsAcceptor> {
        self.tls.read().acceptor.clone()
    }

    /// Fails if strangers could reach a server at `address` and would need no credentials. One check
    /// is enough, because no later change takes the last credential away.
    pub(super) fn check_exposure(
        &self,
        address: SocketAddr,
        origins: &Origins,
    ) -> Result<(), Error> {
        let strangers = if self.tls.read().is_mutual || self.tokens.are_required() {
            return Ok(());
        } else if !address.ip().to_canonical().is_loopback() {
            format!("anyone who can reach {address}")
        } else if origins.allows_any() {
            "any web page".to_owned()
        } else {
            return Ok(());
        };
        Err(Error(format!(
            "{strangers} could replace and delete lists: give --admin-token-file, \
             --read-token-file or --tls-client-ca, or --allow-anonymous if you mean that \
             (in Rust, Credentials or Config::allow_anonymous)"
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_served_with_no_credentials() {
        let (open, guarded) = (Credentials::default(), Credentials::default());
        guarded.set_read_tokens(&[(1, "reader".to_owned())]).unwrap();
        let serves = |credentials: &Credentials, host| {
            let address = format!("{host}:50051").parse().unwrap();
            credentials.check_exposure(address, &Origins::new(&[]).unwrap()).is_ok()
        };
        for host in ["127.0.0.1", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]"] {
            assert!(serves(&open, host), "{host}");
        }
        for host in ["0.0.0.0", "[::]", "[::ffff:0.0.0.0]", "192.0.2.1", "[::127.0.0.1]"] {
            assert!(!serves(&open, host) && serves(&guarded, host), "{host}");
        }
    }
}
