//! A connection through the gate behaves as a direct one does.

use std::future::pending;
use std::time::Duration;

use socket2::SockRef;
use tokio::io::AsyncWriteExt;

use crate::sandbox::{Sandbox, finish};
use crate::servers::Server;
use crate::wait::read_line;

#[tokio::test]
async fn nodes_fetch_reaches_an_allowed_host_and_no_other() {
    let code = "(async () => {
        for (const host of ['api.test', 'other.test'])
            console.log(await fetch(`${process.env.SCHEME}://${host}/`).then(
                async reply => (await reply.text()).trim(), error => error.cause.code));
        process.exit();
    })()";
    let folder = tempfile::tempdir().unwrap();
    let (plain, tls) = (Server::web(), Server::tls(folder.path()).await);

    let sandbox = Sandbox::listing(&["api.test"], &plain).with("SCHEME", "http");
    assert_eq!(sandbox.node(code).await.lines, ["page", "ENOTFOUND"]);
    let sandbox = Sandbox::listing(&["api.test"], &tls).with("SCHEME", "https").trusting(folder);
    assert_eq!(sandbox.node(code).await.lines, ["secret page", "ENOTFOUND"]);
}

#[tokio::test]
async fn a_local_server_that_speaks_first_is_heard() {
    let server = Server::with_banner();
    let port = server.address.port();
    let code = format!("head -c 5 < /dev/tcp/localhost/{port}");
    let sandbox = Sandbox::listing(&[&format!("localhost:{port}")], &server);
    assert_eq!(sandbox.bash(&code).await.lines, ["ready"]);
    assert_eq!(sandbox.outside.dialled(), [server.address.to_string()]);
    assert_eq!(sandbox.without_namespaces().bash(&code).await.lines, ["ready"]);
}

#[tokio::test]
async fn a_program_can_go_on_sending_after_the_server_has_finished() {
    let server = Server::new(|peer| {
        Box::pin(async {
            peer.say(b"done").await?;
            peer.stream.shutdown().await?;
            peer.hear_rest().await
        })
    });
    let code = "
        stream = dial('db.test', 5432)
        print(rest(stream).decode() + finish(stream, b'still ', b'here'))
        sys.stdin.read()";
    let sandbox = Sandbox::listing(&["db.test:5432"], &server);
    let child = sandbox.start_python(code).await;
    assert_eq!(server.heard(1).await, ["still here"]);
    assert_eq!(finish(child).await.lines, ["done"]);
}

#[tokio::test]
async fn a_large_transfer_arrives_whole_both_ways() {
    let server = Server::echo();
    let code = "
        import threading
        stream, data = dial('db.test', 5432), b'x' + os.urandom(32 << 20)
        send = lambda: (stream.sendall(data), stream.shutdown(socket.SHUT_WR))
        threading.Thread(target=send).start()
        print(rest(stream) == data)";
    assert_eq!(Sandbox::listing(&["db.test:5432"], &server).python(code).await.lines, ["True"]);
}

#[tokio::test]
async fn more_connections_than_the_gate_holds_wait_their_turn() {
    let server = Server::echo();
    let code = "
        streams = [dial('db.test', 5432) for _ in range(300)]
        print(all(finish(one, b'%d' % number) == str(number) for number, one in enumerate(streams)))";
    assert_eq!(Sandbox::listing(&["db.test:5432"], &server).python(code).await.lines, ["True"]);
}

#[tokio::test]
async fn an_answer_that_cuts_an_upload_short_is_not_lost() {
    let server = Server::new(|peer| {
        Box::pin(async {
            peer.hear(1 << 16).await?;
            peer.say(b"too large").await
        })
    });
    let code = "
        for _ in range(20):
            stream = dial('db.test', 5432)
            try:
                while True:
                    stream.sendall(b'x' * (1 << 20))
            except OSError:
                print(stream.recv(9).decode())";
    let outcome = Sandbox::listing(&["db.test:5432"], &server).python(code).await;
    assert_eq!(outcome.lines, ["too large"; 20]);
}

#[tokio::test]
async fn a_reset_by_the_server_is_not_taken_for_an_orderly_end() {
    let server = Server::new(|peer| {
        Box::pin(async {
            peer.hear_rest().await?;
            peer.say(b"half an ans").await?;
            SockRef::from(&peer.stream).set_linger(Some(Duration::ZERO))
        })
    });
    let outcome = Sandbox::listing(&["db.test:5432"], &server).ask(&["db.test:5432"]).await;
    assert_eq!(outcome.lines, ["reset"]);
}

#[tokio::test]
async fn a_reset_by_the_program_is_not_taken_for_an_orderly_end() {
    let server = Server::new(|peer| {
        Box::pin(async {
            peer.hear(4).await?;
            peer.say(b"!").await?;
            peer.hear_rest().await
        })
    });
    let code = "
        stream = dial('db.test', 5432)
        stream.sendall(b'half')
        stream.recv(1)
        abort(stream)
        sys.stdin.read()";
    let sandbox = Sandbox::listing(&["db.test:5432"], &server);
    let _running = sandbox.start_python(code).await;
    assert_eq!(server.heard(1).await, ["half<reset>"]);
}

#[tokio::test]
async fn a_connection_that_the_program_gave_up_on_does_not_keep_its_place() {
    let never_closing = Server::new(|peer| {
        Box::pin(async {
            peer.hear_out().await?;
            pending().await
        })
    });
    let code = "
        for _ in range(300):
            stream = dial('db.test', 5432)
            stream.shutdown(socket.SHUT_WR)
            stream.recv(5)
            abort(stream)
        print('all served')";
    let sandbox = Sandbox::listing(&["db.test:5432"], &never_closing);
    assert_eq!(read_line(&mut sandbox.start_python(code).await).await, "all served");
}

#[tokio::test]
async fn a_connection_past_the_limit_waits_for_another_to_end() {
    let server = Server::with_banner();
    let code = "
        import select
        streams = [dial('db.test', 5432) for _ in range(256)]
        print(sum(stream.recv(5) == b'ready' for stream in streams))
        last = dial('db.test', 5432)
        print(len(select.select([last], [], [], 0.2)[0]))
        finish(streams[0], b'bye')
        print(last.recv(5).decode())";
    let outcome = Sandbox::listing(&["db.test:5432"], &server).python(code).await;
    assert_eq!(outcome.lines, ["256", "0", "ready"]);
}
