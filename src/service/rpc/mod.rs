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

use std::convert::Infallible;

use bytes::Bytes;
pub use generated::word_ladder_service_server::SERVICE_NAME;
use generated::word_ladder_service_server::{WordLadderService, WordLadderServiceServer};
use tonic::{Request, Response, Status, body::Body, metadata::GRPC_CONTENT_TYPE, service::Routes};

use super::{
    Context,
    call::{Requests, respond},
    method::Method,
    wire::{Answers, Decode, Encode, RawRequest, UnaryBatch},
};
use crate::{error::Error, limits, proto::*};

/// Implements the generated trait. It has no state, since each request carries its [`Context`].
struct UnaryRpcs;

/// Leads each unary RPC to its handler, both from tonic and from [`call_unary`].
macro_rules! unary_rpcs {
    ($($name:literal $method:ident($request:ty) -> $response:ty = $handler:path;)*) => {
        #[tonic::async_trait]
        impl WordLadderService for UnaryRpcs {
            $(async fn $method(&self, request: Request<$request>) -> Result<Response<$response>, Status> {
                let (_, mut extensions, message) = request.into_parts();
                let cx: Context = extensions.remove().ok_or(Error::Internal)?;
                Ok($handler(&cx, cx.call.count(message.memory(), message)?).await?.into())
            })*
        }

        /// Calls a unary RPC with a bare protobuf message, and returns one.
        pub async fn call_unary(cx: &Context, message: Bytes) -> Result<Bytes, Error> {
            match cx.call.access.method.name() {
                $($name => {
                    let request = <$request>::decode(message)?;
                    Ok($handler(cx, cx.call.count(request.memory(), request)?).await?.into_bytes())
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
async fn open_stream(request: http::Request<Body>) -> Result<http::Response<Body>, Status> {
    let (mut head, body) = request.into_parts();
    let cx: Context = head.extensions.remove().ok_or(Error::Internal)?;
    let requests = Requests::new(&mut head.headers, body, cx.call.clone())?;
    let mut response = http::Response::new(match cx.call.access.method.name() {
        "RegisterWordList" => lists::register(&cx, requests).await?,
        "ExportWordList" => lists::export(&cx, requests.only().await?).await?,
        "SolveStream" => respond(|outbox| solve::solve_stream(cx, requests, outbox)),
        "SolvePacked" => solve::solve_packed(cx, requests.only().await?),
        "Explore" => games::explore(&cx, requests.only().await?).await?,
        "MeasureWords" => measure::measure(cx, requests.only().await?).await?,
        "ExportGraph" => graph::export(cx, requests.only().await?).await?,
        _ => return Err(Error::Internal.into()),
    });
    response.headers_mut().insert(http::header::CONTENT_TYPE, GRPC_CONTENT_TYPE);
    Ok(response)
}

/// tonic's router, with every RPC. Each request must carry its [`Context`], which the gate adds.
pub fn routes() -> Routes {
    let unary = WordLadderServiceServer::new(UnaryRpcs);
    let mut router =
        Routes::new(unary.max_decoding_message_size(limits::MESSAGE_BYTES)).into_axum_router();
    let stream = tower::service_fn(|request: http::Request<_>| async {
        Ok::<_, Infallible>(
            open_stream(request.map(Body::new)).await.unwrap_or_else(Status::into_http),
        )
    });
    for rpc in Method::all().filter(|rpc| rpc.is_streaming()) {
        router = router.route_service(&format!("/{SERVICE_NAME}/{}", rpc.name()), stream);
    }
    router.into()
}
