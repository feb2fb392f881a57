//! Loads, stores, atomic operations, copies and private memory.

use std::fmt::Write;

use heddle_plugin::{AtomicOp, AtomicOrdering, Effects, Opcode, Type, Value};

use super::{Writer, put};
use crate::module::Space;

/// The most bytes that one load or store moves.
const MAX_VECTOR_BYTES: u64 = 16;
/// How many instructions apart the accesses to one vector may stand.
const MAX_DISTANCE: usize = 64;

impl Writer<'_, '_> {
    pub(super) fn memory(&mut self, value: Value) -> Option<()> {
        let inst = self.function.inst(value);
        if inst.opcode == Opcode::Alloca {
            return self.private_object(value);
        }
        // Without these, an access orders nothing but those to its own address.
        let is_fenced = inst.access().ordering.to_raw() > AtomicOrdering::Monotonic.to_raw();
        if is_fenced && inst.opcode != Opcode::Fence {
            put!(self, "membar.gl");
        }
        match inst.opcode {
            Opcode::Fence => {}
            Opcode::Load | Opcode::Store if self.is_joined[value] => {}
            Opcode::Load => self.load(value),
            Opcode::Store => self.store(value),
            Opcode::AtomicRmw | Opcode::CmpXchg => self.atomic(value)?,
            _ => self.copy(value),
        }
        if is_fenced {
            put!(self, "membar.gl");
        }
        Some(())
    }

    fn private_object(&mut self, slot: Value) -> Option<()> {
        let ((size, align), name) = (self.function.inst(slot).slot(), format!("$private{}", slot.index()));
        _ = writeln!(self.declarations, "\t.local .align {align} .b8 {name}[{}];", size.max(1));
        self.function.is_static_slot(slot).then(|| put!(self, "cvta.local.u64 {}, {name}", self.register(slot)))
    }

    fn space(&self, pointer: Value) -> Space {
        Space::of(self.function.ty(pointer).address_space())
    }

    pub(super) fn cast_address(&mut self, cast: Value) -> Option<()> {
        let pointer = self.function.operand(cast, 0);
        let (from, to) = (self.register(pointer), self.register(cast));
        match (self.space(pointer).suffix(), self.space(cast).suffix()) {
            (old, new) if old == new => put!(self, "mov.b64 {to}, {from}"),
            (old, "") => put!(self, "cvta{old}.u64 {to}, {from}"),
            ("", new) => put!(self, "cvta.to{new}.u64 {to}, {from}"),
            _ => return None,
        }
        Some(())
    }

    /// The address that an instruction accesses, as a pointer and a constant offset.
    fn place(&self, access: Value) -> (Value, i32) {
        let (function, pointer) = (self.function, self.function.operand(access, 0));
        match function.operands(pointer) {
            &[base, index] if function.opcode(pointer) == Opcode::PtrAdd && function.inst(pointer).imm == 1 => {
                let offset = function.const_signed(index).and_then(|offset| i32::try_from(offset).ok());
                offset.map_or((pointer, 0), |offset| (base, offset))
            }
            _ => (pointer, 0),
        }
    }

    fn address(&mut self, access: Value) -> String {
        match self.place(access) {
            (base, 0) => format!("[{}]", self.register(base)),
            (base, offset) => format!("[{}+{offset}]", self.register(base)),
        }
    }

    fn accessed_type(&self, access: Value) -> Type {
        self.function.ty(self.function.operands(access).get(1).copied().unwrap_or(access))
    }

    /// Everything after `ld` or `st`, for so many elements.
    fn modifiers(&self, access: Value, count: usize) -> String {
        let (inst, space) = (self.function.inst(access), self.space(self.function.operand(access, 0)));
        let (before, after) = match inst.opcode {
            _ if !inst.is_plain_access() => (".volatile", ""),
            Opcode::Load if space == Space::Constant => ("", ".nc"),
            _ => ("", ""),
        };
        let vector = if count > 1 { format!(".v{count}") } else { String::new() };
        format!("{before}{}{after}{vector}.u{}", space.suffix(), 8 * self.accessed_type(access).size())
    }

    /// The accesses, from this one on, to the elements of the aligned vector that starts where it does. Nothing between
    /// them could tell if they were done all at once.
    fn vector_from(&self, first: Value) -> Vec<Option<Value>> {
        let (function, inst, size) = (self.function, self.function.inst(first), self.accessed_type(first).size());
        let (base, start) = self.place(first);
        if size < 4 || !inst.is_plain_access() {
            return vec![Some(first)];
        }
        let mut elements = vec![None; (inst.access().align().clamp(size, MAX_VECTOR_BYTES) / size) as usize];
        for other in std::iter::successors(Some(first), |&at| function.next(at)).take(MAX_DISTANCE) {
            let is_alike = function.opcode(other) == inst.opcode && function.inst(other).is_plain_access();
            let is_element = |index: usize| {
                let (other_base, offset) = self.place(other);
                (other_base, i64::from(offset) - i64::from(start)) == (base, index as i64 * size as i64)
                    && self.accessed_type(other).size() == size
            };
            match (0..elements.len()).find(|&index| is_alike && is_element(index) && elements[index].is_none()) {
                Some(index) if !self.is_joined[other] => elements[index] = Some(other),
                _ if function.effects(other) == Effects::NONE || is_alike && inst.opcode == Opcode::Load => {}
                _ => break,
            }
        }
        elements
    }

    /// An aligned vector lies in one page, so elements that nothing wants may be read too.
    fn load(&mut self, load: Value) {
        let (ty, mut elements) = (self.function.ty(load), self.vector_from(load));
        elements.truncate(elements.iter().rposition(Option::is_some).map_or(1, |last| (last + 1).next_power_of_two()));
        elements.iter().flatten().for_each(|&element| self.is_joined[element] = true);
        let register = |element: &Option<Value>| match element {
            Some(element) if ty != Type::I1 => self.register(*element),
            _ => self.temporary(Type::int(ty.bits().max(32))),
        };
        let registers: Vec<_> = elements.iter().map(register).collect();
        put!(self, "ld{} {}, {}", self.modifiers(load, registers.len()), braced(&registers), self.address(load));
        if ty == Type::I1 {
            self.narrow(load, registers[0]);
        }
    }

    /// A vector's elements wait for the last of them, since only then are all their values known.
    fn store(&mut self, store: Value) {
        if self.waiting_stores.is_empty() {
            let mut elements: Vec<Value> = self.vector_from(store).into_iter().map_while(|element| element).collect();
            elements.truncate(1 << elements.len().ilog2());
            self.waiting_stores = elements;
        }
        let stores = if self.waiting_stores.contains(&store) {
            self.is_joined[store] = true;
            if !self.waiting_stores.iter().all(|&element| self.is_joined[element]) {
                return;
            }
            std::mem::take(&mut self.waiting_stores)
        } else {
            vec![store]
        };
        let registers: Vec<_> = stores.iter().map(|&it| self.extended(self.function.operand(it, 1), false)).collect();
        put!(self, "st{} {}, {}", self.modifiers(store, stores.len()), self.address(stores[0]), braced(&registers));
    }
}

fn braced(registers: &[super::Register]) -> String {
    let list = registers.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    if registers.len() == 1 { list } else { format!("{{{list}}}") }
}

impl Writer<'_, '_> {
    fn atomic(&mut self, value: Value) -> Option<()> {
        let (function, inst) = (self.function, self.function.inst(value));
        let bits = Some(self.accessed_type(value).bits()).filter(|&bits| bits >= 32)?;
        let mut operands: Vec<_> =
            function.operands(value)[1..].iter().map(|&operand| self.register(operand)).collect();
        let (name, kind) = match inst.access().op {
            _ if inst.opcode == Opcode::CmpXchg => ("cas", 'b'),
            AtomicOp::Xchg => ("exch", 'b'),
            op @ (AtomicOp::And | AtomicOp::Or | AtomicOp::Xor) => (op.name(), 'b'),
            op @ (AtomicOp::Min | AtomicOp::Max) => (op.name(), 's'),
            op @ (AtomicOp::UMin | AtomicOp::UMax) => (&op.name()[1..], 'u'),
            AtomicOp::Add => ("add", 'u'),
            AtomicOp::Sub => {
                let negated = self.temporary(inst.ty);
                put!(self, "neg.s{bits} {negated}, {}", std::mem::replace(&mut operands[0], negated));
                ("add", 'u')
            }
            _ => return None,
        };
        let operands: Vec<String> = operands.iter().map(ToString::to_string).collect();
        let space = self.space(function.operand(value, 0)).suffix();
        put!(
            self,
            "atom{space}.{name}.{kind}{bits} {}, {}, {}",
            self.register(value),
            self.address(value),
            operands.join(", ")
        );
        Some(())
    }

    /// A loop over words or bytes. A move that may overwrite what it has yet to read runs backwards.
    fn copy(&mut self, value: Value) {
        let (inst, [to, from, length]) = (self.function.inst(value), self.function.operand_array(value));
        let is_in_words = inst.opcode != Opcode::MemSet
            && inst.access().align() >= 4
            && self.function.const_bits(length).is_some_and(|length| length % 4 == 0);
        let size = if is_in_words { 4 } else { 1 };
        let (spaces, [to, from, length]) =
            ([to, from].map(|it| self.space(it).suffix()), [to, from, length].map(|it| self.register(it)));
        let [done, offset, address] = [Type::I64; 3].map(|ty| self.temporary(ty));
        let (test, piece, label) =
            (self.temporary(Type::I1), self.temporary(Type::I32), format!("$copy{}", value.index()));
        put!(self, "mov.b64 {done}, 0");
        self.label(&label);
        put!(self, "setp.ge.u64 {test}, {done}, {length}");
        put!(self, "@{test} bra {label}_end");
        put!(self, "mov.b64 {offset}, {done}");
        put!(self, "add.s64 {done}, {done}, {size}");
        if inst.opcode == Opcode::MemMove {
            put!(self, "setp.gt.u64 {test}, {to}, {from}");
            put!(self, "@{test} sub.s64 {offset}, {length}, {done}");
        }
        if inst.opcode == Opcode::MemSet {
            put!(self, "mov.b32 {piece}, {from}");
        } else {
            put!(self, "add.s64 {address}, {from}, {offset}");
            put!(self, "ld{}.u{} {piece}, [{address}]", spaces[1], 8 * size);
        }
        put!(self, "add.s64 {address}, {to}, {offset}");
        put!(self, "st{}.u{} [{address}], {piece}", spaces[0], 8 * size);
        put!(self, "bra {label}");
        self.label(&format!("{label}_end"));
    }
}
