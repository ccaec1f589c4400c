//! The daemon's side of one control connection.

use std::future::ready;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ferrule_connector_core::audit::{Change, Event, Missed};
use ferrule_connector_core::isolation::GrowingPipe;
use ferrule_connector_core::{Hub, Json, Run};
use futures::StreamExt;
use serde::Serialize;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::sync::mpsc;
use tokio_util::codec::{FramedRead, LinesCodec};

use crate::eager::Vigil;
use crate::operations::{self, Access, Attend, Call, OpenConsole, Operation, Serve, Stay, Stop};
use crate::protocol::{Greeting, Reply, Request, VERSION, line};
use crate::{ConsoleHost, Controller, Fault, limits, stdio};

pub(crate) struct Connection {
    stream: UnixStream,
    controller: Controller,
    options: Arc<Options>,
}

/// What all of a socket's connections share.
#[derive(Default)]
pub(crate) struct Options {
    pub(crate) poll: Duration,
    pub(crate) console: Option<Box<dyn ConsoleHost>>,
    /// A client has asked the daemon not to exit when it is idle.
    pub(crate) stay: AtomicBool,
}

impl Connection {
    /// Answers requests until the client leaves. One that asks for a stop has its stream returned.
    pub(crate) async fn serve(
        stream: UnixStream,
        hub: Hub,
        options: Arc<Options>,
    ) -> io::Result<Option<UnixStream>> {
        // The socket's mode is set only after it exists.
        let (peer, own) = (stream.peer_cred()?.uid(), rustix::process::geteuid().as_raw());
        if peer != own {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut connection = Self { stream, controller: Controller::new(hub), options };
        connection.send(&Greeting { version: VERSION.to_owned(), pid: std::process::id() }).await?;
        while let Some(Request { operation, input }) = connection.receive().await? {
            match operation.as_str() {
                Stop::NAME => {
                    return connection.answer(Ok(())).await.map(|()| Some(connection.stream));
                }
                Stay::NAME => {
                    connection.options.stay.store(true, Ordering::Relaxed);
                    connection.answer(Ok(())).await?;
                }
                OpenConsole::NAME => {
                    let link = connection.open_console(&input).await;
                    connection.send(&link.map_or_else(Reply::Failed, Reply::Done)).await?;
                }
                Attend::NAME => connection.attend().await?,
                Serve::NAME => connection.serve_stdio(&input).await?,
                _ => connection.operate(&operation, &input).await?,
            }
        }
        Ok(None)
    }

    async fn operate(&mut self, name: &str, input: &Json) -> io::Result<()> {
        let (progress, mut notices) = mpsc::channel(limits::NOTICES);
        let controller = self.controller.clone();
        let mut running = pin!(controller.run(name, input, progress));
        // A change runs to its end whether or not the client stays.
        let cancellable =
            [Call::NAME, operations::NextTasks::NAME, operations::SignIn::NAME].contains(&name);
        loop {
            tokio::select! {
                biased;
                Some(notice) = notices.recv() => self.send(&Reply::Progress(notice)).await?,
                outcome = &mut running => return self.send(&outcome.map_or_else(Reply::Failed, Reply::Done)).await,
                () = hang_up(&mut self.stream), if cancellable => return Ok(()),
            }
        }
    }

    async fn open_console(&self, input: &Json) -> Result<Json, Fault> {
        let console = self.options.console.as_ref();
        let console = console.ok_or_else(|| Fault::new("this hub's host serves no console"))?;
        Ok(Json::string(&console.link(self.controller.clone(), input.decode()?).await?))
    }

    /// Prompts the client to look at the queue: at once, and after each new question.
    async fn attend(&mut self) -> io::Result<()> {
        let _attendance = self.controller.hub().attend();
        let is_news = |event: &Result<Arc<Event>, Missed>| {
            ready(matches!(event.as_deref(), Ok(Event::Change(Change::Asked { .. })) | Err(_)))
        };
        let mut news = pin!(self.controller.hub().events().filter(is_news));
        loop {
            self.send(&Reply::Progress(String::new())).await?;
            tokio::select! {
                Some(_) = news.next() => {}
                () = hang_up(&mut self.stream) => return Ok(()),
            }
        }
    }

    /// Serves a run on the client's own standard input and output, so that no message passes
    /// through the client. It is answered twice: when the run is ready, and when it has ended.
    async fn serve_stdio(&mut self, input: &Json) -> io::Result<()> {
        let run = match self.start_run(input) {
            Ok(run) => run,
            Err(fault) => return self.answer(Err(fault)).await,
        };
        self.answer(Ok(())).await?;
        let (reader, writer) = stdio::receive(&self.stream).await?;
        let (reader, writer) = (
            Vigil::new(self.options.poll).over(GrowingPipe::new(reader)),
            GrowingPipe::new(writer),
        );
        tokio::select! {
            biased;
            ended = run.serve(reader, writer) => {
                let ended = ended.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) });
                self.answer(ended.map_err(|error| Fault::new(format!("the MCP client's connection failed: {error}")))).await
            }
            () = hang_up(&mut self.stream) => Ok(()),
        }
    }

    fn start_run(&self, input: &Json) -> Result<Run, Fault> {
        let Serve { identity, only, search, offers } = input.decode()?;
        self.controller.check(Access::to_act_as(&identity))?;
        self.controller.hub().check(&identity)?;
        let run = self.controller.hub().run(identity).approving_in_client();
        let run = if search { run.searching() } else { run };
        let run = if offers { run.offering() } else { run };
        Ok(only.map_or_else(|| Ok(run.clone()), |connector| run.only(&connector))?)
    }

    /// The client sends nothing until it is answered, so no bytes are lost with the buffer.
    async fn receive(&mut self) -> io::Result<Option<Request>> {
        let limit = self.controller.hub().max_message();
        let codec = LinesCodec::new_with_max_length(limit.saturating_add(limits::ENVELOPE_BYTES));
        match FramedRead::new(&mut self.stream, codec).next().await {
            Some(Ok(line)) => Ok(Some(serde_json::from_str(&line)?)),
            Some(Err(error)) => {
                let fault = Fault::new(format!(
                    "the request is over the message size limit of {limit} bytes"
                ));
                self.answer(Err(fault)).await.and(Err(io::Error::other(error)))
            }
            None => Ok(None),
        }
    }

    async fn answer(&mut self, outcome: Result<(), Fault>) -> io::Result<()> {
        let done = Reply::Done(Json::of(&())?);
        self.send(&outcome.map_or_else(Reply::Failed, |()| done)).await
    }

    async fn send(&mut self, message: &(impl Serialize + Sync)) -> io::Result<()> {
        self.stream.write_all(&line(message)?).await
    }
}

async fn hang_up(stream: &mut UnixStream) {
    let _closed_or_out_of_turn = stream.read_u8().await;
}
