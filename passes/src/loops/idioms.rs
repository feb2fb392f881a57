//! Replaces a loop that only fills or copies memory by `memset`, `memcpy` or `memmove`.
//!
//! Each write of a trip is a *piece*. Pieces that do the same to neighbouring bytes make a *run*, which must cover all
//! that its address moves by on a trip. Runs are done one after another, so they must keep out of each other's memory.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::alias::{Aliases, MemoryLocation};
use heddle_plugin::toolkit::{CountedLoop, Evolution, LoopHints, Trip, loop_form};
use heddle_plugin::{Access, Block, Effects, Flags, Function, Inst, Linkage, List, Opcode, Pass, Remark, Type, Value};

use super::{deletion, region};
use crate::analysis::sum::Sum;

const MAX_PIECES: usize = 16;

pub fn pass() -> Pass {
    Pass::new("loop-idioms", run)
        .help("Replaces a loop that fills or copies memory by memset, memcpy or memmove")
        .looks_for_loops()
        .requires(Loops::NAME)
        .cacheable()
}

#[derive(Clone, Copy)]
enum Source {
    /// A byte that is a constant.
    Number(u8),
    /// An invariant `i8`.
    Byte(Value),
    /// What lies at an address.
    Memory(Value),
}

/// A piece, or a run from its lowest piece on.
#[derive(Clone, Copy)]
struct Run {
    write: Value,
    target: Value,
    source: Source,
    size: u64,
    align: u64,
    step: i64,
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    if loops.ids().len() == 0 || function.target().has_c_library == 0 {
        return;
    }
    let (mut evolution, mut aliases) = (Evolution::new(function, loops), Aliases::new(function));
    for id in loops.ids() {
        let &[block] = loops.blocks(id) else { continue };
        let Some(writes) = only_writes(function, block) else { continue };
        let Some(counted) = CountedLoop::of(function, loops, id) else { continue };
        if LoopHints::at(function, block).must_vectorize {
            continue;
        }
        evolution.analyse(function, id);
        let Some(runs) = find_runs(function, loops, id, &evolution, &writes) else { continue };
        aliases.enter_loop(loops, id);
        let Some(operations) = choose_operations(function, &mut aliases, &runs) else { continue };
        let Some(preheader) = loop_form::preheader(function, loops, id) else { continue };

        let repeats = counted.build_repeats(&mut function.at_end(preheader));
        for (run, &operation) in runs.iter().zip(&operations) {
            let name = library_name(operation);
            function.remark(Remark::Passed, run.write, format_args!("replaced the loop's stores by {name}"));
            function.count(name, 1);
            build(function, &mut evolution, preheader, run, operation, repeats);
        }
        writes.iter().for_each(|&write| function.remove(write));
        region::remove_unused(function, &[block]);
        deletion::delete_if_idle(function, &mut evolution, loops, id);
    }
}

/// The block's writes, if they are few and plain, and it reads nothing but what they store.
fn only_writes<'s>(function: &Function<'s>, block: Block) -> Option<List<'s, Value>> {
    let mut writes = function.list();
    let is_stored = |load| {
        function.use_count(load) == 1
            && function.uses(load).all(|found| {
                function.opcode(found.user) == Opcode::Store
                    && found.index == 1
                    && function.block_of(found.user) == Some(block)
            })
    };
    for value in function.instructions_reversed(block).skip(1) {
        let inst = function.inst(value);
        match inst.opcode {
            Opcode::Store | Opcode::MemSet | Opcode::MemCpy
                if inst.is_plain_access() && !inst.flags.contains(Flags::NO_CALL) && writes.len() < MAX_PIECES =>
            {
                writes.push(value);
            }
            Opcode::Load if inst.is_plain_access() && is_stored(value) => {}
            _ if function.effects(value).intersects(Effects::READS | Effects::WRITES | Effects::DIVERGES) => {
                return None;
            }
            _ => {}
        }
    }
    (!writes.is_empty()).then_some(writes)
}

fn find_runs<'s>(
    function: &Function<'s>,
    loops: Loops<'s>,
    id: LoopId,
    evolution: &Evolution<'s>,
    writes: &[Value],
) -> Option<List<'s, Run>> {
    let mut pieces = function.list();
    for &write in writes {
        pieces.push(piece(function, loops, id, evolution, write)?);
    }
    pieces.sort_unstable_by_key(|piece| (Sum::of(function, piece.target).offset, piece.write));
    let mut runs = function.list::<Run>();
    for piece in pieces {
        match runs.iter_mut().find(|run| run.is_continued_by(function, &piece)) {
            Some(run) => run.size += piece.size,
            None => runs.push(piece),
        }
    }
    runs.iter().all(|run| run.size == run.step.unsigned_abs()).then_some(runs)
}

fn piece<'s>(
    function: &Function<'s>,
    loops: Loops<'s>,
    id: LoopId,
    evolution: &Evolution<'s>,
    write: Value,
) -> Option<Run> {
    let step_of = |address| evolution.of(function, address)?.step().filter(|_| function.ty(address) == Type::PTR);
    let (inst, target, stored) = (function.inst(write), function.operand(write, 0), function.operand(write, 1));
    let (ty, step, mut align) = (function.ty(stored), step_of(target)?, inst.access().align());
    let size = match inst.opcode {
        Opcode::Store if ty.is_aggregate() || u64::from(ty.total_bits()) != 8 * ty.store_size() => return None,
        Opcode::Store => ty.store_size(),
        _ => function.const_bits(function.operand(write, 2))?,
    };
    let source = match function.opcode(stored) {
        _ if inst.opcode == Opcode::MemCpy => Source::Memory(stored),
        _ if let Some(byte) = repeated_byte(function, stored) => Source::Number(byte),
        _ if loops.is_invariant(function, id, stored) => (ty == Type::I8).then_some(Source::Byte(stored))?,
        Opcode::Load if inst.opcode == Opcode::Store => {
            align = align.min(function.inst(stored).access().align());
            Source::Memory(function.operand(stored, 0))
        }
        _ => return None,
    };
    let keeps_pace = if let Source::Memory(address) = source { step_of(address) == Some(step) } else { true };
    (keeps_pace && (1..=step.unsigned_abs()).contains(&size)).then_some(Run {
        write,
        target,
        source,
        size,
        align,
        step,
    })
}

/// The byte that a constant consists of.
fn repeated_byte(function: &Function<'_>, value: Value) -> Option<u8> {
    let inst = function.inst(value);
    match inst.opcode {
        Opcode::Zero => Some(0),
        Opcode::Const => {
            let byte = inst.imm as u8;
            inst.imm.to_le_bytes()[..inst.ty.store_size() as usize].iter().all(|&it| it == byte).then_some(byte)
        }
        _ => None,
    }
}

impl Run {
    fn is_continued_by(&self, function: &Function<'_>, piece: &Self) -> bool {
        let follows = |own, next| Sum::of(function, next).past(&Sum::of(function, own)) == Some(self.size as i64);
        let has_source = match (self.source, piece.source) {
            (Source::Memory(own), Source::Memory(next)) => follows(own, next),
            _ => self.fills_like(piece),
        };
        has_source && self.size < self.step.unsigned_abs() && follows(self.target, piece.target)
    }

    fn fills_like(&self, other: &Self) -> bool {
        match (self.source, other.source) {
            (Source::Number(own), Source::Number(other)) => own == other,
            (Source::Byte(own), Source::Byte(other)) => own == other,
            _ => false,
        }
    }
}

/// The operation for each run, if they can be done one after another and the library may be called.
fn choose_operations<'s>(function: &Function<'s>, aliases: &mut Aliases<'s>, runs: &[Run]) -> Option<List<'s, Opcode>> {
    let mut may_meet = |one, other| {
        let [one, other] = [one, other].map(|pointer| MemoryLocation::around(function, pointer));
        aliases.may_meet(function, &one, &other)
    };
    let mut operations = function.list();
    for run in runs {
        for other in runs.iter().filter(|other| other.write != run.write) {
            let reads_target = matches!(other.source, Source::Memory(source) if may_meet(source, run.target));
            if reads_target || !run.fills_like(other) && may_meet(other.target, run.target) {
                return None;
            }
        }
        let operation = match run.source {
            Source::Memory(source) if may_meet(source, run.target) => {
                // A trip must read only what it and the earlier trips have not yet written.
                let ahead = Sum::of(function, source).past(&Sum::of(function, run.target))?;
                let is_clear = ahead.signum() == run.step.signum() && ahead.unsigned_abs() >= run.size;
                is_clear.then_some(Opcode::MemMove)?
            }
            Source::Memory(_) => Opcode::MemCpy,
            _ => Opcode::MemSet,
        };
        operations.push(may_call(function, library_name(operation)).then_some(operation)?);
    }
    Some(operations)
}

fn library_name(operation: Opcode) -> &'static str {
    match operation {
        Opcode::MemSet => "memset",
        Opcode::MemCpy => "memcpy",
        _ => "memmove",
    }
}

/// A module that defines one of the three functions may be the C library, and this loop a part of any of them.
fn may_call(function: &Function<'_>, name: &str) -> bool {
    let forbids = |(key, _): (&str, _)| key == "no-builtins" || key.strip_prefix("no-builtin-") == Some(name);
    let is_defined = |name| {
        function
            .find_symbol(name)
            .map(|symbol| function.symbol_info(symbol))
            .is_some_and(|info| info.is_defined() && info.linkage != Linkage::AvailableExternally)
    };
    !function.signature().named_attributes().any(forbids)
        && !["memset", "memcpy", "memmove"].into_iter().any(is_defined)
}

fn build<'s>(
    function: &mut Function<'s>,
    evolution: &mut Evolution<'s>,
    preheader: Block,
    run: &Run,
    operation: Opcode,
    repeats: Value,
) {
    let mut lowest = |function: &mut Function<'s>, address| {
        let first = evolution.build(function, preheader, address, Trip::First);
        if run.step > 0 {
            return first;
        }
        let mut builder = function.at_end(preheader);
        let distance = builder.binary_int(Opcode::Mul, repeats, run.step);
        builder.index(first, distance, 1)
    };
    let target = lowest(function, run.target);
    let source = match run.source {
        Source::Number(byte) => function.bits(Type::I8, byte.into()),
        Source::Byte(byte) => byte,
        Source::Memory(address) => lowest(function, address),
    };
    let mut builder = function.at_end(preheader);
    let trips = builder.binary_int(Opcode::Add, repeats, 1);
    let length = builder.binary_int(Opcode::Mul, trips, run.size as i64);
    let inst = Inst::new(operation, Type::VOID).with_access(Access::aligned(run.align));
    let call = builder.insert(inst, &[target, source, length]);
    function.copy_source(call, run.write);
}
