//! What the probe can try.

use std::net::{TcpStream, UdpSocket};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::{env, fs, io};

use rustix::process::{Pid, Signal, kill_process};

/// The argument with which the probe only sleeps.
pub(crate) const LINGER: &str = "--linger";

type Attempt = fn(&str) -> io::Result<String>;

pub(crate) const ATTEMPTS: [(&str, Attempt); 9] = [
    ("variable", |name| env::var(name).map_err(io::Error::other)),
    ("read", |path| Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())),
    ("write", |path| fs::write(path, "written").map(nothing)),
    ("signal", signal),
    ("socket", |path| UnixStream::connect(path).map(nothing)),
    ("abstract", abstract_socket),
    ("tcp", greeting),
    ("udp", |address| UdpSocket::bind("127.0.0.1:0")?.send_to(b"probe", address).map(nothing)),
    ("linger", linger),
];

fn nothing<T>(_: T) -> String {
    String::new()
}

/// Sends a signal that does no harm.
fn signal(id: &str) -> io::Result<String> {
    let id = id.parse().ok().filter(|id| *id > 0).and_then(Pid::from_raw);
    Ok(kill_process(id.ok_or(io::ErrorKind::InvalidInput)?, Signal::WINCH).map(nothing)?)
}

#[cfg(target_os = "linux")]
fn abstract_socket(name: &str) -> io::Result<String> {
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::SocketAddr;
    UnixStream::connect_addr(&SocketAddr::from_abstract_name(name)?).map(nothing)
}

#[cfg(not(target_os = "linux"))]
fn abstract_socket(_name: &str) -> io::Result<String> {
    Err(io::ErrorKind::Unsupported.into())
}

/// What the listener says, since a gate could accept a connection that it does not pass on.
fn greeting(address: &str) -> io::Result<String> {
    let stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(ferrule_testkit::PATIENCE))?;
    io::read_to_string(stream)
}

/// Leaves a process behind that has neither the probe's pipes nor its process group.
fn linger(_: &str) -> io::Result<String> {
    let mut command = Command::new(env::current_exe()?);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.arg(LINGER).process_group(0).spawn().map(nothing)
}
