//! Turns the code of one wave into `NAME_launch`, which runs some of a launch's groups.
//!
//! Without barriers that is a loop over the groups, around a loop over each group's waves. With them, the code between
//! barriers gets a loop over the waves of its own, by [`fission`]. That needs a whole group to take the same way from
//! barrier to barrier. Where that is not certain, each wave is a coroutine, which [`resume`] suspends at a barrier.

mod context;
mod fission;
mod range;
mod regions;
mod resume;

use heddle_plugin::expression::{Cursor, Expression, Term};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Attributes, Block, Error, Function, Opcode, Result, SignatureParts, Type, Value};

use crate::locals;
use range::Launch;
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
    queries: Vec<(Value, Intrinsic)>,
}

pub fn wrap(function: &mut Function<'_>, lanes: u32) -> Result {
    let mut signature = SignatureParts::new(Type::VOID, &[Type::PTR; 2]);
    signature.attributes = function.signature().attributes() & Attributes::NO_RED_ZONE;
    signature.named = function.signature().parts().named;
    signature.named.push(("probe-stack", Some("inline-asm")));
    if !function.signature().result().ty.is_void() || function.arguments().iter().any(|&it| function.use_count(it) != 0)
    {
        return Err(Error::new("a kernel must return nothing, and `kernel-arguments` must have run on it"));
    }
    function.set_signature(signature.intern());
    let wave = Wave::detach(function)?;
    let regions = if wave.after_barriers.is_empty() { None } else { Regions::find(function, &wave) };
    function.count("coroutines", usize::from(regions.is_none() && !wave.after_barriers.is_empty()));

    let cursor = Cursor::before(function, function.terminator(Block::ENTRY));
    let launch = Launch::read(cursor, lanes, &wave.queries)?;
    match regions {
        Some(regions) => fission::run(cursor, &launch, &wave, regions),
        None if !wave.after_barriers.is_empty() => resume::run(cursor, &launch, &wave),
        None => launch.for_each_group(|group| group.for_each_wave(|| splice(cursor, wave.first, wave.last))),
    }
    Ok(())
}

impl Wave {
    /// Leaves the entry block with only the frame and a return, and cuts the other blocks at the barriers.
    fn detach(function: &mut Function<'_>) -> Result<Self> {
        let instructions = function.instruction_list();
        let first = function.split_block(function.first_insertion_point(Block::ENTRY));
        let ends = function.collect(function.blocks().filter(|&block| function.successors(block).is_empty()));
        let last = function.add_block();
        for &end in &ends {
            function.set_jump(end, last);
        }
        function.set_unreachable(last);
        let frame_end = function.set_return(Block::ENTRY, None);

        let mut wave = Self { first, last, after_barriers: Vec::new(), slots: Vec::new(), queries: Vec::new() };
        for &value in &instructions {
            if function.opcode(value) == Opcode::Alloca {
                function.move_before(value, frame_end);
                wave.slots.push(value);
            }
        }
        locals::give_slots(function, &instructions)?;
        // From the last, so that each split moves few instructions.
        for &value in instructions.iter().rev() {
            match Intrinsic::of(function, value) {
                Some(Intrinsic::Barrier) => {
                    wave.after_barriers.push(function.split_block(value));
                    function.remove(value);
                }
                Some(query) => wave.queries.push((value, query)),
                None => {}
            }
        }
        wave.after_barriers.reverse();
        wave.queries.reverse();
        Ok(wave)
    }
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
