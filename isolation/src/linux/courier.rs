//! Carries a sandbox's sockets, or the reason for its failure, back to the host.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, ReturnFlags,
    SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags, SocketType, recvmsg,
    sendmsg, socketpair,
};

use super::{During, Failed};
use crate::net::Posts;

/// The descriptors in one message. The host reads none before the program has started, and a
/// socket holds only so many messages.
pub(super) const BATCH: usize = 64;
/// A step's name and a path.
const TEXT_BYTES: usize = 5 << 10;

#[derive(Clone, Copy)]
pub(super) enum Parcel {
    Listeners,
    Dns,
    Tripwire,
    Porter,
    Failure,
}

/// The sandbox's end. It is async-signal-safe.
pub(super) struct Courier(OwnedFd);

/// The host's end.
pub(crate) struct Inbox(OwnedFd);

#[derive(Default)]
pub(crate) struct Received {
    pub(crate) posts: Posts,
    pub(crate) porter: Option<OwnedFd>,
    /// The step that failed.
    pub(crate) failure: Option<String>,
}

pub(super) fn pair() -> io::Result<(Courier, Inbox)> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let (near, far) = socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, flags, None)?;
    Ok((Courier(far), Inbox(near)))
}

impl Courier {
    pub(super) fn send(
        &self,
        parcel: Parcel,
        descriptor: BorrowedFd<'_>,
    ) -> Result<(), Failed<'static>> {
        self.send_all(parcel, &[descriptor])
    }

    pub(super) fn send_all(
        &self,
        parcel: Parcel,
        descriptors: &[BorrowedFd<'_>],
    ) -> Result<(), Failed<'static>> {
        send(&self.0, &[parcel as u8], descriptors).during("handing sockets to the host")
    }

    pub(super) fn confess(&self, Failed { step, subject, error }: Failed<'_>) -> io::Error {
        let parts = [&[Parcel::Failure as u8], step.as_bytes(), b" ", subject.to_bytes()];
        let mut nothing = SendAncillaryBuffer::default();
        let _error_stands_alone =
            sendmsg(&self.0, &parts.map(IoSlice::new), &mut nothing, SendFlags::NOSIGNAL);
        error
    }
}

/// One end of a way to pass one descriptor, or the reason why there is none, between two forks.
pub(super) struct Handover(OwnedFd);

impl Handover {
    pub(super) fn pair() -> io::Result<(Self, Self)> {
        let (one, other) =
            socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        Ok((Self(one), Self(other)))
    }

    pub(super) fn give(self, descriptor: io::Result<OwnedFd>) {
        let _taker_sees_the_end = match descriptor {
            Ok(descriptor) => send(&self.0, &[0], &[descriptor.as_fd()]),
            Err(error) => {
                send(&self.0, &error.raw_os_error().unwrap_or(libc::EIO).to_ne_bytes(), &[])
            }
        };
    }

    pub(super) fn take(self) -> io::Result<OwnedFd> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let (mut attached, mut error) =
            (RecvAncillaryBuffer::new(&mut space), libc::EPIPE.to_ne_bytes());
        recvmsg(
            &self.0,
            &mut [IoSliceMut::new(&mut error)],
            &mut attached,
            RecvFlags::CMSG_CLOEXEC,
        )?;
        let descriptor = attached.drain().find_map(|part| match part {
            RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
            _ => None,
        });
        descriptor.ok_or_else(|| io::Error::from_raw_os_error(i32::from_ne_bytes(error)))
    }
}

fn send(socket: &OwnedFd, bytes: &[u8], descriptors: &[BorrowedFd<'_>]) -> rustix::io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(BATCH))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    attached.push(SendAncillaryMessage::ScmRights(descriptors));
    sendmsg(socket, &[IoSlice::new(bytes)], &mut attached, SendFlags::NOSIGNAL).map(drop)
}

impl Inbox {
    /// All that was sent before the program started, or failed to.
    pub(crate) fn empty(self) -> io::Result<Received> {
        let (mut received, mut text) = (Received::default(), [0; TEXT_BYTES]);
        loop {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(BATCH))];
            let mut attached = RecvAncillaryBuffer::new(&mut space);
            let mut slices = [IoSliceMut::new(&mut text)];
            let message = recvmsg(&self.0, &mut slices, &mut attached, RecvFlags::CMSG_CLOEXEC);
            let Some(message) = message.ok().filter(|message| message.bytes > 0) else {
                return Ok(received);
            };
            if message.flags.contains(ReturnFlags::CTRUNC) {
                return Err(rustix::io::Errno::MFILE.into());
            }
            let mut descriptors = attached.drain().flat_map(|part| match part {
                RecvAncillaryMessage::ScmRights(descriptors) => descriptors.collect(),
                _ => Vec::new(),
            });
            let Received { posts, porter, failure } = &mut received;
            let [tag, ..] = text;
            let is = |parcel: Parcel| tag == parcel as u8;
            match () {
                () if is(Parcel::Listeners) => posts.listeners.extend(descriptors),
                () if is(Parcel::Dns) => posts.dns = descriptors.next(),
                () if is(Parcel::Tripwire) => posts.tripwire = descriptors.next(),
                () if is(Parcel::Porter) => *porter = descriptors.next(),
                () => {
                    let step = text.get(1..message.bytes).unwrap_or_default();
                    failure.get_or_insert_with(|| String::from_utf8_lossy(step).trim().to_owned());
                }
            }
        }
    }
}
