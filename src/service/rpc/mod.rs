//! The handler of each RPC, and the two tables that lead to them.
//!
//! Unary RPCs implement tonic's generated trait. Streaming RPCs have routes of their own, because
//! tonic would keep a buffer the size of a stream's largest message for as long as it stays open.

mod ask;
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
    call::{Call, Requests, respond},
    method::Method,
    wire::{Answers, Decode, Encode, RawRequest, UnaryBatch},
};
use crate::{error::Error, limits::LIMITS, proto::*};

/// Leads each unary RPC to its handler, both from tonic and from [`call_unary`].
macro_rules! unary_rpcs {
    ($($name:literal $method:ident($request:ty) -> $response:ty = $handler:path;)*) => {
        #[tonic::async_trait]
        impl WordLadderService for Arc<Service> {
            $(async fn $method(&self, request: Request<$request>) -> Result<Response<$response>, Status> {
                let (_, mut extensions, message) = request.into_parts();
                let call: Arc<Call> = extensions.remove().ok_or(Error::Internal)?;
                Ok($handler(self, call.count(message.memory(), message)?, &call).await?.into())
            })*
        }

        /// Calls a unary RPC with a bare protobuf message, and returns one.
        pub async fn call_unary(service: &Service, rpc: &str, message: Bytes, call: &Call) -> Result<Bytes, Error> {
            match rpc {
                $($name => {
                    let request = <$request>::decode(message)?;
                    Ok($handler(service, call.count(request.memory(), request)?, call).await?.into_bytes())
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
    "CheckLadder" check_ladder(RawRequest<CheckLadderRequest>) -> CheckLadderResponse = games::check;
    "FillLadder" fill_ladder(RawRequest<FillLadderRequest>) -> FillLadderResponse = games::fill;
    "GeneratePuzzles" generate_puzzles(RawRequest<GeneratePuzzlesRequest>) -> GeneratePuzzlesResponse = games::generate;
    "AnalyzeWordList" analyze_word_list(AnalyzeWordListRequest) -> AnalyzeWordListResponse = games::analyze;
}

/// Runs a streaming RPC up to the point where it has a body to respond with.
async fn open_stream(service: Arc<Service>, request: http::Request<Body>) -> Result<Body, Status> {
    let (mut head, body) = request.into_parts();
    let call: Arc<Call> = head.extensions.remove().ok_or(Error::Internal)?;
    let requests = Requests::new(&mut head.headers, body, call.clone())?;
    Ok(match call.access.method.name() {
        "RegisterWordList" => lists::register(&service, requests, &call).await?,
        "ExportWordList" => lists::export(&service, requests.only().await?, &call).await?,
        "SolveStream" => respond(|outbox| solve::solve_stream(service, requests, call, outbox)),
        "SolvePacked" => {
            let request = requests.only().await?;
            respond(|outbox| solve::solve_packed(service, request, call, outbox))
        }
        "Explore" => games::explore(&service, requests.only().await?, &call).await?,
        "MeasureWords" => measure::measure(service, requests.only().await?, call).await?,
        "ExportGraph" => graph::export(service, requests.only().await?, call).await?,
        _ => return Err(Error::Internal.into()),
    })
}

/// tonic's router, with every RPC. Each request must carry its [`Call`], which the gate adds.
pub fn routes(service: &Arc<Service>) -> Routes {
    let unary = WordLadderServiceServer::new(service.clone());
    let mut router =
        Routes::new(unary.max_decoding_message_size(LIMITS.message_bytes)).into_axum_router();
    for rpc in Method::all().filter(|rpc| rpc.is_streaming()) {
        let service = service.clone();
        let route = tower::service_fn(move |request: http::Request<_>| {
            stream(service.clone(), request.map(Body::new))
        });
        router = router.route_service(&format!("/{SERVICE_NAME}/{}", rpc.name()), route);
    }
    router.into()
}

async fn stream(
    service: Arc<Service>,
    request: http::Request<Body>,
) -> Result<http::Response<Body>, Infallible> {
    Ok(open_stream(service, request).await.map_or_else(Status::into_http, |body| {
        let mut response = http::Response::new(body);
        response.headers_mut().insert(http::header::CONTENT_TYPE, GRPC_CONTENT_TYPE);
        response
    }))
}
