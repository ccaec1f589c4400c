//! A command that can be started where nothing may allocate, which `std`'s cannot.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::{io, ptr};

use rustix::process::Pid;

use super::{exit, fork, signals};

/// What shells exit with for a command that they could not run.
const NOT_RUN: i32 = 127;

pub(crate) struct Exec {
    argv: CStringArray,
    env: CStringArray,
}

impl Exec {
    /// Prepares `argv`, which starts with the program's path. This allocates, so the host calls it.
    pub(crate) fn new(argv: &[&OsStr], env: &BTreeMap<&str, OsString>) -> io::Result<Self> {
        let argv = argv.iter().map(|word| word.as_bytes().to_vec());
        let env = env.iter().map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'='));
        Ok(Self { argv: CStringArray::new(argv)?, env: CStringArray::new(env)? })
    }

    /// Starts the command as a child.
    ///
    /// # Safety
    ///
    /// As for [`fork`].
    pub(crate) unsafe fn spawn(&self) -> io::Result<Pid> {
        // SAFETY: the caller's promise; the child only unblocks signals and calls `execve`.
        if let Some(child) = unsafe { fork() }? {
            return Ok(child);
        }
        if let (Ok(()), Some(program)) = (signals::release(), self.argv.strings.first()) {
            let (argv, env) = (self.argv.pointers.as_ptr(), self.env.pointers.as_ptr());
            // SAFETY: both arrays end in a null, and point to strings that `self` keeps alive.
            unsafe { libc::execve(program.as_ptr(), argv, env) };
        }
        exit(NOT_RUN)
    }
}

/// Strings, and the null-terminated array of pointers to them that `execve` takes.
struct CStringArray {
    strings: Vec<CString>,
    pointers: Vec<*const c_char>,
}

// SAFETY: the pointers lead into the heap buffers of `strings`, which move with them.
unsafe impl Send for CStringArray {}
// SAFETY: nothing is written after construction.
unsafe impl Sync for CStringArray {}

impl CStringArray {
    fn new(items: impl Iterator<Item = Vec<u8>>) -> io::Result<Self> {
        let strings = items.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect();
        Ok(Self { strings, pointers })
    }
}
