//! The flags that say who may call, and the reading of the token and TLS files that they name.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, builder::BoolishValueParser};
use wordladder::Credentials;

use crate::cli::credentials::{pem, tokens};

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
    pub fn read(&self) -> Result<Credentials> {
        let credentials = Credentials::default();
        self.read_into(&credentials).into_iter().collect::<Result<()>>()?;
        Ok(credentials)
    }

    /// Reads the files again. One that is bad leaves its old content in use.
    pub fn reload(&self, credentials: &Credentials) {
        let errors =
            Vec::from_iter(self.read_into(credentials).into_iter().filter_map(Result::err));
        for error in errors.iter().map(|error| format!("{error:#}")) {
            tracing::error!(error, "cannot reload; keeping what was read before");
        }
        if errors.is_empty() {
            tracing::info!("reloaded the token and TLS files");
        }
    }

    /// Each kind is read by itself, so that a bad certificate cannot keep a revoked token valid.
    fn read_into(&self, credentials: &Credentials) -> [Result<()>; 3] {
        [
            self.admin_token_file
                .iter()
                .try_for_each(|path| Ok(credentials.set_admin_tokens(&tokens(path)?)?)),
            self.read_token_file
                .iter()
                .try_for_each(|path| Ok(credentials.set_read_tokens(&tokens(path)?)?)),
            self.read_tls(credentials),
        ]
    }

    fn read_tls(&self, credentials: &Credentials) -> Result<()> {
        let (Some(cert), Some(key)) = (&self.tls_cert, &self.tls_key) else { return Ok(()) };
        let client_ca = self.tls_client_ca.as_deref().map(pem).transpose()?;
        credentials
            .set_tls(&pem(cert)?, &pem(key)?, client_ca.as_deref())
            .with_context(|| format!("cannot set up TLS with {}", cert.display()))
    }
}
