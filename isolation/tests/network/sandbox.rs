//! Runs a program in a sandbox whose only outside is the test's own.

use std::sync::Arc;

use ferrule_isolation::{
    Access, Child, Denial, HostPattern, Kernel, Launcher, Machine, Network, Policy,
    ProcessLauncher, Spec,
};
use tempfile::TempDir;

use crate::outside::Outside;
use crate::servers::Server;
use crate::wait::run_out;

/// `ask` sends its parts, finishes, and prints the answer or how it failed.
const PYTHON_HELPERS: &str = r"
import os, socket, struct, sys, time
def dial(host, port):
    stream = socket.create_connection((host, port))
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return stream
def rest(stream):
    return b''.join(iter(lambda: stream.recv(1 << 16), b''))
def finish(stream, *parts):
    try:
        for place, part in enumerate(parts):
            time.sleep(0.02 if place else 0)  # So that the parts are read apart.
            stream.sendall(part)
        stream.shutdown(socket.SHUT_WR)
        return rest(stream).decode().strip()
    except OSError:
        return 'reset'
def ask(host, port, *parts):
    try:
        print(finish(dial(host, port), *(parts or [b'hi\n'])))
    except socket.gaierror:
        print('no name')
    except ConnectionRefusedError:
        print('refused')
    except ConnectionResetError:
        print('reset')
    except PermissionError:
        print('forbidden')
def hello(name):
    import ssl
    out, context = ssl.MemoryBIO(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    try:
        context.wrap_bio(ssl.MemoryBIO(), out, server_hostname=name).do_handshake()
    except ssl.SSLWantReadError:
        return out.read()
def front():
    return int(os.environ['http_proxy'].split(':')[-1])
def logged_in(line):
    import base64
    login = base64.b64encode(os.environ['http_proxy'][7:].split('@')[0].encode())
    return line + b' HTTP/1.1\r\nProxy-Authorization: Basic ' + login + b'\r\n\r\n'
def abort(stream):
    stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack('ii', 1, 0))
    stream.close()
";

pub(crate) struct Sandbox {
    pub(crate) outside: Arc<Outside>,
    pub(crate) network: Network,
    namespaces: bool,
    env: Vec<(String, String)>,
    readable: Option<TempDir>,
    scratch: TempDir,
}

pub(crate) struct Outcome {
    pub(crate) lines: Vec<String>,
    pub(crate) denials: Vec<Denial>,
}

impl Sandbox {
    pub(crate) fn new(network: Network, server: &Server) -> Self {
        Self {
            outside: Arc::new(Outside::leading_to(server)),
            network,
            namespaces: true,
            env: vec![("PATH".into(), "/usr/bin:/bin:/usr/local/bin".into())],
            readable: None,
            scratch: tempfile::tempdir().unwrap(),
        }
    }

    pub(crate) fn listing(hosts: &[&str], server: &Server) -> Self {
        Self::new(Network::Listed(patterns(hosts)), server)
    }

    /// Also holds Landlock to ABI 4.
    pub(crate) fn without_namespaces(self) -> Self {
        Self { namespaces: false, ..self }
    }

    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Has every client trust the certificate of [`Server::tls`].
    pub(crate) fn trusting(self, folder: TempDir) -> Self {
        let file = folder.path().join("cert.pem").display().to_string();
        let names = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CURL_CA_BUNDLE"];
        let this = Self { readable: Some(folder), ..self };
        names.iter().fold(this, |this, name| this.with(name, &file))
    }

    pub(crate) async fn python(&self, code: &str) -> Outcome {
        finish(self.start_python(code).await).await
    }

    pub(crate) async fn bash(&self, code: &str) -> Outcome {
        finish(self.start("bash", &["-c", code]).await).await
    }

    pub(crate) async fn node(&self, code: &str) -> Outcome {
        finish(self.start("node", &["-e", code]).await).await
    }

    /// Asks each `HOST:PORT` in turn.
    pub(crate) async fn ask(&self, targets: &[&str]) -> Outcome {
        let calls = targets.iter().map(|target| {
            let (host, port) = target.rsplit_once(':').unwrap();
            format!("ask('{}', {port})", host.trim_matches(['[', ']']))
        });
        self.python(&calls.collect::<Vec<_>>().join("\n")).await
    }

    /// `code` may be indented as a whole.
    pub(crate) async fn start_python(&self, code: &str) -> Child {
        let block = if code.starts_with('\n') { "if True:" } else { "" };
        self.start("python3", &["-uSc", &format!("{PYTHON_HELPERS}{block}{code}")]).await
    }

    async fn start(&self, program: &str, args: &[&str]) -> Child {
        let abi = if self.namespaces { u8::MAX } else { 4 };
        let launcher = ProcessLauncher::default().with_uplink(self.outside.clone());
        let launcher = launcher.held_to(abi, self.namespaces);
        let machine = launcher.machine();
        let is_able = matches!(machine, Machine::Linux(Kernel { landlock: 4.., namespaces, .. })
            if namespaces == self.namespaces);
        assert!(is_able, "these tests need namespaces and Landlock ABI 4, not only {machine}");

        let mut policy = Policy::default();
        policy.network = self.network.clone();
        policy.accepted = machine.shortfalls();
        if let Some(folder) = &self.readable {
            policy.allow(folder, Access::Read).unwrap();
        }
        let home = self.scratch.path().join("home");
        let spec = Spec {
            program: program.into(),
            args: args.iter().map(|&arg| arg.into()).collect(),
            env: self.env.iter().map(|(name, value)| (name.clone(), (&**value).into())).collect(),
            working_dir: home.clone(),
            home,
            sandbox: Some(policy),
        };
        launcher.launch(&spec).await.unwrap()
    }
}

impl Outcome {
    /// Each denial's target and its kind of refusal.
    pub(crate) fn denied(&self) -> Vec<String> {
        let brief = |denial: &Denial| format!("{} {:?}", denial.target(), denial.refusal);
        self.denials.iter().map(brief).collect()
    }
}

/// Closes the program's stdin, and waits for it to succeed.
pub(crate) async fn finish(child: Child) -> Outcome {
    let denials = child.denials.clone();
    let (ended, denials) = (run_out(child).await, denials.take());
    let output = ended.unwrap_or_else(|said| panic!("{said}\n{denials:?}"));
    Outcome { lines: output.lines().map(str::to_owned).collect(), denials }
}

pub(crate) fn patterns(hosts: &[&str]) -> Vec<HostPattern> {
    hosts.iter().map(|host| host.parse().unwrap()).collect()
}
