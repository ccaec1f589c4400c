//! Giving freed memory back to the system.

/// Has the C allocator return every page that it holds free. glibc otherwise keeps most of what a
/// burst of large messages took, for as long as the process lives. Elsewhere it does nothing.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "std has no way to ask for it")]
    // SAFETY: it takes no pointer, and locks each arena as `free` does.
    let _any_released = unsafe { libc::malloc_trim(0) };
}
