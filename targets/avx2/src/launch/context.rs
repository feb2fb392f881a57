//! What each wave of a group keeps while the others run: its *context*. A group's contexts are an array on the stack.

use heddle_plugin::expression::{Cursor, Expression, Term};
use heddle_plugin::{Access, Inst, IntPredicate, Type, Value};

use super::range::{Group, Launch};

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

    /// Moves private memory into the context, and gives the addresses, which are computed at the cursor.
    pub fn take_slots(&mut self, slots: &[Value], context: Term<'_>) -> Vec<Value> {
        let mut addresses = Vec::new();
        for &slot in slots {
            let (size, align) = context.cursor.function().inst(slot).slot();
            let address = context.offset(self.reserve(size, align)).value;
            context.cursor.build(|function| function.replace(slot, address));
            addresses.push(address);
        }
        addresses
    }

    pub fn allocate<'s>(self, cursor: Cursor<'s>, launch: &Launch<'_, 's>) -> Contexts<'s> {
        let (stride, waves) = (self.size.max(1).next_multiple_of(self.align), launch.most_waves());
        let next = cursor.make(|function| function.add_slot(8, 8));
        Contexts { first: waves.emit(Inst::alloca(stride, self.align), &[waves]), stride, next }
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
    stride: u64,
    /// A slot with the address of the next wave's context.
    next: Term<'s>,
}

impl<'s> Contexts<'s> {
    /// Loops over a group's waves with their ids and their contexts. Gives the end of the contexts that it has.
    pub fn for_each_wave(self, group: &Group<'_, 's>, body: impl FnOnce(Term<'s>)) -> Term<'s> {
        let access = Access::aligned(8);
        self.next.store(self.first, access);
        group.for_each_wave(|| {
            let context = self.next.load(Type::PTR, access);
            self.next.store(context.offset(self.stride), access);
            body(context);
        });
        self.next.load(Type::PTR, access)
    }

    /// Loops over the same waves again. That is one plain loop, since their ids are in their contexts by now.
    pub fn for_each(self, end: Term<'s>, body: impl FnOnce(Term<'s>)) {
        end.cursor.repeat([self.first], |[context]| {
            body(context);
            let next = context.offset(self.stride);
            ([next], next.icmp(IntPredicate::Ne, end))
        });
    }
}
