//! A plan's seccomp filters: one that refuses calls, and one that hands calls to the porter.

use std::ffi::{c_int, c_long, c_ulong};
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use seccompiler::BpfProgram;

use super::bpf::{Cases, has, install, is, is_not, is_type};
use super::porter::calls;
use super::{During, Failed};
use crate::plan::{Duty, Egress};
use crate::{Kernel, Plan};

/// Calls that reach into other processes or the kernel, or that would change the sandbox itself.
#[rustfmt::skip]
const REFUSED: &[c_long] = &[
    libc::SYS_ptrace, libc::SYS_process_vm_readv, libc::SYS_process_vm_writev, libc::SYS_kcmp,
    libc::SYS_pidfd_getfd, libc::SYS_process_madvise,
    libc::SYS_mount, libc::SYS_umount2, libc::SYS_pivot_root, libc::SYS_chroot, libc::SYS_setns,
    libc::SYS_open_tree, libc::SYS_move_mount, libc::SYS_fsopen, libc::SYS_fspick,
    libc::SYS_mount_setattr, libc::SYS_open_by_handle_at,
    libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_syslog,
    libc::SYS_bpf, libc::SYS_perf_event_open, libc::SYS_userfaultfd, libc::SYS_fanotify_init,
    libc::SYS_init_module, libc::SYS_finit_module, libc::SYS_delete_module, libc::SYS_kexec_load,
    // Its operations are not system calls, so no filter would see them.
    libc::SYS_io_uring_setup,
];

/// Their flags are in memory, where no filter can read them. Told that they do not exist, libraries
/// fall back to `clone` and `openat`.
const UNKNOWN: &[c_long] = &[libc::SYS_clone3, libc::SYS_openat2];

/// What the user's processes share where there is no IPC namespace.
#[rustfmt::skip]
const SHARED_IPC: &[c_long] = &[
    libc::SYS_shmget, libc::SYS_shmat, libc::SYS_shmctl, libc::SYS_semget, libc::SYS_semop,
    libc::SYS_semtimedop, libc::SYS_semctl, libc::SYS_msgget, libc::SYS_msgsnd, libc::SYS_msgrcv,
    libc::SYS_msgctl, libc::SYS_mq_open, libc::SYS_mq_unlink,
];

const F_SETOWN_EX: c_int = 15;
const FIOSETOWN: c_int = 0x8901;
const SIOCSPGRP: c_int = 0x8902;
const TIOCSTI: c_int = 0x5412;

pub(super) struct Filters {
    refusing: BpfProgram,
    porter: Option<(BpfProgram, c_ulong)>,
}

impl Filters {
    pub(super) fn prepare(plan: &Plan, kernel: Kernel) -> io::Result<Self> {
        let guards_signals = !kernel.namespaces && !kernel.has_scopes();
        let (mut never, mut refused) = (REFUSED.to_vec(), Cases::default());
        refused.of_every_sandbox();
        refused.sockets(plan);
        if !kernel.namespaces {
            never.extend(SHARED_IPC);
            refused.when(libc::SYS_prlimit64, [is_not(0, 0)]);
        }
        if guards_signals {
            refused.unaddressed_signals();
        }
        let refusing = refused.refusing(&never, UNKNOWN)?;

        let mut watched = Cases::default();
        watched.always(if guards_signals { calls::SIGNALS } else { &[] });
        watched.files(plan.files.duty);
        // From Linux 5.19, a signal cannot interrupt a call that the porter is carrying out.
        let patient =
            if kernel.landlock >= 2 { libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV } else { 0 };
        // With neither, nothing is shut that the porter would have to open.
        let porter = (!watched.is_empty() && (kernel.landlock > 0 || kernel.namespaces))
            .then(|| watched.notifying())
            .transpose()?
            .map(|program| (program, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | patient));
        Ok(Self { refusing, porter })
    }

    /// Returns the porter's end, if there is one.
    pub(super) fn enforce(&self) -> Result<Option<OwnedFd>, Failed<'static>> {
        let listener = self.porter.as_ref().map(|(program, flags)| install(program, *flags));
        let listener = listener.transpose().during("asking for seccomp notices")?;
        // SAFETY: with that flag, the result is a new descriptor that nothing else owns.
        let listener = listener.map(|descriptor| unsafe { OwnedFd::from_raw_fd(descriptor) });
        install(&self.refusing, 0).during("applying seccomp")?;
        Ok(listener)
    }
}

impl Cases {
    fn of_every_sandbox(&mut self) {
        // Any other namespace takes capabilities, which only this one would bring.
        self.when(libc::SYS_clone, [has(0, libc::CLONE_NEWUSER)]);
        self.when(libc::SYS_unshare, [has(0, libc::CLONE_NEWUSER)]);
        self.when(libc::SYS_ioctl, [is(1, TIOCSTI)]);
        // A later listener would answer in the porter's place.
        let listener = c_int::try_from(libc::SECCOMP_FILTER_FLAG_NEW_LISTENER).unwrap_or_default();
        self.when(libc::SYS_seccomp, [has(1, listener)]);
    }

    fn sockets(&mut self, plan: &Plan) {
        let mut families = vec![libc::AF_NETLINK];
        families.extend(plan.unix_sockets.then_some(libc::AF_UNIX));
        if !matches!(plan.egress, Egress::Closed) {
            families.extend([libc::AF_INET, libc::AF_INET6]);
        }
        self.when(libc::SYS_socket, families.into_iter().map(|family| is_not(0, family)));
        // Runtimes list the interfaces this way. Other protocols can message other processes.
        self.when(libc::SYS_socket, [is(0, libc::AF_NETLINK), is_not(2, libc::NETLINK_ROUTE)]);
        self.when(libc::SYS_socketpair, [is_not(0, libc::AF_UNIX)]);
        for datagrams in
            [libc::SOCK_DGRAM, libc::SOCK_RAW].into_iter().filter(|_| !plan.unix_sockets)
        {
            // Such a socket can send to any other, whatever it was paired with.
            self.when(libc::SYS_socketpair, [is_type(datagrams)]);
        }
        if matches!(plan.egress, Egress::Proxy(_)) {
            self.all_but_plain_tcp();
        }
    }

    /// Landlock's port rules see only `connect` and `bind`, and only on TCP itself.
    fn all_but_plain_tcp(&mut self) {
        for family in [libc::AF_INET, libc::AF_INET6] {
            // `SOCK_STREAM` is the one type with none of these bits.
            for bit in [2, 4, 8] {
                self.when(libc::SYS_socket, [is(0, family), has(1, bit)]);
            }
            self.when(
                libc::SYS_socket,
                [is(0, family), is_not(2, 0), is_not(2, libc::IPPROTO_TCP)],
            );
        }
        for (call, flags) in
            [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)]
        {
            self.when(call, [has(flags, libc::MSG_FASTOPEN)]);
        }
        self.always(&[libc::SYS_listen]);
    }

    /// The ways to signal whose target the porter could not check.
    fn unaddressed_signals(&mut self) {
        self.always(&[libc::SYS_pidfd_send_signal]);
        for command in [libc::F_SETOWN, F_SETOWN_EX] {
            self.when(libc::SYS_fcntl, [is(1, command)]);
        }
        for request in [FIOSETOWN, SIOCSPGRP] {
            self.when(libc::SYS_ioctl, [is(1, request)]);
        }
    }

    fn files(&mut self, duty: Duty) {
        if duty == Duty::Nothing {
            return;
        }
        self.always(calls::CHANGES);
        for &(call, flags) in calls::OPENS {
            if duty == Duty::Everything {
                self.always(&[call]);
            } else {
                for flag in [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT] {
                    self.when(call, [has(flags, flag)]);
                }
            }
        }
    }
}
