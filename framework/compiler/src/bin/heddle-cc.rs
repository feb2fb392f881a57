//! `heddle cc` in one word, for tools that take a compiler's name but no argument with it.

mod one_word;

fn main() -> std::process::ExitCode {
    one_word::run("cc")
}
