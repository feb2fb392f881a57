//! Builds the same functions through Heddle's API and Cranelift's, and times compiling and running them.
//!
//! Compiling is everything from the first instruction built to a pointer that can be called. The two take turns, and
//! each figure is the least over the rounds.

mod functions;
#[allow(dead_code, reason = "shared with `heddle-bench`, which uses all of it")]
#[path = "../../src/table.rs"]
mod table;
mod with_cranelift;
mod with_heddle;

use std::time::Instant;

use anyhow::{Result, ensure};

use functions::Function;
use table::{Table, figure};

const ROUNDS: usize = 25;
const COMPILATIONS_PER_ROUND: u32 = 200;

type Code = unsafe extern "C" fn(u64, u64) -> u64;

trait Jit {
    /// The code lives as long as `self`.
    fn compile(&mut self, function: Function) -> Result<Code>;
}

/// A few milliseconds of work for a function.
fn exercise(function: Function, code: Code, words: &[u64]) -> u64 {
    // SAFETY: `Scan` gets an array and its length, and the others touch no memory.
    unsafe {
        match function {
            Function::Hash => (0..1 << 19).fold(1, |state, index| code(state, index)),
            Function::Scan => {
                (0..256).fold(0, |sum, _| code(words.as_ptr() as u64, words.len() as u64).wrapping_add(sum))
            }
            Function::Fibonacci => code(30, 1),
        }
    }
}

fn main() -> Result<()> {
    let words: Vec<u64> = (0..4096).map(|index| index * index).collect();
    let mut jits: [Box<dyn Jit>; 2] =
        [Box::new(with_heddle::Heddle::default()), Box::new(with_cranelift::Cranelift::new()?)];
    let mut tables = ["Compile time, microseconds", "Run time, milliseconds"]
        .map(|title| Table::new([title, "Heddle", "Cranelift", "Ratio"]));
    for function in Function::ALL {
        let ([mut compiling, mut running], mut results) = ([[f64::INFINITY; 2]; 2], [0; 2]);
        for _ in 0..ROUNDS {
            for (side, jit) in jits.iter_mut().enumerate() {
                let (code, start) = (jit.compile(function)?, Instant::now());
                (0..COMPILATIONS_PER_ROUND).try_for_each(|_| jit.compile(function).map(drop))?;
                compiling[side] = compiling[side].min(1e6 * (start.elapsed() / COMPILATIONS_PER_ROUND).as_secs_f64());
                let start = Instant::now();
                results[side] = exercise(function, code, &words);
                running[side] = running[side].min(1e3 * start.elapsed().as_secs_f64());
            }
            ensure!(results[0] == results[1], "{function:?} gives {} and {}", results[0], results[1]);
        }
        for (table, [ours, theirs]) in tables.iter_mut().zip([compiling, running]) {
            table.row(&format!("{function:?}"), [ours, theirs, ours / theirs].map(figure));
        }
    }
    tables.iter().for_each(|table| println!("{table}"));
    Ok(())
}
