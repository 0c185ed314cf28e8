//! The flags that say who may call, and the reading of the token and TLS files that they name.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, builder::BoolishValueParser};
use wordladder::Credentials;

use crate::cli::credentials::{certificates, no_token, private_key, tokens};

#[derive(Args, Clone)]
#[command(next_help_heading = "Access")]
pub struct AccessFlags {
    /// Use TLS, with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key", env = "WORDLADDER_TLS_CERT")]
    tls_cert: Option<PathBuf>,
    /// The PEM key of --tls-cert
    #[arg(long, value_name = "FILE", requires = "tls_cert", env = "WORDLADDER_TLS_KEY")]
    tls_key: Option<PathBuf>,
    /// Admit only clients whose certificates these PEM certificates signed
    #[arg(long, value_name = "FILE", requires = "tls_cert", env = "WORDLADDER_TLS_CLIENT_CA")]
    tls_client_ca: Option<PathBuf>,
    /// Tokens that may do anything, one a line
    #[arg(long, value_name = "FILE", env = "WORDLADDER_ADMIN_TOKEN_FILE")]
    admin_token_file: Option<PathBuf>,
    /// Tokens that may not change lists, one a line
    #[arg(long, value_name = "FILE", env = "WORDLADDER_READ_TOKEN_FILE")]
    read_token_file: Option<PathBuf>,
    /// Let web pages from this origin call, such as https://game.example, or * for all; may be repeated
    #[arg(long, value_name = "ORIGIN", num_args = 1.., value_delimiter = ',', env = "WORDLADDER_ALLOW_ORIGIN")]
    pub allow_origin: Vec<String>,
    /// Serve beyond loopback, or to every origin, even with no token file or --tls-client-ca
    #[arg(long, env = "WORDLADDER_ALLOW_ANONYMOUS", value_parser = BoolishValueParser::new())]
    pub allow_anonymous: bool,
}

impl AccessFlags {
    /// Reads the files at the start. One token file may be empty, as when its last token has been
    /// revoked, but a server that nobody could call does not start.
    pub fn read(&self) -> Result<Credentials> {
        let files = self.token_files();
        let [admin, read] = files.map(|file| file.map(tokens).transpose());
        let (admin, read) = (admin?, read?);
        if let Some(file) = files.into_iter().flatten().next()
            && admin.iter().chain(&read).all(Vec::is_empty)
        {
            return Err(no_token(file));
        }
        let credentials = Credentials::default();
        credentials.set_tokens(admin.as_deref(), read.as_deref())?;
        self.read_tls(&credentials)?;
        Ok(credentials)
    }

    /// Reads the files again. One that is bad leaves its old content in use, and the others still
    /// take effect, so that a bad certificate cannot keep a revoked token valid.
    #[cfg(unix)]
    pub fn reload(&self, credentials: &Credentials) {
        let mut errors = Vec::new();
        let [admin, read] = self
            .token_files()
            .map(|file| tokens_again(file?).map_err(|error| errors.push(error)).ok());
        errors.extend(
            credentials.set_tokens(admin.as_deref(), read.as_deref()).err().map(Into::into),
        );
        errors.extend(self.read_tls(credentials).err());
        for error in errors.iter().map(|error| format!("{error:#}")) {
            tracing::error!(error, "cannot reload; keeping what was read before");
        }
        if errors.is_empty() {
            let [admin_tokens, read_tokens] = [admin, read].map(|it| it.as_ref().map(Vec::len));
            tracing::info!(admin_tokens, read_tokens, "reloaded the token and TLS files");
        }
    }

    fn token_files(&self) -> [Option<&Path>; 2] {
        [self.admin_token_file.as_deref(), self.read_token_file.as_deref()]
    }

    fn read_tls(&self, credentials: &Credentials) -> Result<()> {
        let (Some(cert), Some(key)) = (&self.tls_cert, &self.tls_key) else { return Ok(()) };
        let client_ca = self.tls_client_ca.as_deref().map(certificates).transpose()?;
        credentials
            .set_tls(&certificates(cert)?, &private_key(key)?, client_ca.as_deref())
            .with_context(|| format!("cannot set up TLS with {}", cert.display()))
    }
}

/// A pipe, such as a shell's `<(command)`, is empty once it has been read. That revokes nothing.
#[cfg(unix)]
fn tokens_again(path: &Path) -> Result<Vec<(usize, String)>> {
    use std::os::unix::fs::FileTypeExt;

    let tokens = tokens(path)?;
    let is_pipe = path.metadata().is_ok_and(|file| file.file_type().is_fifo());
    anyhow::ensure!(!(is_pipe && tokens.is_empty()), "{}: the pipe has ended", path.display());
    Ok(tokens)
}
