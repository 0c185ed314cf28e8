//! How a server is set up.

use std::{num::NonZeroUsize, time::Duration};

use crate::engine::word::given_rules::Spelling;

/// Settings for a [`Server`](crate::Server). Start from [`Config::default`] and assign fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// Threads that answer queries. By default, one for each core.
    pub workers: Option<NonZeroUsize>,
    /// Where registered lists are kept: `memory` (the default), a folder, or `s3://bucket/prefix`.
    pub store: String,
    /// Lets the first write make the store's folder. Otherwise the folder must exist, so that a
    /// mistyped path or a missing volume is not taken for a new store.
    pub create_store: bool,
    /// Bytes for lists, uploads and precomputed distances. By default, half of the machine's
    /// memory, or of the cgroup's.
    pub max_memory: Option<u64>,
    /// How long a client may neither send nor read before its call is ended.
    pub idle_timeout: Duration,
    /// The most that a shutdown takes, while it finishes the calls that it had accepted.
    pub drain_timeout: Duration,
    /// Holds readiness until the lists that are there at the start have been warmed.
    pub ready_when_warm: bool,
    /// Lets a server whose [`Credentials`](crate::Credentials) demand no token or client certificate
    /// listen beyond loopback, or allow every origin. Anyone can then replace and delete lists.
    pub allow_anonymous: bool,
    /// Logs a line for every call, not only for changes to lists.
    pub access_log: bool,
    /// The origins whose web pages may call, such as `https://game.example`, or `*` for all.
    pub allowed_origins: Vec<String>,
    /// The spelling of the built-in list `english`, or `None` to start without that list.
    pub english: Option<Spelling>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            workers: None,
            store: "memory".to_owned(),
            create_store: false,
            max_memory: None,
            idle_timeout: Duration::from_secs(600),
            drain_timeout: Duration::from_secs(10),
            ready_when_warm: false,
            allow_anonymous: false,
            access_log: false,
            allowed_origins: Vec::new(),
            english: Some(Spelling::default()),
        }
    }
}
