//! The gateway is a library, so that its compiling starts before that of the crates below it has ended.

/// A short query makes hundreds of small allocations, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How long freed memory is kept. The default adds a tenth to the peak of indexing, and none doubles a cold start.
const PURGE_DELAY_MS: std::ffi::c_long = 50;

fn main() -> std::process::ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MS);
    onegate::run()
}
