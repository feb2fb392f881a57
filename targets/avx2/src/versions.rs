//! Gives a kernel a second version, for *regular* launches, which most are.
//!
//! In a regular launch all groups have one size, their rows are whole waves, and the ids are small. A dimension whose
//! ids the kernel never asks for is one work-item wide. So every lane holds a work-item, most indices cannot wrap round,
//! and the loops over groups and waves are shallow.

use heddle_plugin::analysis::Dominators;
use heddle_plugin::toolkit::Cloner;
use heddle_plugin::{Attributes, Block, Function, Opcode, Pass, SignatureParts, Type, Value};

/// How many bits the ids of a regular launch take.
pub const LOCAL_ID_BITS: u32 = 16;
pub const GLOBAL_ID_BITS: u32 = 31;

/// Stands for the test of the launch, until the launcher is built.
const TEST: &str = "heddle.avx2.is_regular";
/// A larger kernel spends its time on other things than masks and ids.
const MAX_INSTRUCTIONS: usize = 4000;

pub fn pass() -> Pass {
    Pass::new("avx2-versions", run)
        .help("Copies a kernel for the launches whose groups are whole waves")
        .requires(Dominators::NAME)
}

/// The entry block of a kernel with two versions holds the slots, which they share, and a branch to the regular one or
/// the general one.
#[derive(Clone, Copy)]
pub struct Versions {
    pub test: Value,
    pub regular: Block,
}

impl Versions {
    pub fn of(function: &Function<'_>) -> Option<Self> {
        let &[test] = function.operands(function.terminator(Block::ENTRY)) else { return None };
        let callee = (function.opcode(test) == Opcode::Call).then(|| function.direct_callee(test))??;
        (function.symbol_name(callee) == TEST).then(|| Self { test, regular: function.successors(Block::ENTRY)[0] })
    }
}

fn run(function: &mut Function<'_>) {
    if function.optimizes_for_size() || function.instruction_count() > MAX_INSTRUCTIONS {
        return;
    }
    let mut blocks = function.collect(Dominators::of(function).preorder().iter().copied());
    blocks[0] = split_off_frame(function);

    let mut signature = SignatureParts::new(Type::I1, &[]);
    signature.attributes = Attributes::NO_UNWIND | Attributes::WILL_RETURN | Attributes::NO_READ | Attributes::NO_WRITE;
    let callee = function.declare(TEST, signature.intern());
    let test = function.at_end(Block::ENTRY).call(callee, &[]);
    function.set_branch(Block::ENTRY, test, blocks[0], blocks[0]);
    Cloner::new(function).peel(function, &blocks, &[(Block::ENTRY, 0)], None);
}

/// Leaves the entry block only its slots, and gives the block that has the rest.
pub fn split_off_frame(function: &mut Function<'_>) -> Block {
    let slots = function.collect(function.instructions(Block::ENTRY).filter(|&value| function.is_static_slot(value)));
    let rest = function.split_block(function.first_insertion_point(Block::ENTRY));
    let jump = function.terminator(Block::ENTRY);
    slots.iter().for_each(|&slot| function.move_before(slot, jump));
    rest
}
