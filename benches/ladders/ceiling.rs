//! What tonic itself can do: a server that looks nothing up, and answers with fixed bytes.

use std::{
    convert::Infallible,
    future::{Ready, ready},
    task::{Context, Poll},
};

use anyhow::Result;
use bytes::Bytes;
use prost::Message;
use tokio::net::TcpListener;
use tokio_stream::StreamExt;
use tonic::{
    Request, Response, Status, Streaming,
    body::Body,
    codegen::{BoxFuture, BoxStream},
    server::{Grpc, NamedService, StreamingService, UnaryService},
    transport::{Server, server::TcpIncoming},
};
use wordladder::proto::SolveStreamRequest;

use crate::wire::{ANSWER_BYTES, Raw};

#[derive(Clone, Copy)]
pub struct Ceiling {
    /// With prost, as a generated server would. Without, this is the transport alone.
    pub decodes: bool,
}

impl Ceiling {
    /// With the real server's windows.
    pub async fn serve(self) -> Result<()> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        println!("listening on {}", listener.local_addr()?);
        let server = Server::builder()
            .initial_connection_window_size((1 << 31) - 1)
            .initial_stream_window_size(192 << 10);
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        Ok(server.max_frame_size(192 << 10).add_service(self).serve_with_incoming(incoming).await?)
    }

    fn answerer<T>(self, request: &Request<T>) -> impl Fn(Bytes) -> Result<Bytes, Status> + use<T> {
        let size =
            request.metadata().get(ANSWER_BYTES).and_then(|size| size.to_str().ok()?.parse().ok());
        let answers = Bytes::from(vec![0; size.unwrap_or(0)]);
        move |message| {
            if self.decodes {
                let decoded = SolveStreamRequest::decode(message)
                    .map_err(|error| Status::internal(error.to_string()))?;
                std::hint::black_box(decoded);
            }
            Ok(answers.clone())
        }
    }
}

impl UnaryService<Bytes> for Ceiling {
    type Response = Bytes;
    type Future = Ready<Result<Response<Bytes>, Status>>;

    fn call(&mut self, request: Request<Bytes>) -> Self::Future {
        ready(self.answerer(&request)(request.into_inner()).map(Response::new))
    }
}

impl StreamingService<Bytes> for Ceiling {
    type Response = Bytes;
    type ResponseStream = BoxStream<Bytes>;
    type Future = Ready<Result<Response<BoxStream<Bytes>>, Status>>;

    fn call(&mut self, request: Request<Streaming<Bytes>>) -> Self::Future {
        let answer = self.answerer(&request);
        ready(Ok(Response::new(Box::pin(
            request.into_inner().map(move |message| answer(message?)),
        ))))
    }
}

impl NamedService for Ceiling {
    const NAME: &str = "wordladder.v1.WordLadderService";
}

impl tower::Service<http::Request<Body>> for Ceiling {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let (ceiling, mut grpc) = (*self, Grpc::new(Raw));
        Box::pin(async move {
            let is_stream = request.uri().path().ends_with("Stream");
            Ok(if is_stream {
                grpc.streaming(ceiling, request).await
            } else {
                grpc.unary(ceiling, request).await
            })
        })
    }
}
