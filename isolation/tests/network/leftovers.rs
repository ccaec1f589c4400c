//! Nothing of a gate outlasts its program.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::runtime::Handle;

use crate::sandbox::Sandbox;
use crate::servers::Server;
use crate::wait::{eventually, read_line, soon};

/// The sockets in the network of process `id` whose own address ends in `suffix`.
fn sockets(id: u32, suffix: &str) -> Vec<PathBuf> {
    let table = |name| fs::read_to_string(format!("/proc/{id}/net/{name}")).unwrap();
    let tables = ["tcp", "tcp6", "udp", "raw"].map(table);
    let rows = tables.iter().flat_map(|table| table.lines().skip(1));
    let rows = rows.map(|row| row.split_whitespace().collect::<Vec<_>>());
    let rows = rows.filter(|row| row[1].ends_with(suffix));
    rows.map(|row| format!("socket:[{}]", row[9]).into()).collect()
}

fn count_held(sockets: &[PathBuf]) -> usize {
    let descriptors = fs::read_dir("/proc/self/fd").unwrap();
    let targets = descriptors.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
    targets.filter(|target| sockets.contains(target)).count()
}

/// `code` leaves a connection open, and prints how the addresses of the gate's sockets end.
async fn assert_nothing_is_left(sandbox: Sandbox, server: Server, code: &str, held: usize) {
    let mut child = sandbox.start_python(code).await;
    let suffix = read_line(&mut child).await;
    let sockets = sockets(child.process.id().unwrap(), &suffix);
    assert_eq!(count_held(&sockets), held);

    drop(child.stdin);
    soon(child.process.stop()).await;
    assert_eq!(server.heard(1).await.len(), 1);
    drop(server);
    assert!(eventually(|| count_held(&sockets) == 0).await);
    assert!(eventually(|| Handle::current().metrics().num_alive_tasks() == 0).await);
    drop(child.denials);
    assert_eq!(Arc::strong_count(&sandbox.outside), 1);
}

#[tokio::test]
async fn a_stopped_program_leaves_no_socket_or_task() {
    let server = Server::with_banner();
    let code = "stream = dial('db.test', 5432); stream.recv(5); print(); sys.stdin.read()";
    // A listener, a connection, the name server and the tripwire.
    assert_nothing_is_left(Sandbox::listing(&["db.test:5432"], &server), server, code, 4).await;
}

#[tokio::test]
async fn a_stopped_program_leaves_no_socket_or_task_without_namespaces() {
    let server = Server::with_banner();
    let code = r"
        stream = dial('127.0.0.1', front())
        stream.sendall(logged_in(b'CONNECT db.test:5432'))
        next(line for line in iter(lambda: stream.recv(99), b'') if line.endswith(b'ready'))
        print('0100007F:%04X' % front())
        sys.stdin.read()";
    let sandbox = Sandbox::listing(&["db.test:5432"], &server).without_namespaces();
    assert_nothing_is_left(sandbox, server, code, 2).await;
}
