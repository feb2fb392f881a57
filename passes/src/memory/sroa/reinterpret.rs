//! Reading a value's bytes as another type, as a store and a load would. Memory is little-endian.

use heddle_plugin::{Builder, Inst, Opcode, Type, Value};

/// The widest value that is taken apart, or put together, as one integer.
const MAX_BITS: u32 = 128;

/// Whether every bit of the type's bytes is a bit of its value, and cheap casts lead to an integer and back.
pub fn is_plain_bytes(ty: Type) -> bool {
    has_plain_lanes(ty) && ty.total_bits() <= MAX_BITS
}

fn has_plain_lanes(ty: Type) -> bool {
    let lane = ty.lane();
    let is_number = lane.is_int() || (lane.is_float() && lane != Type::F80);
    (is_number || ty == Type::PTR) && ty.bits().is_multiple_of(8)
}

/// Whether it would be plain bytes, but is too wide to go through an integer.
pub fn is_wide_vector(ty: Type) -> bool {
    ty.is_vector() && ty.total_bits() > MAX_BITS && has_plain_lanes(ty)
}

/// Whether `part` is one of the equal words or vectors that a wide vector divides into.
pub fn divides_wide_vector(whole: Type, offset: u64, part: Type) -> bool {
    is_wide_vector(whole)
        && has_plain_lanes(part)
        && part.bits() <= 64
        && whole.total_bits().is_multiple_of(part.total_bits())
        && offset.is_multiple_of(part.store_size())
}

fn cut_wide_vector(builder: &mut Builder<'_, '_>, whole: Value, offset: u64, ty: Type) -> Value {
    let lane = if ty.is_ptr() { integer_like(ty) } else { ty.lane() };
    let (count, first) = (builder.ty(whole).total_bits() / lane.bits(), offset / lane.store_size());
    let lanes = builder.cast(Opcode::Bitcast, whole, lane.vector(count));
    if !ty.is_vector() {
        let word = builder.extract(lanes, first);
        return reinterpret(builder, word, 0, ty);
    }
    if ty.lanes() == count {
        return lanes;
    }
    let mut mask = builder.list();
    mask.extend((first..).take(ty.lanes() as usize).map(|index| builder.bits(Type::I32, index)));
    let (mask, unused) = (builder.composite(ty.with_lane(Type::I32), &mask), builder.poison(lane.vector(count)));
    builder.insert(Inst::new(Opcode::Shuffle, ty), &[lanes, unused, mask])
}

fn integer_like(ty: Type) -> Type {
    Type::int(ty.total_bits())
}

fn to_integer(builder: &mut Builder<'_, '_>, value: Value) -> Value {
    let ty = builder.ty(value);
    builder.cast(if ty.is_ptr() { Opcode::PtrToInt } else { Opcode::Bitcast }, value, integer_like(ty))
}

fn from_integer(builder: &mut Builder<'_, '_>, bits: Value, ty: Type) -> Value {
    let bits = builder.resize(Opcode::ZExt, bits, integer_like(ty));
    builder.cast(if ty.is_ptr() { Opcode::IntToPtr } else { Opcode::Bitcast }, bits, ty)
}

/// What a load of `ty` reads, `offset` bytes into a stored `value`. The types are equal, or integers or plain bytes,
/// or [part of a wide vector](divides_wide_vector).
pub fn reinterpret(builder: &mut Builder<'_, '_>, value: Value, offset: u64, ty: Type) -> Value {
    let from = builder.ty(value);
    if from == ty {
        return value;
    }
    if is_wide_vector(from) {
        return cut_wide_vector(builder, value, offset, ty);
    }
    let lane_size = from.lane().store_size();
    if from.is_vector() && ty.store_size() == lane_size && offset.is_multiple_of(lane_size) {
        let lane = builder.extract(value, offset / lane_size);
        return reinterpret(builder, lane, 0, ty);
    }
    if from.total_bits() == ty.total_bits() && !from.is_ptr() && !ty.is_ptr() {
        return builder.cast(Opcode::Bitcast, value, ty);
    }
    let mut bits = to_integer(builder, value);
    if offset != 0 {
        let whole_bytes = builder.resize(Opcode::ZExt, bits, Type::int(8 * from.store_size() as u32));
        bits = builder.binary_int(Opcode::LShr, whole_bytes, 8 * offset as i64);
    }
    from_integer(builder, bits, ty)
}

/// What a load of `ty` reads from `parts`, which lie end to end and fill it.
pub fn concatenate(builder: &mut Builder<'_, '_>, parts: &[Value], ty: Type) -> Value {
    if let [whole] = *parts {
        return reinterpret(builder, whole, 0, ty);
    }
    if ty.is_vector() && parts.iter().all(|&part| builder.ty(part).total_bits() == ty.bits()) {
        let mut lanes = builder.list();
        lanes.extend(parts.iter().map(|&part| reinterpret(builder, part, 0, ty.lane())));
        return builder.assemble(ty, &lanes);
    }
    let wide = Type::int(8 * ty.store_size() as u32);
    let mut shift = i64::from(builder.ty(parts[0]).total_bits());
    let mut whole = reinterpret(builder, parts[0], 0, integer_like(builder.ty(parts[0])));
    whole = builder.cast(Opcode::ZExt, whole, wide);
    for &part in &parts[1..] {
        let bits = to_integer(builder, part);
        let bits = builder.cast(Opcode::ZExt, bits, wide);
        let bits = builder.binary_int(Opcode::Shl, bits, shift);
        whole = builder.binary(Opcode::Or, whole, bits);
        shift += i64::from(builder.ty(part).total_bits());
    }
    from_integer(builder, whole, ty)
}

/// What a load of `ty` reads from memory that is filled with `byte`.
pub fn repeat_byte(builder: &mut Builder<'_, '_>, byte: Value, ty: Type) -> Value {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let wide = integer_like(ty);
    let bits = match builder.const_bits(byte) {
        Some(0) => return builder.zero(ty),
        Some(byte) if ty.is_scalar() && !ty.is_ptr() => return builder.words(ty, &[byte * ONES; 2]),
        _ => {
            let (byte, ones) = (builder.cast(Opcode::ZExt, byte, wide), builder.words(wide, &[ONES; 2]));
            builder.binary(Opcode::Mul, byte, ones)
        }
    };
    from_integer(builder, bits, ty)
}
