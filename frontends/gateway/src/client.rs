//! The calling end of the control socket. It blocks, so a command needs no runtime.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::ops::ControlFlow;
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use rustix::fs::{fcntl_getfl, fcntl_setfl};
use serde::de::DeserializeOwned;

use crate::operations::{Operation, Serve, Stop};
use crate::protocol::{Greeting, Reply, Request, VERSION, line};
use crate::{Fault, address, stdio};

/// How long a daemon that has accepted a connection gets to say so.
const GREETING: Duration = Duration::from_secs(30);

/// A connection to a [`ControlSocket`](crate::ControlSocket).
#[derive(Debug)]
pub struct ControlClient {
    stream: BufReader<UnixStream>,
    pid: u32,
    version: String,
}

/// Why an operation has no answer.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// Nothing listens on the socket.
    #[error("the daemon is not running")]
    NotRunning,
    /// The daemon went away in mid-operation.
    #[error("the daemon has stopped")]
    Gone,
    /// The daemon refused.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// The socket failed.
    #[error("cannot talk to the daemon: {0}")]
    Io(#[from] io::Error),
}

impl From<serde_json::Error> for ClientError {
    fn from(error: serde_json::Error) -> Self {
        Self::Fault(error.into())
    }
}

impl ControlClient {
    /// Connects to the hub that has `folder` open.
    pub fn connect(folder: &Path) -> Result<Self, ClientError> {
        let stream =
            address::with(folder, UnixStream::connect).map_err(|error| match error.kind() {
                ErrorKind::NotFound | ErrorKind::ConnectionRefused => ClientError::NotRunning,
                _ => error.into(),
            })?;
        stream.set_read_timeout(Some(GREETING))?;
        let mut stream = BufReader::new(stream);
        let Greeting { version, pid } = match read(&mut stream) {
            // It was on its way out.
            Err(ClientError::Gone) => return Err(ClientError::NotRunning),
            greeting => greeting?,
        };
        stream.get_ref().set_read_timeout(None)?;
        Ok(Self { stream, pid, version })
    }

    /// The daemon's process id.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// The daemon's version.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Runs `operation`, and waits for its answer.
    pub fn ask<O: Operation>(&mut self, operation: &O) -> Result<O::Output, ClientError> {
        self.ask_with(operation, |_| Ok::<_, ClientError>(()))
    }

    /// As [`ControlClient::ask`], passing on any news of progress. An error from `on_progress`
    /// leaves the connection unusable.
    pub fn ask_with<O: Operation, E: From<ClientError>>(
        &mut self,
        operation: &O,
        mut on_progress: impl FnMut(String) -> Result<(), E>,
    ) -> Result<O::Output, E> {
        self.send(operation)?;
        loop {
            match self.next()? {
                ControlFlow::Continue(news) => on_progress(news)?,
                ControlFlow::Break(output) => return Ok(output),
            }
        }
    }

    /// Has the daemon serve MCP on `input` and `output`, each a pipe or a socket, and waits until
    /// the client at their other ends has left.
    pub fn serve(
        mut self,
        run: &Serve,
        input: BorrowedFd<'_>,
        output: BorrowedFd<'_>,
    ) -> Result<(), ClientError> {
        self.ask(run)?;
        let flags = [input, output].map(|descriptor| (descriptor, fcntl_getfl(descriptor)));
        stdio::send(self.stream.get_ref(), [input, output])?;
        let served = self.next::<()>().map(drop);
        // The daemon made them non-blocking, and a shell may share them with the next command.
        for (descriptor, flags) in flags {
            let _closed = flags.and_then(|flags| fcntl_setfl(descriptor, flags));
        }
        served
    }

    /// Stops the daemon, and waits until it has let go of the state.
    pub fn stop(mut self) -> Result<(), ClientError> {
        match self.ask(&Stop {}).and_then(|()| self.next::<()>().map(drop)) {
            Err(ClientError::Gone) => Ok(()),
            other => other,
        }
    }

    fn send<O: Operation>(&mut self, operation: &O) -> Result<(), ClientError> {
        if self.version != VERSION && O::NAME != Stop::NAME {
            let fault = Fault::new(format!(
                "the daemon is version {}, and this is {VERSION}",
                self.version
            ));
            return Err(fault.fix("run `ferrule daemon stop` and try again").into());
        }
        let request = line(&Request { operation: O::NAME.to_owned(), input: operation })?;
        // A daemon that refuses in mid-request has said why.
        let _read_on = self.stream.get_mut().write_all(&request);
        Ok(())
    }

    fn next<T: DeserializeOwned>(&mut self) -> Result<ControlFlow<T, String>, ClientError> {
        match read(&mut self.stream)? {
            Reply::Progress(news) => Ok(ControlFlow::Continue(news)),
            Reply::Done(output) => Ok(ControlFlow::Break(output.decode()?)),
            Reply::Failed(fault) => Err(fault.into()),
        }
    }
}

fn read<T: DeserializeOwned>(stream: &mut impl BufRead) -> Result<T, ClientError> {
    let mut line = Vec::new();
    match stream.read_until(b'\n', &mut line) {
        Ok(_) if line.ends_with(b"\n") => Ok(serde_json::from_slice(&line)?),
        Err(error) if error.kind() != ErrorKind::ConnectionReset => Err(error.into()),
        _ => Err(ClientError::Gone),
    }
}
