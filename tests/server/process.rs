//! What only a real process can show: kills, a full disk, and a bucket set up by variables.
#![cfg(unix)]

use std::{
    collections::HashSet,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    time::Duration,
};

use tokio::sync::mpsc;
use tonic::Code;

use crate::{
    edits::{adding, edit},
    harness::*,
};

pub struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

/// Runs the shell line `setup`, then a server in its place, with no inherited variables.
pub async fn serve(setup: &str, store: &Path) -> (Process, Api) {
    let script = format!("{setup}\nexec \"$0\" serve --listen 127.0.0.1:0 --store \"$1\"");
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_wordladder")]).arg(store).env_clear();
    let mut process =
        Process(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let line = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (process, Api::connect(line.strip_prefix("listening on ").unwrap()).await)
}

#[tokio::test]
async fn a_kill_keeps_what_was_acknowledged_and_never_half_a_list() {
    let (folder, new) = (tempfile::tempdir().unwrap(), chain(20_000));
    let (mut process, mut api) = serve("", folder.path()).await;
    api.register("gone", &CLASSIC).await;
    api.delete("gone").await.unwrap();
    for wait in [0, 10, 20, 40, 80, 5000] {
        api.register("t", &CLASSIC).await;
        let upload =
            tokio::time::timeout(Duration::from_millis(wait), api.upload(parts("t", &new, true)))
                .await;
        drop(process);
        (process, api) = serve("", folder.path()).await;
        assert_eq!(api.names().await, ["english", "t"]);
        let words = api.export("t").await.len();
        assert!(words == new.len() || words == CLASSIC.len() && upload.is_err(), "{words} words");
    }
}

#[tokio::test]
async fn a_kill_among_crowds_of_edits_loses_none_that_was_acknowledged() {
    let (folder, mut acknowledged) = (tempfile::tempdir().unwrap(), Vec::new());
    let (mut process, mut api) = serve("", folder.path()).await;
    api.register("t", &chain(5000)).await;
    for (round, replies_before_kill) in [1, 20, 45, 100].into_iter().enumerate() {
        let (done, mut replies) = mpsc::unbounded_channel();
        for caller in 0..16 {
            let (api, done) = (api.clone(), done.clone());
            tokio::spawn(async move {
                for word in (0..1000).map(|n| format!("{round}-{caller}-{n}")) {
                    let Ok(_) = edit(&api, adding("t", &word)).await else { return };
                    done.send(word).unwrap();
                }
            });
        }
        for _ in 0..replies_before_kill {
            acknowledged.push(replies.recv().await.unwrap());
        }
        drop((process, done));
        while let Some(word) = replies.recv().await {
            acknowledged.push(word);
        }
        (process, api) = serve("", folder.path()).await;
        let stored = HashSet::<_>::from_iter(api.export("t").await.into_iter().map(|it| it.0));
        assert_eq!(acknowledged.iter().find(|&word| !stored.contains(word)), None);
    }
}

#[tokio::test]
async fn a_write_that_does_not_fit_keeps_the_old_list() {
    let folder = tempfile::tempdir().unwrap();
    let (_process, api) = serve("trap '' XFSZ; ulimit -f 16", folder.path()).await;
    let version = api.register("t", &CLASSIC).await;
    let message = fails(
        api.upload(parts("t", &chain(20_000), true)).await,
        Code::Unavailable,
        "STORE_UNAVAILABLE",
    );
    assert!(message.contains("too large"), "{message}");
    assert_eq!(api.get("t").await.unwrap().version, version);
    assert_eq!(start_on(folder.path()).await.get("t").await.unwrap().version, version);
    assert_eq!(folder.path().read_dir().unwrap().count(), 2, "the list and the marker");
}

#[tokio::test]
async fn a_bucket_that_never_answers_leaves_the_server_up() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let setup = format!(
        "export AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY=dummy AWS_ALLOW_HTTP=true AWS_ENDPOINT=http://{}",
        silent.local_addr().unwrap()
    );
    let (_process, api) = serve(&setup, Path::new("s3://bucket/prefix")).await;
    assert_eq!(api.length("english", "cold", "warm").await.unwrap(), 5);
    fails(api.upload(parts("t", &CLASSIC, true)).await, Code::Unavailable, "STORE_UNAVAILABLE");
}
