//! The parts of a system that every program may use, and those that none may.

/// Programs, libraries and their settings.
#[rustfmt::skip]
pub(crate) const LINUX: &[&str] = &[
    // First, since the next few are often links into it and then need no rule.
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt",
    "/nix/store", "/run/current-system", "/gnu/store", "/home/linuxbrew/.linuxbrew",
    "/var/cache/fontconfig", "/var/lib/ca-certificates",
    // Runtimes size their heaps and thread pools by these.
    "/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm/transparent_hugepage",
    // Often a link that leads out of `/etc`.
    "/etc/resolv.conf",
];

#[rustfmt::skip]
pub(crate) const MACOS: &[&str] = &[
    "/bin", "/sbin", "/usr", "/etc", "/opt", "/nix/store", "/System/Library", "/System/Cryptexes",
    "/System/Volumes/Preboot/Cryptexes", "/Library/Apple", "/Library/Developer",
    "/Library/Frameworks", "/Library/Java", "/var/db/timezone", "/var/select", "/etc/resolv.conf",
];

pub(crate) const DEVICES: &[&str] =
    &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// What only file modes keep from a user, and so nothing keeps from root.
#[rustfmt::skip]
pub(super) const ROOT_SECRETS: &[&str] = &[
    "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/security/opasswd",
    "/etc/sudoers", "/etc/sudoers.d", "/etc/krb5.keytab", "/etc/credstore", "/etc/ssl/private",
    "/etc/pki/tls/private", "/etc/letsencrypt", "/etc/wireguard", "/etc/kubernetes", "/etc/rancher",
    "/etc/apt/auth.conf", "/etc/apt/auth.conf.d", "/etc/mysql/debian.cnf", "/etc/netplan",
    "/etc/NetworkManager/system-connections", "/etc/ssh/ssh_host_rsa_key",
    "/etc/ssh/ssh_host_ecdsa_key", "/etc/ssh/ssh_host_ed25519_key",
];

/// The kernel's own file systems, of which a grant on `/` gives nothing more.
pub(crate) const KERNEL: &[&str] = &["/dev", "/proc", "/sys"];

/// A folder of ordinary files, although it is in `/dev`.
pub(crate) const SHARED_MEMORY: &str = "/dev/shm";
