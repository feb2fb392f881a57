//! Rebuilds `!tbaa` types from the access paths that the module's alias tags hold.
//!
//! A path shows only the fields that it goes through, so a type is written with only the fields that some access uses.
//! Another module would describe the same struct differently, and must not conclude that the two never alias once both
//! are linked. So each root is named after a hash of all that is written here: under different roots, all may alias.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

use super::syntax::put;
use crate::spelling::{alias_name_hash, with_alias_field};

const VTABLE_POINTER: &str = "vtable pointer";

#[derive(Default)]
pub struct AliasTypes {
    /// Each type's position in `fields`: its order of first mention.
    positions: FxHashMap<u64, usize>,
    /// Each type's fields by offset. A scalar's only field is its parent.
    fields: Vec<BTreeMap<u64, usize>>,
}

impl AliasTypes {
    pub fn add_path(&mut self, path: &[(u64, u64)]) {
        let mut outer: Option<(usize, u64)> = None;
        for &(ty, offset) in path {
            let position = *self.positions.entry(ty).or_insert(self.fields.len());
            self.fields.resize_with(self.positions.len(), BTreeMap::new);
            if let Some((outer, outer_offset)) = outer {
                self.fields[outer].insert(outer_offset.wrapping_sub(offset), position);
            }
            outer = Some((position, offset));
        }
    }

    /// The types' nodes, which are to be numbered from zero.
    pub fn nodes(&self) -> Vec<String> {
        let mut hasher = Xxh3::new();
        self.fields.hash(&mut hasher);
        // ThreadSanitizer knows this type by its name, and forgives a race that leaves such a pointer as it was.
        let root = alias_name_hash(b"Simple C++ TBAA");
        let vtable = self.positions.get(&with_alias_field(alias_name_hash(VTABLE_POINTER.as_bytes()), root, 0));
        let node = |(position, fields): (usize, &BTreeMap<u64, usize>)| {
            let name = if vtable == Some(&position) { VTABLE_POINTER.into() } else { format!("type {position}") };
            let mut text = format!("!{{!\"{name}");
            if fields.is_empty() {
                put!(text, " of {:016x}", hasher.finish());
            }
            text.push('"');
            for (offset, field) in fields {
                put!(text, ", !{field}, i64 {offset}");
            }
            text + "}"
        };
        self.fields.iter().enumerate().map(node).collect()
    }

    /// The tag for a path of at least two steps that has been added.
    pub fn tag(&self, path: &[(u64, u64)]) -> String {
        let position = |&(ty, _): &(u64, u64)| self.positions[&ty];
        let looks_scalar = |&position: &usize| self.fields[position].keys().eq([&0]);
        // LLVM takes a struct whose only field is at offset zero for a scalar, and so must this.
        let base = position(&path[0]);
        let accessed = path.iter().rev().skip(1).map(position).take_while(looks_scalar).last().unwrap_or(base);
        format!("!{{!{base}, !{accessed}, i64 {}}}", path[0].1)
    }
}
