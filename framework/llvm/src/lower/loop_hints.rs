//! The properties of a `!llvm.loop` node.

use heddle_plugin::toolkit::{LoopHints, Unroll};

use super::metadata::{Graph, Metadata, Node, Operand};
use crate::error::Result;

impl<'t, G: Graph<'t>> Metadata<'_, G> {
    /// What a loop's node says. Its other operands are the node itself, source locations and hints that no pass takes.
    pub fn loop_hints(&self, node: Node) -> Result<LoopHints> {
        let (mut hints, mut forbids_vectors) = (LoopHints::default(), false);
        for operand in self.graph.tuple(node)?.into_iter().skip(1) {
            let Operand::Node(property) = operand else { continue };
            let property = self.graph.tuple(property)?;
            let Some(Operand::Text(name)) = property.first() else { continue };
            let number = match property.get(1) {
                Some(&Operand::Integer(number)) => u32::try_from(number).unwrap_or(u32::MAX),
                _ => 1,
            };
            match name.strip_prefix(b"llvm.loop.").unwrap_or_default() {
                b"mustprogress" => hints.must_progress = true,
                b"unroll.disable" => hints.unroll = Unroll::Never,
                b"unroll.runtime.disable" if hints.unroll == Unroll::Unspecified => hints.unroll = Unroll::OnlyFully,
                b"unroll.enable" => hints.unroll = Unroll::Wanted,
                b"unroll.full" => hints.unroll = Unroll::Fully,
                b"unroll.count" => hints.unroll = Unroll::By(number),
                b"vectorize.enable" => (hints.must_vectorize, forbids_vectors) = (number != 0, number == 0),
                b"vectorize.width" => hints.vector_lanes = number,
                b"interleave.count" => hints.interleave = number,
                b"isvectorized" => hints.is_vectorized = number != 0,
                b"parallel_accesses" => hints.is_parallel = true,
                _ => {}
            }
        }
        if forbids_vectors {
            hints.vector_lanes = 1;
        }
        Ok(hints)
    }
}
