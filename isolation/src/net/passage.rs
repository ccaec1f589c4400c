//! One connection to an allowed host: check its greeting, dial, and carry its bytes.

use std::io;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::Refusal;
use super::dial::{Dialled, Target};
use super::gate::Gate;
use super::greeting::{self, Greeting};
use super::host::{HTTP_PORT, WEB_PORTS};
use super::relay::{self, Broken, Relay, buffered, pump};
use super::request::last_reply;

/// How long to wait for a greeting before dialling, on the web's ports.
const WEB_GREETING_WAIT: Duration = Duration::from_secs(10);
/// The same where servers may speak first, if the greeting would choose a proxy.
const GREETING_WAIT: Duration = Duration::from_millis(50);

pub(super) struct Passage<'a> {
    pub(super) gate: &'a Gate,
    pub(super) target: Target,
    /// What has been read from the program. None of it leaves before its greeting is checked.
    pub(super) first: Vec<u8>,
}

impl Passage<'_> {
    pub(super) async fn serve(mut self, client: &mut TcpStream) -> io::Result<()> {
        let (port, mut early) = (self.target.port, None);
        let is_web = WEB_PORTS.contains(&port);
        if is_web || self.gate.dialler.may_use_proxy(&self.target) {
            let wait = if is_web { WEB_GREETING_WAIT } else { GREETING_WAIT };
            let read = timeout(wait, greeting::read(client, &mut self.first, port)).await;
            early = read.ok().transpose()?;
        }
        let dialled = self.dial(early.as_ref().unwrap_or(&Greeting::Other)).await;
        self.carry(client, dialled.map_err(io::Error::other)?, early.is_some()).await;
        Ok(())
    }

    /// Notes a denial if it fails.
    pub(super) async fn dial(&self, greeting: &Greeting) -> Result<Dialled, Refusal> {
        self.vet(greeting)?;
        let dialled = self.gate.dialler.dial(&self.target, greeting).await;
        dialled.map_err(|refusal| self.gate.refuse(&self.target.host, self.target.port, refusal))
    }

    pub(super) async fn carry(mut self, client: &mut TcpStream, dialled: Dialled, is_vetted: bool) {
        let Dialled { stream: mut server, single } = dialled;
        let (mut from_client, mut to_client) = client.split();
        let (mut from_server, mut to_server) = server.split();
        let relay = Relay::default();

        let outward = async {
            let flow = async {
                if !is_vetted {
                    let late = greeting::read(&mut from_client, &mut self.first, self.target.port);
                    let late = late.await.map_err(|_| Broken::Source)?;
                    self.vet(&late).map_err(|_| Broken::Source)?;
                }
                let mut all = buffered(self.first.as_slice().chain(&mut from_client));
                match &single {
                    Some(single) => single.send(&mut all, &mut to_server).await,
                    None => pump(all, &mut to_server).await,
                }
            };
            relay.end(flow.await, from_client, to_server).await
        };
        let inward = async {
            let reply = buffered(&mut from_server);
            let flow = match &single {
                Some(_) => last_reply(reply, &mut to_client).await,
                None => pump(reply, &mut to_client).await,
            };
            relay.end(flow, from_server, to_client).await
        };
        let in_order = tokio::select! {
            in_order = outward => in_order,
            in_order = inward => in_order,
        };
        if !in_order {
            relay::abort(client);
            relay::abort(&server);
        }
    }

    /// One address may serve many sites, so the names in a greeting must be allowed too.
    fn vet(&self, greeting: &Greeting) -> Result<(), Refusal> {
        let Target { host, port, .. } = &self.target;
        let named = match greeting {
            Greeting::Malformed => None,
            Greeting::Tls(name) => Some(name.iter().cloned().collect()),
            Greeting::Http(request) if *port == HTTP_PORT => request.hosts(),
            Greeting::Http(_) | Greeting::Other => Some(Vec::new()),
        };
        let named = named.ok_or_else(|| self.gate.refuse(host, *port, Refusal::Malformed))?;
        match named.iter().find(|name| !self.gate.rules.vouch_for(name, &self.target)) {
            Some(name) => Err(self.gate.refuse(name, *port, Refusal::OtherName)),
            None => Ok(()),
        }
    }
}
