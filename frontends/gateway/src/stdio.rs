//! Hands a pair of descriptors from one process to another.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::io::{FdFlags, fcntl_setfd, ioctl_fionbio};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use tokio::io::Interest;
use tokio::net::UnixStream;
use tokio::net::unix::pipe;

const SPACE: usize = rustix::cmsg_space!(ScmRights(2));

pub(crate) fn send(socket: impl AsFd, pair: [BorrowedFd<'_>; 2]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); SPACE];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&pair));
    sendmsg(socket, &[IoSlice::new(b"\n")], &mut control, SendFlags::empty())?;
    Ok(())
}

/// Takes the two descriptors, each a pipe or a socket: Node gives its children sockets.
pub(crate) async fn receive(socket: &UnixStream) -> io::Result<(pipe::Receiver, pipe::Sender)> {
    let received = socket.async_io(Interest::READABLE, || {
        let mut space = [MaybeUninit::uninit(); SPACE];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty())?;
        let rights = control.drain().filter_map(|message| match message {
            RecvAncillaryMessage::ScmRights(descriptors) => Some(descriptors),
            _ => None,
        });
        Ok(rights.flatten().collect::<Vec<_>>())
    });
    let pair = <[OwnedFd; 2]>::try_from(received.await?)
        .map_err(|_| io::Error::other("expected two descriptors"))?;
    for descriptor in &pair {
        fcntl_setfd(descriptor, FdFlags::CLOEXEC)?;
        ioctl_fionbio(descriptor, true)?;
    }
    let [input, output] = pair;
    Ok((
        pipe::Receiver::from_owned_fd_unchecked(input)?,
        pipe::Sender::from_owned_fd_unchecked(output)?,
    ))
}
