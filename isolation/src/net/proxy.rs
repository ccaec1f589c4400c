//! The operator's own proxy, as the usual variables name it.

use std::fmt;
use std::io::{self, Error};

use base64::prelude::{BASE64_STANDARD, Engine};
use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_socks::tcp::Socks5Stream;

use super::address::Zone;
use super::host::{HTTP_PORT, Host, Url, split_port};
use crate::limits;

/// What curl assumes of a proxy whose URL has no port.
const SOCKS_PORT: u16 = 1080;

/// Whether `name` tells some program of a proxy.
pub(crate) fn is_proxy_variable(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["http_proxy", "https_proxy", "all_proxy", "no_proxy", "pip_proxy"].contains(&name.as_str())
        || (name.starts_with("npm_config_") && name.ends_with("proxy"))
}

/// Which proxy serves what.
#[derive(Default)]
pub(crate) struct Proxies {
    pub(super) http: Option<String>,
    pub(super) https: Option<String>,
    pub(super) all: Option<String>,
    bypassed: String,
}

impl Proxies {
    /// Reads the variables, each in lower case first.
    pub(crate) fn from_variables<'a>(get: impl Fn(&str) -> Option<&'a str>) -> Self {
        let first = |names: &[&str]| {
            let spellings = names.iter().flat_map(|&name| [name.into(), name.to_ascii_uppercase()]);
            let mut values = spellings.filter_map(|name: String| get(&name)).map(str::trim);
            values.find(|value| !value.is_empty()).map(str::to_owned)
        };
        Self {
            http: first(&["http_proxy", "npm_config_proxy", "pip_proxy"]),
            https: first(&["https_proxy", "npm_config_https_proxy", "pip_proxy"]),
            all: first(&["all_proxy"]),
            bypassed: first(&["no_proxy", "npm_config_noproxy"]).unwrap_or_default(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.http.is_none() && self.https.is_none() && self.all.is_none()
    }

    /// Whether `host` is reached without any of them. This machine always is.
    pub(super) fn bypass(&self, host: &Host, port: u16) -> bool {
        let fits = |entry: &str| {
            if let (Ok(range), Host::Address(address)) = (entry.parse::<IpNet>(), host) {
                return range.contains(address);
            }
            let Some((name, only_port)) = split_port(entry) else { return false };
            let name = name.trim_start_matches(['*', '.']).trim_end_matches('.');
            let is_named = Host::parse(name).is_some_and(|one| one.is(host)) || host.is_below(name);
            entry == "*" || (is_named && only_port.is_none_or(|only| only == port))
        };
        host.is_loopback_name()
            || matches!(host, Host::Address(address) if Zone::of(*address) == Zone::ThisMachine)
            || self.bypassed.split([',', ' ']).any(fits)
    }
}

/// Their URLs may hold passwords.
impl fmt::Debug for Proxies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proxies").finish_non_exhaustive()
    }
}

pub(super) struct Proxy {
    pub(super) host: Host,
    pub(super) port: u16,
    pub(super) is_socks: bool,
    login: Option<(String, String)>,
}

impl Proxy {
    pub(super) fn parse(text: &str) -> io::Result<Self> {
        let text = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
        let unusable = || Error::other("its URL is not http://HOST or socks5://HOST");
        let url = Url::parse(&text).ok_or_else(unusable)?;
        let is_socks = match url.scheme.to_ascii_lowercase().as_str() {
            "http" => false,
            "socks" | "socks5" | "socks5h" => true,
            _ => return Err(unusable()),
        };
        let (host, port) = url.hosts().next().ok_or_else(unusable)?;
        let decoded = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let login = url.user.map(|user| user.split_once(':').unwrap_or((user, "")));
        let login = login.map(|(name, password)| (decoded(name), decoded(password)));
        Ok(Self {
            host,
            port: port.unwrap_or(if is_socks { SOCKS_PORT } else { HTTP_PORT }),
            is_socks,
            login,
        })
    }

    /// The header line that logs in to an HTTP proxy, or nothing.
    pub(super) fn authorization(&self) -> String {
        let Some((name, password)) = &self.login else { return String::new() };
        let encoded = BASE64_STANDARD.encode(format!("{name}:{password}"));
        format!("Proxy-Authorization: Basic {encoded}\r\n")
    }

    /// Has `stream`, which leads to this proxy, lead on to `target`. A refusal is `PermissionDenied`.
    pub(super) async fn tunnel(&self, stream: &mut TcpStream, target: &str) -> io::Result<()> {
        if self.is_socks {
            let tunnel = match &self.login {
                Some((name, password)) => {
                    Socks5Stream::connect_with_password_and_socket(stream, target, name, password)
                        .await
                }
                None => Socks5Stream::connect_with_socket(stream, target).await,
            };
            return tunnel.map(drop).map_err(Error::other);
        }
        let login = self.authorization();
        let request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n");
        stream.write_all(request.as_bytes()).await?;

        // Byte by byte, since what follows is the server's.
        let mut answer = Vec::new();
        while !answer.ends_with(b"\r\n\r\n") && answer.len() < limits::PROXY_ANSWER_BYTES {
            answer.push(stream.read_u8().await?);
        }
        let mut response = httparse::Response::new(&mut []);
        let _headers_do_not_matter = response.parse(&answer);
        match response.code.filter(|_| answer.len() < limits::PROXY_ANSWER_BYTES) {
            Some(200..300) => Ok(()),
            Some(code) => {
                Err(Error::new(io::ErrorKind::PermissionDenied, format!("it said {code}")))
            }
            None => Err(Error::other("it does not speak HTTP")),
        }
    }
}
