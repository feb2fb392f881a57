//! Applies the table of rules to vectors.
//!
//! An operation that works lane by lane is shown to the rules as the scalar one, and a constant that is the same in
//! every lane as that number. What a rule proves of one lane holds for each. But what is cheap differs, so the result
//! is only sketched at first, and is built if the target says that it costs less than what it replaces.

use heddle_plugin::target::VectorOperation;
use heddle_plugin::toolkit::fold::{self, Int};
use heddle_plugin::toolkit::{KnownBits, has_known_bits};
use heddle_plugin::{Function, Inst, Opcode, TargetInfo, Type, Value};
use smallvec::SmallVec;

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules;
use crate::scalar::simplify::rules::language::{Graph, Term, is_word};

/// How many instructions deep known bits are derived, and the cost of what is replaced.
const DEPTH: u32 = 3;
/// What each lane costs of an operation that the target takes apart.
const SCALARIZED: u32 = 3;

/// Gives the simpler form of a vector instruction.
pub fn apply(editor: &mut Editor, vector: Value) -> Option<Value> {
    let mut graph = Lanes { function: editor.function, lanes: editor.ty(vector).lanes(), sketch: Vec::new() };
    let root = graph.term(vector);
    let count = graph.function.operands(vector).len();
    let operands = std::array::from_fn(|index| if index < count { graph.operand(root, index) } else { root });
    if root.opcode == Opcode::Argument || !operands.iter().all(|operand| is_word(operand.ty)) {
        return None;
    }
    let (rule, result) = rules::apply(&mut graph, root, &operands)?;
    let mut reused = Vec::new();
    if graph.cost_of_sketch(result, &mut reused) >= graph.cost_of_dying(root, &reused, DEPTH) {
        return None;
    }
    let Lanes { lanes, sketch, .. } = graph;
    let (first_sketched, mut built) = (editor.value_limit(), Vec::<Value>::new());
    let real = |built: &[Value], term: Term| {
        term.value.index().checked_sub(first_sketched).map_or(term.value, |index| built[index])
    };
    for (inst, operands) in sketch {
        let operands: SmallVec<[Value; 3]> = operands.iter().map(|&operand| real(&built, operand)).collect();
        built.push(match inst.opcode {
            Opcode::Const => editor.function.bits(inst.ty.vector(lanes), inst.imm),
            _ => editor.insert(Inst { ty: inst.ty.vector(lanes), ..inst }, &operands),
        });
    }
    editor.did(rule);
    Some(real(&built, result))
}

struct Lanes<'f, 's> {
    function: &'f Function<'s>,
    lanes: u32,
    /// What a rule has made. Each goes by the number that follows the function's values and the earlier ones.
    sketch: Vec<(Inst, SmallVec<[Term; 3]>)>,
}

impl Lanes<'_, '_> {
    /// One lane of a vector. An instruction that rules must not look into seems to be an argument.
    fn term(&self, value: Value) -> Term {
        let (function, inst) = (self.function, self.function.inst(value));
        let (operands, lane) = (function.operands(value), inst.ty.lane());
        let is_like = |&operand: &Value| function.ty(operand).is_vector() && function.ty(operand).lanes() == self.lanes;
        let inst = match inst.opcode {
            Opcode::Zero if is_word(lane) => Inst::new(Opcode::Const, lane),
            Opcode::Composite
                if function.opcode(operands[0]) == Opcode::Const && operands.iter().all(|&it| it == operands[0]) =>
            {
                function.inst(operands[0])
            }
            opcode if (fold::is_lane_wise(opcode) || opcode == Opcode::Bitcast) && operands.iter().all(is_like) => {
                Inst { ty: lane, ..inst }
            }
            _ => Inst::new(Opcode::Argument, lane),
        };
        Term { value, inst }
    }

    fn sketched(&self, term: Term) -> Option<&[Term]> {
        Some(&self.sketch[term.value.index().checked_sub(self.function.value_limit())?].1)
    }

    fn operand_count(&self, term: Term) -> usize {
        match term.opcode {
            Opcode::Const | Opcode::Argument => 0,
            _ => self.sketched(term).map_or_else(|| self.function.operands(term.value).len(), <[Term]>::len),
        }
    }

    fn known_within(&self, term: Term, depth: u32) -> KnownBits {
        let is_int = |index| has_known_bits(self.operand(term, index).ty);
        match (term.int(), self.operand_count(term)) {
            (Some(number), _) => KnownBits::exactly(number),
            (_, count @ 1..) if depth > 0 && has_known_bits(term.ty) && (0..count).all(is_int) => {
                KnownBits::of(term.inst, |index| self.known_within(self.operand(term, index), depth - 1))
            }
            _ => KnownBits::unknown(term.ty),
        }
    }

    fn cost(&self, term: Term) -> u32 {
        let Some(last) = self.operand_count(term).checked_sub(1) else { return 0 };
        let last = self.operand(term, last);
        let mut operation = VectorOperation::new(term.inst, last.ty, self.lanes);
        (operation.is_last_uniform, operation.is_last_constant) = (last.int().is_some(), last.int().is_some());
        // Of two forms that cost the same, the shorter is the better.
        8 * self.machine().cost_of(&operation).unwrap_or(SCALARIZED * self.lanes) + 1
    }

    /// What a result adds. `reused` gets the values that it is made of, and its own parts.
    fn cost_of_sketch(&self, term: Term, reused: &mut Vec<Value>) -> u32 {
        if reused.contains(&term.value) {
            return 0;
        }
        reused.push(term.value);
        let Some(operands) = self.sketched(term) else { return 0 };
        self.cost(term) + operands.iter().map(|&operand| self.cost_of_sketch(operand, reused)).sum::<u32>()
    }

    /// What goes away with a term.
    fn cost_of_dying(&self, term: Term, reused: &[Value], depth: u32) -> u32 {
        let operands = (0..self.operand_count(term)).map(|index| self.operand(term, index));
        let dying = operands.filter(|&it| depth > 0 && self.has_one_use(it) && !reused.contains(&it.value));
        self.cost(term) + dying.map(|operand| self.cost_of_dying(operand, reused, depth - 1)).sum::<u32>()
    }
}

impl Graph for Lanes<'_, '_> {
    fn operand(&self, term: Term, index: usize) -> Term {
        self.sketched(term).map_or_else(|| self.term(self.function.operand(term.value, index)), |all| all[index])
    }

    fn has_one_use(&self, term: Term) -> bool {
        self.sketched(term).is_some() || self.function.use_count(term.value) == 1
    }

    fn is_next_value(&self, _: Term, _: Term) -> bool {
        false
    }

    fn known(&self, term: Term) -> KnownBits {
        self.known_within(term, DEPTH)
    }

    fn is_late(&self) -> bool {
        false
    }

    fn machine(&self) -> &TargetInfo {
        self.function.target()
    }

    fn constant(&mut self, number: Int) -> Term {
        self.emit(Inst::new(Opcode::Const, number.ty).with_imm(number.bits), &[])
    }

    fn emit(&mut self, inst: Inst, operands: &[Term]) -> Term {
        // Rules count on constants being folded as they are made.
        let numbers: Option<SmallVec<[Int; 3]>> = operands.iter().map(|operand| operand.int()).collect();
        let are_ints = inst.ty.is_int() && !operands.is_empty() && operands.iter().all(|it| Type::is_int(it.ty));
        if let Some(number) = numbers.filter(|_| are_ints).and_then(|numbers| fold::int::evaluate(inst, &numbers)) {
            return self.constant(number);
        }
        self.sketch.push((inst, operands.into()));
        Term { value: Value::new(self.function.value_limit() + self.sketch.len() - 1), inst }
    }
}
