use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::binary::Folder;

/// Writes `ca.pem`, and a certificate and key that it signed for `server` and for `client`.
fn with_certificates() -> Folder {
    let folder = Folder::new();
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "test authority");
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    folder.write("ca.pem", authority.pem());
    for name in ["server", "client"] {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        folder.write(&format!("{name}.pem"), params.signed_by(&key, &authority).unwrap().pem());
        folder.write(&format!("{name}.key"), key.serialize_pem());
    }
    folder
}

/// Writes `NAME.pem`, which its own key `NAME.key` has signed. `alter` may change its DER.
fn self_signed(folder: &Folder, name: &str, params: CertificateParams, alter: fn(&mut [u8])) {
    let key = KeyPair::generate().unwrap();
    let mut der = params.self_signed(&key).unwrap().der().to_vec();
    alter(&mut der);
    let text = BASE64_STANDARD.encode(der);
    let pem = format!("-----BEGIN CERTIFICATE-----\n{text}\n-----END CERTIFICATE-----\n");
    folder.write(&format!("{name}.pem"), pem);
    folder.write(&format!("{name}.key"), key.serialize_pem());
}

#[test]
fn a_certificate_that_will_not_do_is_refused_with_the_reason() {
    let folder = with_certificates();
    let named = || CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    let mut authority = named();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    self_signed(&folder, "authority", authority, |_| {});
    self_signed(&folder, "nameless", CertificateParams::default(), |_| {});
    // These five bytes say that the version is 3.
    self_signed(&folder, "old", named(), |der| {
        let at = der.windows(5).position(|bytes| bytes == [0xa0, 3, 2, 1, 2]).unwrap();
        der[at + 4] = 0;
    });
    folder.write("locked.key", "-----BEGIN ENCRYPTED PRIVATE KEY-----\n");

    let server = folder.serve("--tls-cert server.pem --tls-key server.key --tls-client-ca ca.pem");
    let call_with = |cert: &str, key: &str| {
        folder
            .ask(&server, &format!("lists --tls-ca ca.pem --client-cert {cert} --client-key {key}"))
    };
    for (cert, key, cause) in [
        ("old.pem", "old.key", "old.pem: the certificate is X.509 version 1"),
        ("server.pem", "client.key", "server.pem: the key does not belong"),
        ("server.key", "server.key", "server.key: it holds no PEM certificate"),
        ("server.pem", "server.pem", "server.pem: it holds no PEM private key"),
        ("server.pem", "locked.key", "locked.key: the key has a passphrase"),
    ] {
        call_with(cert, key).fails_with(cause);
        let ran =
            folder.run(&format!("serve --listen 127.0.0.1:0 --tls-cert {cert} --tls-key {key}"));
        let (file, problem) = cause.split_once(':').unwrap();
        assert!(ran.err.contains(file), "{ran:?}");
        ran.fails_with(problem);
    }
    call_with("authority.pem", "authority.key").fails_with("CA:TRUE");
    call_with("nameless.pem", "nameless.key").fails_with("--tls-client-ca must have signed");

    for (name, cause) in [("authority", "CA:TRUE"), ("nameless", "names no host")] {
        let server = folder.serve(&format!("--tls-cert {name}.pem --tls-key {name}.key"));
        folder.ask(&server, &format!("lists --tls-ca {name}.pem")).fails_with(cause);
    }
}

#[test]
fn pem_files_may_have_byte_order_marks() {
    let folder = with_certificates();
    let read = |file: &str| fs::read_to_string(folder.0.path().join(file)).unwrap();
    for file in ["ca.pem", "server.pem", "client.pem", "server.key"] {
        folder.write(file, format!("\u{feff}{}", read(file).replace('\n', "\r\n")));
    }
    let key = format!("\u{feff}{}", read("client.key"));
    folder.write("client.key", Vec::from_iter(key.encode_utf16().flat_map(u16::to_le_bytes)));
    // Here the mark that matters is in the middle of the file.
    folder.write("bundle.pem", read("client.pem") + &read("ca.pem"));
    let server = folder.serve("--tls-cert server.pem --tls-key server.key --tls-client-ca ca.pem");
    folder
        .ask(&server, "lists --tls-ca bundle.pem --client-cert client.pem --client-key client.key")
        .ok();
    let [cert, key, authority] = ["server.pem", "server.key", "ca.pem"].map(read);
    let embedded = wordladder::Credentials::default();
    embedded.set_tls(cert.as_bytes(), key.as_bytes(), Some(authority.as_bytes())).unwrap();
}

#[test]
fn tls_needs_a_trusted_certificate_with_the_right_name() {
    let folder = with_certificates();
    let server = folder.serve("--tls-cert server.pem --tls-key server.key");
    assert!(folder.ask(&server, "lists --tls-ca ca.pem").ok().contains("english"));
    folder.ask(&server, "lists").fails_with("TLS");
    folder.ask(&server, "lists --tls-ca client.pem").fails_with("certificate");
    folder.ask(&server, "lists --tls-ca ca.pem --tls-name other.test").fails_with("certificate");
    folder.ask(&server, "lists --tls-ca words.txt").fails_with("words.txt");
}

#[test]
fn mutual_tls_needs_the_client_s_certificate() {
    let folder = with_certificates();
    let server = folder.serve("--tls-cert server.pem --tls-key server.key --tls-client-ca ca.pem");
    folder
        .ask(&server, "lists --tls-ca ca.pem --client-cert client.pem --client-key client.key")
        .ok();
    folder.ask(&server, "lists --tls-ca ca.pem").fails_with("--client-cert");
}

#[test]
fn a_server_does_not_start_on_broken_credentials() {
    let folder = with_certificates();
    folder.write("blank", "\n \n");
    for (flags, cause) in [
        ("--admin-token-file blank", "blank: it holds no token"),
        ("--tls-cert server.pem --tls-key client.key", "TLS"),
    ] {
        let ran = folder.run(&format!("serve --listen 127.0.0.1:0 {flags}"));
        assert_eq!(ran.out, "");
        ran.fails_with(cause);
    }
}

#[test]
fn a_server_that_anyone_could_change_starts_only_on_purpose() {
    let folder = with_certificates();
    folder.write("token", "secret");
    let tls = "--tls-cert server.pem --tls-key server.key";
    for flags in ["--store memory", tls] {
        for remedy in ["--admin-token-file", "--allow-anonymous"] {
            let ran = folder.run(&format!("serve --listen 127.0.0.1:0 --allow-origin * {flags}"));
            assert_eq!(ran.out, "");
            ran.fails_with(remedy);
        }
    }
    for flags in ["--read-token-file token", &format!("{tls} --tls-client-ca ca.pem")] {
        let server = folder.serve(&format!("--allow-origin * {flags}"));
        assert_eq!(folder.ask(&server, "register mine words.txt").code, 2);
    }
    let server = folder.serve("--allow-origin * --allow-anonymous");
    folder.ask(&server, "register mine words.txt").ok();
}

#[test]
fn tokens_are_sent_from_files() {
    let folder = Folder::new();
    folder.write("admin", "\u{feff}first-secret\r\nsecond-secret\r\n");
    folder.write("reader", "# the readers\nthird-secret");
    folder.write("revoked", "#old-secret");
    folder.run("serve --listen 127.0.0.1:0 --admin-token-file revoked").fails_with("no token");
    let server = folder.serve("--admin-token-file admin --read-token-file revoked");
    folder.ask(&server, "lists --token-file revoked").fails_with("revoked: it holds no token");
    let server = folder.serve("--admin-token-file admin --read-token-file reader");
    folder.ask(&server, "lists").fails_with("--token-file");
    folder
        .ask(&server, "register mine words.txt --token-file reader")
        .fails_with("READ_ONLY_TOKEN");
    folder.ask(&server, "register mine words.txt --token-file admin").ok();
    folder.ask(&server, "solve hit cog --list mine --token-file reader").ok();
}
