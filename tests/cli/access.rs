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
    let server = folder.serve("--admin-token-file admin --read-token-file reader");
    folder.ask(&server, "lists").fails_with("--token-file");
    folder
        .ask(&server, "register mine words.txt --token-file reader")
        .fails_with("READ_ONLY_TOKEN");
    folder.ask(&server, "register mine words.txt --token-file admin").ok();
    folder.ask(&server, "solve hit cog --list mine --token-file reader").ok();
}
