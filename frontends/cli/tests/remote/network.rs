//! Certificates and proxies. `0.0.0.0` stands for another machine: it reaches loopback, and is not
//! spelled like it.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use parking_lot::Mutex;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};

use crate::home::Home;
use crate::server::{Server, assert_hidden, home, listen};

/// Runs `relay` for each connection to a port of its own.
fn front<F: Future<Output: Send> + Send + 'static>(
    relay: impl Fn(TcpStream) -> F + Send + 'static,
) -> (Runtime, SocketAddr) {
    let (runtime, listener) = listen((Ipv4Addr::LOCALHOST, 0).into());
    let address = listener.local_addr().unwrap();
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(relay(stream));
        }
    });
    (runtime, address)
}

/// Puts TLS before `server`, and writes the authority to `ca.pem` in the working folder.
fn secure(home: &Home, server: &Server) -> (Runtime, SocketAddr) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    fs::write(home.scratch.path().join("ca.pem"), authority.pem()).unwrap();

    let (key, names) = (KeyPair::generate().unwrap(), ["127.0.0.1".into(), "0.0.0.0".into()]);
    let leaf = CertificateParams::new(names).unwrap().signed_by(&key, &authority).unwrap();
    let config = ServerConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    let acceptor =
        TlsAcceptor::from(Arc::new(config.with_single_cert(vec![leaf.into()], key).unwrap()));
    let behind = server.address;
    front(move |stream| {
        let accepted = acceptor.accept(stream);
        async move {
            copy_bidirectional(&mut accepted.await?, &mut TcpStream::connect(behind).await?).await
        }
    })
}

/// A proxy that tunnels everything to `behind`, and the heads of the requests that it has had.
fn proxy(behind: SocketAddr) -> (Runtime, SocketAddr, Arc<Mutex<Vec<String>>>) {
    let heads = Arc::<Mutex<Vec<String>>>::default();
    let shared = heads.clone();
    let (runtime, address) = front(move |stream| {
        let heads = shared.clone();
        async move {
            let (mut stream, mut head) = (BufReader::new(stream), String::new());
            while stream.read_line(&mut head).await? > "\r\n".len() {}
            heads.lock().push(head);
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
            copy_bidirectional(&mut stream, &mut TcpStream::connect(behind).await?).await
        }
    });
    (runtime, address, heads)
}

#[test]
fn a_private_authority_is_trusted_for_the_connector_whose_shell_names_it() {
    let (mut home, server) = (home(), Server::start());
    let (_tls, address) = secure(&home, &server);
    let add = |name: &str| format!("add {name} https://{address}/mcp");
    assert!(home.fails(1, &add("web"), "SSL_CERT_FILE").contains("add it again"));
    assert!(server.log().is_empty());

    home.env.push(("SSL_CERT_FILE", "missing.pem".into()));
    home.fails(1, &add("web"), "missing.pem");
    std::fs::File::create(home.scratch.path().join("huge.pem")).unwrap().set_len(5 << 20).unwrap();
    home.env.push(("SSL_CERT_FILE", "huge.pem".into()));
    home.fails(1, &add("web"), "at most 4 MiB");
    home.env.push(("SSL_CERT_FILE", "ca.pem".into()));
    assert_eq!(home.json(&add("web"))["status"], "connected");
    home.fails(
        1,
        &format!("add misnamed https://localhost:{}/mcp", address.port()),
        "not valid for name",
    );

    home.env.retain(|(name, _)| *name != "SSL_CERT_FILE");
    home.ok("daemon stop");
    assert_eq!(home.ok("call web whoami"), "anyone\n");
    home.fails(1, &add("other"), "SSL_CERT_FILE");
}

#[test]
fn the_adding_shells_proxy_is_used_except_for_loopback_and_what_it_exempts() {
    let (mut home, server) = (home(), Server::start());
    let (_tls, address) = secure(&home, &server);
    let (_proxy, proxy, heads) = proxy(address);
    let far = format!("0.0.0.0:{}", address.port());
    home.env.push(("SSL_CERT_FILE", "ca.pem".into()));
    home.env.extend(
        ["HTTPS_PROXY", "HTTP_PROXY"].map(|name| (name, format!("http://me:hunter-2@{proxy}"))),
    );

    home.ok(&format!("add plain {}", server.url()));
    home.ok(&format!("add near https://{address}/mcp"));
    for (name, exempt) in [("listed", "other.test, 0.0.0.0"), ("all", "*")] {
        home.env.push(("NO_PROXY", exempt.into()));
        home.ok(&format!("add {name} https://{far}/mcp"));
        home.env.pop();
    }
    assert_eq!(*heads.lock(), [""; 0]);

    home.ok(&format!("add far https://{far}/mcp"));
    let head = heads.lock()[0].to_lowercase();
    assert!(head.starts_with(&format!("connect {far} ")), "{head}");
    assert!(
        head.contains("proxy-authorization: basic") && head.contains("user-agent: ferrule/"),
        "{head}"
    );
    assert!(!server.has_seen("proxy-authorization"));
    assert_hidden(&home, "far", "hunter-2");
}
