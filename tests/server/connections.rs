//! What happens to a connection before its first call: TLS, the choice of protocol, and timeouts.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use rcgen::{CertifiedKey, KeyPair};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};
use tokio_rustls::{TlsConnector, client::TlsStream};
use tonic::transport::{Certificate, Channel, ClientTlsConfig};
use wordladder::{Config, Credentials, Server};

use crate::harness::*;

type Certified = CertifiedKey<KeyPair>;

const HTTP1_REQUEST: &[u8] = b"GET / HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n";

fn certified() -> Certified {
    rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap()
}

fn set_tls(credentials: &Credentials, cert: &Certified, key: &Certified) -> bool {
    let (cert, key) = (cert.cert.pem(), key.signing_key.serialize_pem());
    credentials.set_tls(cert.as_bytes(), key.as_bytes(), None).is_ok()
}

async fn serve(credentials: &Credentials) -> SocketAddr {
    let mut config = Config::default();
    config.english = None;
    let server = Server::new(config).await.unwrap().with_credentials(credentials.clone());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(server.serve(listener, std::future::pending()));
    address
}

async fn grpc_over_tls(address: SocketAddr, trusted: &Certified) -> Option<Api> {
    let tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(trusted.cert.pem()));
    let endpoint = Channel::from_shared(format!("https://{address}")).unwrap().tls_config(tls);
    Some(Api { address: address.to_string(), channel: endpoint.unwrap().connect().await.ok()? })
}

async fn handshake(address: SocketAddr, trusted: &Certified, alpn: &str) -> TlsStream<TcpStream> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(trusted.cert.der().clone()).unwrap();
    #[expect(deprecated, reason = "the server uses ring too")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ClientConfig::builder_with_provider(provider);
    let builder = builder.with_safe_default_protocol_versions().unwrap();
    let mut config = builder.with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = vec![alpn.into()];
    let socket = TcpStream::connect(address).await.unwrap();
    let connector = TlsConnector::from(Arc::new(config));
    let socket = connector.connect(address.ip().into(), socket).await.unwrap();
    assert_eq!(socket.get_ref().1.alpn_protocol(), Some(alpn.as_bytes()));
    socket
}

/// Sends `bytes`, and returns all that the server says before it closes the connection.
async fn exchange(mut socket: impl AsyncRead + AsyncWrite + Unpin, bytes: &[u8]) -> Vec<u8> {
    socket.write_all(bytes).await.unwrap();
    let mut reply = Vec::new();
    // Later headers have 30 s, which must not be what passes these tests.
    let closed = timeout(Duration::from_secs(25), socket.read_to_end(&mut reply)).await;
    assert!(closed.is_ok(), "still open after {}", bytes.escape_ascii());
    reply
}

#[tokio::test]
async fn http1_and_http2_share_the_port_with_or_without_tls() {
    let (credentials, cert) = (Credentials::default(), certified());
    let address = serve(&credentials).await;
    let plain = TcpStream::connect(address).await.unwrap();
    assert!(exchange(plain, HTTP1_REQUEST).await.starts_with(b"HTTP/1.1 "));

    assert!(set_tls(&credentials, &cert, &cert));
    let encrypted = handshake(address, &cert, "http/1.1").await;
    assert!(exchange(encrypted, HTTP1_REQUEST).await.starts_with(b"HTTP/1.1 "));
    grpc_over_tls(address, &cert).await.unwrap().register("t", &CLASSIC).await;
}

#[tokio::test]
async fn a_new_certificate_serves_new_connections_and_spares_old_ones() {
    let (credentials, old, new) = (Credentials::default(), certified(), certified());
    assert!(set_tls(&credentials, &old, &old));
    let address = serve(&credentials).await;
    assert!(!set_tls(&credentials, &new, &old), "the key does not fit");
    let early = grpc_over_tls(address, &old).await.unwrap();
    early.register("t", &CLASSIC).await;

    assert!(set_tls(&credentials, &new, &new));
    assert!(grpc_over_tls(address, &old).await.is_none());
    assert_eq!(grpc_over_tls(address, &new).await.unwrap().names().await, ["t"]);
    assert_eq!(early.names().await, ["t"]);
}

#[tokio::test]
async fn client_certificates_stop_being_demanded_only_once_tokens_are() {
    let (credentials, cert) = (Credentials::default(), certified());
    let (pem, key) = (cert.cert.pem(), cert.signing_key.serialize_pem());
    credentials.set_tls(pem.as_bytes(), key.as_bytes(), Some(pem.as_bytes())).unwrap();
    let address = serve(&credentials).await;
    let status = async || {
        let reply = exchange(handshake(address, &cert, "http/1.1").await, HTTP1_REQUEST).await;
        String::from_utf8(reply).unwrap()
    };
    assert!(!set_tls(&credentials, &cert, &cert));
    assert_eq!(status().await, "");

    credentials.set_read_tokens(&numbered(&["reader"])).unwrap();
    assert!(set_tls(&credentials, &cert, &cert));
    assert!(status().await.starts_with("HTTP/1.1 404"));
}

#[tokio::test]
async fn only_a_client_that_never_finishes_its_greeting_is_closed() {
    let (credentials, cert) = (Credentials::default(), certified());
    assert!(set_tls(&credentials, &cert, &cert));
    let (plain, tls) = (serve(&Default::default()).await, serve(&credentials).await);
    let connect = async |address| TcpStream::connect(address).await.unwrap();
    let mut greeted = connect(plain).await;
    greeted.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0").await.unwrap();
    let (dripped, mut dripping) = connect(plain).await.into_split();
    tokio::spawn(async move {
        dripping.write_all(&HTTP1_REQUEST[..20]).await.unwrap();
        while dripping.write_all(b"a").await.is_ok() {
            sleep(Duration::from_millis(200)).await;
        }
    });
    tokio::join!(
        exchange(connect(plain).await, b""),
        exchange(connect(plain).await, b"PRI * HTTP/2.0\r\n\r\n"),
        exchange(tokio::io::join(dripped, tokio::io::sink()), b""),
        exchange(connect(tls).await, b""),
        exchange(handshake(tls, &cert, "h2").await, b""),
    );
    let mut settings = Vec::new();
    let closed = timeout(Duration::from_millis(100), greeted.read_to_end(&mut settings)).await;
    assert!(closed.is_err(), "a connection that had greeted was closed");
}
