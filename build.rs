//! Generates the messages, the client and the server from the contract, without `protoc`.

/// Messages of unary RPCs that the server reads and writes itself, so that no word needs a `String`.
#[cfg(feature = "server")]
const OWN_TYPES: &[(&str, &str)] = &[
    ("SolveRequest", "UnaryBatch"),
    ("SolveResponse", "Answers"),
    ("CheckLadderRequest", "RawRequest<crate::proto::CheckLadderRequest>"),
    ("FillLadderRequest", "RawRequest<crate::proto::FillLadderRequest>"),
    ("GeneratePuzzlesRequest", "RawRequest<crate::proto::GeneratePuzzlesRequest>"),
];

#[cfg(not(feature = "server"))]
fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}

#[cfg(feature = "server")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::{env, fs, path::PathBuf};

    use prost::Message;

    println!("cargo::rerun-if-changed=proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut contract = protox::compile(["wordladder/v1/wordladder.proto"], ["proto"])?;
    fs::write(out.join("descriptor.bin"), contract.encode_to_vec())?;

    tonic_prost_build::configure()
        .build_server(false)
        .btree_map(".")
        .enum_attribute(".", "#[non_exhaustive]")
        // The command line writes these as JSON, and reads an exported list's rules and alphabet back.
        .message_attribute("Ladder", "#[derive(serde::Serialize)]")
        .message_attribute("Rules", "#[derive(serde::Serialize, serde::Deserialize)]")
        .message_attribute("Rules", "#[serde(default, deny_unknown_fields)]")
        .message_attribute("Alphabet", "#[derive(serde::Serialize, serde::Deserialize)]")
        .message_attribute("Alphabet", "#[serde(default, deny_unknown_fields)]")
        // It also keeps changes in files, where a misspelled rarity must not pass for an absent one.
        .message_attribute("WordChange", "#[derive(serde::Serialize, serde::Deserialize)]")
        .message_attribute("WordChange", "#[serde(deny_unknown_fields)]")
        .field_attribute("old_rarity", r#"#[serde(skip_serializing_if = "Option::is_none")]"#)
        .field_attribute("new_rarity", r#"#[serde(skip_serializing_if = "Option::is_none")]"#)
        .field_attribute("Alphabet.separator", r#"#[serde(skip_serializing_if = "str::is_empty")]"#)
        // Left out where it is false, so that a release that lacks the rule reads the export.
        .field_attribute(
            "Rules.keep_spellings",
            r#"#[serde(skip_serializing_if = "std::ops::Not::not")]"#,
        )
        .compile_fds(contract.clone())?;

    // The generated server has only the unary RPCs. `service::rpc` says why.
    for service in contract.file.iter_mut().flat_map(|file| &mut file.service) {
        service.method.retain(|rpc| !rpc.client_streaming() && !rpc.server_streaming());
    }
    let server_out = out.join("server");
    fs::create_dir_all(&server_out)?;
    let mut server = tonic_prost_build::configure()
        .build_client(false)
        .out_dir(server_out)
        .codec_path("crate::service::wire::Codec")
        .extern_path(".wordladder.v1", "crate::proto");
    for (message, ours) in OWN_TYPES {
        server = server.extern_path(
            format!(".wordladder.v1.{message}"),
            format!("crate::service::wire::{ours}"),
        );
    }
    Ok(server.compile_fds(contract)?)
}
