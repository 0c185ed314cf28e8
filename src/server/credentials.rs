//! The tokens and the TLS certificate, which can be replaced while the server runs.

use std::sync::Arc;

use parking_lot::RwLock;
use rustls::{
    RootCertStore, ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::WebPkiClientVerifier,
};
use tokio_rustls::TlsAcceptor;

use super::{Error, failed};
use crate::service::gate::{Role, Tokens};

/// Tokens and TLS settings for [`Server::with_credentials`](crate::Server::with_credentials).
///
/// Clones share their content, so keep one to make changes while the server runs. A change applies
/// to later calls and connections, and a method that fails changes nothing. The default has no TLS
/// and no tokens.
#[derive(Clone, Default)]
pub struct Credentials {
    pub(super) tokens: Arc<Tokens>,
    tls: Arc<RwLock<Option<TlsAcceptor>>>,
}

impl Credentials {
    /// Replaces the tokens that may do anything. Each comes with the number that logs show for it.
    pub fn set_admin_tokens(&self, tokens: &[(usize, String)]) -> Result<(), Error> {
        self.set_tokens(Role::Admin, tokens)
    }

    /// Replaces the tokens that may not change lists. They are numbered like admin tokens.
    pub fn set_read_tokens(&self, tokens: &[(usize, String)]) -> Result<(), Error> {
        self.set_tokens(Role::Read, tokens)
    }

    pub(super) fn set_tokens(&self, role: Role, tokens: &[(usize, String)]) -> Result<(), Error> {
        if tokens.is_empty() {
            return Err(Error("there is no token, which could let anyone in".to_owned()));
        }
        if tokens.iter().any(|(_, token)| token.trim().is_empty()) {
            return Err(Error("a token is blank, and would let anyone in".to_owned()));
        }
        self.tokens.replace(role, tokens);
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
        // The parser's own message can quote a line of the key.
        let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| {
            Error("the TLS key is not an unencrypted private key in PEM".to_owned())
        })?;
        let mut config = builder
            .with_single_cert(certificates(chain)?, key)
            .map_err(failed("use the TLS certificate and key"))?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        *self.tls.write() = Some(Arc::new(config).into());
        Ok(())
    }

    pub(super) fn tls_acceptor(&self) -> Option<TlsAcceptor> {
        self.tls.read().clone()
    }
}

fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, Error> {
    let certificates: Result<_, _> = CertificateDer::pem_slice_iter(pem).collect();
    certificates.map_err(failed("read a TLS certificate"))
}
