//! Gives freed memory back to the system.

/// Work on fewer modules frees too little to matter.
const MANY_MODULES: usize = 256;

/// The allocator keeps what was freed for a while, and for good once the process is idle.
pub(crate) fn release_after(modules: usize) {
    if modules >= MANY_MODULES {
        mimalloc::collect(true);
    }
}
