fn main() -> std::process::ExitCode {
    cltui::main()
}
