//! The binary under test, run in a scratch folder.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

/// Two shortest ladders lead from hit to cog, through dot and through lot.
pub const WORDS: &str = "hot\ndot\ndog\nlot\nlog\ncog\n";

pub struct Folder(pub TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// Killed when dropped.
pub struct Process(pub Child);

pub struct Server {
    pub process: Process,
    pub address: String,
}

impl Folder {
    /// Holds `WORDS` as `words.txt`.
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("words.txt", WORDS);
        folder
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    /// `line` is split at spaces. No variable of the user's can point it at another server.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wordladder"));
        command.args(line.split(' ')).current_dir(&self.0).env_clear().stdin(Stdio::null());
        command.env("RUST_LOG", "warn");
        command.envs(env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    /// Starts it with standard input and output piped.
    pub fn spawn(&self, line: &str) -> Process {
        let mut command = self.command(line);
        Process(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    pub fn serve(&self, flags: &str) -> Server {
        self.serve_at("127.0.0.1:0", flags)
    }

    pub fn serve_at(&self, address: &str, flags: &str) -> Server {
        let mut process = self.spawn(format!("serve --listen {address} {flags}").trim());
        let line = process.lines().next().expect("the server starts");
        Server { process, address: line.strip_prefix("listening on ").unwrap().to_owned() }
    }

    pub fn ask(&self, server: &Server, line: &str) -> Ran {
        self.run(&format!("{line} --server {}", server.address))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Self { code: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    #[track_caller]
    pub fn fails_with(self, cause: &str) {
        assert!(self.code == 2 && self.err.contains(cause), "{self:?}");
    }

    pub fn json(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Process {
    pub fn lines(&mut self) -> impl Iterator<Item = String> + use<> {
        BufReader::new(self.0.stdout.take().unwrap()).lines().map(Result::unwrap)
    }

    pub fn code(&mut self) -> Option<i32> {
        self.0.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
