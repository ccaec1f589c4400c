//! The kernel's side of seccomp notices.

use std::mem;
use std::os::fd::{AsRawFd, OwnedFd};

use libc::{seccomp_notif, seccomp_notif_addfd, seccomp_notif_resp};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

/// Runs the porter on the core of the thread that waits for it. Linux 6.6 added it.
const SYNC_WAKE_UP: usize = 1;

pub(super) enum Answer {
    /// The kernel makes the call, under Landlock.
    Continue,
    /// The porter has.
    Done(Result<(), Errno>),
    /// It has, and the program gets this file.
    Opened { file: OwnedFd, close_on_exec: bool },
}

pub(super) struct Listener(OwnedFd);

impl Listener {
    pub(super) fn new(descriptor: OwnedFd) -> Self {
        // SAFETY: this request takes its flags by value.
        unsafe {
            libc::ioctl(descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP)
        };
        Self(descriptor)
    }

    /// Waits for a call. Returns `None` once no process is left to make one.
    pub(super) fn next(&self) -> Option<seccomp_notif> {
        loop {
            let mut waiting = [PollFd::new(&self.0, PollFlags::IN)];
            rustix::io::retry_on_intr(|| poll(&mut waiting, None)).ok()?;
            if !waiting[0].revents().contains(PollFlags::IN) {
                return None;
            }
            // SAFETY: a notice is plain integers, and the kernel wants it zeroed.
            let mut notice: seccomp_notif = unsafe { mem::zeroed() };
            // SAFETY: the request fills in a notice. It fails if the caller was just interrupted.
            if unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) }.is_ok() {
                return Some(notice);
            }
        }
    }

    /// Whether the caller still waits, so that what was read under its id was its own.
    pub(super) fn is_waiting(&self, notice: &seccomp_notif) -> bool {
        // SAFETY: the request reads an id.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut { notice.id }) }.is_ok()
    }

    pub(super) fn answer(&self, notice: &seccomp_notif, answer: Answer) {
        let mut response = seccomp_notif_resp { id: notice.id, val: 0, error: 0, flags: 0 };
        let result = match answer {
            Answer::Continue => {
                response.flags =
                    libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE.try_into().unwrap_or_default();
                Ok(0)
            }
            Answer::Done(result) => result.map(|()| 0),
            Answer::Opened { file, close_on_exec } => {
                let mut addition = seccomp_notif_addfd {
                    id: notice.id,
                    flags: 0,
                    srcfd: file.as_raw_fd().cast_unsigned(),
                    newfd: 0,
                    newfd_flags: if close_on_exec { libc::O_CLOEXEC.cast_unsigned() } else { 0 },
                };
                // SAFETY: the request reads such a value, and returns the program's number for it.
                unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut addition) }
            }
        };
        match result {
            Ok(value) => response.val = value.into(),
            Err(error) => response.error = -error.raw_os_error(),
        }
        // SAFETY: the request reads a response.
        let _caller_gone = unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
    }

    /// # Safety
    ///
    /// `T` must be the type that `request` reads or writes.
    unsafe fn control<T>(&self, request: libc::Ioctl, value: &mut T) -> Result<i32, Errno> {
        // SAFETY: the caller's promise.
        let result = unsafe { libc::ioctl(self.0.as_raw_fd(), request, std::ptr::from_mut(value)) };
        crate::sys::check_long(result.into())
    }
}
