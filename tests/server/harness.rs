//! Starts a server on a free loopback port, and talks to it.

use std::{fmt::Debug, net::SocketAddr, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::{mpsc, oneshot},
    task::JoinHandle,
};
use tokio_stream::{StreamExt, wrappers::ReceiverStream};
use tonic::{Code, Request, Status, Streaming, transport::Channel};
use tonic_types::StatusExt;
pub use wordladder::proto::*;
use wordladder::{
    Config, Credentials, Server, proto::word_ladder_service_client::WordLadderServiceClient,
};

pub const CLASSIC: [&str; 6] = ["hot", "dot", "dog", "lot", "log", "cog"];

pub struct Running {
    pub api: Api,
    metrics: SocketAddr,
    pub stop: oneshot::Sender<()>,
    pub served: JoinHandle<()>,
}

impl std::ops::Deref for Running {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

pub async fn start() -> Running {
    start_with(|_| {}).await
}

pub async fn start_on(store: &std::path::Path) -> Running {
    start_with(|config| config.store = store.to_str().unwrap().to_owned()).await
}

pub async fn start_with(adjust: impl FnOnce(&mut Config)) -> Running {
    start_with_credentials(Credentials::default(), adjust).await
}

/// Credentials with these admin tokens and read tokens.
pub fn tokens(admin: &[&str], read: &[&str]) -> Credentials {
    let credentials = Credentials::default();
    if !admin.is_empty() {
        credentials.set_admin_tokens(&numbered(admin)).unwrap();
    }
    if !read.is_empty() {
        credentials.set_read_tokens(&numbered(read)).unwrap();
    }
    credentials
}

pub fn numbered(tokens: &[&str]) -> Vec<(usize, String)> {
    (1..).zip(strings(tokens)).collect()
}

pub fn bearing<T>(token: &str, message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
    request
}

pub async fn start_with_credentials(
    credentials: Credentials,
    adjust: impl FnOnce(&mut Config),
) -> Running {
    let mut config = Config::default();
    config.workers = 2.try_into().ok();
    config.max_memory = Some(1 << 30);
    adjust(&mut config);
    let (listener, scraped) = (
        TcpListener::bind("127.0.0.1:0").await.unwrap(),
        TcpListener::bind("127.0.0.1:0").await.unwrap(),
    );
    let (address, metrics) = (listener.local_addr().unwrap(), scraped.local_addr().unwrap());
    let (stop, stopped) = oneshot::channel();
    let server =
        Server::new(config).await.unwrap().with_metrics(scraped).with_credentials(credentials);
    let running = server.start(listener, async |_| anyhow::Ok(())).await.unwrap();
    let served = tokio::spawn(running.serve_until(async { stopped.await.unwrap_or(()) }));
    Running { api: Api::connect(&address.to_string()).await, metrics, stop, served }
}

impl Running {
    /// The value of the series that is written as `wordladder_{series}`.
    pub async fn metric(&self, series: &str) -> u64 {
        self.metric_if_any(series).await.unwrap_or_else(|| panic!("there is no series {series}"))
    }

    /// The same, for a series that appears only once something has been counted in it.
    pub async fn metric_if_any(&self, series: &str) -> Option<u64> {
        let (text, name) = (self.scrape().await, format!("wordladder_{series} "));
        text.lines().find_map(|line| line.strip_prefix(&name)).map(|value| value.parse().unwrap())
    }

    pub async fn scrape(&self) -> String {
        let (mut socket, mut text) =
            (TcpStream::connect(self.metrics).await.unwrap(), String::new());
        socket.write_all(b"GET /metrics HTTP/1.1\r\nHost: test\r\n\r\n").await.unwrap();
        socket.read_to_string(&mut text).await.unwrap();
        text
    }
}

#[derive(Clone)]
pub struct Api {
    pub address: String,
    pub channel: Channel,
}

impl Api {
    /// The small stream window lets a client that does not read stall the server soon.
    pub async fn connect(address: &str) -> Self {
        let endpoint = Channel::from_shared(format!("http://{address}")).unwrap();
        let endpoint = endpoint
            .initial_connection_window_size((1 << 31) - 1)
            .initial_stream_window_size(1 << 16);
        Self { address: address.to_owned(), channel: endpoint.connect().await.unwrap() }
    }

    pub fn client(&self) -> WordLadderServiceClient<Channel> {
        WordLadderServiceClient::new(self.channel.clone())
    }

    pub async fn upload(
        &self,
        parts: Vec<RegisterWordListRequest>,
    ) -> Result<RegisterWordListResponse, Status> {
        Ok(self.client().register_word_list(tokio_stream::iter(parts)).await?.into_inner())
    }

    /// Registers or replaces a list, and returns its version.
    pub async fn register(&self, name: &str, words: &[impl AsRef<str>]) -> String {
        self.upload(parts(name, words, true)).await.unwrap().word_list.unwrap().version
    }

    pub async fn get(&self, name: &str) -> Result<WordList, Status> {
        Ok(self
            .client()
            .get_word_list(GetWordListRequest { name: name.into() })
            .await?
            .into_inner()
            .word_list
            .unwrap())
    }

    pub async fn warm(&self, name: &str) -> WordList {
        eventually(async || !self.get(name).await.unwrap().warming).await;
        self.get(name).await.unwrap()
    }

    pub async fn names(&self) -> Vec<String> {
        let page = self
            .client()
            .list_word_lists(ListWordListsRequest::default())
            .await
            .unwrap()
            .into_inner();
        page.word_lists.into_iter().map(|list| list.name).collect()
    }

    pub async fn delete(&self, name: &str) -> Result<(), Status> {
        self.client().delete_word_list(DeleteWordListRequest { name: name.into() }).await.map(drop)
    }

    pub async fn export(&self, name: &str) -> Vec<(String, u32)> {
        let parts = self
            .client()
            .export_word_list(ExportWordListRequest { name: name.into() })
            .await
            .unwrap();
        let parts: Vec<_> = parts.into_inner().map(Result::unwrap).collect().await;
        parts.into_iter().flat_map(|part| part.words.into_iter().zip(part.rarities)).collect()
    }

    pub async fn solve(
        &self,
        list: &str,
        queries: Vec<Query>,
        options: SolveOptions,
    ) -> Result<SolveResponse, Status> {
        Ok(self
            .client()
            .solve(SolveRequest {
                word_list: list.into(),
                queries,
                options: Some(options),
                inline_list: None,
            })
            .await?
            .into_inner())
    }

    pub async fn one(
        &self,
        list: &str,
        begin: &str,
        end: &str,
        options: SolveOptions,
    ) -> Result<Answer, Status> {
        Ok(self.solve(list, vec![query(begin, end)], options).await?.answers.remove(0))
    }

    pub async fn length(&self, list: &str, begin: &str, end: &str) -> Result<u32, Status> {
        Ok(self.one(list, begin, end, detail(Detail::Length)).await?.ladder_length)
    }

    /// An hour of work, on a list that this registers.
    pub async fn heavy_batch(&self) -> SolveStreamRequest {
        let line = chain(2000);
        self.register("heavy", &line).await;
        let options =
            SolveOptions { detail: Detail::Length.into(), ..algorithm(Algorithm::AlphabetBfs) };
        batch("heavy", vec![query(&line[0], &line[1999]); 100_000], options)
    }

    pub async fn stream(
        &self,
    ) -> (mpsc::Sender<SolveStreamRequest>, Streaming<SolveStreamResponse>) {
        let (requests, to_send) = mpsc::channel(1);
        (
            requests,
            self.client().solve_stream(ReceiverStream::new(to_send)).await.unwrap().into_inner(),
        )
    }
}

pub fn parts(name: &str, words: &[impl AsRef<str>], replace: bool) -> Vec<RegisterWordListRequest> {
    let first = RegisterWordListRequest { name: name.into(), replace, ..Default::default() };
    let words = words
        .chunks(2000)
        .map(|words| RegisterWordListRequest { words: strings(words), ..Default::default() });
    [first]
        .into_iter()
        .chain(words)
        .chain([RegisterWordListRequest { commit: true, ..Default::default() }])
        .collect()
}

/// A whole upload in one message, from words with spaces between them.
pub fn whole(
    name: &str,
    words: &str,
    rarities: &[u32],
    rules: Rules,
) -> Vec<RegisterWordListRequest> {
    let (name, words, rarities) =
        (name.into(), words.split(' ').map(str::to_owned).collect(), rarities.to_vec());
    vec![RegisterWordListRequest {
        name,
        rules: Some(rules),
        replace: true,
        words,
        rarities,
        commit: true,
        alphabet: None,
    }]
}

pub fn strings(words: &[impl AsRef<str>]) -> Vec<String> {
    words.iter().map(|word| word.as_ref().to_owned()).collect()
}

pub fn query(begin: &str, end: &str) -> Query {
    Query { begin: begin.into(), end: end.into() }
}

pub fn batch(list: &str, queries: Vec<Query>, options: SolveOptions) -> SolveStreamRequest {
    SolveStreamRequest {
        word_list: list.into(),
        queries,
        options: Some(options),
        ..Default::default()
    }
}

pub fn detail(detail: Detail) -> SolveOptions {
    SolveOptions { detail: detail.into(), ..Default::default() }
}

pub fn algorithm(algorithm: Algorithm) -> SolveOptions {
    SolveOptions { algorithm: algorithm.into(), ..Default::default() }
}

/// Each word is one move from the next, and from no other.
pub fn chain(count: u32) -> Vec<String> {
    (0..count)
        .map(|n| {
            [n.div_ceil(2), n / 2].map(|n| char::from_u32(0x4E00 + n).unwrap()).iter().collect()
        })
        .collect()
}

/// Checks that a call failed in this way, and returns the message.
#[track_caller]
pub fn fails<T: Debug>(result: Result<T, Status>, code: Code, reason: &str) -> String {
    let status = result.expect_err("the call should fail");
    let info = status.get_details_error_info().map(|info| (info.reason, info.domain));
    assert_eq!(
        (status.code(), info),
        (code, Some((reason.into(), "wordladder".into()))),
        "{status}"
    );
    status.message().to_owned()
}

/// The bound only ends a test that would hang: it is no measure of speed.
pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), wait).await.expect("it never came to hold");
}
