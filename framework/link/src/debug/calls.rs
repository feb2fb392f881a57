//! The entries for calls, from which a debugger learns what a callee's parameters were on entry.

use gimli::leb128::write::Leb128;
use gimli::{DwAt, DwTag, constants as dw};
use heddle_plugin::Symbol;

use super::Unit;
use super::tree::{Die, Value};
use crate::layout::{Place, PlacedFunction};

/// Before version 5 all this was an extension of GNU's.
struct Words {
    site: DwTag,
    parameter: DwTag,
    has_all_tail_calls: DwAt,
    return_address: DwAt,
    callee: DwAt,
    is_tail: DwAt,
    value: DwAt,
}

const STANDARD: Words = Words {
    site: dw::DW_TAG_call_site,
    parameter: dw::DW_TAG_call_site_parameter,
    has_all_tail_calls: dw::DW_AT_call_all_tail_calls,
    return_address: dw::DW_AT_call_return_pc,
    callee: dw::DW_AT_call_origin,
    is_tail: dw::DW_AT_call_tail_call,
    value: dw::DW_AT_call_value,
};

const GNU: Words = Words {
    site: dw::DW_TAG_GNU_call_site,
    parameter: dw::DW_TAG_GNU_call_site_parameter,
    has_all_tail_calls: dw::DW_AT_GNU_all_tail_call_sites,
    return_address: dw::DW_AT_low_pc,
    callee: dw::DW_AT_abstract_origin,
    is_tail: dw::DW_AT_GNU_tail_call,
    value: dw::DW_AT_GNU_call_site_value,
};

impl Unit<'_, '_> {
    pub(super) fn add_calls(&mut self, die: Die, function: &PlacedFunction<'_>) {
        let (records, words) =
            (&function.compiled.code.variable_records, if self.out.encoding.version >= 5 { STANDARD } else { GNU });
        if !records.calls.is_empty() {
            self.tree.set(die, words.has_all_tail_calls, Value::Flag);
        }
        for values in records.calls.chunk_by(|first, second| first.end == second.end) {
            let (site, call) = (self.tree.add(die, words.site), values[0]);
            let after = Place { offset: function.start.offset + u64::from(call.end), ..function.start };
            self.tree.set(site, words.return_address, Value::Address(after));
            if let Some(callee) = call.callee.some() {
                let callee = self.callee(callee);
                self.tree.set(site, words.callee, Value::Die(callee));
            }
            if call.is_tail != 0 {
                self.tree.set(site, words.is_tail, Value::Flag);
            }
            for value in values.iter().filter(|value| value.expression.len != 0) {
                let (parameter, number) =
                    (self.tree.add(site, words.parameter), Leb128::unsigned(value.register.into()));
                match value.register {
                    low @ 0..32 => {
                        self.tree.set_expression(parameter, dw::DW_AT_location, &[&[dw::DW_OP_reg0.0 + low as u8]])
                    }
                    _ => {
                        self.tree.set_expression(parameter, dw::DW_AT_location, &[&[dw::DW_OP_regx.0], number.bytes()])
                    }
                }
                self.tree.set_expression(parameter, words.value, &[&records.expressions[value.expression.range()]]);
            }
        }
    }

    /// One that is not defined here is declared by its symbol.
    fn callee(&mut self, symbol: Symbol) -> Die {
        *self.callees.entry(symbol).or_insert_with(|| {
            let die = self.tree.add(Die::ROOT, dw::DW_TAG_subprogram);
            self.tree.set_text(die, dw::DW_AT_name, &self.module[symbol].name);
            self.tree.set(die, dw::DW_AT_declaration, Value::Flag);
            die
        })
    }
}
