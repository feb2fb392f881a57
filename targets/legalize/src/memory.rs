//! Loads and stores of any type, and `va_arg`. An access touches exactly the bytes of its type, piece by piece.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Access, AtomicOrdering, Flags, Inst, Opcode, Type};

use crate::emit::Legalizer;
use crate::term::Term;
use crate::types::{LegalTypes, TypeAction};

impl<'l> Term<'l> {
    pub fn load(self, ty: Type, access: Access) -> Self {
        Place { address: self, access, flags: Flags::NONE }.load(0, ty)
    }

    pub fn store(self, value: Self, access: Access) {
        Place { address: self, access, flags: Flags::NONE }.store(0, value);
    }
}

/// What is accessed, and how.
#[derive(Clone, Copy)]
struct Place<'l> {
    address: Term<'l>,
    access: Access,
    flags: Flags,
}

/// The offset and type of each access that covers `bytes` bytes from `start`, widest first.
fn pieces(start: u64, bytes: u64) -> impl Iterator<Item = (u64, Type)> {
    let sizes = [8, 4, 2, 1].into_iter().filter(move |size| bytes & size != 0);
    sizes.map(move |size| (start + (bytes & !(2 * size - 1)), Type::int(8 * size as u32)))
}

/// The scalar that covers what chunk `index` holds of a vector, unless it is full. As a float it goes straight between
/// memory and a vector register.
fn partial_chunk(ty: Type, chunk: Type, index: u64) -> Option<Type> {
    match ty.total_bits() - chunk.total_bits() * index as u32 {
        bits if bits >= chunk.total_bits() => None,
        64 => Some(Type::F64),
        32 => Some(Type::F32),
        bits => Some(Type::int(bits)),
    }
}

impl<'l> Place<'l> {
    fn types(self) -> LegalTypes {
        self.address.types()
    }

    fn operation(self, opcode: Opcode, ty: Type, offset: u64) -> Inst {
        Inst::new(opcode, ty).with_flags(self.flags).with_access(self.access.at_offset(offset))
    }

    fn load(self, offset: u64, ty: Type) -> Term<'l> {
        self.address.legalizer.emit(self.operation(Opcode::Load, ty, offset), &[self.address.offset(offset)])
    }

    fn store(self, offset: u64, value: Term<'l>) {
        let inst = self.operation(Opcode::Store, Type::VOID, offset);
        self.address.legalizer.emit(inst, &[self.address.offset(offset), value]);
    }

    fn load_parts(self, ty: Type) -> Term<'l> {
        let legalizer = self.address.legalizer;
        let each = |load: &dyn Fn(Type, u64) -> Term<'l>| {
            legalizer.whole(ty, self.types().part_types(ty).zip(0..).map(|(part, index)| load(part, index)))
        };
        match self.types().action(ty) {
            TypeAction::Aggregate => each(&|part, index| self.load(ty.member_offset(index), part)),
            TypeAction::Promote(container) => {
                let word = if container.bits() > 64 { Type::I64 } else { container };
                let words = (0..ty.store_size()).step_by(8).map(|start| {
                    pieces(start, (ty.store_size() - start).min(8)).fold(legalizer.int(word, 0), |low, (at, piece)| {
                        low | self.load(at, piece).unsigned(word) << (8 * (at - start))
                    })
                });
                let loaded = legalizer.whole(container, words);
                if ty.bits().is_multiple_of(8) { legalizer.whole(ty, [loaded]) } else { loaded.unsigned(ty) }
            }
            TypeAction::Split(_) => each(&|chunk, index| match partial_chunk(ty, chunk, index) {
                Some(scalar) => self.load(index * chunk.size(), scalar).into_chunk(chunk),
                None => self.load(index * chunk.size(), chunk),
            }),
            // Lanes are packed bit to bit.
            TypeAction::Mask | TypeAction::Scalarize if !ty.bits().is_multiple_of(8) => {
                legalizer.packed_type(ty).map_or_else(|refused| refused, |packed| self.load(0, packed).bitcast(ty))
            }
            _ => each(&|part, index| self.load(index * part.store_size(), part)),
        }
    }

    fn store_parts(self, value: Term<'l>) {
        let (legalizer, ty) = (value.legalizer, value.ty);
        let parts = || value.parts().iter().copied().zip(0..);
        match self.types().action(ty) {
            _ if value.is_undefined() => {}
            TypeAction::Aggregate if value.opcode() == Some(Opcode::Zero) => {
                let operands = [self.address, legalizer.int(Type::I8, 0), legalizer.int(Type::I64, ty.size() as i64)];
                legalizer.emit(self.operation(Opcode::MemSet, Type::VOID, 0), &operands);
            }
            TypeAction::Aggregate => parts().for_each(|(part, index)| self.store(ty.member_offset(index), part)),
            TypeAction::Promote(_) => {
                for (&word, start) in value.parts()[0].parts().iter().zip((0..).step_by(8)) {
                    for (at, piece) in pieces(start, (ty.store_size() - start).min(8)) {
                        self.store(at, (word >> (8 * (at - start))).unsigned(piece));
                    }
                }
            }
            TypeAction::Split(chunk) => parts().for_each(|(part, index)| {
                self.store(
                    index * chunk.size(),
                    partial_chunk(ty, chunk, index).map_or(part, |scalar| part.low_part(scalar)),
                );
            }),
            TypeAction::Mask | TypeAction::Scalarize if !ty.bits().is_multiple_of(8) => {
                if let Ok(packed) = legalizer.packed_type(ty) {
                    self.store(0, value.bitcast(packed));
                }
            }
            _ => parts().for_each(|(part, index)| self.store(index * part.ty.store_size(), part)),
        }
    }
}

impl<'l> Legalizer<'l> {
    pub fn lower_memory(&'l self, inst: Inst, operands: &[Term<'l>]) -> Term<'l> {
        if inst.opcode == Opcode::VaArg {
            return self.lower_va_arg(operands[0], inst.ty);
        }
        let place = Place { address: operands[0], access: inst.access(), flags: inst.flags };
        match inst.opcode {
            _ if place.access.ordering != AtomicOrdering::NotAtomic => {
                self.lower_atomic(inst, operands[0], &operands[1..])
            }
            Opcode::Load => place.load_parts(inst.ty),
            _ => {
                place.store_parts(operands[1]);
                self.nothing()
            }
        }
    }

    fn lower_va_arg(&'l self, list: Term<'l>, ty: Type) -> Term<'l> {
        match self.edit(|function| self.target.next_variadic(&mut function.before(self.cursor.point()), list.value, ty))
        {
            Some(address) => self.term(address).load(ty, Access::aligned(8)),
            None => self.refuse(ty, format_args!("`va_arg` of `{ty}` is not supported for this target")),
        }
    }
}
