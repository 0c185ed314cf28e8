//! The gRPC service. Only this layer knows the wire.

pub mod call;
pub mod descriptor;
mod edit;
mod games;
pub mod gate;
mod graph;
mod lists;
mod method;
pub mod metrics;
mod outbox;
pub mod rules;
mod solve;
mod status;
pub mod web;
pub mod wire;
pub mod workers;

mod generated {
    include!(concat!(env!("OUT_DIR"), "/server/wordladder.v1.rs"));
}

use std::sync::Arc;

use call::{Buffer, Call, Calls};
use gate::Requests;
use generated::word_ladder_service_server::WordLadderService;
pub use generated::word_ladder_service_server::{SERVICE_NAME, WordLadderServiceServer};
use metrics::Metrics;
use outbox::Responses;
use tonic::{Request, Response, Status, Streaming};
use wire::{Answers, Batch, Decode, Filtered, PackedBatch, RawFilter, UploadPart};
use workers::Workers;

use crate::{
    catalog::{Catalog, List},
    engine::Filter,
    error::Error,
    limits::LIMITS,
    proto,
};

/// The name in gRPC health whose status also waits for the stored lists.
pub const READINESS: &str = "readiness";
/// Words in one streamed response: the longest would come to a quarter of a message.
const WORDS_PER_RESPONSE: usize = LIMITS.answer_bytes / LIMITS.word_bytes;

/// The state that every handler shares.
pub struct Service {
    pub catalog: Arc<Catalog>,
    pub workers: Workers,
    pub calls: Arc<Calls>,
    pub metrics: Metrics,
    /// Whether every call is logged.
    pub access_log: bool,
}

impl Service {
    async fn resolve_filter(&self, list: &Arc<List>, filter: RawFilter) -> Result<Filter, Error> {
        if filter.avoid.len() == 0 && filter.max_rarity.is_none() {
            return Ok(Filter::default());
        }
        let shared = Arc::new((list.clone(), filter));
        let resolve = move |mut meter| {
            let shared = shared.clone();
            async move {
                let (list, RawFilter { avoid, max_rarity }) = &*shared;
                Filter::resolve(&list.index, avoid, *max_rarity, &mut meter).await
            }
        };
        self.workers.run(resolve).await
    }
}

/// Takes a request's one message and the [`Call`] that the gate attached, and counts the message.
fn open_one<T: Decode>(request: Request<T>) -> Result<(T, Arc<Call>), Error> {
    let (_, mut extensions, message) = request.into_parts();
    let call: Arc<Call> = extensions.remove().ok_or(Error::Internal)?;
    call.hold(Buffer::Decoded, message.memory())?;
    Ok((message, call))
}

type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl WordLadderService for Arc<Service> {
    type ExportWordListStream = Responses<proto::ExportWordListResponse>;
    type SolveStreamStream = Responses<Answers>;
    type SolvePackedStream = Responses<Answers>;
    type ExportGraphStream = Responses<proto::ExportGraphResponse>;
    type ExploreStream = Responses<proto::ExploreResponse>;

    async fn register_word_list(
        &self,
        request: Request<Streaming<UploadPart>>,
    ) -> Reply<proto::RegisterWordListResponse> {
        let (parts, call) = Requests::open(request)?;
        Ok(self.register(parts, &call).await?.into())
    }

    async fn edit_word_list(
        &self,
        request: Request<proto::EditWordListRequest>,
    ) -> Reply<proto::EditWordListResponse> {
        let (request, call) = open_one(request)?;
        Ok(self.edit(request, &call).await?.into())
    }

    async fn get_word_list(
        &self,
        request: Request<proto::GetWordListRequest>,
    ) -> Reply<proto::GetWordListResponse> {
        let list = self.catalog.get(&open_one(request)?.0.name).await?;
        Ok(proto::GetWordListResponse { word_list: Some(lists::describe(&list)) }.into())
    }

    async fn list_word_lists(
        &self,
        request: Request<proto::ListWordListsRequest>,
    ) -> Reply<proto::ListWordListsResponse> {
        Ok(self.page(request.get_ref())?.into())
    }

    async fn delete_word_list(
        &self,
        request: Request<proto::DeleteWordListRequest>,
    ) -> Reply<proto::DeleteWordListResponse> {
        self.catalog.delete(open_one(request)?.0.name).await?;
        Ok(proto::DeleteWordListResponse {}.into())
    }

    async fn export_word_list(
        &self,
        request: Request<proto::ExportWordListRequest>,
    ) -> Reply<Self::ExportWordListStream> {
        let (request, call) = open_one(request)?;
        let list = self.catalog.get(&request.name).await?;
        Ok(Responses::produced_by(call, |outbox| lists::export(list, outbox)))
    }

    async fn solve(&self, request: Request<Batch>) -> Reply<Answers> {
        let (batch, call) = open_one(request)?;
        Ok(self.solve_batch(batch, &call).await?.into())
    }

    async fn solve_stream(
        &self,
        request: Request<Streaming<Batch>>,
    ) -> Reply<Self::SolveStreamStream> {
        let ((batches, call), service) = (Requests::open(request)?, self.clone());
        Ok(Responses::produced_by(call, |outbox| async move {
            service.solve_batches(batches, &outbox).await
        }))
    }

    async fn solve_packed(&self, request: Request<PackedBatch>) -> Reply<Self::SolvePackedStream> {
        let ((PackedBatch(batch), call), service) = (open_one(request)?, self.clone());
        Ok(Responses::produced_by(call, |outbox| async move {
            Ok(service.solve_columns(batch, &outbox).await?)
        }))
    }

    async fn explore(
        &self,
        request: Request<Filtered<proto::ExploreRequest>>,
    ) -> Reply<Self::ExploreStream> {
        let (request, call) = open_one(request)?;
        Ok(self.explore_word(request, call).await?)
    }

    async fn check_ladder(
        &self,
        request: Request<Filtered<proto::CheckLadderRequest>>,
    ) -> Reply<proto::CheckLadderResponse> {
        Ok(self.check(open_one(request)?.0).await?.into())
    }

    async fn fill_ladder(
        &self,
        request: Request<Filtered<proto::FillLadderRequest>>,
    ) -> Reply<proto::FillLadderResponse> {
        Ok(self.fill(open_one(request)?.0).await?.into())
    }

    async fn generate_puzzles(
        &self,
        request: Request<Filtered<proto::GeneratePuzzlesRequest>>,
    ) -> Reply<proto::GeneratePuzzlesResponse> {
        Ok(self.generate(open_one(request)?.0).await?.into())
    }

    async fn analyze_word_list(
        &self,
        request: Request<proto::AnalyzeWordListRequest>,
    ) -> Reply<proto::AnalyzeWordListResponse> {
        Ok(self.analyze(open_one(request)?.0).await?.into())
    }

    async fn export_graph(
        &self,
        request: Request<proto::ExportGraphRequest>,
    ) -> Reply<Self::ExportGraphStream> {
        let ((request, call), service) = (open_one(request)?, self.clone());
        let list = self.catalog.get(&request.word_list).await?;
        let letters = (request.letters > 0).then_some(request.letters as usize);
        Ok(Responses::produced_by(call, |outbox| async move {
            service.send_graph(list, letters, &outbox).await
        }))
    }
}
