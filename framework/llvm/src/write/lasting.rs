//! Lasting components as metadata, in the forms that [the readers](crate::lower::lasting) take.

use heddle_ir::lasting::{Number, Spec, tag_of};
use heddle_ir::{Body, SymbolData};
use heddle_plugin::lasting::{Holder, Operand, Scalar};
use heddle_plugin::{Block, Opcode, Value};

use super::syntax::{list, put, quoted};
use super::template::{Holes, Mention};

/// The attachments of one instruction or symbol. Of two components that go by one kind, only the first is written.
pub struct Attachments<'a> {
    out: &'a mut String,
    holes: &'a mut Holes,
    separator: &'static str,
    kinds: Vec<&'static str>,
}

impl<'a> Attachments<'a> {
    /// `separator` precedes each.
    pub fn new(out: &'a mut String, holes: &'a mut Holes, separator: &'static str) -> Self {
        Self { out, holes, separator, kinds: Vec::new() }
    }

    /// With `body`, those of its arguments too.
    pub fn of_symbol(mut self, symbol: &SymbolData, body: Option<&Body>) {
        if let Some(profile) = symbol.profile().filter(|_| body.is_some()) {
            let count = self.holes.node(format_args!("!{{!\"function_entry_count\", i64 {}}}", profile.calls as i64));
            self.put("prof", count);
        }
        for item in &symbol.items {
            self.put_item(item.spec, Some(&item.bytes()));
        }
        let Some(body) = body else { return };
        for spec in body.lasting().filter(|spec| spec.holder == Holder::Value) {
            self.put_items(spec, body.arguments().iter().map(|argument| body.item(spec, argument.index())));
        }
    }

    /// Those of a terminator include its block's and its edges'.
    pub fn of_instruction(mut self, body: &Body, block: Block, value: Value) {
        let inst = body.inst(value);
        let edges =
            |spec| (0..body.successors(block).len()).map(move |edge| body.item(spec, body.edge_row(block, edge)));
        if inst.opcode.is_terminator() {
            let weight = |item: Option<&[u8]>| item.map_or(0, heddle_plugin::bytemuck::pod_read_unaligned);
            let probability = (inst.opcode == Opcode::Branch).then(|| inst.probability());
            self.put_weights(edges(Spec::weights()).map(weight).collect(), probability);
        }
        for spec in body.lasting().filter(|&spec| spec != Spec::weights() && spec != Spec::loop_hints()) {
            match spec.holder {
                Holder::Value => self.put_item(spec, body.item(spec, value.index())),
                _ if !inst.opcode.is_terminator() => {}
                Holder::Block => self.put_item(spec, body.item(spec, block.index())),
                _ => self.put_items(spec, edges(spec)),
            }
        }
    }

    /// A two-way branch goes by its probability, and its weights give only the total.
    fn put_weights(&mut self, mut weights: Vec<u64>, probability: Option<Option<f32>>) {
        const TOTAL: u64 = 1 << 16;
        match probability {
            Some(None) if weights.contains(&0) => return,
            Some(Some(probability)) => {
                let total = weights[0].saturating_add(weights[1]);
                if total == 0 || (weights[0] as f32 / total as f32 - probability).abs() > 2.0 / TOTAL as f32 {
                    let total = if total == 0 { TOTAL } else { total };
                    let taken = (f64::from(probability) * total as f64) as u64;
                    weights = vec![taken, total.saturating_sub(taken)];
                }
            }
            _ => {}
        }
        let largest = weights.iter().copied().max().unwrap_or(0);
        if weights.len() > 1 && largest != 0 {
            let divisor = largest.div_ceil(u32::MAX.into());
            let weights = weights.iter().map(|weight| format!("i32 {}", weight.div_ceil(divisor) as i32));
            let node = self.holes.node(format_args!("!{{!\"branch_weights\", {}}}", list(weights)));
            self.put("prof", node);
        }
    }

    fn put_item(&mut self, spec: &'static Spec, item: Option<&[u8]>) {
        if let Some(item) = item {
            let node = self.holes.node(tuple(spec, item));
            self.put(spec.metadata, node);
        }
    }

    fn put_items<'i>(&mut self, spec: &'static Spec, items: impl Iterator<Item = Option<&'i [u8]>> + Clone) {
        if items.clone().any(|item| item.is_some()) {
            let mut spell = |item| self.holes.node(tuple(spec, item)).to_string();
            let operands: Vec<String> = items.map(|item| item.map_or("null".to_owned(), &mut spell)).collect();
            let node = self.holes.node(format_args!("!{{{}}}", operands.join(", ")));
            self.put(spec.metadata, node);
        }
    }

    fn put(&mut self, kind: &'static str, node: Mention) {
        if !self.kinds.contains(&kind) {
            self.kinds.push(kind);
            put!(self.out, "{}!{kind} {node}", self.separator);
        }
    }
}

fn tuple(spec: &Spec, item: &[u8]) -> String {
    let operands: Vec<String> = if spec.holds_flags() {
        Vec::new()
    } else if spec.holds_tags() {
        let operand = |operand| match operand {
            Operand::Number(number) => format!("i64 {number}"),
            Operand::Text(text) => format!("!{}", quoted(text)),
        };
        tag_of(item).operands().map(operand).collect()
    } else {
        let number = |(scalar, place): (Scalar, std::ops::Range<usize>)| match scalar {
            Scalar::F32 | Scalar::F64 => format!("!\"{}\"", Number::read(scalar, &item[place])),
            _ => format!("i{} {}", 8 * place.len(), Number::read(Scalar::I64, &item[place])),
        };
        spec.scalars().map(number).collect()
    };
    format!("!{{{}}}", operands.join(", "))
}
