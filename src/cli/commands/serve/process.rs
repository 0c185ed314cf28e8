//! What a server changes in its process: signal handlers and the limit on open files.

use std::{io, process, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::oneshot;

/// Handles SIGTERM and Ctrl-C. It must exist before the lists load, because the kernel drops a
/// signal to PID 1 that has no handler.
pub struct StopSignals {
    /// Whom the next signal tells to drain. With nobody to tell, it ends the process.
    drain: Arc<Mutex<Option<oneshot::Sender<()>>>>,
}

impl StopSignals {
    pub fn watch() -> io::Result<Self> {
        #[cfg(unix)]
        let (mut interrupt, mut terminate) = {
            use tokio::signal::unix::{SignalKind, signal};
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        };
        #[cfg(windows)]
        let (mut interrupt, mut terminate) =
            (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_shutdown()?);

        let signals = Self { drain: Arc::default() };
        let drain = signals.drain.clone();
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    _ = interrupt.recv() => {}
                    _ = terminate.recv() => {}
                }
                let Some(drain) = drain.lock().take() else { process::exit(0) };
                let _ = drain.send(());
            }
        });
        Ok(signals)
    }

    /// The next signal completes this future. Those before and after it end the process.
    pub fn next(self) -> impl Future<Output = ()> {
        let (sender, receiver) = oneshot::channel();
        *self.drain.lock() = Some(sender);
        async { receiver.await.unwrap_or_default() }
    }
}

/// The system closes a pipe when its writer ends, even one that is killed.
pub fn exit_when_stdin_closes() {
    std::thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        process::exit(0)
    });
}

/// Runs `action`, which may block, after each SIGHUP.
#[cfg(unix)]
pub fn on_hangup(action: impl Fn() + Clone + Send + 'static) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut hangups = signal(SignalKind::hangup())?;
    tokio::spawn(async move {
        while hangups.recv().await.is_some() {
            let _ = tokio::task::spawn_blocking(action.clone()).await;
        }
    });
    Ok(())
}

/// Raises the soft limit on open files, often only 1,024, as far as the system allows.
#[cfg(unix)]
pub fn raise_file_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    /// macOS reports no hard limit, yet refuses more than this.
    const FALLBACK: u64 = 24_576;
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(FALLBACK);
    if limit.current.is_some_and(|current| current < wanted)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit })
    {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
}
