//! `!alias.scope` and `!noalias`, for the first few scopes of a function.
//!
//! A scope that is declared outside the entry block lasts only until it is declared again, perhaps on a loop's next
//! trip. LLVM's inliner makes those, once it has used the promise itself. A function that has one keeps no scopes.

use heddle_plugin::toolkit::AliasScopes;
use heddle_plugin::{Block, Inst, Opcode};
use smallvec::SmallVec;

use super::Lowering;
use crate::error::Result;
use crate::lower::metadata::{Graph, Metadata, Node};
use crate::lower::promises::Promises;

/// How many of the scopes that an access is in are looked at.
const MAX_OWN: usize = 8;

#[derive(Default)]
pub struct Scopes {
    /// By bit.
    numbered: SmallVec<[Node; AliasScopes::COUNT]>,
    are_dropped: bool,
}

impl Scopes {
    /// 0 if there is no room for it.
    fn bit(&mut self, scope: Node) -> u8 {
        if !self.numbered.contains(&scope) && self.numbered.len() < AliasScopes::COUNT {
            self.numbered.push(scope);
        }
        self.numbered.iter().position(|&known| known == scope).map_or(0, |index| 1 << index)
    }
}

impl Lowering<'_> {
    /// An instruction with all that its metadata promises.
    #[inline]
    pub fn promise<'t>(
        &mut self,
        metadata: &mut Metadata<'_, impl Graph<'t>>,
        inst: Inst,
        found: Promises,
    ) -> Result<Inst> {
        let inst = metadata.promise(inst, found)?;
        let has_scopes = found.own_scopes.or(found.avoided_scopes).is_some() && !self.scopes.are_dropped;
        if !has_scopes || !matches!(inst.opcode, Opcode::Load | Opcode::Store) {
            return Ok(inst);
        }
        let [own, avoided] = [found.own_scopes, found.avoided_scopes]
            .map(|list| list.map_or(Ok(SmallVec::new()), |list| metadata.alias_scopes(list)));
        let (own, mut scopes) = (own?, AliasScopes::default());
        // Another access must avoid all the scopes that this one has in a domain, and a bit can stand for only one.
        let is_alone = |domain: Node| own.iter().filter(|other| other[1] == domain).count() == 1;
        for &[scope, _] in own.iter().take(MAX_OWN).filter(|&&[_, domain]| is_alone(domain)) {
            scopes.own |= self.scopes.bit(scope);
        }
        for [scope, _] in avoided? {
            scopes.avoided |= self.scopes.bit(scope);
        }
        Ok(inst.with_flags(inst.flags | scopes.flags()))
    }

    /// For a call of `llvm.experimental.noalias.scope.decl`.
    pub(super) fn declare_scope(&mut self) {
        if self.block != Block::ENTRY && !std::mem::replace(&mut self.scopes.are_dropped, true) {
            self.body.clear_alias_scopes(0);
        }
    }
}
