//! The objects in a stack frame, and where they go.

mod lifetimes;
mod protector;

use std::num::NonZeroU32;

pub use lifetimes::Marker;
pub use protector::{Exposure, Protector};

/// An object in the frame, numbered from 1.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Object(NonZeroU32);

impl Object {
    #[inline]
    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Copy)]
struct Entry {
    size: u64,
    align: u64,
    offset: u64,
    exposure: Exposure,
    /// The object whose place it takes: itself, unless they [share](Frame::share).
    host: u32,
}

/// From the stack pointer up: the outgoing arguments, the spill area, and then the objects by their [`Exposure`].
/// Among equals the smallest come first, so that as many as possible are within a short displacement.
#[derive(Default)]
pub struct Frame {
    objects: Vec<Entry>,
    order: Vec<u32>,
    /// The most bytes of arguments that any call passes on the stack.
    pub outgoing: u64,
    pub spill_offset: u64,
    /// The size of it all, and the strictest alignment in it.
    pub size: u64,
    pub align: u64,
}

impl Frame {
    pub fn start(&mut self) {
        self.objects.clear();
        self.outgoing = 0;
    }

    pub fn add(&mut self, size: u64, align: u64) -> Object {
        self.add_exposed(size, align, Exposure::None)
    }

    pub fn add_exposed(&mut self, size: u64, align: u64, exposure: Exposure) -> Object {
        // Distinct objects have distinct addresses.
        self.objects.push(Entry { size: size.max(1), align, offset: 0, exposure, host: self.objects.len() as u32 });
        Object(NonZeroU32::MIN.saturating_add(self.objects.len() as u32 - 1))
    }

    /// Sizes saturate, so that the target can refuse a frame that is too large.
    pub fn lay_out(&mut self, spill_bytes: u32, spill_align: u32) {
        self.align = spill_align.into();
        self.spill_offset = self.outgoing.next_multiple_of(self.align);
        self.size = self.spill_offset + u64::from(spill_bytes);
        self.order.clear();
        self.order
            .extend((0..).zip(&self.objects).filter(|(index, object)| object.host == *index).map(|(index, _)| index));
        self.order.sort_unstable_by_key(|&index| {
            let object = &self.objects[index as usize];
            (object.exposure, object.size, !index)
        });
        for &index in &self.order {
            let object = &mut self.objects[index as usize];
            object.offset = self.size.checked_next_multiple_of(object.align).unwrap_or(u64::MAX);
            self.size = object.offset.saturating_add(object.size);
            self.align = self.align.max(object.align);
        }
    }

    #[inline]
    pub fn offset(&self, object: Object) -> u64 {
        self.objects[self.objects[object.index()].host as usize].offset
    }
}
