//! What metadata promises of a load, and attributes of a parameter.

use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::{Interval, has_known_bits, promises};
use heddle_plugin::{Flags, Inst, Opcode, Param, ParamFlags, Type};
use smallvec::SmallVec;

use super::attributes::SIZED;
use super::metadata::{Graph, Metadata, Node, Operand};
use crate::error::Result;

/// A kind of attachment that promises something of an access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Promise {
    Range,
    NonNull,
    NoUndef,
    Invariant,
    OwnScopes,
    AvoidedScopes,
}

impl Promise {
    #[inline]
    pub fn named(kind: &[u8]) -> Option<Self> {
        Some(match kind {
            b"range" => Self::Range,
            b"nonnull" => Self::NonNull,
            b"noundef" => Self::NoUndef,
            b"invariant.load" => Self::Invariant,
            b"alias.scope" => Self::OwnScopes,
            b"noalias" => Self::AvoidedScopes,
            _ => return None,
        })
    }
}

/// All that is attached to one instruction.
#[derive(Clone, Copy, Default)]
pub struct Promises {
    range: Option<Node>,
    is_non_null: bool,
    is_defined: bool,
    is_invariant: bool,
    pub own_scopes: Option<Node>,
    pub avoided_scopes: Option<Node>,
}

impl Promises {
    #[inline]
    pub fn add(&mut self, promise: Promise, node: Node) {
        match promise {
            Promise::Range => self.range = Some(node),
            Promise::NonNull => self.is_non_null = true,
            Promise::NoUndef => self.is_defined = true,
            Promise::Invariant => self.is_invariant = true,
            Promise::OwnScopes => self.own_scopes = Some(node),
            Promise::AvoidedScopes => self.avoided_scopes = Some(node),
        }
    }
}

impl<'t, G: Graph<'t>> Metadata<'_, G> {
    /// Gives a load, which has its alias tag, its promises. Without `!noundef` a value out of range would be only
    /// poison, and the load could not stand in for another; so such a range is dropped.
    #[inline]
    pub fn promise(&mut self, mut inst: Inst, found: Promises) -> Result<Inst> {
        if inst.opcode != Opcode::Load {
            return Ok(inst);
        }
        if found.is_invariant && inst.is_plain_access() {
            inst.flags |= Flags::INVARIANT;
        }
        let has_range = if inst.ty == Type::PTR { found.is_non_null } else { found.range.is_some() };
        if has_range && found.is_defined { self.load_in_range(inst, found.range) } else { Ok(inst) }
    }

    fn load_in_range(&mut self, load: Inst, node: Option<Node>) -> Result<Inst> {
        if let Some(&known) = self.caches.loads.get(&(load, node)) {
            return Ok(known);
        }
        let range = match node {
            Some(node) => self.bounds(node)?.and_then(|[start, end]| half_open(load.ty, start, end)),
            None => Some(promises::non_null()),
        };
        let promised = range.and_then(|range| promises::load_in_range(load, range)).unwrap_or(load);
        self.caches.loads.insert((load, node), promised);
        Ok(promised)
    }

    /// The scopes in the list of an `!alias.scope` or a `!noalias`, each with its domain.
    pub fn alias_scopes(&self, list: Node) -> Result<SmallVec<[[Node; 2]; 4]>> {
        let mut scopes = SmallVec::new();
        for operand in self.graph.tuple(list)? {
            let Operand::Node(scope) = operand else { return Ok(SmallVec::new()) };
            let [_, Operand::Node(domain), ..] = self.graph.tuple(scope)?[..] else { return Ok(SmallVec::new()) };
            scopes.push([scope, domain]);
        }
        Ok(scopes)
    }

    /// Where the first interval of a `!range` starts, and where the last ends.
    pub fn bounds(&self, range: Node) -> Result<Option<[i64; 2]>> {
        Ok(match self.graph.tuple(range)?[..] {
            [Operand::Integer(start), .., Operand::Integer(end)] => Some([start, end]),
            _ => None,
        })
    }
}

/// The integers from `start` to just before `end`, unless those are equal.
pub fn half_open(ty: Type, start: i64, end: i64) -> Option<Interval> {
    let [first, end] = has_known_bits(ty).then(|| [start, end].map(|bound| Int::new(ty, bound as u64)))?;
    (first != end).then(|| Interval { first, last: end - 1 })
}

/// Notes `dereferenceable(bytes)`. A type that is pointed to says more.
pub fn set_dereferenceable(param: &mut Param, bytes: u64) {
    if !param.flags.intersects(SIZED) {
        param.flags |= ParamFlags::DEREFERENCEABLE;
        param.size = bytes.min(u32::MAX.into()) as u32;
    }
}

/// Clears what means nothing for a parameter whose type and attributes are all known.
#[inline]
pub fn settle(param: &mut Param) {
    let fitting = match param.ty {
        _ if param.flags.intersects(SIZED) => ParamFlags::NONE,
        ty if ty.is_ptr() => ParamFlags::DEREFERENCEABLE,
        ty if has_known_bits(ty) => ParamFlags::RANGE,
        _ => ParamFlags::NONE,
    };
    param.flags = param.flags.without((ParamFlags::DEREFERENCEABLE | ParamFlags::RANGE).without(fitting));
    if !param.flags.intersects(SIZED | fitting) {
        (param.size, param.align) = (0, 0);
    }
}
