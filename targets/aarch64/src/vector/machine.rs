//! Instructions that the legaliser chooses, as the immediates of `Machine` operations.

use heddle_aarch64_isa::{Word, op};
use heddle_legalize::Term;
use heddle_plugin::{Function, Inst, Opcode, Type, Value};

/// How the operands of the operation go to the registers of the instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shape {
    /// To the fields `n`, `m` and `a`.
    Plain,
    /// The first is what the result's register starts as.
    Accumulate,
    /// A mask, and what is taken where it is set and where it is clear.
    BitSelect,
    /// Consecutive registers, and then the indices into them.
    Table,
    /// The same after what stays where an index is out of range.
    TableOrKept,
    /// An access of consecutive registers: those that it reads, and then the address. It gives those that it writes.
    List,
    ExchangePair,
}

const SHAPES: [Shape; 7] = [
    Shape::Plain,
    Shape::Accumulate,
    Shape::BitSelect,
    Shape::Table,
    Shape::TableOrKept,
    Shape::List,
    Shape::ExchangePair,
];

#[derive(Clone, Copy)]
pub struct Machine {
    /// With every register 0.
    pub word: Word,
    pub shape: Shape,
}

impl Machine {
    pub const fn plain(word: Word) -> Self {
        Self { word, shape: Shape::Plain }
    }

    pub const fn accumulating(word: Word) -> Self {
        Self { word, shape: Shape::Accumulate }
    }

    pub fn of(inst: Inst) -> Self {
        Self { word: Word(inst.imm as u32), shape: SHAPES[(inst.imm >> 32) as usize % SHAPES.len()] }
    }

    pub fn to_imm(self) -> u64 {
        (self.shape as u64) << 32 | u64::from(self.word.0)
    }

    /// The instruction on registers.
    pub fn apply<'l>(self, ty: Type, operands: &[Term<'l>]) -> Term<'l> {
        let opcode = if self.shape == Shape::List { Opcode::MachineAccess } else { Opcode::Machine };
        operands[0].legalizer.insert(Inst::new(opcode, ty).with_imm(self.to_imm()), operands)
    }
}

/// The doubling in width of one half of a register's lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Extension {
    /// Of the narrow lanes.
    pub bits: u32,
    pub is_signed: bool,
    pub is_high: bool,
}

impl Extension {
    /// The instruction that does only this.
    pub fn word(self) -> Word {
        op::VSSHLL.at(29, (!self.is_signed).into()).whole(self.is_high).lanes_left(self.bits, 0)
    }

    /// The form of a signed row that extends its operands in this way.
    pub fn long(self, row: Word) -> Word {
        row.at(29, (!self.is_signed).into()).whole(self.is_high).lanes(self.bits)
    }

    /// How a value is extended, and from what.
    pub fn of(function: &Function<'_>, value: Value) -> Option<(Self, Value)> {
        let inst = function.inst(value);
        let word = (inst.opcode == Opcode::Machine).then(|| Machine::of(inst).word)?;
        let extension =
            Self { bits: inst.ty.bits() / 2, is_signed: word.field(29, 1) == 0, is_high: word.field(30, 1) != 0 };
        (extension.bits >= 8 && extension.word() == word).then(|| (extension, function.operand(value, 0)))
    }

    /// The narrow lane that extends to this one.
    pub fn narrowed(self, lane: u64) -> Option<u64> {
        let (narrow, wide) = (Type::int(self.bits), Type::int(2 * self.bits));
        let low = lane & narrow.mask();
        (lane == if self.is_signed { narrow.sign_extend(low) as u64 & wide.mask() } else { low }).then_some(low)
    }
}
