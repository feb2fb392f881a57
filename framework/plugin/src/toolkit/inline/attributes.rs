//! Keeps what a callee's attributes ask for true of its code, once that stands in the caller.
//!
//! A call that need not be inlined stays a call if the two functions disagree. An `alwaysinline` callee is inlined
//! regardless, and the caller takes on what it can, as in LLVM.

use crate::{Attributes, Function, Signature};

type Named = (&'static str, Option<&'static str>);

/// The stack protector's levels, weakest first.
const PROTECTORS: [&str; 3] = ["ssp", "sspstrong", "sspreq"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    /// Code must neither gain nor lose it.
    Agreed,
    /// Code must not lose it.
    Kept,
    /// The same, and the whole caller may as well have it.
    Inherited,
}

fn rule((key, value): Named) -> Option<Rule> {
    Some(match key {
        _ if value == Some("false") => return None,
        "ssp" | "sspstrong" | "sspreq" | "nossp" | "safestack" | "shadowcallstack" => Rule::Agreed,
        _ if key.starts_with("sanitize_") || key.starts_with("denormal") => Rule::Agreed,
        "no-jump-tables" | "probe-stack" | "stack-probe-size" | "noimplicitfloat" | "speculative_load_hardening" => {
            Rule::Inherited
        }
        "zero-call-used-regs" | "disable-tail-calls" | "stackrealign" | "use-soft-float" => Rule::Kept,
        _ if ["no-builtin", "alignstack"].iter().any(|stem| key.starts_with(stem)) => Rule::Kept,
        _ => return None,
    })
}

fn has(signature: Signature, attribute: Named) -> bool {
    signature.named_attributes().any(|own| own == attribute)
}

/// Whether a callee may be inlined, if the caller has its processor features.
pub fn are_compatible(caller: Signature, callee: Signature, is_mandatory: bool) -> bool {
    let gained = callee.attributes().without(caller.attributes());
    let lost = caller.attributes().without(callee.attributes());
    if gained.contains(Attributes::STRICT_FP) {
        return false;
    }
    if !is_mandatory && (gained.contains(Attributes::NULL_IS_VALID) || lost.contains(Attributes::STRICT_FP)) {
        return false;
    }
    if caller.has_named_attributes_of(callee) {
        return true;
    }
    let keeps_all = || callee.named_attributes().all(|theirs| rule(theirs).is_none() || has(caller, theirs));
    let imposes_none = || caller.named_attributes().all(|ours| rule(ours) != Some(Rule::Agreed) || has(callee, ours));
    is_mandatory || keeps_all() && imposes_none()
}

pub fn have_same_processor(caller: Signature, callee: Signature) -> bool {
    caller.has_named_attributes_of(callee)
        || ["target-features", "target-cpu"].iter().all(|key| caller.attribute(key) == callee.attribute(key))
}

/// Whether the caller names each feature that the callee does. Only the target knows what else it has.
pub fn names_features_of(caller: Signature, callee: Signature) -> bool {
    let [ours, theirs] = [caller, callee].map(|signature| signature.attribute("target-features").unwrap_or_default());
    let is_ours = |feature| ours.split(',').any(|own| own == feature);
    ours == theirs || theirs.split(',').filter(|feature| feature.starts_with('+')).all(is_ours)
}

/// Gives the function what an `alwaysinline` callee, now inlined, asked for.
pub fn inherit(function: &mut Function<'_>, callee: Signature) {
    let own = function.signature();
    let flags = own.attributes() | callee.attributes() & Attributes::NULL_IS_VALID;
    if flags == own.attributes() && own.has_named_attributes_of(callee) {
        return;
    }
    let mut parts = own.parts();
    parts.attributes = flags;
    for (key, value) in callee.named_attributes().filter(|&theirs| rule(theirs) == Some(Rule::Inherited)) {
        let number = |text: Option<&str>| text?.parse::<u64>().ok();
        match parts.named.iter_mut().find(|ours| ours.0 == key) {
            None => parts.named.push((key, value)),
            // Of two probe sizes, the smaller is safe.
            Some(ours) if ours.1 == Some("false") || number(value) < number(ours.1) => ours.1 = value,
            Some(_) => {}
        }
    }
    // A caller with no protector may be the one that sets the canary, and so gets none.
    let level = |signature: Signature| PROTECTORS.iter().rposition(|key| signature.attribute(key).is_some());
    if let (Some(ours), Some(theirs)) = (level(own), level(callee))
        && ours < theirs
    {
        parts.named.retain(|(key, _)| !PROTECTORS.contains(key));
        parts.named.push((PROTECTORS[theirs], None));
    }
    let merged = parts.intern();
    if merged == own {
        return;
    }
    function.set_attributes(merged);
    // Its own callers see only what it declares.
    function.infer(Attributes::NO_INLINE);
}
