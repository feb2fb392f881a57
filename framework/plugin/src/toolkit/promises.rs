//! What the front end promises of values: ranges, and pointers that are not null.
//!
//! A load carries its promise in its [tag](crate::AliasTag::range), and an argument or a call's result in its
//! [`Param`]. Any other value needs an [`Assume`](Opcode::Assume) beside it. A pointer that is not null has the range
//! of all addresses but zero.

use super::fold::Int;
use super::{Interval, has_known_bits};
use crate::{Flags, Function, Inst, Opcode, Param, ParamFlags, Type, Value};

/// The numbers that a load, an argument or a call's result is promised to be among, unless it is poison.
#[inline]
pub fn range_of(function: &Function<'_>, value: Value) -> Option<Interval> {
    let inst = function.inst(value);
    match inst.opcode {
        _ if inst.ty == Type::PTR => function.is_promised_non_null(value).then(non_null),
        Opcode::Load => range_of_load(inst),
        _ => function.param_of(value)?.range(),
    }
}

/// [`range_of`] for a `Load`.
#[inline]
pub fn range_of_load(load: Inst) -> Option<Interval> {
    let (first, last) =
        (load.flags.contains(Flags::IN_RANGE) && has_ranges(load.ty)).then(|| load.access().alias.range())??;
    Some(Interval { first: Int::new(load.ty, first as u64), last: Int::new(load.ty, last) })
}

/// Whether values of this type can be promised a range.
#[inline]
pub fn has_ranges(ty: Type) -> bool {
    has_known_bits(ty) || ty == Type::PTR
}

/// The range of a pointer that is not null.
pub fn non_null() -> Interval {
    Interval { first: Int::new(Type::PTR, 1), last: Int::ones(Type::PTR) }
}

/// The same load, promised to give one of these numbers. `None` if they start further than 2<sup>31</sup>
/// from zero.
pub fn load_in_range(load: Inst, range: Interval) -> Option<Inst> {
    let mut access = load.access();
    access.alias = access.alias.with_range(range.first.signed().try_into().ok()?, range.last.bits);
    Some(load.with_access(access).with_flags(load.flags | Flags::IN_RANGE))
}

impl Param {
    /// The numbers that an integer is promised to be among.
    #[inline]
    pub fn range(self) -> Option<Interval> {
        if !self.flags.contains(ParamFlags::RANGE) || !has_known_bits(self.ty) {
            return None;
        }
        let span = match self.align {
            short if self.ty.bits() <= 32 || short >> 31 == 0 => short.into(),
            long => (u64::from(long) << 33 | u64::MAX >> 31).min(self.ty.mask() - 1),
        };
        let first = Int::new(self.ty, self.size as i32 as u64);
        Some(Interval { first, last: first + span })
    }

    /// Promises a range. One of more than 2<sup>31</sup> numbers is rounded up, and one that starts further than that
    /// from zero is dropped.
    pub fn set_range(&mut self, range: Interval) {
        let (Ok(first), false) = (i32::try_from(range.first.signed()), range.is_full()) else { return };
        let span = range.span().bits;
        self.flags |= ParamFlags::RANGE;
        self.size = first as u32;
        self.align = if range.first.width() <= 32 || span >> 31 == 0 { span } else { 1 << 31 | span >> 33 } as u32;
    }
}
