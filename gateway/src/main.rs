//! The gateway is a library, so that its compiling starts before that of the crates below it has ended.

/// A short query makes hundreds of small allocations, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    onegate::run()
}
