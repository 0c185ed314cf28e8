//! What edits and rebuilds cost the calls that run beside them.

use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;
use prost::Message;
use tokio::{time::sleep_until, try_join};
use wordladder::proto::*;

use crate::{BULK, Bench, CALLS, options, wire::Client};

const EDIT_INTERVAL: Duration = Duration::from_secs(2);
const EDITS: u32 = 12;

impl Bench {
    /// Bulk lengths from a copy of the list, with no edits and then with edits that each remove a
    /// word of the component that is asked about, and add one beside another.
    pub async fn under_edits(&self) -> Result<()> {
        let edit = async |word_list: &str, request: EditWordListRequest| {
            let request = EditWordListRequest { word_list: word_list.into(), ..request };
            anyhow::Ok(self.server.api().edit_word_list(request).await.map(drop)?)
        };
        let copy = EditWordListRequest { save_as: "edited".into(), ..Default::default() };
        edit(&self.work.list, copy).await?;
        let requests = lengths("edited", self.work.queries(), BULK);
        let rate = async |time: Duration| {
            let calls = async |mut at: usize| {
                let (began, mut answered) = (Instant::now(), 0);
                while began.elapsed() < time {
                    self.server
                        .client
                        .unary("Solve", requests[at % requests.len()].clone())
                        .await?;
                    (at, answered) = (at + 2, answered + BULK);
                }
                anyhow::Ok(answered as f64 / began.elapsed().as_secs_f64())
            };
            try_join!(calls(0), calls(1)).map(|(a, b)| a + b)
        };
        let edits = async {
            let began = tokio::time::Instant::now();
            for (n, Query { begin, mut end }) in (0..EDITS).zip(self.work.queries()) {
                sleep_until(began + n * EDIT_INTERVAL).await;
                end.pop();
                let (remove, add) = (vec![begin], vec![end + "ж"]);
                edit("edited", EditWordListRequest { remove, add, ..Default::default() }).await?;
            }
            Ok(())
        };
        let steady = rate(EDITS / 3 * EDIT_INTERVAL).await?;
        let (changing, ()) = try_join!(rate(EDITS * EDIT_INTERVAL), edits)?;
        println!(
            "\nLengths under an edit every {EDIT_INTERVAL:?}: {changing:.0} a second, {:.2} of the {steady:.0} with none",
            changing / steady
        );
        self.delete("edited").await
    }

    /// The sorted microseconds of single calls, while a bulk stream searches another list whose
    /// distances are being built. That is `english` with `add_or_drop_letter`, which takes seconds.
    pub async fn during_rebuilds(&self, solves: &[Bytes]) -> Result<Vec<f64>> {
        let mut words = self.server.words("english").await?;
        let mut asked = Vec::from_iter(words.iter().filter(|word| word.len() == 5).cloned());
        let mut random = fastrand::Rng::with_seed(1);
        let mut pick = || asked[random.usize(..asked.len())].clone();
        let queries = std::iter::repeat_with(|| Query { begin: pick(), end: pick() });
        let (requests, mut times) = (lengths("rebuilt", queries, 512), Vec::new());
        let mut keep_case = false;
        while times.len() < CALLS {
            // Under other rules than the last round's, the list is built afresh and not patched.
            keep_case = !keep_case;
            let removed = asked.swap_remove(random.usize(..asked.len()));
            words.retain(|word| *word != removed);
            let upload = RegisterWordListRequest {
                name: "rebuilt".into(),
                rules: Some(Rules { add_or_drop_letter: true, keep_case, ..Default::default() }),
                words: words.clone(),
                replace: true,
                commit: true,
                ..Default::default()
            };
            self.server.api().register_word_list(tokio_stream::once(upload)).await?;
            let (streamer, requests) =
                (Client::connect(&self.server.address).await?, requests.clone());
            let stream =
                tokio::spawn(
                    async move { streamer.stream(&requests, Duration::from_secs(60)).await },
                );
            let get = || GetWordListRequest { name: "rebuilt".into() };
            while times.len() < CALLS
                && self
                    .server
                    .api()
                    .get_word_list(get())
                    .await?
                    .into_inner()
                    .word_list
                    .is_some_and(|it| it.warming)
            {
                for request in &solves[times.len()..][..20] {
                    let began = Instant::now();
                    self.server.client.unary("Solve", request.clone()).await?;
                    times.push(began.elapsed().as_secs_f64() * 1e6);
                }
            }
            stream.abort();
        }
        times.sort_by(f64::total_cmp);
        self.delete("rebuilt").await.map(|()| times)
    }

    async fn delete(&self, name: &str) -> Result<()> {
        self.server.api().delete_word_list(DeleteWordListRequest { name: name.into() }).await?;
        Ok(())
    }
}

/// Requests for the lengths of some of these queries.
fn lengths(list: &str, mut queries: impl Iterator<Item = Query>, batch: usize) -> Vec<Bytes> {
    let request = |_| SolveRequest {
        word_list: list.into(),
        queries: queries.by_ref().take(batch).collect(),
        options: Some(options(Detail::Length, Algorithm::Unspecified)),
        inline_list: None,
    };
    (0..128).map(request).map(|request| request.encode_to_vec().into()).collect()
}
