//! The handler of each RPC, and the two tables that lead to them.
//!
//! Unary RPCs implement tonic's generated trait. Streaming RPCs have routes of their own, because
//! tonic would keep a buffer the size of a stream's largest message for as long as it stays open.

mod games;
mod graph;
pub mod lists;
mod measure;
mod solve;

mod generated {
    include!(concat!(env!("OUT_DIR"), "/server/wordladder.v1.rs"));
}

use std::{convert::Infallible, sync::Arc};

use bytes::Bytes;
pub use generated::word_ladder_service_server::SERVICE_NAME;
use generated::word_ladder_service_server::{WordLadderService, WordLadderServiceServer};
use tonic::{Request, Response, Status, body::Body, metadata::GRPC_CONTENT_TYPE, service::Routes};

use super::{
    Service,
    call::{Call, Requests},
    method::Method,
    wire::{Answers, Decode, Encode, Filtered, UnaryBatch},
};
use crate::{error::Error, limits::LIMITS, proto::*};

/// The words in one streamed response. Even if all are of the greatest length, they take only 1 MiB.
const WORDS_PER_RESPONSE: usize = LIMITS.answer_bytes / LIMITS.word_bytes;

/// Leads each unary RPC to its handler, both from tonic and from [`call_unary`].
macro_rules! unary_rpcs {
    ($($name:literal $method:ident($request:ty) -> $response:ty = $handler:path;)*) => {
        #[tonic::async_trait]
        impl WordLadderService for Arc<Service> {
            $(async fn $method(&self, request: Request<$request>) -> Result<Response<$response>, Status> {
                let (_, mut extensions, message) = request.into_parts();
                let call: Arc<Call> = extensions.remove().ok_or(Error::Internal)?;
                Ok($handler(self, call.hold_request(message)?, &call).await?.into())
            })*
        }

        /// Calls a unary RPC with a bare protobuf message, and returns one.
        pub async fn call_unary(service: &Service, rpc: &str, message: Bytes, call: &Call) -> Result<Bytes, Error> {
            match rpc {
                $($name => {
                    let request = call.hold_request(<$request>::decode(message)?)?;
                    Ok($handler(service, request, call).await?.into_bytes())
                })*
                _ => Err(Error::Internal),
            }
        }
    };
}

unary_rpcs! {
    "EditWordList" edit_word_list(EditWordListRequest) -> EditWordListResponse = lists::edit;
    "GetWordList" get_word_list(GetWordListRequest) -> GetWordListResponse = lists::get;
    "ListWordLists" list_word_lists(ListWordListsRequest) -> ListWordListsResponse = lists::page;
    "DeleteWordList" delete_word_list(DeleteWordListRequest) -> DeleteWordListResponse = lists::delete;
    "Solve" solve(UnaryBatch) -> Answers = solve::solve;
    "CheckLadder" check_ladder(Filtered<CheckLadderRequest>) -> CheckLadderResponse = games::check;
    "FillLadder" fill_ladder(Filtered<FillLadderRequest>) -> FillLadderResponse = games::fill;
    "GeneratePuzzles" generate_puzzles(Filtered<GeneratePuzzlesRequest>) -> GeneratePuzzlesResponse = games::generate;
    "AnalyzeWordList" analyze_word_list(AnalyzeWordListRequest) -> AnalyzeWordListResponse = games::analyze;
}

/// Runs a streaming RPC up to the point where it has a body to respond with.
async fn open_stream(service: Arc<Service>, rpc: &str, requests: Requests) -> Result<Body, Status> {
    match rpc {
        "RegisterWordList" => lists::register(&service, requests).await,
        "ExportWordList" => lists::export(&service, requests).await,
        "SolveStream" => Ok(solve::solve_stream(service, requests)),
        "SolvePacked" => solve::solve_packed(service, requests).await,
        "Explore" => games::explore(&service, requests).await,
        "MeasureWords" => measure::measure(service, requests).await,
        "ExportGraph" => graph::export(service, requests).await,
        _ => Err(Error::Internal.into()),
    }
}

/// tonic's router, with every RPC. Each request must carry its [`Call`], which the gate adds.
pub fn routes(service: &Arc<Service>) -> Routes {
    let unary = WordLadderServiceServer::new(service.clone());
    let mut router =
        Routes::new(unary.max_decoding_message_size(LIMITS.message_bytes)).into_axum_router();
    for rpc in Method::all().filter(|rpc| rpc.is_streaming()) {
        let service = service.clone();
        let route = tower::service_fn(move |request| stream(service.clone(), rpc, request));
        router = router.route_service(&format!("/{SERVICE_NAME}/{}", rpc.name()), route);
    }
    router.into()
}

async fn stream<B>(
    service: Arc<Service>,
    rpc: Method,
    request: http::Request<B>,
) -> Result<http::Response<Body>, Infallible>
where
    B: http_body::Body<Data = Bytes, Error: Into<tower::BoxError>> + Send + 'static,
{
    let opened =
        async { open_stream(service, rpc.name(), Requests::new(request.map(Body::new))?).await };
    Ok(opened.await.map_or_else(Status::into_http, |body| {
        let mut response = http::Response::new(body);
        response.headers_mut().insert(http::header::CONTENT_TYPE, GRPC_CONTENT_TYPE);
        response
    }))
}
