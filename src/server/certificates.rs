//! Reads certificates and keys, and says what is wrong with those that TLS refuses.

use std::{io, iter};

use rustls::{
    CertificateError, InconsistentKeys,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use super::{Error, failed};

pub fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, Error> {
    let certificates: Result<_, _> = CertificateDer::pem_slice_iter(&without_marks(pem)).collect();
    certificates.map_err(failed("read a TLS certificate"))
}

pub fn private_key(pem: &[u8]) -> Result<PrivateKeyDer<'static>, Error> {
    // The parser's own message can quote a line of the key.
    PrivateKeyDer::from_pem_slice(&without_marks(pem))
        .map_err(|_| Error("the TLS key is not an unencrypted private key in PEM".to_owned()))
}

/// The parser skips a block that starts with a byte-order mark. A chain that was joined from several
/// files can have one before each block.
fn without_marks(pem: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(pem).replace('\u{feff}', "").into()
}

/// Says what is wrong with a certificate and how to mend it, if that is what caused this error. It
/// takes the errors of a server and of a tonic client.
pub fn explain_tls_error(error: &(dyn std::error::Error + 'static)) -> Option<String> {
    let error = iter::successors(Some(error), |error| error.source()).find_map(|error| {
        // An `io::Error` leaves the error that it wraps out of its sources.
        let wrapped = error.downcast_ref().and_then(io::Error::get_ref);
        wrapped.map_or(error.downcast_ref::<rustls::Error>(), |wrapped| wrapped.downcast_ref())
    })?;
    match error {
        rustls::Error::InvalidCertificate(problem) => Some(explain(problem)),
        rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch) => {
            Some("the key does not belong to the first certificate in the file".to_owned())
        }
        _ => None,
    }
}

fn explain(problem: &CertificateError) -> String {
    let cause = match problem {
        CertificateError::Other(other) => other.0.downcast_ref::<webpki::Error>(),
        _ => None,
    };
    let explanation = match (problem, cause) {
        (_, Some(webpki::Error::UnsupportedCertVersion)) => {
            "the certificate is X.509 version 1, and version 3 is needed; sign it again with an \
             extension, such as `subjectAltName=DNS:HOST` in the -extfile of `openssl x509 -req`"
        }
        (_, Some(webpki::Error::CaUsedAsEndEntity)) => {
            "the certificate is an authority's (CA:TRUE), which cannot stand for a server or a \
             client; make it again with `-addext basicConstraints=CA:FALSE` in `openssl req -x509`"
        }
        (CertificateError::NotValidForNameContext { presented, .. }, _) if presented.is_empty() => {
            "the certificate names no host, since its CN does not count; make it again with the \
             extension `subjectAltName=DNS:HOST` or `subjectAltName=IP:ADDRESS`"
        }
        (CertificateError::UnknownIssuer | CertificateError::BadSignature, _) => {
            "the certificate was not signed by a trusted authority"
        }
        (
            CertificateError::UnsupportedSignatureAlgorithmContext { .. }
            | CertificateError::UnsupportedSignatureAlgorithmForPublicKeyContext { .. },
            _,
        ) => {
            "the certificate's signature is of a kind that is not supported; sign it with SHA-256, \
             and a key of RSA, P-256, P-384 or Ed25519"
        }
        _ => return problem.to_string(),
    };
    explanation.to_owned()
}
