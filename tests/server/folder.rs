//! A store in a folder that is lost, restored, cluttered or on a poor volume.

use std::{fs, path::Path};

use tonic::Code;

use crate::{
    edits::{adding, edit, race_edits},
    harness::*,
};

/// Copies the lists alone, which is all that an earlier release kept in a folder.
fn copy_lists(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for file in from.read_dir().unwrap().map(|entry| entry.unwrap().file_name()) {
        if file.to_str().unwrap().ends_with(".wordlist") {
            fs::copy(from.join(&file), to.join(&file)).unwrap();
        }
    }
}

#[tokio::test]
async fn a_lost_folder_is_an_outage_until_it_returns_or_is_restored() {
    let parent = tempfile::tempdir().unwrap();
    let [folder, aside, backup] =
        ["deep/store", "aside", "backup"].map(|it| parent.path().join(it));
    let store = folder.to_str().unwrap().to_owned();
    let server = start_with(|config| (config.store, config.create_store) = (store, true)).await;
    fails(server.get("t").await, Code::NotFound, "LIST_NOT_FOUND");
    assert!(!folder.exists());
    let backed_up = server.register("t", &CLASSIC).await;
    copy_lists(&folder, &backup);
    let version = server.register("t", &["new"]).await;

    for leaves_a_mount_point in [false, true] {
        fs::rename(&folder, &aside).unwrap();
        if leaves_a_mount_point {
            fs::create_dir_all(folder.join("lost+found")).unwrap();
        }
        let errors = server.metric("store_errors_total").await;
        eventually(async || server.metric("store_errors_total").await > errors).await;
        fails(
            server.upload(parts("t", &["x"], true)).await,
            Code::Unavailable,
            "STORE_UNAVAILABLE",
        );
        fails(edit(&server, adding("t", "x")).await, Code::Unavailable, "STORE_UNAVAILABLE");
        fails(server.delete("t").await, Code::Unavailable, "STORE_UNAVAILABLE");
        fails(server.get("unknown").await, Code::Unavailable, "STORE_UNAVAILABLE");
        assert_eq!(server.get("t").await.unwrap().version, version);
        if leaves_a_mount_point {
            fs::remove_dir(folder.join("lost+found")).unwrap();
        } else {
            fs::rename(&aside, &folder).unwrap();
            edit(&server, adding("t", "new")).await.unwrap();
        }
    }
    // This fails if anything was written to the mount point.
    fs::rename(&backup, &folder).unwrap();
    eventually(async || server.get("t").await.unwrap().version == backed_up).await;
    // An earlier release deletes like this, and a store whose last list has gone is not a lost one.
    fs::remove_file(folder.join("t.wordlist")).unwrap();
    eventually(async || server.names().await == ["english"]).await;
    server.register("t", &CLASSIC).await;
}

#[tokio::test]
async fn a_mount_that_is_lost_before_the_first_write_is_an_outage_too() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("store");
    fs::create_dir(&folder).unwrap();
    let server = start_on(&folder).await;
    fs::rename(&folder, parent.path().join("aside")).unwrap();
    fs::create_dir(&folder).unwrap();
    let refused = server.upload(parts("t", &CLASSIC, true)).await;
    assert!(fails(refused, Code::Unavailable, "STORE_UNAVAILABLE").contains(".wordladder"));
    fs::write(folder.join(".wordladder"), "").unwrap();
    server.register("t", &CLASSIC).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn odd_files_do_not_stop_replicas_following() {
    use std::{
        ffi::OsStr,
        os::unix::{ffi::OsStrExt, fs::symlink},
    };

    let folder = tempfile::tempdir().unwrap();
    for file in [&b"Icon\r"[..], b"caf\xe9", b"\n.wordlist", b"Upper.wordlist"] {
        fs::write(folder.path().join(OsStr::from_bytes(file)), "").unwrap();
    }
    fs::create_dir(folder.path().join("folder.wordlist")).unwrap();
    symlink("loop.wordlist", folder.path().join("loop.wordlist")).unwrap();
    let (one, two) = (start_on(folder.path()).await, start_on(folder.path()).await);
    one.register("t", &CLASSIC).await;
    eventually(async || two.names().await == ["english", "t"]).await;
    assert_eq!(two.metric("store_errors_total").await, 0);
}

/// Returns a shell line after which these C functions fail. A call of one makes the folder `called`.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn without(functions: &[&str], tools: &Path) -> String {
    let [source, library, called] = ["a.c", "a.so", "called"].map(|it| tools.join(it));
    let failing =
        |name| format!("int {name}(void) {{ mkdir({called:?}, 0700); errno = EPERM; return -1; }}");
    let functions = String::from_iter(functions.iter().map(failing));
    fs::write(&source, format!("#include <errno.h>\n#include <sys/stat.h>\n{functions}")).unwrap();
    let mut compile = std::process::Command::new("cc");
    compile.args(["-shared", "-fPIC", "-o"]).args([&library, &source]);
    assert!(compile.status().unwrap().success());
    format!("export LD_PRELOAD={library:?}")
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[tokio::test]
async fn a_volume_with_no_locks_refuses_the_changes_that_need_one() {
    for missing in [&["flock"][..], &["flock", "linkat"]] {
        let (folder, tools) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (_process, api) =
            crate::process::serve(&without(missing, tools.path()), folder.path()).await;
        let first = api.upload(parts("t", &CLASSIC, false)).await;
        if missing.contains(&"linkat") {
            fails(first, Code::FailedPrecondition, "LIST_READ_ONLY");
        } else {
            first.unwrap();
        }
        let pinned = format!("t@{}", api.register("t", &CLASSIC).await);
        fails(edit(&api, adding("t", "cat")).await, Code::FailedPrecondition, "LIST_READ_ONLY");
        fails(api.delete(&pinned).await, Code::FailedPrecondition, "LIST_READ_ONLY");
        api.delete("t").await.unwrap();
        assert_eq!(folder.path().read_dir().unwrap().count(), 1, "only the marker");
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_volume_needs_no_hard_links() {
    use crate::process::serve;

    let (folder, tools) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let setup = without(&["linkat"], tools.path());
    let ((_one, one), (_two, two)) =
        (serve(&setup, folder.path()).await, serve(&setup, folder.path()).await);
    for name in (0..20).map(|n| format!("t{n}")) {
        let [a, b] = ["a", "b"].map(|word| parts(&name, &[word], false));
        let (a, b) = tokio::join!(one.upload(a), two.upload(b));
        fails(if a.is_ok() { b } else { b.and(a) }, Code::AlreadyExists, "LIST_EXISTS");
    }
    assert!(tools.path().join("called").exists());
    race_edits([&one, &two]).await;
}

/// A crowd of uploads fills tokio's blocking threads. Here one task does.
#[test]
fn the_servers_own_queues_are_not_taken_for_a_slow_store() {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().max_blocking_threads(1).build().unwrap().block_on(async {
        let folder = tempfile::tempdir().unwrap();
        let (server, mut uploads) = (start_on(folder.path()).await, tokio::task::JoinSet::new());
        let (_release, blocked) = std::sync::mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || blocked.recv());
        for n in 0..200 {
            let api = server.api.clone();
            uploads.spawn(async move { api.register(&format!("t{n}"), &CLASSIC).await });
        }
        uploads.join_all().await;
        assert_eq!(server.metric("store_errors_total").await, 0);
    });
}
