//! A client for `serve` and a server for `Client`, which send any bytes as one message.

use std::sync::{Arc, Mutex};

use ferrule_wire::{
    Arrival, Call, Client, ClientError, ClientOptions, Era, Incoming, Lines, Object, Outgoing,
    RpcError, Service, ToolDefinition, ToolResult, Transport, Verb, serve,
};
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use tokio::io::{AsyncBufReadExt, BufReader, DuplexStream};

use crate::model::{Members, Message};

/// The id of the call that [`forward`] makes.
pub const CALL_ID: u64 = 700_002;
const HELLO: &[u8] = br#"{"jsonrpc":"2.0","id":0,"method":"initialize"}"#;
const WELCOME: &[u8] =
    br#"{"jsonrpc":"2.0","id":700001,"result":{"protocolVersion":"2025-11-25"}}"#;

/// What a service, and so a decision, is given.
pub type Asked = (Verb, String, Call);

/// Sends `message` in a new session with a service whose every call ends in `outcome`. Returns the
/// call that it led to, and the reply.
pub async fn ask(
    message: &[u8],
    outcome: Result<Object, RpcError>,
) -> (Option<Asked>, Option<Message>) {
    let (mut peer, transport) = Peer::new();
    peer.send(HELLO);
    peer.send(message);
    peer.sender.close_channel();
    let asked = Arc::default();
    let service = Recorder { asked: Arc::clone(&asked), outcome };
    let (served, reply) = tokio::join!(serve(transport, service), async {
        peer.read().await.unwrap();
        let reply = peer.read().await;
        assert!(peer.read().await.is_none(), "one message had two replies");
        reply
    });
    served.unwrap();
    (asked.lock().unwrap().take(), reply)
}

/// Makes a call to a server that sends `reply` and leaves. Returns what the server got, and the
/// call's outcome.
pub async fn forward(
    (verb, name, call): Asked,
    reply: &[u8],
) -> (Message, Result<Object, ClientError>) {
    let (mut peer, transport) = Peer::new();
    let mut options = ClientOptions::default();
    options.try_first = Era::Legacy;
    tokio::join!(
        async {
            peer.read().await.unwrap();
            peer.send(WELCOME);
            peer.read().await.unwrap();
            let request = peer.read().await.unwrap();
            assert_eq!(request.id, Some(CALL_ID.to_string()));
            peer.send(reply);
            peer.sender.close_channel();
            request
        },
        async { Client::connect(transport, options).await?.call(verb, &name, call).await }
    )
}

struct Peer {
    sender: UnboundedSender<Vec<u8>>,
    lines: BufReader<DuplexStream>,
}

impl Peer {
    fn new() -> (Self, Unframed) {
        let ((sender, messages), (near, far)) =
            (unbounded::<Vec<u8>>(), tokio::io::duplex(1 << 20));
        let incoming =
            messages.map(|bytes| Ok(Arrival::Message { bytes: bytes.into(), about: None }));
        (Self { sender, lines: BufReader::new(near) }, Unframed(incoming.boxed(), far))
    }

    fn send(&self, message: &[u8]) {
        self.sender.unbounded_send(message.to_vec()).unwrap();
    }

    /// The next line, which must be one sound message whatever led to it.
    async fn read(&mut self) -> Option<Message> {
        let mut line = String::new();
        self.lines.read_line(&mut line).await.unwrap();
        assert!(!line.contains('\r'), "{line}");
        assert!(line.is_empty() || Members::strict(&line).is_some(), "{line}");
        (!line.is_empty()).then(|| Message::read(line.as_bytes()).expect(&line))
    }
}

/// Takes messages whole, as HTTP does, so that they may hold line breaks. It writes lines.
struct Unframed(Incoming, DuplexStream);

impl Transport for Unframed {
    fn split(self: Box<Self>) -> (Incoming, Box<dyn Outgoing>) {
        (self.0, Box::new(Lines::over(self.1)).split().1)
    }
}

struct Recorder {
    asked: Arc<Mutex<Option<Asked>>>,
    outcome: Result<Object, RpcError>,
}

impl Service for Recorder {
    fn list_tools(&self) -> Vec<ToolDefinition> {
        Vec::new()
    }

    async fn call_tool(&self, name: &str, call: Call) -> Result<ToolResult, RpcError> {
        self.fetch(Verb::CallTool, name, call).await.map(ToolResult::from)
    }

    async fn fetch(&self, verb: Verb, name: &str, call: Call) -> Result<Object, RpcError> {
        *self.asked.lock().unwrap() = Some((verb, name.to_owned(), call));
        self.outcome.clone()
    }
}
