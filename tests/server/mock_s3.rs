//! Just enough of S3, on a loopback port, with faults that a test can switch on.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use http::{Method, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::net::TcpListener;

use crate::{
    harness::{Api, eventually},
    process::{Process, serve},
};

type Reply = Response<Full<Bytes>>;

#[derive(Clone, Default)]
pub struct Object {
    bytes: Bytes,
    etag: usize,
    write_id: String,
}

/// What the provider does with the conditions of one kind of request.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Conditions {
    #[default]
    Quoted,
    Bare,
    Ignored,
    /// They get 501.
    Refused,
}

#[derive(Default)]
pub struct State {
    pub objects: BTreeMap<String, Object>,
    pub requests: usize,
    /// The status and body that every request gets.
    pub outage: Option<(u16, &'static str)>,
    /// The status that the next write of a list gets, after it has been made.
    pub lost_reply: Option<u16>,
    /// The statuses that the next writes of lists get instead of being made.
    pub refusals: Vec<u16>,
    pub conditions: Conditions,
    pub delete_conditions: Conditions,
    pub drops_metadata: bool,
    pub refuses_edits: bool,
    /// Whether `If-Match` on a missing object creates it, as on MinIO.
    pub is_lax: bool,
    /// While this is set, conditional writes and deletes of lists wait, and are counted in `held`.
    pub holds_edits: bool,
    pub held: usize,
}

pub struct MockS3 {
    pub state: Arc<Mutex<State>>,
    address: String,
}

impl MockS3 {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (state, address) = (Arc::default(), listener.local_addr().unwrap().to_string());
        let mock = Self { state: Arc::clone(&state), address };
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                // Like MinIO, it does not answer again on a connection where it has refused a write.
                let (state, is_closing) = (state.clone(), Arc::new(Mutex::new(false)));
                let service = service_fn(move |request: Request<Incoming>| {
                    let (state, is_closing) = (state.clone(), is_closing.clone());
                    async move {
                        if *is_closing.lock() {
                            return Err("the connection is closed");
                        }
                        let reply = answer(state, request).await;
                        *is_closing.lock() = reply.status() == 412;
                        Ok(reply)
                    }
                });
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
            }
        });
        mock
    }

    /// Starts a server on this bucket, after the shell line `setup`.
    pub async fn replica(&self, setup: &str) -> (Process, Api) {
        let keys = "AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY=dummy AWS_ALLOW_HTTP=true";
        let setup = format!("export {keys} AWS_ENDPOINT=http://{}\n{setup}", self.address);
        serve(&setup, "s3://bucket/lists".as_ref()).await
    }

    pub async fn wait_for_requests(&self, count: usize) {
        let before = self.state.lock().requests;
        eventually(async || self.state.lock().requests >= before + count).await;
    }
}

async fn answer(state: Arc<Mutex<State>>, request: Request<Incoming>) -> Reply {
    let (head, body) = request.into_parts();
    let request = Request::from_parts(head, body.collect().await.unwrap_or_default().to_bytes());
    if request.headers().contains_key("if-match") && request.uri().path().ends_with(".wordlist") {
        state.lock().held += 1;
        while state.lock().holds_edits {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
        state.lock().held -= 1;
    }
    state.lock().answer(&request)
}

impl State {
    fn answer(&mut self, request: &Request<Bytes>) -> Reply {
        self.requests += 1;
        if let Some((status, body)) = self.outage {
            let mut page = reply(status, body);
            page.headers_mut().insert("etag", "\"page\"".parse().unwrap());
            return page;
        }
        let key = decoded(request.uri().path().trim_start_matches("/bucket").trim_matches('/'));
        match *request.method() {
            Method::PUT => self.put(key, request),
            Method::DELETE => {
                match (self.delete_conditions, request.headers()["if-match"].to_str().ok()) {
                    (Conditions::Refused, _) => reply(501, ""),
                    (form @ (Conditions::Quoted | Conditions::Bare), tag)
                        if tag != self.tag(&key, form).as_deref() =>
                    {
                        reply(412, "")
                    }
                    _ => reply(if self.objects.remove(&key).is_some() { 204 } else { 404 }, ""),
                }
            }
            Method::POST => {
                let key = between(str::from_utf8(request.body()).unwrap(), "<Key>", '<');
                self.objects.remove(key);
                reply(
                    200,
                    format!("<DeleteResult><Deleted><Key>{key}</Key></Deleted></DeleteResult>"),
                )
            }
            _ if key.is_empty() => {
                self.list(&decoded(between(request.uri().query().unwrap(), "prefix=", '&')))
            }
            _ => self.objects.get(&key).map_or_else(|| reply(404, ""), Object::reply),
        }
    }

    fn put(&mut self, key: String, request: &Request<Bytes>) -> Reply {
        let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap());
        let is_list = key.ends_with(".wordlist");
        if let Some(status) = self.refusals.pop_if(|_| is_list) {
            return reply(status, "");
        }
        match (header("if-match"), header("if-none-match"), self.tag(&key, self.conditions)) {
            _ if self.conditions == Conditions::Ignored => {}
            (Some(_), ..) | (_, Some(_), _) if self.conditions == Conditions::Refused => {
                return reply(501, "");
            }
            (Some(_), _, None) if !self.is_lax => return reply(404, ""),
            (Some(tag), _, Some(old)) if tag != old || self.refuses_edits && is_list => {
                return reply(412, "");
            }
            (_, Some(_), Some(_)) => return reply(412, ""),
            _ => {}
        }
        let write_id = header("x-amz-meta-write-id").filter(|_| !self.drops_metadata);
        let write_id = write_id.unwrap_or_default().to_owned();
        let object = Object { bytes: request.body().clone(), etag: self.requests, write_id };
        let written = object.reply().map(|_| Full::default());
        self.objects.insert(key, object);
        self.lost_reply.take_if(|_| is_list).map_or(written, |status| reply(status, ""))
    }

    /// An object's tag, as `If-Match` must give it.
    fn tag(&self, key: &str, form: Conditions) -> Option<String> {
        let quote = if form == Conditions::Bare { "" } else { "\"" };
        Some(format!("{quote}{}{quote}", self.objects.get(key)?.etag))
    }

    fn list(&self, prefix: &str) -> Reply {
        let keys = self.objects.iter().filter(|(key, _)| key.starts_with(prefix));
        let entries =
            keys.map(|(key, Object { bytes, etag, .. })| match key[prefix.len()..].find('/') {
                Some(at) => {
                    let folder = &key[..=prefix.len() + at];
                    format!("<CommonPrefixes><Prefix>{folder}</Prefix></CommonPrefixes>")
                }
                None => format!(
                    "<Contents><Key>{key}</Key><LastModified>2025-01-01T00:00:00Z</LastModified>\
                 <ETag>&quot;{etag}&quot;</ETag><Size>{}</Size></Contents>",
                    bytes.len()
                ),
            });
        reply(200, format!("<ListBucketResult>{}</ListBucketResult>", entries.collect::<String>()))
    }
}

impl Object {
    fn reply(&self) -> Reply {
        let head = Response::builder().header("etag", format!("\"{}\"", self.etag));
        head.header("x-amz-meta-write-id", &self.write_id).body(self.bytes.clone().into()).unwrap()
    }
}

fn reply(status: u16, body: impl Into<Full<Bytes>>) -> Reply {
    Response::builder().status(status).body(body.into()).unwrap()
}

fn between<'a>(text: &'a str, start: &str, end: char) -> &'a str {
    text.split_once(start).unwrap().1.split(end).next().unwrap()
}

fn decoded(text: &str) -> String {
    text.replace("%2F", "/").replace("%3D", "=")
}
