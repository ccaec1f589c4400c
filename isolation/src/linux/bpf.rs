//! Compiles and installs seccomp filters.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_long, c_ulong};
use std::io;
use std::os::fd::RawFd;

use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, TargetArch, sock_filter,
};

/// The instructions with which seccompiler's filters start, before they load the call's number.
const ARCHITECTURE_CHECK: usize = 3;
/// The mark of an x32 call, which has x86-64's architecture and numbers of its own.
const X32: u32 = 0x4000_0000;
/// The bits of a socket's type that are not flags.
const SOCKET_TYPE: u64 = 0xf;

/// For each call, the cases in which a filter acts. One with no case is always acted on.
#[derive(Default)]
pub(super) struct Cases(BTreeMap<c_long, Vec<Vec<Test>>>);

/// An argument's place, a comparison, and a value.
type Test = (u8, SeccompCmpOp, u64);

pub(super) fn is_supported() -> bool {
    // SAFETY: the pointer is to a live value. The call only asks whether the action is known.
    let known = unsafe {
        libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_GET_ACTION_AVAIL,
            0,
            &libc::SECCOMP_RET_ERRNO,
        )
    };
    known == 0 && TargetArch::try_from(std::env::consts::ARCH).is_ok()
}

impl Cases {
    pub(super) fn always(&mut self, calls: &[c_long]) {
        self.0.extend(calls.iter().map(|&call| (call, Vec::new())));
    }

    pub(super) fn when(&mut self, call: c_long, tests: impl IntoIterator<Item = Test>) {
        self.0.entry(call).or_default().push(tests.into_iter().collect());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A filter that refuses these cases and the calls in `never`, and knows none in `unknown`.
    pub(super) fn refusing(self, never: &[c_long], unknown: &[c_long]) -> io::Result<BpfProgram> {
        let mut program = self.compile(fail(libc::EPERM))?;
        program.splice(ARCHITECTURE_CHECK..ARCHITECTURE_CHECK, by_number(never, unknown));
        Ok(program)
    }

    /// A filter that hands these cases to a listener.
    pub(super) fn notifying(self) -> io::Result<BpfProgram> {
        self.compile(libc::SECCOMP_RET_USER_NOTIF)
    }

    /// A filter that returns `action` in these cases, and ends a process of another architecture.
    fn compile(self, action: u32) -> io::Result<BpfProgram> {
        // seccompiler has no action for notices, so this one holds the place of any.
        const STAND_IN: SeccompAction = SeccompAction::Trace(0);
        let compile = || {
            let condition = |(place, how, value)| {
                SeccompCondition::new(place, SeccompCmpArgLen::Dword, how, value)
            };
            let rule = |tests: Vec<Test>| {
                SeccompRule::new(tests.into_iter().map(condition).collect::<Result<_, _>>()?)
            };
            let rules = self.0.into_iter().map(|(call, cases)| {
                Ok((call, cases.into_iter().map(rule).collect::<Result<_, _>>()?))
            });
            let rules = rules.collect::<Result<_, BackendError>>()?;
            let architecture = std::env::consts::ARCH.try_into()?;
            BpfProgram::try_from(SeccompFilter::new(
                rules,
                SeccompAction::Allow,
                STAND_IN,
                architecture,
            )?)
        };
        let mut program = compile().map_err(io::Error::other)?;
        for step in program.iter_mut().filter(|step| **step == give(STAND_IN.into())) {
            *step = give(action);
        }
        Ok(program)
    }
}

pub(super) fn is(place: u8, value: c_int) -> Test {
    (place, Eq, value.cast_unsigned().into())
}

pub(super) fn is_not(place: u8, value: c_int) -> Test {
    (place, Ne, value.cast_unsigned().into())
}

pub(super) fn has(place: u8, flag: c_int) -> Test {
    (place, MaskedEq(flag.cast_unsigned().into()), flag.cast_unsigned().into())
}

pub(super) fn is_type(kind: c_int) -> Test {
    (1, MaskedEq(SOCKET_TYPE), kind.cast_unsigned().into())
}

fn give(action: u32) -> sock_filter {
    sock_filter { code: 0x06, jt: 0, jf: 0, k: action }
}

fn fail(error: c_int) -> u32 {
    libc::SECCOMP_RET_ERRNO | error.cast_unsigned()
}

/// Refuses calls by their numbers alone, each in one instruction where seccompiler takes five. The
/// kernel compiles the filter at every launch.
fn by_number(never: &[c_long], unknown: &[c_long]) -> BpfProgram {
    let mut program = vec![
        sock_filter { code: 0x20, jt: 0, jf: 0, k: 0 }, // ld [nr]
        sock_filter { code: 0x35, jt: 0, jf: 1, k: X32 }, // jge
        give(fail(libc::ENOSYS)),
    ];
    for (calls, error) in [(unknown, libc::ENOSYS), (never, libc::EPERM)] {
        // A match jumps to the refusal after the last test, and the last miss jumps over it.
        let tests = calls.iter().zip(0..u8::MAX).map(|(&call, left)| {
            let k = call.try_into().unwrap_or_default();
            sock_filter { code: 0x15, jt: left, jf: (left == 0).into(), k } // jeq
        });
        program.extend(tests.rev());
        program.push(give(fail(error)));
    }
    program
}

/// seccompiler's own function can neither pass flags nor return the listener.
pub(super) fn install(program: &BpfProgram, flags: c_ulong) -> rustix::io::Result<RawFd> {
    let length = program.len().try_into().map_err(|_| rustix::io::Errno::TOOBIG)?;
    let program = libc::sock_fprog { len: length, filter: program.as_ptr().cast_mut().cast() };
    // SAFETY: both crates' instructions have the kernel's layout, and it only reads them.
    let result = unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
    };
    crate::sys::check_long(result)
}
