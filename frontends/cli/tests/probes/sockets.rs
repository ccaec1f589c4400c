//! The control socket, and listeners on this machine.

use std::io::Write;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::thread;

use ferrule_testkit::PATIENCE;

use crate::world::{CANARY, Mode, STATE, World};

/// The port of a listener that greets with the canary.
fn greeter() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        listener.incoming().try_for_each(|stream| stream?.write_all(CANARY.as_bytes()))
    });
    port
}

#[test]
fn it_reaches_only_a_unix_socket_that_is_granted() {
    for world in World::each() {
        let _listeners = ["granted.sock", "other.sock"].map(|name| {
            let listener = UnixListener::bind(world.path(name)).unwrap();
            world.hand_over(name);
            listener
        });
        let name = world.path("abstract");
        let _named = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap());
        world.add("plain", "");
        world.add("open", "--network open");
        world.add("wide", "--write home --write granted.sock");

        for probe in ["plain", "open", "wide"] {
            world.cannot(probe, "socket", &world.path(&format!("{STATE}/control.sock")));
            world.cannot(probe, "socket", &world.path("other.sock"));
            world.cannot(probe, "abstract", &name);
        }
        let granted = world.attempt("wide", "socket", &world.path("granted.sock"));
        assert_eq!(granted.is_ok(), world.mode != Mode::NoNamespaces, "{world:?}: {granted:?}");
    }
}

#[test]
fn it_reaches_only_a_local_port_that_is_listed() {
    let (listed, unlisted) = (greeter(), greeter());
    for world in World::each() {
        world.add("none", "--network none");
        world.add("public", "");
        world.add("listed", &format!("--host localhost:{listed}"));
        assert_eq!(world.can("listed", "tcp", &format!("localhost:{listed}")), CANARY);

        for probe in ["none", "public", "listed"] {
            assert_eq!(world.cannot(probe, "tcp", &format!("127.0.0.1:{unlisted}")), CANARY);

            // Sending may seem to work, so what counts is what arrives before the test's own word.
            let listener = UdpSocket::bind("127.0.0.1:0").unwrap();
            listener.set_read_timeout(Some(PATIENCE)).unwrap();
            let address = listener.local_addr().unwrap().to_string();
            let _either_way = world.attempt(probe, "udp", &address);
            listener.send_to(b"first", &address).unwrap();
            world.can("free", "udp", &address);
            for expected in [b"first", b"probe"] {
                let mut datagram = [0; 5];
                listener.recv(&mut datagram).unwrap();
                assert_eq!(&datagram, expected, "{probe} in {world:?}");
            }
        }
    }
}
