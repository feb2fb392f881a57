//! Which functions get a canary, and which of their slots stand next to it. The rules are LLVM's.

use heddle_plugin::{Flags, Function, Opcode, Value};

/// How likely a write is to run past the end of an object. The likelier stand higher in the frame, so that an overflow
/// meets the canary before it meets anything else that it could do harm with.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Exposure {
    None,
    AddressTaken,
    SmallArray,
    LargeArray,
    Canary,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Level {
    Off,
    /// Character buffers, and allocations of varying size.
    Basic,
    /// Also any array, and any variable whose address is taken.
    Strong,
    Required,
}

#[derive(Clone, Copy, Debug)]
pub struct Protector {
    level: Level,
    /// The smallest array that counts as large.
    pub buffer_size: u64,
}

impl Protector {
    pub const NONE: Self = Self { level: Level::Off, buffer_size: 8 };

    /// Takes in the attribute `ssp`, `sspstrong` or `sspreq`.
    pub fn raise_to(&mut self, attribute: &str) {
        self.level = self.level.max(match attribute {
            "ssp" => Level::Basic,
            "sspstrong" => Level::Strong,
            _ => Level::Required,
        });
    }

    pub fn needs_canary(self, function: &Function<'_>) -> bool {
        if matches!(self.level, Level::Off | Level::Required) {
            return self.level == Level::Required;
        }
        let is_slot = |&value: &Value| function.opcode(value) == Opcode::Alloca && function.block_of(value).is_some();
        let mut slots = (0..function.value_limit()).map(Value::new).filter(is_slot);
        slots.any(|slot| !function.is_static_slot(slot) || self.exposure(function, slot) != Exposure::None)
    }

    #[inline]
    pub fn exposure(self, function: &Function<'_>, slot: Value) -> Exposure {
        if self.level == Level::Off { Exposure::None } else { self.classify(function, slot) }
    }

    /// Memory has no types, so a slot is a buffer unless the front end has promised otherwise.
    fn classify(self, function: &Function<'_>, slot: Value) -> Exposure {
        let (flags, is_large) = (function.flags(slot), function.inst(slot).slot().0 >= self.buffer_size);
        if is_large && !flags.contains(Flags::NO_BUFFER) {
            Exposure::LargeArray
        } else if self.level == Level::Basic {
            Exposure::None
        } else if !flags.contains(Flags::NO_ARRAY) {
            if is_large { Exposure::LargeArray } else { Exposure::SmallArray }
        } else if is_address_taken(function, slot) {
            Exposure::AddressTaken
        } else {
            Exposure::None
        }
    }
}

/// Whether the slot's address serves for anything but loads and stores that are known to stay inside it.
fn is_address_taken(function: &Function<'_>, slot: Value) -> bool {
    // Each pointer into the slot, with the bytes that lie beyond it.
    let mut pointers = function.collect([(slot, function.inst(slot).slot().0)]);
    while let Some((pointer, room)) = pointers.pop() {
        for used in function.uses(pointer) {
            let (user, inst) = (used.user, function.inst(used.user));
            let stays_inside = match inst.opcode {
                _ if used.index != 0 => false,
                Opcode::LifetimeStart | Opcode::LifetimeEnd => true,
                Opcode::Load => inst.ty.store_size() <= room,
                Opcode::Store => function.ty(function.operand(user, 1)).store_size() <= room,
                Opcode::PtrAdd => {
                    let index = function.const_bits(function.operand(user, 1));
                    let rest = index.and_then(|index| room.checked_sub(index.checked_mul(inst.imm)?));
                    pointers.extend(rest.map(|rest| (user, rest)));
                    rest.is_some()
                }
                _ => false,
            };
            if !stays_inside {
                return true;
            }
        }
    }
    false
}
