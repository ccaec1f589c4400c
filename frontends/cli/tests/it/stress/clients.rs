//! MCP clients on both faces, which send several calls at once.

use std::net::SocketAddr;
use std::process::Stdio;

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};
use tokio::task::JoinSet;

use crate::home::{Home, hello};

const MODERN: &str = "2026-07-28";
const SESSION: &str = "mcp-session-id";

pub(super) enum Client {
    Stdio(Box<Child>, Box<Lines<BufReader<ChildStdout>>>),
    /// With the responses that are yet to be read.
    Http(Http, JoinSet<Response>),
}

/// It is modern unless it has a session.
pub(super) struct Http {
    connections: reqwest::Client,
    url: String,
    token: String,
    session: Option<String>,
}

impl Client {
    pub(super) async fn stdio(home: &Home, agent: &str) -> Self {
        let mut command = Command::from(home.command(&format!("serve --agent {agent}")));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut client = Self::Stdio(child.into(), lines.into());
        client.send(hello()).await;
        assert!(client.reply().await["result"].is_object());
        client
    }

    pub(super) async fn http(address: SocketAddr, token: &str, is_legacy: bool) -> Self {
        let connections = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let (url, token) = (format!("http://{address}/mcp"), token.to_owned());
        let mut http = Http { connections, url, token, session: None };
        if is_legacy {
            let greeted = send(http.request(Method::POST).body(hello().to_string())).await;
            http.session = Some(greeted.headers()[SESSION].to_str().unwrap().to_owned());
        }
        Self::Http(http, JoinSet::new())
    }

    pub(super) async fn send(&mut self, message: Value) {
        match self {
            Self::Stdio(child, _) => {
                let line = format!("{message}\n");
                child.stdin.as_mut().unwrap().write_all(line.as_bytes()).await.unwrap();
            }
            Self::Http(http, responses) => drop(responses.spawn(send(http.call(message)))),
        }
    }

    /// The next reply to any of its requests.
    pub(super) async fn reply(&mut self) -> Value {
        let as_reply = |line: &str| {
            let message = serde_json::from_str::<Value>(line.trim_start_matches("data: "));
            message.ok().filter(|message| message.get("method").is_none())
        };
        match self {
            Self::Stdio(_, lines) => loop {
                if let Some(reply) = as_reply(&lines.next_line().await.unwrap().unwrap()) {
                    return reply;
                }
            },
            Self::Http(_, responses) => {
                let body = responses.join_next().await.unwrap().unwrap().text().await.unwrap();
                body.lines().find_map(as_reply).unwrap_or_else(|| panic!("no reply in: {body}"))
            }
        }
    }

    /// Goes, whatever is in flight. Only a session is ended first, since it would be kept for a day.
    pub(super) async fn leave(self) {
        match self {
            Self::Stdio(mut child, _) => child.kill().await.unwrap(),
            Self::Http(http, mut responses) => {
                responses.shutdown().await;
                if http.session.is_some() {
                    send(http.request(Method::DELETE)).await;
                }
            }
        }
    }
}

impl Http {
    fn request(&self, method: Method) -> RequestBuilder {
        let request = self.connections.request(method, &self.url).bearer_auth(&self.token);
        let request = request.header("content-type", "application/json");
        self.session.iter().fold(request, |request, id| request.header(SESSION, id))
    }

    fn call(&self, mut message: Value) -> RequestBuilder {
        let mut request = self.request(Method::POST);
        if self.session.is_none() {
            message["params"]["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            request = request
                .header("mcp-protocol-version", MODERN)
                .header("mcp-method", "tools/call")
                .header("mcp-name", message["params"]["name"].as_str().unwrap());
        }
        request.body(message.to_string())
    }
}

async fn send(request: RequestBuilder) -> Response {
    request.send().await.unwrap().error_for_status().unwrap()
}
