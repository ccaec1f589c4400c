//! What answers on the test's loopback listeners.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpSocket, TcpStream};
use tokio::process::Command;
use tokio::task::JoinSet;

use crate::wait::{eventually, soon};

/// The answer of a server that would keep the connection open.
pub(crate) const PAGE: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\npage\n";

pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    heard: Arc<Mutex<Vec<String>>>,
    _tasks: JoinSet<()>,
}

/// One connection, and what has been read from it.
pub(crate) struct Peer {
    pub(crate) stream: TcpStream,
    heard: Vec<u8>,
}

pub(crate) type Talk<'a> = futures::future::BoxFuture<'a, io::Result<()>>;

impl Server {
    pub(crate) fn new(talk: impl Fn(&mut Peer) -> Talk<'_> + Send + Sync + 'static) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        let listener = socket.listen(1024).unwrap();
        let address = listener.local_addr().unwrap();
        let (heard, talk) = (Arc::new(Mutex::new(Vec::new())), Arc::new(talk));
        let (mut tasks, log) = (JoinSet::new(), heard.clone());
        tasks.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let (talk, log) = (talk.clone(), log.clone());
                connections.spawn(async move {
                    let mut peer = Peer { stream, heard: Vec::new() };
                    let end = talk(&mut peer).await.map_or("<reset>", |()| "");
                    log.lock().push(format!("{}{end}", String::from_utf8_lossy(&peer.heard)));
                });
            }
        });
        Self { address, heard, _tasks: tasks }
    }

    /// Says `heard` once the client has finished sending.
    pub(crate) fn polite() -> Self {
        Self::new(|peer| Box::pin(peer.hear_out()))
    }

    /// The same, but it speaks first.
    pub(crate) fn with_banner() -> Self {
        Self::new(|peer| {
            Box::pin(async {
                peer.say(b"ready").await?;
                peer.hear_out().await
            })
        })
    }

    pub(crate) fn echo() -> Self {
        Self::new(|peer| {
            Box::pin(async {
                let (mut from, mut to) = peer.stream.split();
                tokio::io::copy(&mut from, &mut to).await.map(drop)
            })
        })
    }

    pub(crate) fn web() -> Self {
        Self::new(|peer| Box::pin(peer.serve_pages()))
    }

    /// Serves HTTPS for `api.test`, with a certificate that it leaves in `folder` as `cert.pem`.
    pub(crate) async fn tls(folder: &Path) -> Self {
        const REQUEST: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
            -keyout key.pem -out cert.pem -subj /CN=api.test -addext subjectAltName=DNS:api.test";
        const SERVER: &str = "
            const [key, cert] = ['key.pem', 'cert.pem'].map(name => fs.readFileSync(name));
            const server = https.createServer({key, cert}, (_, out) => out.end('secret page\\n'));
            server.listen(0, '127.0.0.1', () => console.log(String(server.address().port)));";
        let mut openssl = Command::new("openssl");
        let made = openssl.args(REQUEST.split(' ')).current_dir(folder).output().await.unwrap();
        assert!(made.status.success(), "{made:?}");

        let mut node = Command::new("node");
        node.args(["-e", SERVER]).current_dir(folder).stdout(Stdio::piped()).kill_on_drop(true);
        // Node would make the test's own streams non-blocking.
        let mut node = node.stdin(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(node.stdout.take().unwrap()).lines();
        let port = soon(lines.next_line()).await.unwrap().unwrap().parse().unwrap();
        let mut tasks = JoinSet::new();
        tasks.spawn(async move { drop(node.wait().await) });
        Self { address: (Ipv4Addr::LOCALHOST, port).into(), heard: Arc::default(), _tasks: tasks }
    }

    /// What each connection brought, once `count` have ended. `<reset>` marks an end that failed.
    pub(crate) async fn heard(&self, count: usize) -> Vec<String> {
        assert!(eventually(|| self.heard.lock().len() >= count).await);
        self.heard.lock().clone()
    }
}

impl Peer {
    pub(crate) async fn say(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.write_all(bytes).await
    }

    pub(crate) async fn hear(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; count];
        self.stream.read_exact(&mut bytes).await?;
        self.heard.extend(&bytes);
        Ok(bytes)
    }

    /// Reads up to an empty line.
    pub(crate) async fn hear_head(&mut self) -> io::Result<String> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.extend(self.hear(1).await?);
        }
        Ok(String::from_utf8_lossy(&head).into_owned())
    }

    pub(crate) async fn hear_rest(&mut self) -> io::Result<()> {
        self.stream.read_to_end(&mut self.heard).await.map(drop)
    }

    pub(crate) async fn hear_out(&mut self) -> io::Result<()> {
        self.hear_rest().await?;
        self.say(b"heard").await
    }

    /// Answers every request without a body, even after one that asked it to close.
    pub(crate) async fn serve_pages(&mut self) -> io::Result<()> {
        while self.stream.peek(&mut [0]).await? > 0 {
            self.hear_head().await?;
            self.say(PAGE).await?;
        }
        Ok(())
    }
}
