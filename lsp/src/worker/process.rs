//! The server's end of a worker.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use super::{Failure, Job, Order, Report};

/// A worker reports several times a second, whatever its engines do.
const SILENCE: Duration = Duration::from_secs(10);
/// How long a worker may take to acknowledge a stop.
const GRACE: Duration = Duration::from_secs(2);

/// Dropping it kills the process.
pub(crate) struct Worker {
    process: Child,
    input: mpsc::UnboundedSender<Vec<u8>>,
    output: Lines<BufReader<ChildStdout>>,
    deadline: Instant,
}

impl Worker {
    pub(crate) fn start(job: &Job) -> Result<Self, Failure> {
        let worker =
            Self::spawn().map_err(|error| Failure::crash(format!("the checker cannot be started: {error}")))?;
        worker.send(job);
        Ok(worker)
    }

    fn spawn() -> io::Result<Self> {
        let mut command = Command::new(own_binary()?);
        let mut process =
            command.arg("worker").stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let (Some(mut stdin), Some(stdout)) = (process.stdin.take(), process.stdout.take()) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        // A worker that does not read must not hold up the server.
        let (input, mut lines) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            while let Some(line) = lines.recv().await {
                stdin.write_all(&line).await?;
                stdin.flush().await?;
            }
            io::Result::Ok(())
        });
        Ok(Self { process, input, output: BufReader::new(stdout).lines(), deadline: Instant::now() + SILENCE })
    }

    pub(crate) fn order(&mut self, order: &Order) {
        self.send(order);
        if matches!(order, Order::Stop(_)) {
            self.deadline = self.deadline.min(Instant::now() + GRACE);
        }
    }

    /// A failure to write shows as the worker's end or silence.
    fn send(&self, message: &impl Serialize) {
        let mut line = serde_json::to_vec(message).unwrap_or_default();
        line.push(b'\n');
        let _ = self.input.send(line);
    }

    /// The last report is always `Ended`. No report is lost if the future is dropped.
    pub(crate) async fn next(&mut self) -> Report {
        let mut overdue = false;
        let reason = loop {
            match timeout_at(self.deadline, self.output.next_line()).await {
                Ok(Ok(Some(line))) => {
                    (self.deadline, overdue) = (Instant::now() + SILENCE, false);
                    match serde_json::from_str(&line) {
                        Ok(Report::Alive) => {}
                        Ok(report) => return report,
                        Err(error) => break format!("the checker's answer cannot be read: {error}"),
                    }
                }
                Ok(_) => match timeout_at(self.deadline, self.process.wait()).await {
                    Ok(Ok(status)) => break format!("the checker crashed ({status})"),
                    _ => break "the checker crashed".to_owned(),
                },
                // The whole machine may have been asleep, so the worker gets a moment more.
                Err(_) if !overdue => (self.deadline, overdue) = (Instant::now() + GRACE / 2, true),
                Err(_) => break "the checker stopped responding and was ended".to_owned(),
            }
        };
        Report::Ended(Err(Failure::crash(reason)))
    }

    /// Returns when the process is gone.
    pub(crate) async fn end(mut self) {
        let _ = self.process.kill().await;
    }
}

/// Linux can still start a binary that an upgrade has replaced or removed.
fn own_binary() -> io::Result<PathBuf> {
    let running = PathBuf::from("/proc/self/exe");
    std::env::current_exe().map(|path| if !path.exists() && running.exists() { running } else { path })
}
