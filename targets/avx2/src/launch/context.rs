//! What each wave of a group keeps while the others run: its *context*. A group's contexts are an array on the stack.

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::{Access, Inst, Opcode, Type, Value};

use super::Wave;
use super::range::Launch;

/// Spares the accesses to a vector register from straddling cache lines.
const LEAST_ALIGN: u64 = 32;

pub struct Layout {
    size: u64,
    align: u64,
}

/// A place in each context.
#[derive(Clone, Copy)]
pub struct Field {
    offset: u64,
    ty: Type,
}

impl Layout {
    pub fn new() -> Self {
        Self { size: 0, align: LEAST_ALIGN }
    }

    fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.size.next_multiple_of(align);
        (self.size, self.align) = (offset + size, self.align.max(align));
        offset
    }

    pub fn add_field(&mut self, ty: Type) -> Field {
        Field { offset: self.reserve(ty.size(), ty.align()), ty }
    }

    /// Moves private memory into the context, and gives the addresses, which are computed at the cursor. The other
    /// version of the kernel keeps its uses of the slots.
    pub fn take_slots(&mut self, wave: &Wave, context: Term<'_>) -> Vec<Value> {
        let cursor = context.cursor;
        let mut addresses = Vec::new();
        for &slot in &wave.slots {
            let (size, align) = cursor.function().inst(slot).slot();
            addresses.push(context.offset(self.reserve(size, align)).value);
        }
        cursor.build(|function| {
            for user in wave.instructions(function) {
                for index in 0..function.operands(user).len() {
                    let operand = function.operand(user, index);
                    if function.opcode(operand) == Opcode::Alloca
                        && let Some(position) = wave.slots.iter().position(|&slot| slot == operand)
                    {
                        function.set_operand(user, index, addresses[position]);
                    }
                }
            }
        });
        addresses
    }

    pub fn allocate<'s>(self, launch: &Launch<'s>) -> Contexts<'s> {
        let (stride, waves) = (self.size.max(1).next_multiple_of(self.align), launch.most_waves());
        let first = waves.emit(Inst::alloca(stride, self.align), &[waves]);
        Contexts { first, bytes_per_lane: stride / u64::from(launch.lanes) }
    }
}

impl Field {
    pub fn load(self, context: Term<'_>) -> Term<'_> {
        context.offset(self.offset).load(self.ty, Access::aligned(1))
    }

    pub fn store<'s>(self, context: Term<'s>, value: Term<'s>) {
        context.offset(self.offset).store(value, Access::aligned(1));
    }
}

#[derive(Clone, Copy)]
pub struct Contexts<'s> {
    first: Term<'s>,
    bytes_per_lane: u64,
}

impl<'s> Contexts<'s> {
    /// The context of the wave whose first lane has this place among the group's lanes.
    pub fn of(self, place: Term<'s>) -> Term<'s> {
        self.first.offset(place * self.bytes_per_lane)
    }
}
