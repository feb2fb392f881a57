//! Writes the vector code of a tree, and removes the scalars that it replaces.

use heddle_plugin::{Builder, Flags, Function, Inst, List, Opcode, Type, Value};

use super::cost::{extracted_from, outside_uses, reduction_of};
use super::tree::{Fate, Kind, Node, Root, Tree};

/// Gives the root's vector, or the new result of a sum.
pub fn emit<'s>(function: &mut Function<'s>, tree: &mut Tree<'s>, root: Root<'_>) -> Value {
    let mut emitter = Emitter { vectors: function.collect(tree.nodes.iter().map(|_| Value::NONE)), function, tree };
    let mut result = emitter.vector(0, Value::NONE);
    // The operands of phis come last, as they may lead back to them. Each has a higher index, or has been made.
    for (index, node) in tree.nodes.iter().enumerate().filter(|(_, node)| node.kind == Kind::Phi) {
        let block = emitter.function.block_of(node.anchor).expect("an instruction stands in a block");
        let phi = emitter.vector(index, Value::NONE);
        for (edge, &operand) in node.operands.iter().enumerate() {
            let end = emitter.function.terminator(emitter.function.predecessors(block)[edge]);
            let incoming = emitter.vector(operand, end);
            emitter.function.set_operand(phi, edge, incoming);
        }
    }
    let mut replaced = emitter.extract_for_outside_uses();
    if let Root::Sum { others, parts, .. } = root {
        result = finish_sum(function, result, others, parts);
        replaced.extend_from_slice(parts);
    }
    replaced.iter().for_each(|&scalar| function.remove(scalar));
    result
}

/// Adds up the lanes, and then the other terms.
fn finish_sum(function: &mut Function<'_>, terms: Value, others: &[Value], parts: &[Value]) -> Value {
    let sum = function.inst(parts[0]);
    let flags = if sum.ty.is_float() { common_flags(function, parts.iter().copied()) } else { Flags::NONE };
    let mut builder = function.before(parts[0]);
    let reduction = reduction_of(sum).with_flags(flags);
    let mut total = if sum.ty.is_float() {
        let neutral = if sum.opcode == Opcode::FAdd { -0.0 } else { 1.0f64 };
        let bits = if sum.ty == Type::F32 { (neutral as f32).to_bits().into() } else { neutral.to_bits() };
        let start = builder.bits(sum.ty, bits);
        builder.insert(reduction, &[start, terms])
    } else {
        builder.insert(reduction, &[terms])
    };
    // A loop's running total goes in last, so that the next trip waits for one addition only.
    let is_phi = |&other: &Value| builder.opcode(other) == Opcode::Phi;
    let ordered =
        builder.collect(others.iter().copied().filter(|it| !is_phi(it)).chain(others.iter().copied().filter(is_phi)));
    for other in ordered {
        total = builder.insert(sum.with_flags(flags), &[total, other]);
    }
    function.replace_uses(parts[0], total);
    total
}

fn common_flags(function: &Function<'_>, scalars: impl Iterator<Item = Value>) -> Flags {
    scalars.map(|scalar| function.flags(scalar)).reduce(|all, flags| all & flags).unwrap_or(Flags::NONE)
}

struct Emitter<'a, 's> {
    function: &'a mut Function<'s>,
    tree: &'a Tree<'s>,
    vectors: List<'s, Value>,
}

impl<'s> Emitter<'_, 's> {
    /// The vector of a node, which is needed just before `user`.
    fn vector(&mut self, index: usize, user: Value) -> Value {
        if let Some(made) = self.vectors[index].some() {
            return made;
        }
        let node = &self.tree.nodes[index];
        let (first, lanes) = (self.function.inst(node.scalars[0]), node.scalars.len() as u32);
        let place = node.anchor.some().unwrap_or(user);
        let mut operands = self.function.list();
        if node.kind != Kind::Phi {
            operands.extend(node.operands.iter().map(|&operand| self.vector(operand, place)));
        }
        let made = match node.kind {
            Kind::Phi => {
                let block = self.function.block_of(place).expect("an instruction stands in a block");
                self.function.add_phi(block, first.ty.vector(lanes), &[])
            }
            Kind::Load | Kind::Store => {
                let (address, access) = (self.function.operand(node.scalars[0], 0), first.access().at_offset(0));
                match operands[..] {
                    [stored] => self.function.before(place).store(address, stored, access),
                    _ => self.function.before(place).load(first.ty.vector(lanes), address, access),
                }
            }
            Kind::Uniform => operation(&mut self.function.before(place), node, first.opcode, &operands),
            Kind::Alternating(other) => {
                let mut builder = self.function.before(place);
                let both = [first.opcode, other].map(|opcode| operation(&mut builder, node, opcode, &operands));
                let side = |scalar| if builder.opcode(scalar) == other { node.scalars.len() } else { 0 };
                let mask = builder.collect(node.scalars.iter().enumerate().map(|(lane, &scalar)| lane + side(scalar)));
                shuffle(&mut builder, both[0], Some(both[1]), &mask)
            }
            Kind::Permuted => {
                let source = &self.tree.nodes[node.operands[0]].scalars;
                let lane_of = |scalar| source.iter().position(|other| other == scalar).expect("it is in that node");
                let mask = self.function.collect(node.scalars.iter().map(lane_of));
                shuffle(&mut self.function.before(place), operands[0], None, &mask)
            }
            Kind::Gathered => gather(&mut self.function.before(place), &node.scalars),
        };
        if node.replaces_scalars() {
            self.function.inherit_items(made, &node.scalars);
        }
        self.vectors[index] = made;
        made
    }

    /// Gives the users that stay their lanes. Lists the scalars that are then unused.
    fn extract_for_outside_uses(self) -> List<'s, Value> {
        let Self { function, tree, vectors } = self;
        let mut replaced = function.list();
        for (node, &vector) in tree.nodes.iter().zip(&vectors).filter(|(node, _)| node.replaces_scalars()) {
            for (&scalar, lane) in node.scalars.iter().zip(0..) {
                if !matches!(tree.fates[scalar], Fate::Replaced(_)) {
                    continue;
                }
                replaced.push(scalar);
                let uses = function.collect(outside_uses(function, tree, scalar));
                if !uses.is_empty() {
                    let extracted = function.after(vector).extract(vector, lane);
                    function.copy_source(extracted, scalar);
                    uses.iter().for_each(|found| function.set_operand(found.user, found.index, extracted));
                }
            }
        }
        replaced
    }
}

/// One operation in every lane, with the flags that all its scalars have.
fn operation(builder: &mut Builder<'_, '_>, node: &Node, opcode: Opcode, operands: &[Value]) -> Value {
    let flags = common_flags(builder, node.scalars.iter().copied().filter(|&scalar| builder.opcode(scalar) == opcode));
    let first = builder.inst(node.scalars[0]);
    builder.insert(Inst { opcode, flags, ty: first.ty.vector(node.scalars.len() as u32), imm: first.imm }, operands)
}

fn shuffle(builder: &mut Builder<'_, '_>, first: Value, second: Option<Value>, lanes: &[usize]) -> Value {
    let (ty, mut mask) = (builder.ty(first), builder.list());
    mask.extend(lanes.iter().map(|&lane| builder.int(Type::I32, lane as i64)));
    let mask = builder.composite(ty.with_lane(Type::I32), &mask);
    let second = second.unwrap_or_else(|| builder.poison(ty));
    builder.insert(Inst::new(Opcode::Shuffle, ty), &[first, second, mask])
}

fn gather(builder: &mut Builder<'_, '_>, scalars: &[Value]) -> Value {
    let lane = builder.ty(scalars[0]);
    if let Some((source, lanes)) = extracted_from(builder, scalars) {
        let is_whole = lanes.iter().copied().eq(0..scalars.len());
        return if is_whole { source } else { shuffle(builder, source, None, &lanes) };
    }
    let (ty, gap) = (lane.vector(scalars.len() as u32), builder.poison(lane));
    let numbers = builder.collect(scalars.iter().map(|&it| if builder.opcode(it) == Opcode::Const { it } else { gap }));
    let has_number = numbers.iter().any(|&number| number != gap);
    let mut vector = if has_number { builder.composite(ty, &numbers) } else { builder.poison(ty) };
    if !has_number && scalars.iter().all(|&scalar| scalar == scalars[0]) {
        vector = builder.insert_member(vector, 0, scalars[0]);
        return shuffle(builder, vector, None, &vec![0; scalars.len()]);
    }
    for (index, &scalar) in scalars.iter().enumerate().filter(|&(index, _)| numbers[index] == gap) {
        vector = builder.insert_member(vector, index as u64, scalar);
    }
    vector
}
