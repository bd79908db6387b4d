//! A running engine, which measures one workload after another.
//!
//! Importing a library and compiling a step are slow, so the process lives on between its turns,
//! blocked on its input. `benches/src/method.rs` describes the lines that go to and fro.

use std::io::{BufRead, BufReader, Write};
use std::num::NonZeroUsize;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use autograd::{Error, ErrorKind, Result};
use serde_json::Value as Json;

use super::Engine;

/// Long enough for the threads of a Rust engine to fall asleep. A Python one waits for its own.
const PAUSE_AFTER_TURN: Duration = Duration::from_millis(10);

pub struct Worker {
    engine: Engine,
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Worker {
    pub fn start(engine: Engine, threads: Option<NonZeroUsize>, arguments: &[&str]) -> Result<Self> {
        let mut command = engine.command(threads);
        Self::spawn(engine, command.arg("--stdin").args(arguments))
    }

    /// Starts any program that answers each line with a line of JSON.
    pub fn spawn(engine: Engine, command: &mut Command) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process =
            command.spawn().map_err(|error| Error::io(command.get_program().as_ref(), error))?;
        let replies = BufReader::new(process.stdout.take().expect("stdout is piped"));
        Ok(Self { engine, process, replies })
    }

    /// Asks for no workload at all, so that the reply comes when the imports are done.
    pub fn wait_until_ready(&mut self) -> Result<()> {
        self.ask("").map(drop)
    }

    /// The figure in the given unit, or `None` if the engine lacks the workload.
    pub fn measure(&mut self, workload: &str, unit: &str) -> Result<Option<f64>> {
        let reply = self.ask(workload).map_err(|error| error.context(workload))?;
        std::thread::sleep(PAUSE_AFTER_TURN);
        Ok(reply[unit].as_f64())
    }

    pub fn ask(&mut self, request: &str) -> Result<Json> {
        let mut line = String::new();
        let sent = writeln!(self.process.stdin.as_ref().expect("stdin is piped"), "{request}");
        let received = sent.and_then(|()| self.replies.read_line(&mut line));
        received.ok().and_then(|_| serde_json::from_str(&line).ok()).ok_or_else(|| {
            let what = if line.is_empty() { "stopped".into() } else { format!("printed {line:?}") };
            Error::new(ErrorKind::Io, format!("{} {what} when asked for a figure", self.engine.title()))
        })
    }
}

impl Drop for Worker {
    /// Waiting closes the input, which ends the process.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
