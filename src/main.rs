/// Merging makes many small values, and this allocator makes them about a quarter faster than glibc's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    effectivefs::run_command_line()
}
