//! Intrinsics on vectors that the target lacks: masked accesses, ternary logic, and those that it has only for
//! narrower vectors.
//!
//! A masked access goes lane by lane, without a branch: a lane that is off accesses a temporary instead.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Access, Inst, Opcode as O, Type};

use crate::emit::Legalizer;
use crate::term::Term;

/// The bitwise function that has bit `n` of `table` where the inputs, the most significant first, spell `n`.
fn by_truth_table<'l>(inputs: &[Term<'l>], table: u64) -> Term<'l> {
    let (first, half) = (inputs[0], 1 << (inputs.len() - 1));
    let (if_clear, changes) = (table & ((1 << half) - 1), (table ^ table >> half) & ((1 << half) - 1));
    let rest = |table| if half == 1 { first.like(-(table as i64)) } else { by_truth_table(&inputs[1..], table) };
    rest(if_clear) ^ first & rest(changes)
}

impl<'l> Legalizer<'l> {
    /// What stands for a call, if it is one of these.
    pub fn lower_intrinsic(&'l self, inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
        let (callee, arguments) = (self.function().inst(operands[0].value), &operands[1..]);
        if inst.opcode != O::Call || callee.opcode != O::Address {
            return None;
        }
        let name = self.scratch.alloc_str(self.function().symbol_name(callee.address().0).strip_prefix("llvm.")?);
        if let Some(own) = self.target.lower_intrinsic(name, inst.ty, arguments) {
            return Some(own);
        }
        if let Some(narrower) = self.target.narrower_intrinsic(name) {
            return self.call_by_chunks(narrower, inst.ty, arguments);
        }
        if let [inputs @ .., table] = arguments
            && self.target.is_ternary_logic(name)
            && inputs.len() == 3
            && inputs.iter().all(|input| input.ty == inst.ty && input.ty.lane().is_int())
        {
            return Some(by_truth_table(inputs, table.constant()? & 0xff));
        }
        let (kind, _) = name.strip_prefix("masked.")?.split_once('.')?;
        // Before LLVM 22 an alignment stands before the mask.
        let (pointer, mask, data) = match (kind, arguments) {
            ("load" | "gather" | "expandload", &[pointer, .., mask, kept]) if kept.ty == inst.ty => {
                (pointer, mask, kept)
            }
            ("store" | "scatter" | "compressstore", &[data, pointer, .., mask]) if inst.ty.is_void() => {
                (pointer, mask, data)
            }
            _ => return None,
        };
        let (lane, is_scattered) = (data.ty.lane(), matches!(kind, "gather" | "scatter"));
        let pointers = if is_scattered { data.ty.with_lane(Type::PTR) } else { Type::PTR };
        let is_padded = u64::from(lane.bits()) != 8 * lane.size();
        if !data.ty.is_vector() || mask.ty != data.ty.with_lane(Type::I1) || pointer.ty != pointers || is_padded {
            return None;
        }
        let (elsewhere, access, mut next) = (self.temporary(lane), Access::aligned(1), pointer);
        let lanes = self.collect((0..data.ty.lanes()).map(|index| {
            let (is_on, old) = (mask.lane(index), data.lane(index));
            let address = match kind {
                _ if is_scattered => pointer.lane(index),
                "load" | "store" => pointer.offset(u64::from(index) * lane.size()),
                _ => {
                    let step = Inst::new(O::PtrAdd, Type::PTR).with_imm(lane.size());
                    let after = self.emit(step, &[next, is_on.unsigned(Type::I64)]);
                    std::mem::replace(&mut next, after)
                }
            };
            let address = is_on.select(address, elsewhere);
            if inst.ty.is_void() {
                address.store(old, access);
                return old;
            }
            is_on.select(address.load(lane, access), old)
        }));
        Some(if inst.ty.is_void() { self.nothing() } else { self.vector(inst.ty, lanes.iter().copied()) })
    }

    /// Calls an intrinsic for each register of the result. Arguments of another size go to every call.
    fn call_by_chunks(&'l self, name: &str, ty: Type, arguments: &[Term<'l>]) -> Option<Term<'l>> {
        let chunk = self.types().chunk_of(self.types().chunk_type(ty)?.lane());
        let is_split = |argument: Term<'l>| {
            argument.ty.total_bits() == ty.total_bits() && self.types().chunk_type(argument.ty).is_some()
        };
        let chunks = (0..ty.lanes().div_ceil(chunk.lanes()) as usize).map(|index| {
            let parts = arguments
                .iter()
                .map(|&argument| if is_split(argument) { argument.chunks(false)[index] } else { argument });
            self.call_library(name, chunk, self.collect(parts))
        });
        Some(self.of_chunks(ty, chunks))
    }
}
