//! Lists all that is done with a slot or an argument, in the order of the code.

use std::ops::Range;

use heddle_plugin::analysis::Dominators;
use heddle_plugin::toolkit::alias::param_flags;
use heddle_plugin::{Attributes, Function, List, Opcode, ParamFlags, Use, Value, ValueMap};

/// How many steps, for each instruction of the function, all the searches may take together.
const STEPS_PER_INSTRUCTION: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Start,
    End,
    Read,
    /// Sets all of its bytes.
    Write,
    /// May set any of its bytes.
    Scatter,
    /// May read and set any of its bytes.
    Update,
    /// The address is compared.
    Compare,
    /// From here on, any code may know the address.
    Escape,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub instruction: Value,
    /// That of its block, in reverse postorder.
    pub rank: u32,

    pub kind: Kind,
    /// Whether it may show the address.
    pub shows_address: bool,
    /// Which of the listed objects it concerns.
    pub object: u8,
    /// The bytes that it may concern.
    pub start: u64,
    pub end: u64,
}

pub struct Accesses<'s> {
    pub dominators: Dominators<'s>,
    pub list: List<'s, Access>,
    /// From 1, for the instructions that can be reached.
    positions: ValueMap<'s, u32>,
    is_numbered: bool,
    pointers: List<'s, (Value, Option<u64>)>,
    allowance: usize,
}

impl<'s> Accesses<'s> {
    pub fn new(function: &Function<'s>, dominators: Dominators<'s>) -> Self {
        Self {
            dominators,
            list: function.list(),
            positions: ValueMap::new(function.scratch(), 0, 0),
            is_numbered: false,
            pointers: function.list(),
            allowance: STEPS_PER_INSTRUCTION * function.instruction_count() + 1024,
        }
    }

    /// To be called once accesses have been added or moved.
    pub fn forget_order(&mut self) {
        self.is_numbered = false;
    }

    fn number(&mut self, function: &Function<'s>) {
        (self.positions, self.is_numbered) = (function.value_map(0), true);
        let instructions = self.dominators.reverse_postorder().iter().flat_map(|&block| function.instructions(block));
        instructions.zip(1..).for_each(|(instruction, position)| self.positions[instruction] = position);
    }

    /// Takes from the allowance that keeps the pass linear. `None` once it has run out.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.allowance = self.allowance.saturating_sub(steps);
        (self.allowance > 0).then_some(())
    }

    /// Appends the accesses through a pointer and through its offsets.
    pub fn add(&mut self, function: &Function<'s>, root: Value, object: u8) -> Option<()> {
        self.pointers.clear();
        self.pointers.push((root, Some(0)));
        while let Some((pointer, offset)) = self.pointers.pop() {
            self.spend(4 * function.use_count(pointer))?;
            for found in function.uses(pointer) {
                let (instruction, inst) = (found.user, function.inst(found.user));
                let block = function.block_of(instruction).filter(|&block| self.dominators.is_reachable(block));
                let Some(block) = block else { continue };
                if inst.opcode == Opcode::PtrAdd {
                    let bytes =
                        function.const_bits(function.operand(instruction, 1)).map(|it| it.wrapping_mul(inst.imm));
                    self.pointers
                        .push((instruction, offset.zip(bytes).map(|(offset, bytes)| offset.wrapping_add(bytes))));
                    continue;
                }
                let (mut kind, size, shows_address) = classify(function, found);
                let bytes = offset.zip(size).and_then(|(start, size)| Some(start..start.checked_add(size)?));
                if bytes.is_none() && kind == Kind::Write {
                    kind = Kind::Scatter;
                }
                let Range { start, end } = bytes.unwrap_or(0..u64::MAX);
                let rank = self.dominators.node(block).rank;
                self.list.push(Access { instruction, rank, kind, shows_address, object, start, end });
            }
        }
        Some(())
    }

    /// Puts the list in the order of the code. Within an instruction, reads come first.
    pub fn sort(&mut self, function: &Function<'s>) {
        if !self.is_numbered {
            self.number(function);
        }
        self.list.sort_unstable_by_key(|access| {
            (self.positions[access.instruction], access.kind != Kind::Read, access.object)
        });
    }
}

/// What a use of a pointer does, to how many bytes, and whether it shows the address.
#[inline]
fn classify(function: &Function<'_>, Use { user, index }: Use) -> (Kind, Option<u64>, bool) {
    let inst = function.inst(user);
    let length = || function.const_bits(function.operand(user, 2));
    match (inst.opcode, index) {
        (opcode, _) if opcode.has_access() && !inst.is_plain_access() => (Kind::Escape, None, true),
        (Opcode::LifetimeStart, _) => (Kind::Start, None, false),
        (Opcode::LifetimeEnd, _) => (Kind::End, None, false),
        (Opcode::Load, _) => (Kind::Read, Some(inst.ty.store_size()), false),
        (Opcode::Store, 0) => {
            // An aggregate has padding, which a store need not set.
            let ty = function.ty(function.operand(user, 1));
            (if ty.is_aggregate() { Kind::Scatter } else { Kind::Write }, Some(ty.store_size()), false)
        }
        (Opcode::MemCpy | Opcode::MemMove | Opcode::MemSet, 0) => (Kind::Write, length(), false),
        (Opcode::MemCpy | Opcode::MemMove, 1) => (Kind::Read, length(), false),
        (Opcode::ICmp, _) => (Kind::Compare, None, true),
        (Opcode::Call | Opcode::Invoke, 1..) => {
            let flags = param_flags(function, user, index);
            if flags.contains(ParamFlags::BY_VALUE) {
                return (Kind::Read, None, false);
            }
            if !flags.intersects(ParamFlags::NO_CAPTURE | ParamFlags::ADDRESS_ONLY) {
                return (Kind::Escape, None, true);
            }
            let only_reads =
                flags.contains(ParamFlags::READ_ONLY) || function.call_attributes(user).contains(Attributes::NO_WRITE);
            // No language says where a result is built.
            let shows_address = !flags.intersects(ParamFlags::NO_CAPTURE | ParamFlags::STRUCT_RETURN);
            (if only_reads { Kind::Read } else { Kind::Update }, None, shows_address)
        }
        _ => (Kind::Escape, None, true),
    }
}
