//! Whether a type, a record or a symbol is what its use takes it for.
//!
//! A record does not say what it is, and the SDK reads it without checking. Those that the SDK makes are right. Those
//! of a saved module, or of a plugin in C, may hold anything.

use heddle_plugin::abi::Record;
use heddle_plugin::{
    AliasTag, Linkage, Param, ParamFlags, Scope, Signature, SymbolInfo, SymbolKind, ThreadLocalModel, Type, TypeKind,
    Visibility, scalar_constant,
};

use crate::limits::{MAX_INITIALIZED_SIZE, MAX_NESTING, MAX_OBJECT_SIZE, MAX_VALUE_MEMBERS, MAX_VECTOR_SIZE};
use crate::records::{Shape, has_shape};
use crate::{Data, Definition, SymbolData};

/// Whether it is `void`, or a type within the limits that a value can have.
#[inline]
pub fn is_type(ty: Type) -> bool {
    is_type_within(ty, MAX_NESTING + 1)
}

#[inline]
fn is_type_within(ty: Type, depth_left: u32) -> bool {
    const FLOATS: [Type; 6] = [Type::F16, Type::BF16, Type::F32, Type::F64, Type::F80, Type::F128];
    let is_known = match ty.kind() {
        TypeKind::Struct | TypeKind::Array => return depth_left > 0 && is_aggregate(ty, depth_left - 1),
        TypeKind::Int => ty.bits() != 0,
        TypeKind::Ptr => true,
        _ => ty.is_void() || FLOATS.contains(&ty.lane()),
    };
    is_known && ty.store_size() <= MAX_VECTOR_SIZE
}

fn is_aggregate(ty: Type, depth_left: u32) -> bool {
    const LEAST_WORDS: usize = 6;
    let shape = if ty.kind() == TypeKind::Struct { Shape::Struct } else { Shape::Array };
    has_shape(ty.record(), shape, |members, data| {
        let is_member = |&member: &Type| !member.is_void() && is_type_within(member, depth_left);
        let is_laid_out_right = || match (shape, members) {
            (Shape::Struct, fields) => ty == Type::structure(fields, ty.is_packed()),
            (_, [element]) => ty == element.array(ty.member_count()),
            _ => false,
        };
        data.len() >= LEAST_WORDS && members.iter().all(is_member) && is_laid_out_right() && fits_in_a_value(ty)
    })
}

/// Whether an aggregate is small enough to take apart.
pub fn fits_in_a_value(ty: Type) -> bool {
    members_left(ty, MAX_VALUE_MEMBERS, MAX_NESTING + 1).is_some()
}

/// What is left of `budget` after counting the members of `ty` at every level, unless it runs out.
fn members_left(ty: Type, budget: u64, depth_left: u32) -> Option<u64> {
    if !ty.is_aggregate() {
        return Some(budget);
    }
    let (budget, depth_left) = (budget.checked_sub(ty.member_count())?, depth_left.checked_sub(1)?);
    if ty.kind() == TypeKind::Array {
        let each = budget - members_left(ty.member(0), budget, depth_left)?;
        return budget.checked_sub(each.checked_mul(ty.member_count().max(1))?);
    }
    ty.fields().iter().try_fold(budget, |budget, &field| members_left(field, budget, depth_left))
}

pub fn is_signature(signature: Signature) -> bool {
    has_shape(Record::from_raw(signature.to_raw()), Shape::Signature, |types, data| {
        // Three words for itself and for each type; then, for each named attribute, a word and two texts.
        let mut named = data.get(3 * (1 + types.len())..);
        while let Some([_, texts @ ..]) = named {
            named = after_texts(texts, 2);
        }
        let is_aligned = |param: Param| {
            param.align == 0
                || param.align.is_power_of_two()
                || param.flags.contains(ParamFlags::RANGE) && !param.ty.is_ptr()
        };
        named.is_some()
            && !types.is_empty()
            && types.iter().all(|&ty| is_type(ty))
            && is_aligned(signature.result())
            && signature.params().all(|param| !param.ty.is_void() && is_aligned(param))
            && signature.variadic_after().is_none_or(|fixed| fixed < types.len())
    })
}

pub fn is_scope(scope: Scope) -> bool {
    let is_line_and_texts = |_: &[Type], data: &[u32]| data.get(1..).and_then(|rest| after_texts(rest, 4)) == Some(&[]);
    scope == Scope::NONE || has_shape(Record::from_raw(scope.to_raw()), Shape::Scope, is_line_and_texts)
}

pub fn is_inline_asm(record: Record) -> bool {
    after_texts(record.data(), 3) == Some(&[])
}

#[inline]
pub fn is_alias_tag(tag: AliasTag) -> bool {
    // Steps of four words, and perhaps a range of three.
    let is_path = |data: &[u32]| data.len() >= 4 && matches!(data.len() % 4, 0 | 3);
    tag == AliasTag::NONE || is_path(Record::from_raw(tag.to_raw()).data())
}

/// Whether the record has just the bits of a scalar type that is wider than 64.
pub fn is_wide_constant(record: Record, ty: Type) -> bool {
    let words = record.data().as_chunks().0.iter().map(|&[low, high]| u64::from(low) | u64::from(high) << 32);
    ty.is_scalar() && ty.bits() > 64 && scalar_constant(ty, &Vec::from_iter(words)).imm == u64::from(record.to_raw())
}

/// What follows that many texts, each of which is its length and then its bytes.
fn after_texts(words: &[u32], count: usize) -> Option<&[u32]> {
    (0..count).try_fold(words, |words, _| words.get(1 + words.first()?.div_ceil(4) as usize..))
}

pub(crate) fn has_known_properties(info: &SymbolInfo) -> bool {
    SymbolKind::ALL.contains(&info.kind)
        && Linkage::ALL.contains(&info.linkage)
        && Visibility::ALL.contains(&info.visibility)
        && ThreadLocalModel::ALL.contains(&info.thread_local)
}

/// What every source of symbols guarantees, and the writers and the linker rely on.
pub fn is_symbol(SymbolData { info, definition, .. }: &SymbolData) -> bool {
    let suits_its_kind = match definition {
        Definition::Declared => true,
        Definition::Body => info.kind == SymbolKind::Function,
        Definition::Data(data) => info.kind == SymbolKind::Variable && fits(data, info.size),
        Definition::Alias { .. } => matches!(info.kind, SymbolKind::Alias | SymbolKind::IndirectFunction),
    };
    suits_its_kind
        && has_known_properties(info)
        && info.is_defined() == (*definition != Definition::Declared)
        && info.size <= MAX_OBJECT_SIZE
        && (info.align == 0 || info.align.is_power_of_two())
        && (info.kind != SymbolKind::Function || is_signature(info.signature))
}

fn fits(data: &Data, size: u64) -> bool {
    let follow = |end, (offset, len): (u64, u64)| {
        (end..=MAX_INITIALIZED_SIZE).contains(&offset).then(|| offset + len).filter(|&end| end <= size)
    };
    data.runs.iter().map(|(offset, run)| (*offset, run.len() as u64)).try_fold(0, follow).is_some()
        && data.relocs.iter().map(|reloc| (reloc.offset, reloc.width.into())).try_fold(0, follow).is_some()
        && data.relocs.iter().all(|reloc| matches!(reloc.width, 1 | 2 | 4 | 8))
}
