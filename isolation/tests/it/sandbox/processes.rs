//! Privileges, limits, and other processes.

use std::env;

use ferrule_isolation::Access::Read;
use ferrule_isolation::{Launcher, Machine, ProcessLauncher, Shortfall};

use super::site::{FULL, NO_NAMESPACES, Site, TYPICAL, finish, python};
use crate::support::{SHORT, launch, script};

const IS_CONFINED: &str = "ISOLATION_TEST_IS_CONFINED";

#[tokio::test]
async fn it_has_no_capabilities_and_can_gain_none() {
    for site in Site::each("") {
        let fields = "grep -E '^(Cap(Inh|Prm|Eff|Amb)|NoNewPrivs)' /proc/self/status | cut -f2";
        assert_eq!(site.ok(fields).await, "0000000000000000\n".repeat(4) + "1");
        site.refuses(&["unshare --user true"]).await;
    }
}

#[tokio::test]
async fn calls_that_would_get_round_the_sandbox_are_refused() {
    // With no arguments, each fails in some other way where it is allowed, or does nothing.
    let calls = [
        (libc::SYS_process_vm_readv, libc::EPERM),
        (libc::SYS_keyctl, libc::EPERM),
        (libc::SYS_io_uring_setup, libc::EPERM),
        (libc::SYS_clone3, libc::ENOSYS),
        (libc::SYS_openat2, libc::ENOSYS),
    ];
    for mut site in Site::each("") {
        for (call, error) in calls {
            let command = python(&format!(
                "import ctypes as c; c.CDLL(None, use_errno=True).syscall({call}, *[c.c_long()] * 6)
print(c.get_errno())"
            ));
            assert_eq!(site.with_python().ok(&command).await, error.to_string(), "{call}");
            assert_ne!(site.outside(&command).await, error.to_string(), "{call}");
        }
    }
}

#[tokio::test]
async fn the_systems_secrets_cannot_be_read() {
    for site in Site::each("") {
        site.ok("test -e /etc/shadow && head -c0 /etc/passwd && ! head -c0 /etc/shadow").await;
    }
}

#[tokio::test]
async fn the_probe_finds_no_namespaces_where_they_are_refused() {
    let has_namespaces = matches!(Machine::probe(), Machine::Linux(kernel) if kernel.namespaces);
    assert_eq!(has_namespaces, env::var_os(IS_CONFINED).is_none());
    if !has_namespaces {
        let shortfalls = ProcessLauncher::default().machine().shortfalls();
        return assert!(shortfalls.contains(&Shortfall::Metadata));
    }
    let (this, thread) = (env::current_exe().unwrap(), std::thread::current());
    let again = format!("{IS_CONFINED}=1 '{}' --exact {}", this.display(), thread.name().unwrap());
    assert!(Site::new(FULL, "").grant(&this, Read).ok(&again).await.contains("1 passed"));
}

#[tokio::test]
async fn another_process_cannot_be_read_signalled_or_limited() {
    for site in Site::each("") {
        let other = launch(&script(&site.root, "exec sleep 60"), SHORT).await;
        let id = other.process.id().unwrap();
        let commands = [
            format!("cat /proc/{id}/environ"),
            format!("ls /proc/{id}/cwd/"),
            format!("kill -CONT {id}"),
            format!("kill -CONT -{id}"),
            format!("prlimit --pid {id} --core=0"),
        ];
        site.refuses(&commands.each_ref().map(String::as_str)).await;
    }
}

#[tokio::test]
async fn it_can_signal_its_own_tree() {
    for site in Site::each("") {
        let command =
            "sleep 60 & kill $!; wait $!; echo $?; trap 'echo group' USR1; kill -USR1 -$$";
        assert_eq!(site.ok(command).await, "143\ngroup");
    }
}

#[tokio::test]
async fn the_keeper_is_out_of_reach() {
    for site in Site::each("") {
        // It is a copy of the host. The control is a process of the sandbox's own.
        let mut files = vec!["environ", "mem", "maps"];
        files.extend((site.level != NO_NAMESPACES).then_some("cmdline"));
        for file in files {
            site.ok(&format!("true </proc/$$/{file} && ! head -c1 /proc/$PPID/{file}")).await;
        }
        assert_eq!(site.ok("kill -KILL $PPID; kill -STOP $PPID; echo alive").await, "alive");
    }
}

#[tokio::test]
async fn memory_is_limited() {
    for mut site in Site::each("") {
        site.with_python().policy.limits.memory_mib = 64;
        site.ok(&python("bytes(16 << 20)")).await;
        site.refuses(&[&python("bytes(128 << 20)"), "ulimit -d 1000000"]).await;
    }
}

#[tokio::test]
async fn with_namespaces_temporary_files_are_limited() {
    for level in [FULL, TYPICAL] {
        let mut site = Site::new(level, "");
        site.policy.limits.memory_mib = 8;
        site.ok("head -c4M /dev/zero >/tmp/a && ! head -c5M /dev/zero >/tmp/b").await;
    }
}

#[tokio::test]
async fn with_namespaces_processes_are_limited() {
    // Root is held by `pid_max`, which cannot go below 300.
    let start = "for _ in $(seq 400); do sleep 60 & done";
    for (level, limit, fits) in [(FULL, 20, false), (TYPICAL, 20, false), (FULL, 500, true)] {
        let mut site = Site::new(level, "");
        site.policy.limits.processes = limit;
        assert_eq!(finish(site.launch(start).await).await.is_ok(), fits, "{limit} at {level:?}");
    }
}
