//! The log of who called what, and of who changed which list.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tracing::field::display;

use crate::{engine::word::Effect, name::ListName};

tokio::task_local! {
    /// Set while a call's handler runs, so that [`ChangeLog::current`] can name its caller.
    pub static CALLER: Option<Arc<Caller>>;
}

/// What the log says about a call.
pub struct Caller {
    pub method: &'static str,
    pub peer: Option<SocketAddr>,
    /// The token's kind and number, never its value.
    pub token: Option<String>,
    pub trace_id: Option<String>,
    pub usage: Mutex<Usage>,
}

/// What a call has used so far.
#[derive(Default)]
pub struct Usage {
    /// The first list that it named.
    pub list: Option<ListName>,
    /// How many queries were answered.
    pub queries: u64,
    /// The time that threads spent on its jobs, without their waits.
    pub worker_time: Duration,
}

impl Caller {
    pub fn log_call(&self, code: &str, duration: Duration) {
        let Self { method, peer, token, trace_id, usage } = self;
        let Usage { list, queries, worker_time } = std::mem::take(&mut *usage.lock());
        let (peer, list) = (peer.map(display), list.map(display));
        let [duration_ms, worker_ms] =
            [duration, worker_time].map(|it| it.as_micros() as f64 / 1e3);
        tracing::info!(
            method,
            code,
            list,
            queries,
            duration_ms,
            worker_ms,
            peer,
            token,
            trace_id,
            "call ended"
        );
    }
}

/// Logs changes in a caller's name. It can be moved to a task that outlives the call.
pub struct ChangeLog {
    caller: Option<Arc<Caller>>,
    edit: Option<EditSummary>,
}

struct EditSummary {
    previous_version: String,
    added: usize,
    removed: usize,
    changes: usize,
}

impl ChangeLog {
    pub fn current() -> Self {
        Self { caller: CALLER.try_with(Clone::clone).ok().flatten(), edit: None }
    }

    /// The same caller's log for an edit that had this effect on `previous_version`.
    pub fn of_edit(&self, previous_version: &str, effect: &Effect) -> Self {
        let Effect { words_added: added, words_removed: removed, change_count: changes, .. } =
            *effect;
        let previous_version = previous_version.to_owned();
        let edit = Some(EditSummary { previous_version, added, removed, changes });
        Self { caller: self.caller.clone(), edit }
    }

    /// Logs that `version` of a list was stored or deleted. A list that is not loaded has none.
    pub fn record(&self, list: &ListName, version: Option<&str>) {
        let Some(Caller { method, peer, token, trace_id, .. }) = self.caller.as_deref() else {
            return;
        };
        let edit = self.edit.as_ref();
        tracing::info!(
            method,
            %list,
            version,
            previous_version = edit.map(|edit| &*edit.previous_version),
            added = edit.map(|edit| edit.added),
            removed = edit.map(|edit| edit.removed),
            changes = edit.map(|edit| edit.changes),
            peer = peer.map(display),
            token,
            trace_id,
            "list changed"
        );
    }
}
