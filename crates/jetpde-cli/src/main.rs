//! The `jetpde` command.

/// Each step of a fit frees megabytes that the next one needs. glibc would hand them back to the kernel in between.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    jetpde_cli::run(std::env::args_os()).into()
}
