//! Lasting components from metadata. Only the kinds that some component of the module goes by are read.
//!
//! An item is a tuple of its numbers. That of a block stands on its terminator. So do those of its edges, as a tuple of
//! tuples; and those of arguments stand likewise on their function.

use heddle_ir::lasting::{Bytes, Number, Spec, SymbolItem};
use heddle_ir::{Body, Module, SymbolData};
use heddle_plugin::lasting::{self, Holder, Profile, Scalar, Tag};
use heddle_plugin::{Bump, Opcode, Symbol, Value};

use super::metadata::{Graph, Metadata, Node, Operand};
use crate::error::{Result, lossy, refuse};

/// The most numbers and strings of one item, and the most tuples that they may lie in.
const MOST_OPERANDS: usize = 1024;
/// Code is hot if it is among the busiest that make up so many millionths of all counts.
const HOT_CUTOFF: i64 = 999_000;
/// The count from which code is hot, if the profile has no summary.
const USUALLY_HOT: u64 = 1000;

/// An attachment that waits for its function to be whole.
#[derive(Clone, Copy)]
pub struct Attached {
    /// The origin of its instruction, or 0 if it is the function's.
    pub origin: u32,
    pub spec: &'static Spec,
    pub node: Node,
}

/// The components that go by a kind of attachment.
#[inline]
pub fn of_kind(specs: &[&'static Spec], kind: &[u8]) -> impl Iterator<Item = &'static Spec> {
    specs.iter().copied().filter(move |spec| spec.metadata.as_bytes() == kind)
}

impl<'t, G: Graph<'t>> Metadata<'_, G> {
    /// The numbers and strings in a tuple and in those that it holds, in order. It may name itself, to be distinct.
    pub fn leaves(&self, tuple: Node) -> Result<Vec<Operand<'t>>> {
        let (mut leaves, mut pending) = (Vec::new(), vec![Operand::Node(tuple)]);
        for _ in 0..2 * MOST_OPERANDS {
            match pending.pop() {
                None => return Ok(leaves),
                Some(Operand::Node(node)) => {
                    let is_other = |operand: &Operand<'_>| !matches!(operand, Operand::Node(inner) if *inner == node);
                    pending.extend(self.graph.tuple(node)?.into_iter().rev().filter(is_other));
                }
                Some(leaf) => leaves.push(leaf),
            }
        }
        refuse!(tuple.0 as usize, "this metadata holds more than the limit of {MOST_OPERANDS} operands")
    }

    fn item(&self, spec: &Spec, node: Node) -> Result<Bytes> {
        if spec.holds_flags() {
            return Ok(Bytes::from_slice(&[1]));
        }
        let leaves = self.leaves(node)?;
        match if spec.holds_tags() { tag(&leaves) } else { numbers(spec, &leaves) } {
            Some(item) => Ok(item),
            None => {
                refuse!(node.0 as usize, "this `!{}` is no item of `{}`, which is {spec}", spec.metadata, spec.name)
            }
        }
    }

    /// Sets the items of some rows from a tuple that has a tuple, or `null`, for each.
    fn fill(&self, body: &mut Body, Attached { spec, node, .. }: Attached, rows: &[usize]) -> Result {
        let operands = self.graph.tuple(node)?;
        if operands.len() != rows.len() {
            let each = if spec.holder == Holder::Edge { "successor" } else { "parameter" };
            refuse!(node.0 as usize, "this `!{}` needs one operand for each {each}", spec.metadata);
        }
        for (operand, &row) in operands.iter().zip(rows) {
            if let &Operand::Node(item) = operand {
                body.item_mut(spec, row).copy_from_slice(&self.item(spec, item)?);
            }
        }
        Ok(())
    }

    /// Takes an attachment of a symbol. That of a component of values is left for the body.
    pub fn attach_to_symbol(&self, symbol: &mut SymbolData, spec: &'static Spec, node: Node) -> Result {
        if spec.holder == Holder::Symbol {
            SymbolItem::new(spec, &self.item(spec, node)?).set_in(&mut symbol.items);
        } else if spec == Spec::weights()
            && let [Operand::Text(ref kind), Operand::Integer(calls @ 0..), ..] = self.graph.tuple(node)?[..]
            && **kind == *b"function_entry_count"
        {
            let hot = symbol.profile().map_or(USUALLY_HOT, |known| known.hot);
            set_profile(symbol, Profile { calls: calls as u64, hot });
        }
        Ok(())
    }

    /// Tells each function that has a profile, from the module's `ProfileSummary`, what counts as hot.
    pub fn take_profile_summary(&self, summary: Node, module: &mut Module) -> Result {
        let leaves = self.leaves(summary)?;
        let details =
            leaves.iter().skip_while(|leaf| !matches!(leaf, Operand::Text(key) if **key == *b"DetailedSummary"));
        let details: Vec<_> = details.skip(1).collect();
        let hot = details.chunks(3).find_map(|row| match *row {
            [&Operand::Integer(HOT_CUTOFF..), &Operand::Integer(least), _] => Some(least.max(1) as u64),
            _ => None,
        });
        for symbol in (0..module.symbol_count()).map(Symbol::new) {
            if let (Some(hot), Some(profile)) = (hot, module[symbol].profile()) {
                set_profile(&mut module[symbol], Profile { hot, ..profile });
            }
        }
        Ok(())
    }

    /// Gives a whole body its items. Each goes to all that its instruction has become. `attached` is in order of origin.
    #[cold]
    pub fn attach_to_body(&self, body: &mut Body, module: &Module, attached: &[Attached]) -> Result {
        let at = |origin: u32| {
            attached[attached.partition_point(|it| it.origin < origin)..]
                .iter()
                .take_while(move |it| it.origin == origin)
        };
        for &arguments in at(0).filter(|it| it.spec.holder == Holder::Value) {
            self.fill(body, arguments, &Vec::from_iter(body.arguments().iter().map(|argument| argument.index())))?;
        }
        let (limit, has_profile) = (body.read(&Bump::new()).value_limit(), module[body.symbol()].profile().is_some());
        for value in (0..limit).map(Value::new) {
            let origin = body.origin(value);
            for &attachment in at(origin).filter(|_| origin != 0) {
                self.attach_to_instruction(body, value, attachment, has_profile)?;
            }
        }
        Ok(())
    }

    fn attach_to_instruction(&self, body: &mut Body, value: Value, attached: Attached, has_profile: bool) -> Result {
        let (Attached { spec, node, .. }, opcode) = (attached, body.inst(value).opcode);
        let Some(block) = body.read(&Bump::new()).block_of(value) else { return Ok(()) };
        match spec.holder {
            Holder::Value => body.item_mut(spec, value.index()).copy_from_slice(&self.item(spec, node)?),
            _ if !opcode.is_terminator() => {}
            Holder::Block => body.item_mut(spec, block.index()).copy_from_slice(&self.item(spec, node)?),
            Holder::Edge => {
                let rows: Vec<usize> = (body.edge_row(block, 0)..).take(body.successors(block).len()).collect();
                if spec != Spec::weights() {
                    return self.fill(body, attached, &rows);
                }
                // Unless they are counts, a branch's probability says all that its weights do.
                let weights = self.weights(node)?;
                if weights.len() == rows.len() && (has_profile || opcode != Opcode::Branch) {
                    for (row, weight) in rows.into_iter().zip(weights) {
                        body.item_mut(spec, row).copy_from_slice(&weight.to_le_bytes());
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The numbers of a `!prof`, if they are branch weights.
    fn weights(&self, node: Node) -> Result<Vec<u64>> {
        let operands = self.graph.tuple(node)?;
        let are_weights = matches!(operands.first(), Some(Operand::Text(kind)) if **kind == *b"branch_weights");
        let weight = |operand: &Operand<'_>| match *operand {
            Operand::Integer(weight) if are_weights => Some(u64::from(weight as u32)),
            _ => None,
        };
        Ok(operands.iter().filter_map(weight).collect())
    }
}

fn set_profile(symbol: &mut SymbolData, profile: Profile) {
    SymbolItem::new(Spec::profile(), heddle_plugin::bytemuck::bytes_of(&profile)).set_in(&mut symbol.items);
}

fn tag(leaves: &[Operand<'_>]) -> Option<Bytes> {
    let operands = leaves.iter().map(|leaf| match leaf {
        &Operand::Integer(number) => Some(lasting::Operand::Number(number)),
        Operand::Text(text) => std::str::from_utf8(text).ok().map(lasting::Operand::Text),
        _ => None,
    });
    Some(Bytes::from_slice(&Tag::new(operands.collect::<Option<Vec<_>>>()?).to_raw().to_le_bytes()))
}

/// LLVM's integers have no sign, so one fits if it does with either. A float is an integer, or a string.
fn numbers(spec: &Spec, leaves: &[Operand<'_>]) -> Option<Bytes> {
    let mut item = Bytes::from_elem(0, spec.size);
    for ((scalar, place), leaf) in spec.scalars().zip(leaves) {
        let (bytes, is_float) = (&mut item[place], matches!(scalar, Scalar::F32 | Scalar::F64));
        let span = 1i128 << (8 * bytes.len());
        match leaf {
            &Operand::Integer(number) if is_float => Number::Integer(number.into()).write(scalar, bytes),
            &Operand::Integer(number) if (-span / 2..span).contains(&number.into()) => {
                bytes.copy_from_slice(&number.to_le_bytes()[..bytes.len()]);
            }
            Operand::Text(text) if is_float => Number::Float(lossy(text).parse().ok()?).write(scalar, bytes),
            _ => return None,
        }
    }
    (spec.scalars().count() == leaves.len()).then_some(item)
}
