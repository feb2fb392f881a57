//! The indexer of archives that CMake looks for, beside `heddle-llvm-ar`.

mod archiver;

fn main() -> std::process::ExitCode {
    archiver::run("ranlib")
}
