//! Lasting components at rest.
//!
//! Each is a run of words: the number of the record that describes it, how many entities have an item, and for each of
//! those its row in the archive and its item, padded to whole words. A tag is the number of its record.

use heddle_plugin::abi::{Loss, Record};
use heddle_plugin::lasting::Holder;
use heddle_plugin::{Block, Value};

use super::splice::Base;
use super::{Archive, Renumber};
use crate::lasting::{Spec, tag_of};
use crate::{Body, records};

/// Appends the body's components. `values` and `blocks` are in the archive's order.
pub(super) fn pack(body: &Body, values: &[u32], blocks: &[u32], numbers: &mut impl Renumber, out: &mut Vec<u32>) {
    for spec in body.lasting() {
        let start = out.len();
        out.extend([0, 0]);
        let mut put = |stored: u32, row: usize| {
            let Some(item) = body.item(spec, row) else { return };
            out[start + 1] += 1;
            out.push(stored);
            if spec.holds_tags() {
                // A plugin can write any number, and one that is no record's is no item.
                let tag = Record::from_raw(tag_of(item).to_raw());
                out.push(numbers.record(if records::exists(tag) { tag } else { Record::EMPTY }).to_raw());
            } else {
                let end = out.len();
                out.resize(end + item.len().div_ceil(4), 0);
                bytemuck::cast_slice_mut(&mut out[end..])[..item.len()].copy_from_slice(item);
            }
        };
        match spec.holder {
            Holder::Value => {
                let holders =
                    (0..).zip(values).filter(|&(_, &it)| !body.inst(Value::from_raw(it)).opcode.is_constant());
                holders.for_each(|(stored, &value)| put(stored, value as usize));
            }
            Holder::Block => (0..).zip(blocks).for_each(|(stored, &block)| put(stored, block as usize)),
            _ => {
                let mut stored = 0;
                for block in blocks.iter().copied().map(Block::from_raw) {
                    stored += body.predecessors(block).len() as u32;
                    for edge in 0..body.successors(block).len() {
                        put(stored, body.edge_row(block, edge));
                        stored += 1;
                    }
                }
            }
        }
        match out[start + 1] {
            0 => out.truncate(start),
            _ => out[start] = numbers.record(spec.record).to_raw(),
        }
    }
}

impl Archive {
    /// Each component with its rows, each of which is an index and an item. `None` where the words make no sense.
    fn components(&self) -> impl Iterator<Item = Option<(&'static Spec, std::slice::ChunksExact<'_, u32>)>> {
        let mut words = self.lasting_words();
        std::iter::from_fn(move || {
            let rest = std::mem::take(&mut words);
            (!rest.is_empty()).then(|| {
                let (&[record, count], rest) = rest.split_first_chunk()?;
                let spec = Spec::of(*self.bindings.records.get(record as usize)?)?;
                let (stride, rows) = (1 + spec.size.div_ceil(4), count as usize);
                let own;
                (own, words) = rest.split_at_checked(stride * rows)?;
                Some((spec, own.chunks_exact(stride)))
            })
        })
    }

    pub(super) fn has_sound_components(&self) -> bool {
        let constants = self.columns().argument_count.to_native()..self.columns().first_instruction.to_native();
        self.components().all(|component| {
            let Some((spec, mut rows)) = component else { return false };
            let exists = |row: u32| match spec.holder {
                Holder::Value => (row as usize) < self.nodes().len() && !constants.contains(&row),
                Holder::Block => row < self.block_count(),
                Holder::Edge => (row as usize) < self.columns().edges.len(),
                _ => false,
            };
            rows.all(|row| exists(row[0]) && (!spec.holds_tags() || (row[1] as usize) < self.bindings.records.len()))
        })
    }
}

impl Body {
    /// Gives the copy of an archive its items, but for those that `event` drops. An item of a parameter merges into
    /// that of the argument, if the copy is inlined.
    #[cold]
    pub(super) fn copy_components(&mut self, archive: &Archive, arguments: &[Value], base: Base, event: Loss) {
        let first_instruction = archive.columns().first_instruction.to_native() as usize;
        for (spec, rows) in archive.components().flatten().filter(|(spec, _)| !spec.losses.intersects(event)) {
            for row in rows {
                let tag = spec.holds_tags().then(|| [archive.bindings.records[row[1] as usize].to_raw()]);
                let words = tag.as_ref().map_or(&row[1..], |tag| tag);
                let (index, item) = (row[0] as usize, &bytemuck::cast_slice(words)[..spec.size]);
                let row = match (spec.holder, arguments.get(index)) {
                    (Holder::Block, _) => base.block + index,
                    (Holder::Edge, _) => base.edge + index,
                    (_, None) => base.instruction + index - first_instruction,
                    (_, Some(argument)) if event == Loss::NONE => argument.index(),
                    (_, Some(&argument)) => {
                        if !self.inst(argument).opcode.is_constant() {
                            spec.merge_into(self.item_mut(spec, argument.index()), item);
                        }
                        continue;
                    }
                };
                self.item_mut(spec, row).copy_from_slice(item);
            }
        }
    }
}
