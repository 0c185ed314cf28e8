//! Reads tokens, certificates and keys. No message quotes what they hold.

use std::{io::Read, path::Path};

use anyhow::{Context, Result, ensure};

use super::input::{Source, lines};

/// This is far more than any bundle of certificates needs.
const MAX_BYTES: u64 = 16 << 20;

fn text(path: &Path) -> Result<String> {
    let Source { name, reader, .. } = Source::open(path)?;
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES).read_to_end(&mut bytes).context(name)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Reads a PEM file. The TLS library skips what is not PEM, and then fails without naming the file.
pub fn pem(path: &Path) -> Result<Vec<u8>> {
    let (text, name) = (text(path)?, path.display());
    ensure!(
        text.contains("-----BEGIN "),
        "{name}: this is not a PEM file, which has a line that starts with -----BEGIN"
    );
    Ok(text.into())
}

/// Reads one token a line, each with its line number. A line that starts with `#` is a comment,
/// which nobody may present as a token. An empty file is refused, since it would leave a server open.
pub fn tokens(path: &Path) -> Result<Vec<(usize, String)>> {
    let (mut tokens, name) = (Vec::new(), path.display());
    for (line, token) in lines(&text(path)?).filter(|(_, line)| !line.starts_with('#')) {
        let is_printable = token.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(is_printable, "{name}: line {line}: a token is printable ASCII with no spaces");
        tokens.push((line as usize, token.to_owned()));
    }
    ensure!(!tokens.is_empty(), "{name}: it holds no token; write one a line");
    Ok(tokens)
}
