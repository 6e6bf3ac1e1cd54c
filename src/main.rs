fn main() -> std::process::ExitCode {
    effectivefs::run_command_line()
}
