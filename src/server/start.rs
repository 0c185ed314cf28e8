//! Takes a server from listening to answering calls.

use std::pin::pin;

use tokio::net::TcpListener;

use super::{Server, running::Running};
use crate::setup_error::{Error, failed};

impl Server {
    /// Does [`Server::start`] and then [`Running::serve_until`]. A shutdown while the lists are still
    /// loading ends it at once.
    pub async fn serve(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()> + Send,
    ) -> Result<(), Error> {
        let mut shutdown = pin!(shutdown);
        let started: Result<_, Error> = tokio::select! {
            biased;
            started = self.start(listener, async |_| Ok(())) => started,
            () = &mut shutdown => return Ok(()),
        };
        // This future is often spawned, and its result never read.
        let running = started.inspect_err(|error| tracing::error!(%error, "cannot serve"))?;
        running.serve_until(shutdown).await;
        Ok(())
    }

    /// Answers health checks at once, loads the stored lists, and runs `load`, which may add more
    /// with [`Server::load`]. Calls and readiness wait until this returns.
    ///
    /// It fails if the server would be open to everyone, unless [`allow_anonymous`](crate::Config) is set.
    /// A bucket that cannot be reached is logged and tried again, and is not an error here.
    pub async fn start<E: From<Error>>(
        self,
        listener: TcpListener,
        load: impl AsyncFnOnce(&Self) -> Result<(), E>,
    ) -> Result<Running, E> {
        if !self.config.allow_anonymous {
            let address = listener.local_addr().map_err(failed("listen"))?;
            self.credentials.check_exposure(address, &self.origins)?;
        }
        let mut running = Running::listen(self, listener).await?;
        running.server.load_stored_lists().await;
        load(&running.server).await?;
        running.answer_calls().await;
        Ok(running)
    }
}
