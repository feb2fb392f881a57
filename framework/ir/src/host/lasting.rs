//! The host's functions for lasting components.

#![allow(unsafe_code)]

use heddle_plugin::Symbol;
use heddle_plugin::abi::{LastingRecord, Slice, View};
use heddle_plugin::lasting::Holder;

use super::table::{guarded, items, text_of};
use crate::body::Change;
use crate::lasting::{Spec, SymbolItem};
use crate::{Module, records};

/// The component that a pass declares, if that is sound.
///
/// # Safety
/// The number is that of a `Lasting` property.
pub unsafe fn declared_component(number: u64) -> Option<&'static Spec> {
    super::connect();
    // SAFETY: the interface says that it is the address of a valid record.
    unsafe { Spec::declared(std::ptr::with_exposed_provenance::<LastingRecord>(number as usize).as_ref()?) }
}

/// The module's component of that name, which must be all that the pass takes it for.
fn find(module: &Module, wanted: &LastingRecord) -> &'static Spec {
    let spec = module.lasting.iter().find(|spec| spec.name.as_bytes() == items(wanted.name.0));
    let spec = spec.unwrap_or_else(|| panic!("no pass declares the lasting component `{}`", text_of(wanted.name)));
    let fields = items(wanted.fields).iter().map(|field| (items(field.name.0), field.scalar, field.count));
    let is_same = (spec.holder, spec.merge, spec.losses) == (wanted.holder, wanted.merge, wanted.losses)
        && fields.eq(spec.fields.iter().map(|field| (field.name.as_bytes(), field.scalar, field.count)));
    if !is_same {
        // SAFETY: the interface says that the record is valid during the call.
        let wanted = unsafe { Spec::declared(wanted) }.map_or("what it is taken for".to_owned(), Spec::to_string);
        panic!("the component `{}` is {spec}; not {wanted}", spec.name);
    }
    spec
}

pub(super) unsafe extern "C" fn lasting(view: *mut View, component: &LastingRecord, is_writing: bool) -> Slice<u8> {
    guarded(view, |body| {
        let spec = find(body.module(), component);
        if is_writing {
            body.note(Change::Components);
        } else if !body.lasting().any(|set| set == spec) {
            return Slice::default();
        }
        let bytes = body.items_mut(spec);
        Slice { start: bytes.as_mut_ptr().cast_const(), len: bytes.len() }
    })
}

pub(super) unsafe extern "C" fn symbol_item(view: *mut View, component: &LastingRecord, symbol: Symbol, item: *mut u8) {
    guarded(view, |body| {
        let (spec, own) = (find(body.module(), component), body.module()[symbol].items.iter().copied());
        let found = body.environment().symbol_item(symbol, spec).or_else(|| SymbolItem::find(own, spec));
        // SAFETY: the interface says that there is room for an item.
        let item = unsafe { std::slice::from_raw_parts_mut(item, spec.size) };
        match found {
            Some(found) => item.copy_from_slice(&found.bytes()),
            None => item.fill(0),
        }
    })
}

pub(super) unsafe extern "C" fn set_symbol_item(
    view: *mut View,
    component: &LastingRecord,
    symbol: Symbol,
    item: *const u8,
) {
    guarded(view, |body| {
        let (spec, name) = (find(body.module(), component), &body.module()[symbol].name);
        assert!(spec.holder == Holder::Symbol, "`{}` is not a component of symbols", spec.name);
        let is_allowed = symbol == body.symbol() || body.environment().editor().is_some();
        assert!(is_allowed, "only a module pass can set an item of `{name}` from outside it");
        let item = SymbolItem::new(spec, items(Slice { start: item, len: spec.size }));
        assert!(records::exists(item.record), "no such tag");
        body.environment().set_symbol_item(symbol, item);
    })
}
