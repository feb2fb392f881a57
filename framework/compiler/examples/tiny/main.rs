//! A JIT for Tiny, a language of 64-bit integers, variables, `if`, `while` and functions.
//!
//!     cargo run --release --example tiny [-g] [FILE]
//!
//! With `-g` nothing is optimised, and gdb can step through the file and show its variables.

#![allow(unsafe_code)]

mod lower;
mod syntax;

use std::error::Error;

use heddle::{Compiler, Imports, Options};

/// What runs when no file is given.
const COLLATZ: &str = include_str!("collatz.tiny");

/// The one function that Tiny programs get from their host.
extern "C" fn print(number: i64) -> i64 {
    println!("{number}");
    number
}

fn run(file: &str, source: &str, options: Options) -> Result<i64, Box<dyn Error>> {
    let module = lower::module(file, &syntax::parse(source)?)?;
    let jit = Compiler::new(options).jit(module, Imports::new().define("print", print as *const _))?;
    // SAFETY: `lower` has checked that `main` takes nothing, and `jit` outlives the call.
    let main = unsafe { jit.function::<extern "C" fn() -> i64>("main") };
    Ok(main.ok_or("there is no `main`")?())
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut arguments, mut options) = (std::env::args().skip(1).peekable(), Options::default());
    if arguments.next_if_eq("-g").is_some() {
        (options.level, options.debugger) = (0, true);
    }
    match arguments.next() {
        Some(file) => run(&file, &std::fs::read_to_string(&file)?, options).map(drop),
        None => run("collatz.tiny", COLLATZ, options).map(drop),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(source: &str) -> Result<i64, Box<dyn Error>> {
        super::run("test.tiny", source, Options::default())
    }

    #[test]
    fn finds_the_longest_collatz_chain() {
        assert_eq!(run(COLLATZ).unwrap(), 77031);
    }

    #[test]
    fn recurses_and_drops_code_after_a_return() {
        let source = "fn main() { return fib(20); x = 1; }  fn fib(n) { if n < 2 { return n; } return fib(n - 1) + fib(n - 2); }";
        assert_eq!(run(source).unwrap(), 6765);
    }

    #[test]
    fn reports_mistakes() {
        for (source, message) in [
            ("fn main() { f(); }", "no function `f`"),
            ("fn main( {", "expected"),
            ("fn main() { print(); }", "arguments"),
        ] {
            assert!(run(source).unwrap_err().to_string().contains(message), "{source}");
        }
    }
}
