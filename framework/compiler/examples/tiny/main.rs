//! A JIT for Tiny, a language of 64-bit integers, variables, `if`, `while` and functions.
//!
//!     cargo run --release --example tiny [FILE]

#![allow(unsafe_code)]

mod lower;
mod syntax;

use std::error::Error;

use heddle::{Compiler, Imports};

/// What runs when no file is given.
const COLLATZ: &str = include_str!("collatz.tiny");

/// The one function that Tiny programs get from their host.
extern "C" fn print(number: i64) -> i64 {
    println!("{number}");
    number
}

fn run(source: &str) -> Result<i64, Box<dyn Error>> {
    let module = lower::module(&syntax::parse(source)?)?;
    let jit = Compiler::default().jit(module, Imports::new().define("print", print as *const _))?;
    // SAFETY: `lower` has checked that `main` takes nothing, and `jit` outlives the call.
    let main = unsafe { jit.function::<extern "C" fn() -> i64>("main") };
    Ok(main.ok_or("there is no `main`")?())
}

fn main() -> Result<(), Box<dyn Error>> {
    let source = std::env::args().nth(1).map_or(Ok(COLLATZ.to_owned()), std::fs::read_to_string)?;
    run(&source).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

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
