//! How one function's work serves again: for its callers as a summary, and for later runs through the cache.

use heddle_llvm::BodyState;
use heddle_plugin::{Attributes, Linkage, Symbol};

use super::environment::Shared;
use super::unit::{Form, Product, Source, Summary};
use super::worker::Task;
use crate::cache::{Identities, Key, PhaseCache, uncacheable_pass};
use crate::trace;

/// A larger function is offered for inlining only if it insists, or has one caller. Callers need not be compiled again
/// when a function that is not offered changes.
const LARGEST_INLINING_CANDIDATE: u32 = 600;

pub fn summarize(shared: Shared<'_>, function: Symbol, product: &Product) -> Summary {
    let (module, mentions) = (&shared.unit.module, shared.mentions[function.index()]);
    let info = &module[function].info;
    let attributes = info.signature.attributes();
    let is_offered = |size: u32| {
        let is_worth_it = size <= LARGEST_INLINING_CANDIDATE || info.linkage.is_discardable() && mentions == 1;
        attributes.contains(Attributes::ALWAYS_INLINE)
            || is_worth_it && !attributes.intersects(Attributes::NO_INLINE | Attributes::OPT_NONE)
    };
    let (body, visible) = match &product.outcome.form {
        Form::Archived(archive) if is_offered(archive.instruction_count()) && !archive.has_labels() => {
            (Some(archive.clone()), product.visible.clone())
        }
        _ => (None, Vec::new()),
    };
    // Another module's copy of the same source may have been optimised less, and do more.
    let is_the_only_copy = info.linkage.is_local() || info.linkage == Linkage::External;
    let inferred = if is_the_only_copy { product.inferred } else { product.inferred & Attributes::NO_INLINE };
    let digest = shared.cache.map_or(0, |cache| {
        let symbols = body.as_ref().map_or(&[][..], |body| &body.bindings.symbols);
        let own = (inferred, body.is_some().then_some((product.outcome.digest, mentions)));
        cache.identities.context(module, symbols, summaries_of(shared, &visible), own)
    });
    Summary { body, inferred, visible, digest }
}

fn summaries_of<'a>(shared: Shared<'a>, functions: &[Symbol]) -> impl Iterator<Item = (Symbol, Option<&'a Summary>)> {
    functions.iter().map(move |&function| (function, shared.summaries[function.index()].get()))
}

/// The task's key, if its result may be cached; and its result, or why the cache does not have it.
pub fn look_up(
    shared: Shared<'_>,
    cache: &PhaseCache,
    task: &Task<'_>,
    reading: &mut BodyState,
) -> (Option<Key>, Result<Product, String>) {
    let _zone = trace::zone("cache", "");
    if let Some(pass) = uncacheable_pass(shared.pipeline, task.steps.clone()) {
        return (None, Err(format!("the pass `{pass}` is not cacheable")));
    }
    let Some(key) = key(shared, cache, task, reading) else {
        return (None, Err("the function cannot be read".to_owned()));
    };
    (Some(key), cache.find(&shared.unit.module, key).map_err(str::to_owned))
}

fn key(shared: Shared<'_>, cache: &PhaseCache, task: &Task<'_>, reading: &mut BodyState) -> Option<Key> {
    let (unit, function) = (shared.unit, task.function);
    let (module, identities) = (&unit.module, &cache.identities);
    let label = identities.label(module, function);
    let key = |body: u128, symbols: &[Symbol]| {
        let own = (identities.state(module, function), task.steps.end);
        let context = identities.context(module, symbols, summaries_of(shared, task.callees), own);
        Some(Key { function: label, body, context })
    };
    match (&unit.forms[function.index()], &unit.source) {
        (Form::Archived(archive), _) => {
            let known = unit.digests.get(function.index()).copied().flatten();
            key(known.unwrap_or_else(|| Identities::archive(archive)), &archive.bindings.symbols)
        }
        (_, Source::Text(reader)) => {
            let fingerprint = cache.known_fingerprint(label).or_else(|| reader.fingerprint(function, reading).ok());
            key(fingerprint?, &module[function].references)
        }
        (_, Source::Saved(saved)) => {
            let archive = saved.archive(function).ok()?;
            key(Identities::archive(&archive), &archive.bindings.symbols)
        }
        (_, Source::Built) => None,
    }
}
