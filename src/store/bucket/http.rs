//! The HTTP client under `object_store`, which adds what that library lacks: more patience with a
//! busy key, knowledge of lost replies, conditional deletes and tolerant listings.

use std::{
    io,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use http::{
    HeaderValue, Method, StatusCode,
    header::{CONNECTION, IF_MATCH, IF_NONE_MATCH},
};
use object_store::{
    ClientOptions,
    client::{
        HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse,
        HttpService, ReqwestConnector,
    },
};
use regex::{Captures, Regex};
use tokio::time::sleep;

use crate::store::object::list_name;

/// How many times a change is sent again because its key is busy.
const MAX_RESENDS: usize = 8;

tokio::task_local! {
    /// The `If-Match` of the deletes that are made in its scope.
    pub static DELETE_IF_MATCH: HeaderValue;
}

/// An extension of a write. It is set if some try may have taken effect without saying so.
#[derive(Clone, Default)]
pub struct LostReply(Arc<AtomicBool>);

impl LostReply {
    pub fn happened(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// Makes the HTTP clients of a bucket.
#[derive(Debug)]
pub struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Client(ReqwestConnector::default().connect(options)?)))
    }
}

#[derive(Debug)]
struct Client(HttpClient);

#[async_trait::async_trait]
impl HttpService for Client {
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if request.uri().query().is_some_and(|query| query.contains("list-type=2")) {
            return self.list(request).await;
        } else if request.method().is_safe() {
            return self.0.execute(request).await;
        } else if request.method() == Method::DELETE
            && let Ok(tag) = DELETE_IF_MATCH.try_with(Clone::clone)
        {
            request.headers_mut().insert(IF_MATCH, tag);
        }
        let is_conditional =
            [IF_MATCH, IF_NONE_MATCH].iter().any(|name| request.headers().contains_key(name));
        if is_conditional {
            // MinIO drops the connection after it refuses a write, which could fail the next request.
            request.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        let mut response = self.change(&request).await;
        if let Ok(response) = &mut response
            && is_conditional
            && refuses_condition(request.method(), response.status())
        {
            // The library would report this as it does an outage.
            *response.status_mut() = StatusCode::PRECONDITION_FAILED;
        }
        let is_clear = response.as_ref().is_ok_and(|it| !it.status().is_server_error());
        if let Some(LostReply(lost)) = request.extensions().get().filter(|_| !is_clear) {
            lost.store(true, Relaxed);
        }
        response
    }
}

/// Whether a status says that the provider has no conditional form of a request.
fn refuses_condition(method: &Method, status: StatusCode) -> bool {
    matches!(status, StatusCode::NOT_IMPLEMENTED | StatusCode::METHOD_NOT_ALLOWED)
        || status == StatusCode::BAD_REQUEST && method == Method::DELETE
}

impl Client {
    async fn list(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let response = self.0.execute(request).await?;
        if !response.status().is_success() {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let listing = only_ours(&String::from_utf8_lossy(&body.bytes().await?))?;
        Ok(HttpResponse::from_parts(head, listing.into()))
    }

    async fn change(&self, request: &HttpRequest) -> Result<HttpResponse, HttpError> {
        for _ in 0..MAX_RESENDS {
            let response = self.0.execute(request.clone()).await?;
            let wait = match response.status() {
                // S3 says this when conditional writes overlap. The write has lost no race.
                StatusCode::CONFLICT => Duration::from_millis(100),
                // Cloudflare R2 takes one write a second to a key.
                StatusCode::TOO_MANY_REQUESTS => Duration::from_secs(1),
                _ => return Ok(response),
            };
            sleep(wait + Duration::from_millis(fastrand::u64(..200))).await;
        }
        self.0.execute(request.clone()).await
    }
}

/// Removes every entry that is not ours. The library fails a whole listing on one key that it cannot
/// take as a path, such as `lists//x` or `Icon\r`, and reads any other XML, such as a proxy's page,
/// as an empty bucket. XML escapes `<` in a key, so no key can pose as a tag.
fn only_ours(listing: &str) -> Result<String, HttpError> {
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        let object = "<Contents>.*?<Key>([^<]*)</Key>.*?</Contents>";
        Regex::new(&format!("(?s){object}|<CommonPrefixes>.*?</CommonPrefixes>")).expect("valid")
    });
    if !listing.contains("<ListBucketResult") {
        let error = io::Error::other("the answer is not a listing of a bucket");
        return Err(HttpError::new(HttpErrorKind::Decode, error));
    }
    let keep_if_ours = |entry: &Captures| {
        let file = entry.get(1).and_then(|key| key.as_str().rsplit('/').next());
        // An edit marker is named after its list, with a number.
        let (list, rest) = file.map_or(("", ""), |it| it.split_once("=edit-").unwrap_or((it, "")));
        let is_ours = list_name(list).is_some() && rest.bytes().all(|it| it.is_ascii_digit());
        if is_ours { entry[0].to_owned() } else { String::new() }
    };
    Ok(ENTRY.replace_all(listing, keep_if_ours).into_owned())
}
