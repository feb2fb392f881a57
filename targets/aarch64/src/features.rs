//! What a function may count on the processor to have, and how its attributes ask for its branches to be protected.

use std::cell::Cell;

use heddle_machine::reg::{Reg, RegSet};
use heddle_plugin::{Attributes, Function, Signature};

/// Which functions sign their return address.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Signing {
    None,
    /// Those that put it in memory.
    NonLeaf,
    All,
}

#[derive(Clone, Copy, Debug)]
pub struct Features {
    /// The floating-point unit, with Advanced SIMD.
    pub has_floats: bool,
    /// Without this, vector registers are only for what the program itself holds in them.
    pub allows_implicit_vectors: bool,
    /// Atomic operations that are one instruction.
    pub has_lse: bool,
    /// A load that acquires without waiting for earlier stores.
    pub has_rcpc: bool,
    /// `-ffixed-x18` and the like.
    pub reserved: RegSet,
    pub tracks_branches: bool,
    pub signing: Signing,
}

impl Features {
    pub fn of(function: &Function<'_>) -> Self {
        // The functions of a module nearly all have the same attributes.
        thread_local!(static LAST: Cell<Option<(u64, Signature, Features)>> = const { Cell::new(None) });
        let signature = function.signature();
        let mut features = match LAST.get().filter(|last| last.0 == function.compilation()) {
            Some((_, last, features)) if last == signature || last.has_named_attributes_of(signature) => features,
            _ => match signature.attribute("target-features") {
                Some(changes) => {
                    let features = Self::parse(signature, changes);
                    LAST.set(Some((function.compilation(), signature, features)));
                    features
                }
                // The host gives its own to a module that it has built in memory.
                None => Self::parse(signature, function.flag_text("heddle.host-features").unwrap_or_default()),
            },
        };
        // A function that a pass has made knows only what the module asks for.
        let is_set = |flag| function.flag(flag).is_some_and(|value| value != 0);
        features.tracks_branches |= is_set("branch-target-enforcement");
        if signature.attributes().contains(Attributes::NAKED) {
            features.signing = Signing::None;
        }
        features
    }

    fn parse(signature: Signature, changes: &str) -> Self {
        let mut features = Self {
            has_floats: true,
            allows_implicit_vectors: signature.attribute("noimplicitfloat").is_none(),
            has_lse: false,
            has_rcpc: false,
            reserved: RegSet::EMPTY,
            tracks_branches: signature.attribute("branch-target-enforcement").is_some_and(|value| value != "false"),
            signing: match signature.attribute("sign-return-address") {
                Some("all") => Signing::All,
                Some("non-leaf") => Signing::NonLeaf,
                _ => Signing::None,
            },
        };
        for (sign, name) in changes.split(',').filter_map(|change| change.split_at_checked(1)) {
            let is_given = sign == "+";
            match name {
                "neon" => features.has_floats = is_given,
                "fp-armv8" => features.has_floats &= is_given,
                "lse" => features.has_lse = is_given,
                "rcpc" => features.has_rcpc = is_given,
                _ if is_given && let Some(Ok(number)) = name.strip_prefix("reserve-x").map(str::parse) => {
                    features.reserved.insert(Reg(number));
                }
                _ => {}
            }
        }
        features.allows_implicit_vectors &= features.has_floats;
        features
    }
}
