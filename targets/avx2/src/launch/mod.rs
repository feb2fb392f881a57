//! Turns the code of one wave into `NAME_launch`, which runs some of a launch's groups.
//!
//! Without barriers that is a loop over the groups, around a loop over each group's waves. With them, the code between
//! barriers gets a loop over the waves of its own, by [`fission`]. That needs a whole group to take the same way from
//! barrier to barrier. Where that is not certain, each wave is a coroutine, which [`resume`] suspends at a barrier.
//!
//! Each [version](versions) of the kernel gets loops of its own.

mod bounds;
mod context;
mod fission;
mod range;
mod regions;
mod resume;

use heddle_plugin::expression::{Cursor, Expression, Term};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Attributes, Block, Error, Function, Opcode, Result, SignatureParts, Type, Value};

use crate::versions::{self, Versions};
use crate::{cleanup, locals};
use range::{Launch, Query};
use regions::Regions;

/// The code of one wave.
struct Wave {
    /// Control comes in at the first block, which has no predecessor, and leaves by the last one's terminator.
    first: Block,
    last: Block,
    /// The block that follows each barrier. Its only predecessor jumps there.
    after_barriers: Vec<Block>,
    /// Private memory.
    slots: Vec<Value>,
    /// The calls that ask about the launch, the group or the wave.
    queries: Vec<Query>,
}

pub fn wrap(function: &mut Function<'_>, lanes: u32, private_slots: &[Value]) -> Result {
    let mut signature = SignatureParts::new(Type::VOID, &[Type::PTR; 2]);
    signature.attributes = function.signature().attributes() & Attributes::NO_RED_ZONE;
    signature.named = function.signature().parts().named;
    signature.named.push(("probe-stack", Some("inline-asm")));
    if !function.signature().result().ty.is_void() || function.arguments().iter().any(|&it| function.use_count(it) != 0)
    {
        return Err(Error::new("a kernel must return nothing, and `kernel-arguments` must have run on it"));
    }
    function.set_signature(signature.intern());
    let versions = Versions::of(function);
    if versions.is_none() {
        versions::split_off_frame(function);
    }
    locals::give_slots(function, &function.instruction_list())?;

    // Each version leaves a return in its place, before which its loops go.
    let mut waves = Vec::new();
    for edge in 0..function.successors(Block::ENTRY).len() {
        let (first, start) = (function.successors(Block::ENTRY)[edge], function.add_block());
        function.set_successor(Block::ENTRY, edge, start);
        waves.push((Wave::detach(function, first, private_slots), function.set_return(start, None)));
    }
    let start = versions.map_or(function.terminator(Block::ENTRY), |versions| versions.test);
    let cursor = Cursor::before(function, start);
    let (general, mut has_coroutines) = (Launch::read(cursor, lanes), false);
    for (wave, end) in &waves {
        let mut launch = general;
        if let Some(Versions { test, .. }) = versions.filter(|versions| versions.regular == wave.first) {
            cursor.set_point(test);
            let is_regular = launch.assume_regular(&wave.queries);
            cursor.build(|function| function.replace(test, is_regular.value));
        }
        cursor.set_point(*end);
        launch.answer(&wave.queries)?;
        if wave.after_barriers.is_empty() {
            launch.for_each_group(&wave.queries, |group| {
                group.for_each_wave(&wave.queries, None, |_| splice(cursor, wave.first, wave.last));
            });
        } else if let Some(regions) = cursor.build(|function| Regions::find(function, wave)) {
            fission::run(cursor, &launch, wave, regions);
        } else {
            has_coroutines = true;
            resume::run(cursor, &launch, wave);
        }
    }
    function.count("coroutines", has_coroutines.into());
    cleanup::fold_constants(function);
    cleanup::remove_dead_code(function);
    cleanup::merge_blocks(function);
    Ok(())
}

impl Wave {
    /// Takes the blocks that `first` leads to, and cuts them at the barriers.
    fn detach(function: &mut Function<'_>, first: Block, slots: &[Value]) -> Self {
        let (blocks, last) = (blocks_from(function, first), function.add_block());
        for &block in &blocks {
            if function.successors(block).is_empty() {
                function.set_jump(block, last);
            }
        }
        function.set_unreachable(last);

        let mut wave = Self { first, last, after_barriers: Vec::new(), slots: slots.to_vec(), queries: Vec::new() };
        wave.slots.retain(|&slot| function.opcode(slot) == Opcode::Alloca);
        let instructions = function.collect(blocks.iter().flat_map(|&block| function.instructions(block)));
        // From the last, so that each split moves few instructions.
        for &call in instructions.iter().rev() {
            match Intrinsic::of(function, call) {
                Some(Intrinsic::Barrier) => {
                    wave.after_barriers.push(function.split_block(call));
                    function.remove(call);
                }
                Some(kind) => wave.queries.push(Query { call, kind }),
                None => {}
            }
        }
        wave.after_barriers.reverse();
        wave.queries.reverse();
        wave
    }

    /// Its instructions, as long as it has not been put in a loop.
    fn instructions(&self, function: &Function<'_>) -> Vec<Value> {
        blocks_from(function, self.first).into_iter().flat_map(|block| function.instructions(block)).collect()
    }
}

/// The blocks that one leads to, each after its dominators.
fn blocks_from(function: &Function<'_>, first: Block) -> Vec<Block> {
    let (mut blocks, mut pending, mut is_seen) = (Vec::new(), vec![first], function.block_map(false));
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_seen[block], true) {
            blocks.push(block);
            pending.extend(function.successors(block).iter().rev());
        }
    }
    blocks
}

/// Runs the blocks from `first` to `last` at the cursor.
fn splice(cursor: Cursor<'_>, first: Block, last: Block) {
    let (before, after) = cursor.split();
    cursor.build(|function| {
        function.set_jump(before, first);
        function.set_jump(last, after);
    });
}

/// Stands for a value until the loop that gives it is built.
fn placeholder(cursor: Cursor<'_>, ty: Type) -> Term<'_> {
    cursor.make(|function| function.poison(ty)).unary(Opcode::Freeze)
}

fn fill(placeholder: Term<'_>, value: Term<'_>) {
    placeholder.cursor.build(|function| function.replace(placeholder.value, value.value));
}
