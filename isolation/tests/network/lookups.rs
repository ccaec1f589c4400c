//! There is no way out by DNS or by UDP.

use std::net::UdpSocket;

use ferrule_isolation::Network;

use crate::sandbox::{Sandbox, patterns};
use crate::servers::Server;

/// `query` prints the code of the reply, and its number of answers.
const QUERY: &str = r"
        def query(name, kind, server='127.0.0.1', noise=[]):
            labels = b''.join(bytes([len(label)]) + label for label in name.split(b'.'))
            asker = socket.socket(type=socket.SOCK_DGRAM)
            asker.connect((server, 53))
            for packet in noise:
                asker.send(packet)
            asker.send(struct.pack('>6H', 7, 256, 1, 0, 0, 0) + labels + struct.pack('>BHH', 0, kind, 1))
            _, flags, _, answers = struct.unpack_from('>4H', asker.recv(512))
            print(flags & 15, answers)";

#[tokio::test]
async fn no_lookup_leaves_the_sandbox() {
    let server = Server::polite();
    let sandbox = Sandbox::listing(&["*.cdn.test"], &server);
    let code = format!(
        "{QUERY}
        A, TXT, AAAA = 1, 16, 28
        for name in b'data.cdn.test', b'data.evil.test':
            for kind in A, AAAA, TXT:
                query(name, kind)"
    );
    let outcome = sandbox.python(&code).await;
    assert_eq!(outcome.lines, ["0 1", "0 0", "0 0", "3 0", "3 0", "0 0"]);
    assert_eq!(outcome.denied(), ["data.evil.test NotListed"]);
    assert!(sandbox.outside.resolved().is_empty() && sandbox.outside.dialled().is_empty());

    sandbox.ask(&["data.cdn.test:443"]).await;
    assert_eq!(sandbox.outside.resolved(), ["data.cdn.test"]);
}

#[tokio::test]
async fn a_query_to_another_name_server_gets_the_sandboxes_own_answer() {
    let server = Server::polite();
    let code = format!(
        "{QUERY}
        query(b'api.test', 1, '127.0.0.53')
        query(b'api.test', 1, '192.0.2.53')"
    );
    assert_eq!(Sandbox::listing(&["api.test"], &server).python(&code).await.lines, ["0 1"; 2]);
}

#[tokio::test]
async fn faulty_queries_neither_stop_the_answers_nor_reach_a_denial() {
    let server = Server::polite();
    let code = format!(
        r"{QUERY}
        looping = struct.pack('>6H', 7, 256, 1, 0, 0, 0) + b'\xc0\x0c\x00\x01\x00\x01'
        query(b'api.test', 1, noise=[b'', b'\x00' * 12, b'\xff' * 4000, looping, looping[:13]])
        query(b'\x1b[2J$(id).test', 1)"
    );
    let outcome = Sandbox::new(Network::Public(Vec::new()), &server).python(&code).await;
    assert_eq!(outcome.lines, ["0 1", "3 0"]);
    assert_eq!(outcome.denials, []);
}

#[tokio::test]
async fn the_systems_resolver_gives_each_name_an_address_of_its_own() {
    let server = Server::polite();
    let code =
        "for name in a.test b.test A.test c.test; do getent ahostsv4 $name | grep STREAM; done; :";
    let outcome = Sandbox::listing(&["a.test", "b.test"], &server).bash(code).await;
    let addresses: Vec<_> =
        outcome.lines.iter().filter_map(|line| line.split(' ').next()).collect();
    assert!(matches!(addresses[..], [a, b, again] if a != b && a == again), "{addresses:?}");
}

#[tokio::test]
async fn only_an_open_network_carries_udp() {
    let (server, listener) = (Server::polite(), UdpSocket::bind("127.0.0.1:0").unwrap());
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let code = format!("echo data > /dev/udp/127.0.0.1/{port}; :");
    let listed = Network::Public(patterns(&[&format!("localhost:{port}")]));
    for network in [Network::None, listed, Network::Open] {
        let sandbox = || Sandbox::new(network.clone(), &server);
        for sandbox in [sandbox(), sandbox().without_namespaces()] {
            sandbox.bash(&code).await;
            assert_eq!(listener.recv(&mut [0; 8]).is_ok(), network == Network::Open);
        }
    }
}
