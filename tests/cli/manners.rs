use std::{fs, io, process::Stdio};

use crate::binary::{Folder, Process, Ran};

#[test]
fn a_private_server_is_silent_and_leaves_nothing() {
    let folder = Folder::new();
    let ran = folder.run("solve cold warm");
    assert_eq!((ran.code, &*ran.err), (0, ""));
    assert!(ran.out.starts_with("cold -> ") && ran.out.ends_with(" -> warm\n"));
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 1);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly_and_keeps_its_verdict() {
    let folder = Folder::new();
    folder.write("pairs.txt", "cold warm\n");
    for line in ["explore cold", "batch pairs.txt", "completions bash"] {
        let (_, writer) = io::pipe().unwrap();
        let ran = Ran::of(folder.command(line).stdout(writer));
        assert_eq!((ran.code, &*ran.err), (0, ""), "{line}");
    }
    folder.write("odd.txt", "odd\ncold warm\n");
    for (line, code) in [
        ("solve cold qzqz", 1),
        ("check cold qzqz --end warm", 1),
        ("fill cold _ warm --format csv", 1),
        ("batch odd.txt", 2),
    ] {
        let (_, writer) = io::pipe().unwrap();
        assert_eq!(Ran::of(folder.command(line).stdout(writer)).code, code, "{line}");
    }
}

#[test]
fn a_mistake_is_named() {
    let folder = Folder::new();
    let stopped = folder.serve("").address;
    folder.run(&format!("lists --server {stopped}")).fails_with("`wordladder serve`");
    folder.run(&format!("solve a b --anagram --server {stopped}")).fails_with("register");
    folder.run("solve a b --words missing.txt").fails_with("missing.txt");
    folder.run("solve a b --column 2").fails_with("--words");
    folder.run("batch --words -").fails_with("only once");
    assert!(folder.run("solve cold warm --avoid words.txt").err.contains("--avoid-file"));
    assert!(folder.run("solve cold warm --max-rarity 5").err.contains("too rare"));
}

#[test]
fn every_command_has_examples_and_completions() {
    let folder = Folder::new();
    let script = folder.run("completions fish").ok();
    let names =
        "serve solve batch explore check puzzles analyze register lists export delete completions";
    for name in names.split(' ') {
        let help = folder.run(&format!("{name} --help")).ok();
        assert!(help.contains("Examples:") && script.contains(name), "{name}");
    }
    assert!(folder.run("--version").ok().contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn short_help_leaves_out_only_the_flags_that_commands_share() {
    let folder = Folder::new();
    for (name, own, shared) in [
        ("solve", "--words --list --avoid --all --format", "--anagram --encoding --tls-ca"),
        ("batch", "--end --keep-columns --retry-for", "--fold --layout --token-file"),
        ("puzzles", "--length --pick-from", "--keep-case --rarity-from --client-key"),
        ("measure", "--max-length --keep-columns", "--anagram --extract --tls-ca"),
        ("register", "--replace --format", "--anagram --extract --tls-ca"),
        ("edit", "--add --save-as --format", "--extract --client-cert"),
        ("serve", "--listen --store --load --tls-cert", "--anagram --extract"),
    ] {
        let [short, long] = ["-h", "--help"].map(|flag| folder.run(&format!("{name} {flag}")).ok());
        let lists = |help: &str, flag| {
            help.lines().any(|line| line.split_whitespace().next() == Some(flag))
        };
        assert!(own.split(' ').all(|flag| lists(&short, flag)), "{short}");
        assert!(
            shared.split(' ').all(|flag| !lists(&short, flag) && lists(&long, flag)),
            "{short}"
        );
        assert!(short.contains("see more with '--help'"), "{short}");
    }
}

#[cfg(unix)]
#[test]
fn a_signal_stops_the_server_cleanly() {
    use rustix::process::{Pid, Signal, kill_process};
    for signal in [Signal::TERM, Signal::INT] {
        let folder = Folder::new();
        let mut server = folder.serve("--log-format json --drain-timeout 5 --idle-timeout 5m");
        kill_process(Pid::from_child(&server.process.0), signal).unwrap();
        assert_eq!(server.process.code(), Some(0));
    }
}

#[test]
fn rust_log_sets_levels_by_target_and_a_bad_part_of_it_is_named() {
    for (levels, logs_start, logs_warning) in [
        ("", true, false),
        ("warn", false, false),
        ("warn, wordladder::server=info,", true, false),
        ("warn,wordladder::audit=info", false, false),
        ("wordladder=loud", true, true),
    ] {
        let folder = Folder::new();
        let mut command = folder.command("serve --listen 127.0.0.1:0 --store memory");
        command.env("RUST_LOG", levels).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut server = Process(command.spawn().unwrap());
        server.lines().next().expect("the server starts");
        server.0.kill().unwrap();
        let log = io::read_to_string(server.0.stderr.take().unwrap()).unwrap();
        let logged = (log.contains("starting"), log.contains("wordladder=loud"));
        assert_eq!(logged, (logs_start, logs_warning), "{levels:?}: {log}");
    }
}
