//! Reads tokens, certificates and keys. No message quotes what they hold.

use std::{io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use rustls::{
    CertificateError, RootCertStore,
    pki_types::{CertificateDer, UnixTime, pem::PemObject},
    server::WebPkiClientVerifier,
};
use wordladder::explain_tls_error;

use super::input::{Source, lines};

/// This is far more than any bundle of certificates needs.
const MAX_BYTES: u64 = 16 << 20;

/// Reads a file without its byte-order marks. One that was joined from several can have many.
fn text(path: &Path) -> Result<String> {
    let Source { name, reader, .. } = Source::open(path)?;
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES).read_to_end(&mut bytes).context(name)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace('\u{feff}', ""))
}

/// Reads a PEM file of certificates. The TLS library skips whatever else a file holds, and then
/// fails without naming the file.
pub fn certificates(path: &Path) -> Result<Vec<u8>> {
    let (text, name, start) = (text(path)?, path.display(), "-----BEGIN CERTIFICATE-----");
    ensure!(text.contains(start), "{name}: it holds no PEM certificate, which starts with {start}");
    Ok(text.into())
}

/// Says why a server would refuse this certificate, whoever signed it. The server's own refusal
/// comes after the handshake, and often looks like no more than a closed connection.
pub fn client_certificate_flaw(chain: &[u8]) -> Option<String> {
    use CertificateError::{ExpiredContext, InvalidPurposeContext, NotValidYetContext, Other};

    let (certificate, mut roots) =
        (CertificateDer::from_pem_slice(chain).ok()?, RootCertStore::empty());
    // The verifier needs some root, but it looks at the certificate before it looks for its issuer.
    roots.add(certificate.clone()).ok()?;
    #[expect(deprecated, reason = "tonic uses ring too")]
    let provider = rustls::crypto::ring::default_provider().into();
    let verifier =
        WebPkiClientVerifier::builder_with_provider(roots.into(), provider).build().ok()?;
    match verifier.verify_client_cert(&certificate, &[], UnixTime::now()) {
        Err(
            error @ rustls::Error::InvalidCertificate(
                Other(_)
                | ExpiredContext { .. }
                | NotValidYetContext { .. }
                | InvalidPurposeContext { .. },
            ),
        ) => explain_tls_error(&error),
        _ => None,
    }
}

/// Reads a PEM file with a private key.
pub fn private_key(path: &Path) -> Result<Vec<u8>> {
    let (text, name) = (text(path)?, path.display());
    ensure!(text.contains("PRIVATE KEY-----"), "{name}: it holds no PEM private key");
    ensure!(
        !text.contains("BEGIN ENCRYPTED") && !text.contains("Proc-Type: 4,ENCRYPTED"),
        "{name}: the key has a passphrase; `openssl pkey` writes a copy with none"
    );
    Ok(text.into())
}

/// Reads one token a line, each with its line number. A line that starts with `#` is a comment,
/// which nobody may present as a token.
pub fn tokens(path: &Path) -> Result<Vec<(usize, String)>> {
    let (mut tokens, name) = (Vec::new(), path.display());
    for (line, token) in lines(&text(path)?).filter(|(_, line)| !line.starts_with('#')) {
        let is_printable = token.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(is_printable, "{name}: line {line}: a token is printable ASCII with no spaces");
        tokens.push((line as usize, token.to_owned()));
    }
    Ok(tokens)
}

/// The error for a token file that is of no use without a token.
pub fn no_token(path: &Path) -> anyhow::Error {
    anyhow::anyhow!("{}: it holds no token; write one a line", path.display())
}
