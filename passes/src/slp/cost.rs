//! Decides which scalars of a tree must stay, and whether the rest pay for the vectors.

use heddle_plugin::target::{PatternKind, VectorOperation};
use heddle_plugin::{Block, Function, Inst, Opcode, Type, Use, Value};

use super::tree::{Fate, Kind, Node, Root, Tree, operation_cost};

/// Code in a loop counts so many times as much as that around it, as a power of two, up to this depth.
const LOOP_WEIGHT_LOG: u32 = 3;
const MAX_DEPTH: u32 = 6;

/// How many instructions the tree saves each time that its root runs, if that is clearly worth it.
pub fn gain<'s>(function: &Function<'s>, tree: &mut Tree<'s>, root: Root<'_>) -> Option<u64> {
    keep_needed_scalars(function, tree, root);
    let scales = Scales { function, tree };
    let (mut scalar, mut vector) = (0, 0);
    for node in tree.nodes.iter().filter(|node| node.replaces_scalars()) {
        let block = function.block_of(node.anchor)?;
        vector += scales.weight(block) * u64::from(scales.operation(node)?);
        for (edge, &operand) in node.operands.iter().enumerate() {
            let place = if node.kind == Kind::Phi { function.predecessors(block)[edge] } else { block };
            vector += scales.assembly(&tree.nodes[operand], place)?;
        }
        for &member in node.scalars.iter().filter(|&&member| matches!(tree.fates[member], Fate::Replaced(_))) {
            scalar += scales.weight(block) * u64::from(scalar_cost(function, member));
            let places = outside_uses(function, tree, member).map(|found| scales.weight(function.block_of_use(found)));
            if let Some(weight) = places.max() {
                let extraction = scales.pattern(PatternKind::EXTRACT, function.ty(member), node)?;
                vector += weight.min(scales.weight(block)) * u64::from(extraction);
            }
        }
    }
    let mut weight = scales.weight(function.block_of(tree.nodes[0].anchor)?);
    if let Root::Sum { terms, parts, .. } = root {
        let reduction = reduction_of(function.inst(parts[0]));
        let operation = VectorOperation::new(reduction, reduction.ty, terms.len() as u32);
        weight = scales.weight(function.block_of(parts[0])?);
        vector += weight * u64::from(function.target().cost_of(&operation)?);
        scalar += weight * u64::from(scalar_cost(function, parts[0])) * (terms.len() as u64 - 1);
    }
    // Scalar instructions have more units to run on, so a near tie goes to them.
    (vector < scalar && 8 * vector <= 7 * scalar).then(|| (scalar - vector).div_ceil(weight))
}

/// The `Reduce` that does to lanes what an operation does to its operands.
pub fn reduction_of(operation: Inst) -> Inst {
    Inst::new(Opcode::Reduce, operation.ty).with_imm(operation.opcode.to_raw().into())
}

/// The uses of a scalar by instructions that will still be there.
pub fn outside_uses<'a>(function: &'a Function<'_>, tree: &'a Tree<'_>, scalar: Value) -> impl Iterator<Item = Use> {
    function.uses(scalar).filter(|found| matches!(tree.fates[found.user], Fate::Untouched | Fate::Kept(_)))
}

/// A scalar stays if the vector code itself reads it, or if something needs it before its lane is there.
fn keep_needed_scalars<'s>(function: &Function<'s>, tree: &mut Tree<'s>, root: Root<'_>) {
    let mut needed = function.list();
    if let Root::Sum { others, .. } = root {
        needed.extend_from_slice(others);
    }
    for node in &tree.nodes {
        match node.kind {
            Kind::Gathered => needed.extend_from_slice(&node.scalars),
            Kind::Load | Kind::Store => needed.push(function.operand(node.scalars[0], 0)),
            _ => {}
        }
    }
    let is_early = |order: &mut super::order::Order<'s>, user, anchor| {
        function.block_of(user) == function.block_of(anchor)
            && function.opcode(user) != Opcode::Phi
            && order.position(function, user) <= order.position(function, anchor)
    };
    for node in tree.nodes.iter().filter(|node| node.replaces_scalars()) {
        for &scalar in &node.scalars {
            let mut outside = function.users(scalar).filter(|&user| tree.fates[user] == Fate::Untouched);
            if outside.any(|user| is_early(&mut tree.order, user, node.anchor)) {
                needed.push(scalar);
            }
        }
    }
    while let Some(scalar) = needed.pop() {
        let Fate::Replaced(index) = tree.fates[scalar] else { continue };
        tree.fates[scalar] = Fate::Kept(index);
        for &operand in function.operands(scalar) {
            if let Fate::Replaced(its) = tree.fates[operand]
                && is_early(&mut tree.order, scalar, tree.nodes[usize::from(its)].anchor)
            {
                needed.push(operand);
            }
        }
    }
}

fn scalar_cost(function: &Function<'_>, scalar: Value) -> u32 {
    use Opcode as O;
    let inst = function.inst(scalar);
    match inst.opcode {
        O::Phi | O::Trunc | O::PtrToInt | O::IntToPtr => 0,
        O::ZExt | O::SExt if function.opcode(function.operand(scalar, 0)) == O::Load => 0,
        O::FMulAdd | O::MinNum | O::MaxNum | O::CopySign => {
            function.target().cost_of(&VectorOperation::new(inst, inst.ty, 1)).unwrap_or(2)
        }
        O::Abs | O::SMin | O::SMax | O::UMin | O::UMax => 2,
        O::Select if inst.ty.is_float() => 2,
        O::SAddSat | O::UAddSat | O::SSubSat | O::USubSat => 3,
        _ => 1,
    }
}

/// The vector whose lanes these scalars were all taken from, if it has no others, and which lane each was.
pub fn extracted_from(function: &Function<'_>, scalars: &[Value]) -> Option<(Value, Vec<usize>)> {
    let source = *function.operands(scalars[0]).first()?;
    let lane_of = |&scalar: &Value| match *function.operands(scalar) {
        [vector, lane] if function.opcode(scalar) == Opcode::ExtractElement && vector == source => {
            function.const_bits(lane).map(|lane| lane as usize).filter(|&lane| lane < scalars.len())
        }
        _ => None,
    };
    let lanes = scalars.iter().map(lane_of).collect::<Option<_>>()?;
    (function.ty(source).lanes() as usize == scalars.len()).then_some((source, lanes))
}

struct Scales<'a, 's> {
    function: &'a Function<'s>,
    tree: &'a Tree<'s>,
}

impl Scales<'_, '_> {
    fn weight(&self, block: Block) -> u64 {
        1 << (LOOP_WEIGHT_LOG * self.tree.loops.depth(block).min(MAX_DEPTH))
    }

    fn pattern(&self, kind: PatternKind, lane: Type, node: &Node) -> Option<u32> {
        self.function.target().cost_of_pattern(kind, lane, node.scalars.len() as u32)
    }

    /// Of a node that takes the place of its scalars.
    fn operation(&self, node: &Node) -> Option<u32> {
        let (function, inst) = (self.function, self.function.inst(node.scalars[0]));
        let registers = |ty| function.target().registers_for(ty, node.scalars.len() as u32);
        let each_lane = || operation_cost(function, inst, &self.tree.nodes[*node.operands.last()?].scalars);
        match node.kind {
            Kind::Store => Some(registers(function.ty(function.operand(node.anchor, 1)))),
            Kind::Load => Some(registers(inst.ty)),
            Kind::Alternating(_) => Some(2 * each_lane()? + self.pattern(PatternKind::BLEND, inst.ty, node)?),
            Kind::Uniform => each_lane(),
            _ => Some(0),
        }
    }

    /// Of a node that is made where it is used, with its weight.
    fn assembly(&self, node: &Node, place: Block) -> Option<u64> {
        let (function, scalars) = (self.function, &node.scalars[..]);
        let ty = function.ty(scalars[0]);
        let varying = scalars.iter().filter(|&&scalar| function.opcode(scalar) != Opcode::Const).count() as u32;
        let cost = match node.kind {
            Kind::Permuted => self.pattern(PatternKind::PERMUTE, ty, node)?,
            Kind::Gathered if varying == 0 => scalars.iter().any(|&it| function.const_bits(it) != Some(0)).into(),
            Kind::Gathered if let Some((_, lanes)) = extracted_from(function, scalars) => {
                if lanes.into_iter().eq(0..scalars.len()) { 0 } else { self.pattern(PatternKind::PERMUTE, ty, node)? }
            }
            Kind::Gathered if scalars.iter().all(|&scalar| scalar == scalars[0]) => {
                self.pattern(PatternKind::SPLAT, ty, node)? - u32::from(ty.is_float())
            }
            // A float is in the first lane of a vector already.
            Kind::Gathered if ty.is_float() => varying - u32::from(varying as usize == scalars.len()),
            Kind::Gathered => varying * self.pattern(PatternKind::INSERT, ty, node)?.max(2) - 1,
            _ => 0,
        };
        // It rises out of the loops that none of its scalars is in.
        let homes = scalars.iter().map(|&scalar| function.block_of(scalar).map_or(1, |home| self.weight(home)));
        Some(u64::from(cost) * homes.max()?.min(self.weight(place)))
    }
}
