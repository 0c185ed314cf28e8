//! Which web pages may call the server.

use std::time::Duration;

use http::{HeaderValue, Method, Uri};
use tonic::Status;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use crate::error::{Error, excerpt};

const ANY: &str = "*";
/// How long a browser may remember a preflight's answer. Chromium keeps none for longer.
const PREFLIGHT_MAX_AGE: Duration = Duration::from_secs(2 * 3600);

/// The origins that the operator named, spelled as browsers send them.
pub struct Origins(Vec<String>);

impl Origins {
    /// The error says which of `named` is not an origin.
    pub fn new(named: &[String]) -> Result<Self, String> {
        let parse = |text: &String| {
            normalize(text.trim()).ok_or_else(|| {
                format!(
                    "{text:?} is not an origin: give * or a scheme, a host in ASCII and perhaps \
                     a port, as in https://game.example or http://localhost:8000"
                )
            })
        };
        named.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }

    pub fn allows_any(&self) -> bool {
        self.0.iter().any(|named| named == ANY)
    }

    /// CORS alone would only hide the response from a page, after the call had done its work.
    /// Browsers send `Origin` with every POST, so this also stops a page that has pointed its own
    /// host name at the server.
    pub fn check(&self, origin: &HeaderValue) -> Result<(), Error> {
        if self.0.iter().any(|named| named == ANY || named == origin) {
            return Ok(());
        }
        Err(Error::BadOrigin(excerpt(&String::from_utf8_lossy(origin.as_bytes()))))
    }
}

fn normalize(text: &str) -> Option<String> {
    if text == ANY {
        return Some(text.to_owned());
    }
    let text = text.strip_suffix('/').unwrap_or(text).to_ascii_lowercase();
    let uri: Uri = text.parse().ok()?;
    let bare = format!("{}://{}", uri.scheme()?, uri.host()?);
    let whole = uri.port_u16().map_or(bare.clone(), |port| format!("{bare}:{port}"));
    let has_default_port =
        matches!((uri.scheme_str()?, uri.port_u16()), ("http", Some(80)) | ("https", Some(443)));
    (whole == text && !text.contains(ANY)).then_some(if has_default_port { bare } else { whole })
}

/// The CORS headers for a request whose origin has passed [`Origins::check`].
pub fn cors() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::mirror_request())
        .allow_methods([Method::GET, Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .allow_private_network(true)
        .expose_headers([Status::GRPC_STATUS, Status::GRPC_MESSAGE, Status::GRPC_STATUS_DETAILS])
        .max_age(PREFLIGHT_MAX_AGE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_spelled_as_a_browser_does_or_refused() {
        for (typed, sent) in [
            ("https://Game.Example/", "https://game.example"),
            ("https://game.example:443", "https://game.example"),
            ("http://game.example:443", "http://game.example:443"),
            ("http://[::1]:8000", "http://[::1]:8000"),
            ("capacitor://localhost", "capacitor://localhost"),
        ] {
            assert_eq!(normalize(typed).as_deref(), Some(sent));
        }
        for typed in [
            "",
            "null",
            "game.example",
            "localhost:8000",
            "https://*.example",
            "https://jeu.exämple",
            "https://game.example/play",
            "https://game.example:99999",
            "https://me@game.example",
        ] {
            assert_eq!(normalize(typed), None, "{typed}");
        }
    }
}
