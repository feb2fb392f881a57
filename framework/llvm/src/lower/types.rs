//! The limits on types.

use heddle_ir::limits::{MAX_VALUE_MEMBERS, MAX_VECTOR_SIZE};
use heddle_ir::shapes;
use heddle_plugin::Type;

use crate::error::{Result, refuse};

pub fn integer_type(bits: u64, at: usize) -> Result<Type> {
    match u32::try_from(bits) {
        Ok(bits @ 1..=Type::MAX_BITS) => Ok(Type::int(bits)),
        _ => refuse!(at, "an integer type has 1 to {} bits", Type::MAX_BITS),
    }
}

pub fn vector_type(lane: Type, lanes: u64, at: usize) -> Result<Type> {
    let Ok(lanes @ 1..=Type::MAX_LANES) = u32::try_from(lanes) else {
        refuse!(at, "a vector has 1 to {} lanes", Type::MAX_LANES);
    };
    if !lane.is_scalar() {
        refuse!(at, "a vector's lanes are integers, floats or pointers");
    }
    if lane.vector(lanes).store_size() > MAX_VECTOR_SIZE {
        refuse!(at, "a vector has at most {MAX_VECTOR_SIZE} bytes");
    }
    Ok(lane.vector(lanes))
}

/// An aggregate that is used as a value must be small enough to take apart.
pub fn check_value_type(ty: Type, at: usize) -> Result {
    if !shapes::fits_in_a_value(ty) {
        refuse!(at, "a value of this type has more than {MAX_VALUE_MEMBERS} members: keep it in memory");
    }
    Ok(())
}
