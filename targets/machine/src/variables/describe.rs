//! DWARF expressions for what a variable holds.
//!
//! As in a register, the bits of a number on DWARF's stack are garbage above the width of its type.

use gimli::leb128::write::Leb128;
use gimli::{DwOp, constants as dw};
use heddle_plugin::variables::{Term, computed_from, is_word};
use heddle_plugin::{Inst, IntPredicate, Opcode, Type, Value};

use super::Finished;
use super::facts::{Facts, bit};
use crate::Isa;
use crate::code::{Remat, VReg};
use crate::program::{Address, Base, Held, Recipe};
use crate::reg::{Class, Reg};
use crate::regalloc::Place;

/// How many instructions deep a value that is nowhere is computed from its operands.
const MAX_DEPTH: u32 = 2;

/// A term, or a value with how much further it may be taken apart.
#[derive(Clone, Copy)]
enum Source {
    Term(u32),
    Value(Value, u32),
}

pub struct Describer<'a, 's, I: Isa> {
    pub finished: &'a Finished<'a, 's, I>,
    pub terms: &'a [Term],
    pub facts: &'a Facts,
    pub out: &'a mut Vec<u8>,
    /// Before version 5 it has a number of GNU's.
    pub entry_value: DwOp,
    /// The [`bit`]s of the names that have been looked for.
    pub consulted: u64,
}

fn keeps_bits(inst: Inst) -> bool {
    matches!(inst.opcode, Opcode::Trunc | Opcode::PtrToInt | Opcode::Bitcast) && inst.ty.bits().is_multiple_of(8)
}

impl<I: Isa> Describer<'_, '_, I> {
    /// Writes the location of a variable that holds a term; nothing if it is nowhere.
    pub fn variable(&mut self, term: u32) {
        self.attempt(|this| this.location(Source::Term(term)));
    }

    /// Writes the value that a call passes, in terms of what the call leaves alone; nothing if it cannot.
    pub fn argument(&mut self, name: VReg) {
        let Finished { function, code, program, .. } = self.finished;
        self.attempt(|this| match code.info(name) {
            info if info.remat != Remat::Never => match program.recipes[info.recipe as usize] {
                Recipe::Number(number) => this.number(number),
                Recipe::AddressOf(Address { base: Base::Object(object), displacement, .. }) => {
                    this.in_frame(program.frame.offset(object), displacement.into())
                }
                _ => None,
            },
            _ if let Some(place) = this.facts.find(name) => this.contents(place, 0),
            _ => function.arguments().iter().find_map(|argument| match program.held[argument.index()] {
                Held::Argument(reg, own) if own == name => this.on_entry(reg),
                _ => None,
            }),
        });
    }

    fn attempt(&mut self, write: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let start = self.out.len();
        write(self).or_else(|| {
            self.out.truncate(start);
            None
        })
    }

    fn normalized(&self, source: Source) -> Source {
        match source {
            Source::Term(term) if let Some(value) = self.terms[term as usize].value.some() => {
                Source::Value(value, MAX_DEPTH)
            }
            _ => source,
        }
    }

    fn inst(&self, source: Source) -> Inst {
        match source {
            Source::Term(term) => self.terms[term as usize].inst,
            Source::Value(value, _) => self.finished.function.inst(value),
        }
    }

    fn find(&mut self, value: Value) -> Option<Place> {
        let (Held::Register(name) | Held::Argument(_, name)) = self.finished.program.held[value.index()] else {
            return None;
        };
        self.consulted |= bit(name);
        self.facts.find(name)
    }

    fn location(&mut self, source: Source) -> Option<()> {
        let (source, inst) = (self.normalized(source), self.inst(source));
        match source {
            Source::Term(Term::UNKNOWN) => return None,
            Source::Term(term) if inst.opcode == Opcode::Load => {
                return self.push(Source::Term(self.terms[term as usize].operands[0]), 0);
            }
            Source::Term(term) if keeps_bits(inst) => {
                let operand = Source::Term(self.terms[term as usize].operands[0]);
                if self.inst(operand).ty.bits() >= inst.ty.bits() {
                    return self.location(operand);
                }
            }
            Source::Value(value, _) => match (self.find(value), self.finished.program.held[value.index()]) {
                (Some(Place::Reg(reg)), _) => return self.register(reg),
                (Some(Place::Slot(offset)), _) => return self.spill_slot(offset),
                (_, Held::OnStack(offset)) => return self.incoming(offset),
                _ => {}
            },
            Source::Term(_) => {}
        }
        if inst.ty.bits().is_multiple_of(8) {
            self.push(source, 0)?
        } else {
            self.push_unsigned(source)?
        }
        self.op(dw::DW_OP_stack_value)
    }

    /// Pushes a value plus a number.
    fn push(&mut self, source: Source, addend: i64) -> Option<()> {
        let (source, inst) = (self.normalized(source), self.inst(source));
        if !is_word(inst.ty) {
            return None;
        } else if inst.opcode == Opcode::Const {
            return self.number(inst.ty.sign_extend(inst.imm).wrapping_add(addend) as u64);
        }
        let (value, depth) = match source {
            Source::Term(term) => {
                return self.compute(inst, self.terms[term as usize].operands.map(Source::Term), addend);
            }
            Source::Value(value, depth) => (value, depth),
        };
        let (place, Finished { function, program, .. }) = (self.find(value), self.finished);
        match (place, program.held[value.index()]) {
            // A debugger reads only general registers as numbers.
            (Some(place), _) if Class::of(inst.ty) == Class::Int => return self.contents(place, addend),
            (_, Held::InFrame(object)) => return self.in_frame(program.frame.offset(object), addend),
            (_, Held::StackAddress(offset)) => return self.incoming(offset).and_then(|()| self.add(addend)),
            (_, Held::OnStack(offset)) => self.incoming(offset).and_then(|()| self.op(dw::DW_OP_deref))?,
            (_, Held::Argument(reg, _)) if Class::of(inst.ty) == Class::Int => self.on_entry(reg)?,
            _ => {
                let (count, depth) = (computed_from(inst)?, depth.checked_sub(1)?);
                let operands = [0, count - 1].map(|index| Source::Value(function.operand(value, index), depth));
                return self.compute(inst, operands, addend);
            }
        }
        self.add(addend)
    }

    fn push_unsigned(&mut self, source: Source) -> Option<()> {
        let Inst { opcode, ty, imm, .. } = self.inst(source);
        if opcode == Opcode::Const {
            return self.number(imm);
        }
        self.push(source, 0)?;
        if ty.bits() < 64 && opcode != Opcode::ICmp {
            self.number(ty.mask())?;
            self.op(dw::DW_OP_and)?;
        }
        Some(())
    }

    fn push_signed(&mut self, source: Source) -> Option<()> {
        let Inst { opcode, ty, .. } = self.inst(source);
        self.push(source, 0)?;
        for shift in [dw::DW_OP_shl, dw::DW_OP_shra].into_iter().filter(|_| ty.bits() < 64 && opcode != Opcode::Const) {
            self.number((64 - ty.bits()).into())?;
            self.op(shift)?;
        }
        Some(())
    }

    fn compute(&mut self, inst: Inst, [left, right]: [Source; 2], addend: i64) -> Option<()> {
        use Opcode as O;
        let plain = |this: &mut Self, source| this.push(source, 0);
        type Push<D> = fn(&mut D, Source) -> Option<()>;
        let (signed, unsigned): (Push<Self>, Push<Self>) = (Self::push_signed, Self::push_unsigned);
        let (constant, operand_type) = (self.inst(right), self.inst(left).ty);
        let step = (constant.opcode == O::Const).then(|| constant.ty.sign_extend(constant.imm));
        let (first, second, op): (Push<Self>, Push<Self>, DwOp) = match inst.opcode {
            O::Trunc | O::PtrToInt | O::IntToPtr | O::Bitcast | O::ZExt => {
                if operand_type.bits() >= inst.ty.bits() {
                    return self.push(left, addend);
                }
                return self.push_unsigned(left).and_then(|()| self.add(addend));
            }
            O::SExt => return self.push_signed(left).and_then(|()| self.add(addend)),
            O::Load => {
                return self.push(left, 0).and_then(|()| self.op(dw::DW_OP_deref)).and_then(|()| self.add(addend));
            }
            O::Add if let Some(step) = step => return self.push(left, addend.wrapping_add(step)),
            O::PtrAdd if let Some(step) = step => {
                return self.push(left, addend.wrapping_add(step.wrapping_mul(inst.imm as i64)));
            }
            O::PtrAdd => {
                self.push(left, addend)?;
                self.push(right, 0)?;
                if inst.imm != 1 {
                    self.number(inst.imm)?;
                    self.op(dw::DW_OP_mul)?;
                }
                return self.op(dw::DW_OP_plus);
            }
            O::Add => (plain, plain, dw::DW_OP_plus),
            O::Sub => (plain, plain, dw::DW_OP_minus),
            O::Mul => (plain, plain, dw::DW_OP_mul),
            O::And => (plain, plain, dw::DW_OP_and),
            O::Or => (plain, plain, dw::DW_OP_or),
            O::Xor => (plain, plain, dw::DW_OP_xor),
            O::Shl => (plain, unsigned, dw::DW_OP_shl),
            O::LShr => (unsigned, unsigned, dw::DW_OP_shr),
            O::AShr => (signed, unsigned, dw::DW_OP_shra),
            O::SDiv => (signed, signed, dw::DW_OP_div),
            O::ICmp => {
                let extend = if inst.int_predicate().is_signed() { signed } else { unsigned };
                (extend, extend, comparison(inst.int_predicate(), operand_type)?)
            }
            _ => return None,
        };
        first(self, left)?;
        second(self, right)?;
        self.op(op)?;
        self.add(addend)
    }
}

/// DWARF compares only as signed.
fn comparison(predicate: IntPredicate, ty: Type) -> Option<DwOp> {
    if !predicate.is_signed() && !predicate.is_equality() && ty.bits() == 64 {
        return None;
    }
    Some(match predicate.to_signed() {
        IntPredicate::Eq => dw::DW_OP_eq,
        IntPredicate::Ne => dw::DW_OP_ne,
        IntPredicate::Slt => dw::DW_OP_lt,
        IntPredicate::Sle => dw::DW_OP_le,
        IntPredicate::Sgt => dw::DW_OP_gt,
        _ => dw::DW_OP_ge,
    })
}

/// Single operations. None of these fails.
impl<I: Isa> Describer<'_, '_, I> {
    fn op(&mut self, op: DwOp) -> Option<()> {
        self.out.push(op.0);
        Some(())
    }

    fn with(&mut self, op: DwOp, operand: Leb128) -> Option<()> {
        self.out.push(op.0);
        self.out.extend_from_slice(operand.bytes());
        Some(())
    }

    fn number(&mut self, number: u64) -> Option<()> {
        match number as i64 {
            small @ 0..32 => self.op(DwOp(dw::DW_OP_lit0.0 + small as u8)),
            negative @ ..0 => self.with(dw::DW_OP_consts, Leb128::signed(negative)),
            _ => self.with(dw::DW_OP_constu, Leb128::unsigned(number)),
        }
    }

    fn add(&mut self, addend: i64) -> Option<()> {
        match addend {
            0 => Some(()),
            1.. => self.with(dw::DW_OP_plus_uconst, Leb128::unsigned(addend as u64)),
            _ => self.number(addend as u64).and_then(|()| self.op(dw::DW_OP_plus)),
        }
    }

    fn register(&mut self, reg: Reg) -> Option<()> {
        match I::dwarf_number(reg) {
            low @ 0..32 => self.op(DwOp(dw::DW_OP_reg0.0 + low as u8)),
            high => self.with(dw::DW_OP_regx, Leb128::unsigned(high.into())),
        }
    }

    fn based(&mut self, register: u16, offset: i64) -> Option<()> {
        match register {
            0..32 => self.op(DwOp(dw::DW_OP_breg0.0 + register as u8))?,
            _ => self.with(dw::DW_OP_bregx, Leb128::unsigned(register.into()))?,
        }
        self.out.extend_from_slice(Leb128::signed(offset).bytes());
        Some(())
    }

    fn in_frame(&mut self, offset: u64, addend: i64) -> Option<()> {
        let (register, start) = self.finished.frame;
        self.based(register, (i64::from(start) + offset as i64).wrapping_add(addend))
    }

    fn spill_slot(&mut self, offset: u32) -> Option<()> {
        self.in_frame(self.finished.program.frame.spill_offset, offset.into())
    }

    /// The arguments on the stack start at the canonical frame address.
    fn incoming(&mut self, offset: u32) -> Option<()> {
        self.with(dw::DW_OP_fbreg, Leb128::signed(offset.into()))
    }

    fn contents(&mut self, place: Place, addend: i64) -> Option<()> {
        match place {
            Place::Reg(reg) => self.based(I::dwarf_number(reg), addend),
            Place::Slot(offset) => {
                self.spill_slot(offset).and_then(|()| self.op(dw::DW_OP_deref)).and_then(|()| self.add(addend))
            }
            Place::Constant(_) => unreachable!("nothing is moved into a constant"),
        }
    }

    fn on_entry(&mut self, reg: Reg) -> Option<()> {
        let length = if I::dwarf_number(reg) < 32 { 1 } else { 2 };
        self.with(self.entry_value, Leb128::unsigned(length))?;
        self.register(reg)
    }
}
