//! `cargo heddle`. Cargo and rustc also run it, as their wrapper and their linker.

mod one_word;

fn main() -> std::process::ExitCode {
    one_word::run("cargo")
}
