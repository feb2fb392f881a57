//! What a function pass sees of the functions that it calls.

use std::ops::Range;

use crate::abi::{CalleeRecord, Node, Slice, StoredBlock};
use crate::calls::host_call;
use crate::{Attributes, Block, Function, Inst, Module, Symbol, Value};

/// Callees.
impl<'s> Function<'s> {
    /// The attributes that a function declares or was found to have; none for other symbols.
    #[inline]
    pub fn function_attributes(&self, function: Symbol) -> Attributes {
        host_call!(self.attributes(function))
    }

    /// A function that has been through the `scalar` stage before this one.
    ///
    /// That is every function that this one, or code inlined into it, names; except those that the linker may replace,
    /// and one edge of each cycle in the call graph. It is also most of those in the small constant tables that it names.
    /// In a module pass it is any function but those that the linker may replace, as the pass has left it so far.
    pub fn callee(&self, function: Symbol) -> Option<Callee<'s>> {
        Callee::of(self, function)
    }

    /// Copies the [body](Callee::has_body) of a callee into this function, with `arguments` for its own.
    ///
    /// The copy is every block from the returned one, its entry, up to [`Self::block_limit`]. Nothing leads there yet,
    /// and it still holds its `Ret`s and `Alloca`s. Its locations say that it was inlined at `call`.
    pub fn splice(&mut self, callee: Symbol, arguments: &[Value], call: Value) -> Block {
        let arguments = Slice::new(arguments);
        host_call!(self.splice(callee, arguments, call))
    }

    /// Tells this function's callers that it has these attributes too.
    pub fn infer(&mut self, attributes: Attributes) {
        host_call!(self.infer(attributes))
    }
}

/// For module passes.
impl<'s> Module<'s> {
    /// What callers may know of a function as it was when the pass began, unless the linker may replace it.
    pub fn summary(&mut self, function: Symbol) -> Option<Callee<'s>> {
        Callee::of(self, function)
    }
}

/// Another function, already optimised, read in place from its archive.
#[derive(Clone, Copy)]
pub struct Callee<'s> {
    record: CalleeRecord,
    nodes: &'s [Node],
    operands: &'s [Value],
    blocks: &'s [StoredBlock],
    edges: &'s [Block],
    is_named_only_here: bool,
}

/// One of the [blocks](Callee::blocks) of a callee.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CalleeBlock<'s> {
    /// Where its instructions stand among the [values](Callee::values).
    pub instructions: Range<usize>,
    /// In the order of its phis' operands.
    pub predecessors: &'s [Block],
    /// In the order that its terminator gives.
    pub successors: &'s [Block],
}

impl<'s> Callee<'s> {
    fn of(module: &Module<'s>, function: Symbol) -> Option<Self> {
        let (record, nodes, operands) = module.callee_record(function)?;
        let (blocks, edges, is_named_only_here) = module.callee_graph(function);
        Some(Self { record, nodes, operands, blocks, edges, is_named_only_here })
    }

    /// Whether its body can be read and [spliced](Function::splice). The host keeps none that is `noinline`, that takes
    /// a block's address, or that is larger than any loaded pass [reads](crate::Pass::reads_callees) and is not
    /// `alwaysinline`; and none from the `late` stage on. A module pass gets all that take no block's
    /// address. Without a body, only what is [inferred](Self::inferred) is told here: counts are 0.
    pub fn has_body(&self) -> bool {
        !self.nodes.is_empty()
    }

    /// The attributes that passes have found it to have, beyond those that it declares.
    pub fn inferred(&self) -> Attributes {
        self.record.inferred
    }

    /// How many instructions it has.
    pub fn instruction_count(&self) -> usize {
        self.record.instruction_count as usize
    }

    /// How many blocks it has.
    pub fn block_count(&self) -> usize {
        self.record.block_count as usize
    }

    /// How often the input names it, in code and in data, not counting its definition. 4 stands for more too.
    pub fn mentions(&self) -> usize {
        self.record.mentions as usize
    }

    /// Whether its one mention stands in this function's own input, and did not come with code that was inlined.
    pub fn is_named_only_here(&self) -> bool {
        self.is_named_only_here
    }

    /// Whether it calls itself directly.
    pub fn is_recursive(&self) -> bool {
        self.record.recursive != 0
    }

    /// Its personality routine.
    pub fn personality(&self) -> Option<Symbol> {
        self.record.personality.some()
    }

    /// Its values with their operands, which index this same sequence: the arguments, the constants, then the
    /// instructions block by block, definitions before uses except in phis.
    ///
    /// Opcodes, flags, scalar and vector types and numeric immediates read as usual. Symbols, signatures and
    /// aggregate types have numbers of the archive's own, which mean nothing here.
    pub fn values(&self) -> impl ExactSizeIterator<Item = (Inst, &'s [Value])> + Clone + use<'s> {
        let operands = self.operands;
        self.nodes.iter().map(move |node| (node.inst, &operands[node.operands.range()]))
    }

    /// One of its [values](Self::values).
    #[inline]
    pub fn value(&self, value: Value) -> (Inst, &'s [Value]) {
        let node = &self.nodes[value.index()];
        (node.inst, &self.operands[node.operands.range()])
    }

    /// Its blocks, which edges index: those that can be reached in reverse postorder, and then the rest.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = CalleeBlock<'s>> + use<'s> {
        let (mut start, mut edges) = (self.nodes.len() - self.instruction_count(), self.edges);
        self.blocks.iter().map(move |block| {
            let instructions = start..start + block.instructions as usize;
            let (own, later) = edges.split_at((block.predecessors + block.successors) as usize);
            let (predecessors, successors) = own.split_at(block.predecessors as usize);
            (start, edges) = (instructions.end, later);
            CalleeBlock { instructions, predecessors, successors }
        })
    }
}
