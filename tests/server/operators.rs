//! What an operator does to a real process and sees of it: signals, logs and resources.
#![cfg(target_os = "linux")]

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_stream::StreamExt;
use tonic::{Code, Request, codec::CompressionEncoding};

use crate::{
    harness::*,
    http_client::{exchange, request, rpc},
    inline::{dense_words, inline},
};

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";

/// A server in a folder of its own, with a JSON log.
struct Process {
    child: Child,
    folder: TempDir,
}

impl Process {
    /// Runs the shell line `setup`, and then a server in its place.
    fn start(setup: &str, flags: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let serve = format!("exec \"$0\" serve --listen 127.0.0.1:0 --log-format json {flags}");
        let child = Command::new("/bin/sh")
            .args(["-c", &format!("{setup}\n{serve}"), env!("CARGO_BIN_EXE_wordladder")])
            .env_clear()
            .current_dir(&folder)
            .stdout(Stdio::piped())
            .stderr(File::create(folder.path().join("log")).unwrap())
            .spawn();
        Self { child: child.unwrap(), folder }
    }

    async fn connect(&mut self) -> Api {
        let line = BufReader::new(self.child.stdout.take().unwrap()).lines().next().unwrap();
        Api::connect(line.unwrap().strip_prefix("listening on ").unwrap()).await
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// The user and system time so far, in hundredths of a second. Other processes do not add to it.
    fn cpu_ticks(&self) -> u64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
        stat.split(' ').skip(13).take(2).map(|field| field.parse::<u64>().unwrap()).sum()
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// Waits for `count` lines whose message starts like this, and returns their fields.
    async fn logged(&self, message: &str, count: usize) -> Vec<Value> {
        let matching = || -> Vec<_> {
            let log = self.log();
            let lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            let fields = lines.map(|line| line["fields"].clone());
            fields.filter(|it| it["message"].as_str().unwrap().starts_with(message)).collect()
        };
        eventually(async || matching().len() >= count).await;
        matching()
    }

    fn peak_mib(&self) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim().trim_end_matches(" kB").parse::<usize>().unwrap() >> 10
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

fn with<T>(token: &str, message: T) -> Request<T> {
    let mut request = bearing(token, message);
    let metadata = request.metadata_mut();
    metadata.insert("traceparent", format!("00-{TRACE}-00f067aa0ba902b7-01").parse().unwrap());
    request
}

#[tokio::test]
async fn sighup_replaces_tokens_and_a_bad_file_keeps_its_old_ones() {
    let flags = "--admin-token-file admin --read-token-file read";
    let mut process = Process::start("echo old-admin >admin; echo old-read >read", flags);
    let api = process.connect().await;
    let accepts = async |token| {
        api.client().list_word_lists(with(token, ListWordListsRequest::default())).await.is_ok()
    };
    fs::write(process.folder.path().join("admin"), "new-admin").unwrap();
    fs::write(process.folder.path().join("read"), "two words\n").unwrap();
    process.signal(Signal::HUP);

    let error = &process.logged("cannot reload", 1).await[0]["error"];
    assert!(error.as_str().unwrap().starts_with("read: "), "{error}");
    assert!(accepts("new-admin").await && accepts("old-read").await);
    assert!(!accepts("old-admin").await && !accepts("").await);
}

#[tokio::test]
async fn sighup_revokes_the_last_token_and_leaves_the_server_closed() {
    let mut process = Process::start("echo old >admin", "--admin-token-file admin");
    let api = process.connect().await;
    let emptied: [&[u8]; 4] = [b"", b"# old\n", b"\xef\xbb\xbf\r\n", b"\xff\xfe\r\0\n\0"];
    for (round, text) in emptied.into_iter().flat_map(|text| [text, b"old"]).enumerate() {
        fs::write(process.folder.path().join("admin"), text).unwrap();
        process.signal(Signal::HUP);
        process.logged("reloaded", round + 1).await;
        let request = with("old", ListWordListsRequest::default());
        assert_eq!(api.client().list_word_lists(request).await.is_ok(), text == b"old");
        fails(api.get("english").await, Code::Unauthenticated, "BAD_TOKEN");
    }
}

#[tokio::test]
async fn sighup_keeps_the_tokens_that_came_from_a_pipe() {
    let setup = "/usr/bin/mkfifo admin; echo secret >admin &";
    let mut process = Process::start(setup, "--admin-token-file admin");
    let api = process.connect().await;
    process.signal(Signal::HUP);
    // This waits until the server opens the pipe again.
    fs::write(process.folder.path().join("admin"), "").unwrap();
    process.logged("cannot reload", 1).await;
    api.client().list_word_lists(with("secret", ListWordListsRequest::default())).await.unwrap();
}

#[tokio::test]
async fn the_log_says_when_a_store_is_new() {
    for (setup, flags, is_new) in [
        ("", "", true),
        ("", "--store .", true),
        (": >.wordladder", "--store .", false),
        (": >t.wordlist", "--store .", false),
        ("", "--store memory", false),
    ] {
        let mut process = Process::start(setup, flags);
        process.connect().await;
        assert_eq!(process.log().contains("the store is new"), is_new, "{setup} {flags}");
    }
}

#[tokio::test]
async fn the_access_log_counts_the_indexing_of_an_inline_list() {
    let mut process = Process::start("", "--access-log --store memory");
    let api = process.connect().await;
    // With no query, there is next to nothing else to count.
    for words in [Vec::new(), dense_words(100_000)] {
        api.client().solve(inline(words)).await.unwrap();
    }
    let calls = process.logged("call ended", 2).await;
    let [empty, large] = [0, 1].map(|at| calls[at]["worker_ms"].as_f64().unwrap());
    assert!(large > empty && large > 10.0, "{calls:?}");
}

#[tokio::test]
async fn sigterm_ends_a_server_that_is_still_loading() {
    // Nobody writes to this pipe, so the list never finishes loading.
    let mut process = Process::start("/usr/bin/mkfifo words", "--load stuck=words");
    process.logged("starting", 1).await;
    process.signal(Signal::TERM);
    // Without a handler the signal would kill it, and there would be no exit code.
    assert_eq!(process.child.wait().unwrap().code(), Some(0));
}

#[tokio::test]
async fn the_metrics_port_has_the_probes_while_the_store_is_still_being_read() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let keys = "AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY=dummy AWS_ALLOW_HTTP=true";
    let setup = format!("export {keys} AWS_ENDPOINT=http://{}", silent.local_addr().unwrap());
    let process = Process::start(&setup, "--store s3://bucket/lists --metrics-listen 127.0.0.1:0");
    let address = process.logged("serving metrics", 1).await[0]["address"].clone();
    for (verb, path, status) in [
        ("GET", "/healthz", 200),
        ("GET", "/readyz", 503),
        ("POST", &crate::http_client::path("Solve"), 404),
    ] {
        let socket = TcpStream::connect(address.as_str().unwrap()).await.unwrap();
        assert_eq!(exchange(socket, request(verb, path, &[], "")).await.status(), status, "{path}");
    }
    assert!(!process.log().contains("the store could not"), "the listing had ended");
}

#[tokio::test]
async fn the_log_says_who_called_and_who_changed_what() {
    let setup = "printf 'one-secret\\n\\ntwo-secret' >admin; export RUST_LOG=debug";
    let mut process = Process::start(setup, "--admin-token-file admin --access-log --store memory");
    let api = process.connect().await;
    let upload = with("two-secret", tokio_stream::iter(parts("t", &CLASSIC, true)));
    let registered = api.client().register_word_list(upload).await.unwrap().into_inner();
    let version = registered.word_list.unwrap().version;
    let edit = with("one-secret", crate::edits::adding("t", "cat"));
    let edited = api.client().edit_word_list(edit).await.unwrap().into_inner();
    let edited = edited.word_list.unwrap().version;
    let delete = || with("one-secret", DeleteWordListRequest { name: "t".into() });
    api.client().delete_word_list(delete()).await.unwrap();
    fails(api.client().delete_word_list(delete()).await, Code::NotFound, "LIST_NOT_FOUND");

    let calls = process.logged("call ended", 4).await;
    let failed = calls.iter().find(|call| call["code"] == "NOT_FOUND").unwrap();
    assert!(failed["duration_ms"].is_f64() && failed["token"] == "admin:1", "{failed}");
    let peer = failed["peer"].as_str().unwrap();
    assert!(peer.starts_with("127.0.0.1:") && peer != api.address);
    let change = |method, version, token| {
        json!({"message": "list changed", "method": method, "list": "t", "version": version,
               "peer": peer, "token": token, "trace_id": TRACE})
    };
    let mut edit_line = change("EditWordList", &edited, "admin:1");
    let effect = json!({"previous_version": version, "added": 1, "removed": 0, "changes": 1});
    edit_line.as_object_mut().unwrap().extend(effect.as_object().unwrap().clone());
    assert_eq!(
        process.logged("list changed", 3).await,
        [
            change("RegisterWordList", &version, "admin:3"),
            edit_line,
            change("DeleteWordList", &edited, "admin:1")
        ]
    );
    assert_eq!(process.logged("starting", 1).await[0]["store"], "memory");
    let error = &process.logged("call failed", 1).await[0]["error"];
    assert!(error.as_str().unwrap().starts_with("there is no list"), "{error}");
    assert!(!process.log().contains("-secret") && !process.log().contains("h2::"));
}

#[tokio::test]
async fn the_access_log_says_what_a_call_used() {
    let mut process = Process::start("", "--access-log --store memory");
    let api = process.connect().await;
    api.solve("english", vec![query("cold", "warm"); 3000], SolveOptions::default()).await.unwrap();
    let call = &process.logged("call ended", 1).await[0];
    assert_eq!((&call["list"], &call["queries"]), (&json!("english"), &json!(3000)));
    assert!(call["worker_ms"].as_f64().unwrap() > 0.0, "{call}");

    api.get("\u{1b}[2J").await.unwrap_err();
    assert_eq!(process.logged("call ended", 2).await[1].get("list"), None);
}

#[tokio::test]
async fn the_metrics_include_the_processes_own() {
    let text = start().await.scrape().await;
    for name in ["cpu_seconds_total", "resident_memory_bytes", "open_fds"] {
        assert!(text.contains(&format!("\nprocess_{name} ")), "{name}");
    }
}

#[tokio::test]
async fn idle_connections_make_room_for_new_ones() {
    let mut process = Process::start("ulimit -n 80", "--store memory");
    let address = process.connect().await.address;
    let mut kept = Vec::new();
    for _ in 0..100 {
        let mut socket = TcpStream::connect(&address).await.unwrap();
        socket.write_all(b"GET /healthz HTTP/1.1\r\nhost: test\r\n\r\n").await.unwrap();
        let mut status = [0; 12];
        eventually(async || socket.read_exact(&mut status).await.is_ok()).await;
        assert_eq!(&status, b"HTTP/1.1 200");
        kept.push(socket);
    }
}

/// Work that is over when its call is: an edit, an upload or an inline list of words that folds
/// make long, and a query whose letters are long digraphs.
#[tokio::test]
async fn a_deadline_stops_the_normalizing_and_splitting_of_words() {
    let mut process = Process::start("", "--store memory");
    let api = process.connect().await;
    let alphabet = Some(Alphabet {
        letters: (0..200).map(|n| format!("{}{n:03}", "a".repeat(29))).collect(),
        folds: [("一".into(), "a".repeat(32))].into(),
        ..Default::default()
    });
    let upload = |words| {
        let rules = Rules { add_or_drop_letter: true, ..Rules::default() };
        let whole = whole("t", "", &[], rules).remove(0);
        tokio_stream::iter([RegisterWordListRequest { words, alphabet: alphabet.clone(), ..whole }])
    };
    let long = |end: &str| "a".repeat(1000) + end;
    let words = (0..100).map(|n| long(&format!("x{n:02}"))).collect();
    api.client().register_word_list(upload(words)).await.unwrap();
    api.warm("t").await;

    fn hurried<T>(message: T) -> Request<T> {
        let mut request = Request::new(message);
        request.set_timeout(Duration::from_millis(300));
        request
    }
    let (add, queries) =
        (vec!["一".repeat(31); 40_000], vec![query(&long("x0x"), &long("x01")); 1000]);
    let edit =
        EditWordListRequest { word_list: "t".into(), add: add.clone(), ..Default::default() };
    api.client().edit_word_list(hurried(edit)).await.unwrap_err();
    api.client().register_word_list(hurried(upload(add))).await.unwrap_err();
    let solve = SolveRequest { word_list: "t".into(), queries, options: None, inline_list: None };
    api.client().solve(hurried(solve)).await.unwrap_err();
    let mut own = inline(vec!["一".repeat(31); 40_000]);
    own.inline_list.as_mut().unwrap().alphabet = alphabet.clone();
    api.client().solve(hurried(own)).await.unwrap_err();

    let before = process.cpu_ticks();
    tokio::time::sleep(Duration::from_millis(1500)).await;
    assert!(process.cpu_ticks() - before < 50, "the work went on");
}

#[tokio::test]
async fn a_compressed_body_of_empty_blocks_costs_little() {
    let mut process = Process::start("", "--store memory");
    let api = process.connect().await;
    api.warm("english").await;
    let (header, four_empty_blocks) = ([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3], [2, 8, 32, 128, 0]);
    let body = [&header[..], &four_empty_blocks.repeat(800_000)].concat();
    let (socket, before) = (TcpStream::connect(&api.address).await.unwrap(), process.cpu_ticks());
    let response = exchange(socket, rpc("Solve", &[("content-encoding", "gzip")], body)).await;
    assert_eq!(response.status(), 400);
    assert!(process.cpu_ticks() - before < 200);
}

#[tokio::test]
async fn the_log_says_once_why_a_list_stays_cold() {
    let mut process = Process::start("", "--store memory --max-memory 16MiB");
    let api = process.connect().await;
    api.warm("english").await;
    let square =
        (0..90 * 90).map(|n| [n / 90, n % 90].map(|n| char::from_u32(0x4E00 + n).unwrap()));
    api.register("square", &Vec::from_iter(square.map(String::from_iter))).await;
    assert_eq!(api.warm("square").await.cold_word_count, 8100);
    api.register("chain", &chain(2000)).await;
    assert_eq!(api.warm("chain").await.cold_word_count, 2000);

    let lines = process.logged("list stays cold", 2).await;
    let about = |list| Vec::from_iter(lines.iter().filter(|line| line["list"] == list));
    let [square] = about("square")[..] else { panic!("{lines:?}") };
    let reason = square["reason"].as_str().unwrap();
    assert!(
        square["cold_words"] == 8100 && reason.contains("--max-memory") && reason.contains("iB")
    );
    assert!(about("chain")[0]["reason"].as_str().unwrap().contains("shape"), "{lines:?}");
}

#[tokio::test]
async fn connections_are_not_bounded_by_a_low_soft_limit_on_files() {
    let mut process = Process::start("ulimit -Sn 64", "");
    let (api, mut idle) = (process.connect().await, Vec::new());
    for _ in 0..200 {
        let mut socket = TcpStream::connect(&api.address).await.unwrap();
        socket.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").await.unwrap();
        let settings = tokio::time::timeout(std::time::Duration::from_secs(60), socket.read_u8());
        settings.await.expect("the connection was never accepted").unwrap();
        idle.push(socket);
    }
    // A server with too few places would have closed the oldest connections to take the newest.
    for socket in &mut idle {
        socket.write_all(b"\0\0\0\x04\0\0\0\0\0\0\0\x08\x06\0\0\0\0\0pingping").await.unwrap();
        let mut received = Vec::new();
        while !received.windows(8).any(|bytes| bytes == b"pingping") {
            let read = socket.read_buf(&mut received).await;
            assert!(read.is_ok_and(|bytes| bytes > 0), "an idle connection was closed");
        }
    }
}

#[tokio::test]
async fn answered_streams_keep_neither_their_requests_nor_their_responses() {
    let mut process = Process::start("", "--max-memory 256MiB --workers 1");
    let api = process.connect().await;
    let words = ["a".repeat(1000), "a".repeat(999) + "b"];
    api.register("t", &words).await;
    api.warm("english").await;
    let before = process.peak_mib();
    // A megabyte each way. Keeping either for 150 streams would pass the bound below.
    let request = batch("t", vec![query(&words[0], &words[1]); 500], SolveOptions::default());
    let mut open = Vec::new();
    let second = Api::connect(&api.address).await;
    let compressing = second.client().send_compressed(CompressionEncoding::Zstd);
    for mut client in [api.client(), compressing] {
        for _ in 0..150 {
            let requests = tokio_stream::once(request.clone()).chain(tokio_stream::pending());
            let mut responses = client.solve_stream(requests).await.unwrap().into_inner();
            assert_eq!(responses.message().await.unwrap().unwrap().answers[499].ladder, words);
            open.push(responses);
        }
    }
    assert!(process.peak_mib() - before < 100, "from {before} MiB to {}", process.peak_mib());
}

#[tokio::test]
async fn memory_that_an_upload_has_outgrown_leaves_the_process() {
    let mut process = Process::start("", "--max-memory 128MiB");
    let api = process.connect().await;
    api.warm("english").await;
    let before = process.peak_mib();
    let [first, words, _] = parts("t", &["abcdefghijkl"; 2000], true).try_into().unwrap();
    let upload = tokio_stream::iter([first].into_iter().chain(std::iter::repeat_n(words, 2000)));
    fails(api.client().register_word_list(upload).await, Code::ResourceExhausted, "OUT_OF_MEMORY");
    assert!(process.peak_mib() - before < 128, "from {before} MiB to {}", process.peak_mib());
}
