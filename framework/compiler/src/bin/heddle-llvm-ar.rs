//! The archiver that CMake looks for: it takes `heddle-cc` for a clang whose tools all start with `heddle-`.

mod archiver;

fn main() -> std::process::ExitCode {
    archiver::run("ar")
}
