//! Bit casts between any two types of one size. Where no shorter way exists, they meet at the integer of that size.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Access, Type};

use crate::emit::Legalizer;
use crate::term::Term;
use crate::types::TypeAction;

impl<'l> Term<'l> {
    /// A vector register whose low bits are this scalar.
    pub fn into_chunk(self, chunk: Type) -> Self {
        let legalizer = self.legalizer;
        let lanes = match self.bits() {
            65.. => self.unsigned(Type::int(self.bits().next_multiple_of(64))).parts(),
            _ if self.ty.is_float() => self.parts(),
            33.. => self.unsigned(Type::I64).parts(),
            _ => self.unsigned(Type::I32).parts(),
        };
        let empty = legalizer.poison(self.types().chunk_of(lanes[0].ty));
        lanes.iter().zip(0..).fold(empty, |vector, (&lane, index)| vector.with_lane(index, lane)).bitcast(chunk)
    }

    /// The scalar in the low bits of a vector register.
    pub fn low_part(self, scalar: Type) -> Self {
        match scalar.bits() {
            65.. => {
                let (words, count) = (self.bitcast(self.types().chunk_of(Type::I64)), scalar.bits().div_ceil(64));
                self.legalizer.whole(Type::int(64 * count), (0..count).map(|index| words.lane(index))).unsigned(scalar)
            }
            _ if scalar.is_float() => self.bitcast(self.types().chunk_of(scalar)).lane(0),
            33.. => self.bitcast(self.types().chunk_of(Type::I64)).lane(0).unsigned(scalar),
            _ => self.bitcast(self.types().chunk_of(Type::I32)).lane(0).unsigned(scalar),
        }
    }
}

impl<'l> Legalizer<'l> {
    /// The integer with as many bits as a vector, or the refusal if there is none.
    pub fn packed_type(&'l self, ty: Type) -> Result<Type, Term<'l>> {
        if ty.total_bits() > Type::MAX_BITS - self.types().vector_bits {
            return Err(self.refuse(ty, format_args!("`{ty}` is too large to be taken as bits")));
        }
        Ok(Type::int(ty.total_bits()))
    }

    pub fn lower_bitcast(&'l self, value: Term<'l>, to: Type) -> Term<'l> {
        let from = value.ty;
        let is_small_scalar =
            |ty: Type| ty.is_scalar() && ty.bits() <= self.types().vector_bits && ty != Type::F80 && !ty.is_ptr();
        match (
            self.types().action(from),
            self.types().action(to),
            self.types().chunk_type(from),
            self.types().chunk_type(to),
        ) {
            (TypeAction::Soften(_), ..) => value.parts()[0].bitcast(to),
            (_, TypeAction::Soften(carrier), ..) => self.whole(to, [value.bitcast(carrier)]),
            (.., Some(_), Some(chunk)) => self.whole(to, value.parts().iter().map(|part| part.bitcast(chunk))),
            (.., Some(_), _) if is_small_scalar(to) => value.parts()[0].low_part(to),
            (.., Some(chunk)) if is_small_scalar(from) => self.whole(to, [value.into_chunk(chunk)]),
            _ if from.lanes() == to.lanes() && from.is_vector() && to.is_vector() => {
                self.vector(to, value.lanes().map(|lane| lane.bitcast(to.lane())))
            }
            _ if from == Type::F80 || to == Type::F80 => {
                let (memory, access) = (self.temporary(Type::F80), Access::aligned(Type::F80.align()));
                memory.store(value, access);
                memory.load(to, access)
            }
            _ => match self.packed_type(from) {
                Ok(packed) => self.unpack_bits(self.pack_bits(value, packed), to),
                Err(_) => self.poison(to),
            },
        }
    }

    fn pack_bits(&'l self, value: Term<'l>, packed: Type) -> Term<'l> {
        match value.action() {
            _ if value.ty.is_scalar() => value.to_int(),
            TypeAction::Mask | TypeAction::Scalarize => {
                let shifted =
                    value.lanes().zip(0..).map(|(lane, at)| lane.to_int().unsigned(packed) << (at * lane.bits()));
                shifted.reduce(|low, high| low | high).expect("a vector has lanes")
            }
            _ => {
                let limbs = self.collect(
                    value
                        .chunks(false)
                        .iter()
                        .flat_map(|chunk| chunk.bitcast(self.types().chunk_of(Type::I64)).lanes()),
                );
                self.whole(Type::int(64 * limbs.len() as u32), limbs.iter().copied()).unsigned(packed)
            }
        }
    }

    fn unpack_bits(&'l self, bits: Term<'l>, to: Type) -> Term<'l> {
        let piece = |index: u32, width: u32| (bits >> (index * width)).unsigned(Type::int(width));
        match self.types().chunk_type(to) {
            _ if to.is_scalar() => bits.reinterpret(to),
            Some(chunk) => {
                let (size, chunk) = (self.types().vector_bits, self.types().chunk_of(chunk.lane()));
                self.of_chunks(to, (0..bits.bits().div_ceil(size)).map(|index| piece(index, size).into_chunk(chunk)))
            }
            None if to.bits() == 1
                && let Some(mask) = self.mask_of_bits(bits) =>
            {
                mask
            }
            None => self.vector(to, (0..to.lanes()).map(|index| piece(index, to.bits()).reinterpret(to))),
        }
    }
}
