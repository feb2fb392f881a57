//! LLVM's scoped `noalias`: a front end sorts a function's accesses into scopes, and says which each stays out of.
//!
//! Only scopes that last for a whole call of their function are kept, so copying code within it keeps them true. They
//! are flags of a load or a store, and the host clears them in a body that is inlined.

use crate::{Flags, Inst, Opcode};

/// The scopes that an access is in, and those whose accesses it never meets. Each has a bit.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct AliasScopes {
    /// Of each domain, at most one.
    pub own: u8,
    /// Any number.
    pub avoided: u8,
}

impl AliasScopes {
    /// How many scopes one function can have.
    pub const COUNT: usize = 5;
    /// The flags of a load or a store that hold them.
    pub const FLAGS: Flags = Self { own: 0x1f, avoided: 0x1f }.flags();

    /// Those of a load or a store.
    #[inline]
    pub fn of(access: Inst) -> Self {
        let bits = access.flags.to_raw();
        Self { own: (bits & 3 | bits >> 2 & 0x1c) as u8, avoided: (bits >> 8 & 0x1f) as u8 }
    }

    /// The flags that say this.
    #[inline]
    pub const fn flags(self) -> Flags {
        Flags::from_raw((self.own & 3 | (self.own & 0x1c) << 2) as u16 | ((self.avoided & 0x1f) as u16) << 8)
    }

    /// The same instruction, in no scope if it is a load or a store.
    #[inline]
    pub fn clear(inst: Inst) -> Inst {
        let is_access = matches!(inst.opcode, Opcode::Load | Opcode::Store);
        if is_access { inst.with_flags(inst.flags.without(Self::FLAGS)) } else { inst }
    }

    /// Whether two accesses never meet.
    #[inline]
    pub fn is_apart_from(self, other: Self) -> bool {
        self.own & other.avoided | other.own & self.avoided != 0
    }
}
