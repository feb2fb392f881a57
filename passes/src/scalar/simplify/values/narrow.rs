//! Undoes C's promotions: computes in the type that a result is converted back to.

use heddle_plugin::toolkit::fold::float;
use heddle_plugin::toolkit::has_known_bits;
use heddle_plugin::{Attributes, Flags, Inst, Math, Opcode, Type, Value};

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};

/// How deep an expression is followed.
const DEPTH: u32 = 6;

/// How one node of an expression is had in another type.
enum Node {
    /// By converting this value, which costs nothing or saves a conversion (`gain`) or adds one.
    Leaf { source: Term, conversion: Opcode, gain: i32 },
    /// By the same operation on its operands from this one on, each in the other type.
    Operation { first_operand: usize },
}

/// What a float expression may do in a narrower type.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rounding {
    /// Nothing that rounds.
    Never,
    /// Round once. Rounding to `double` and then to `float` is rounding to `float`, for the basic operations.
    Once,
    Freely,
}

pub fn narrow_integers(editor: &mut Editor, truncation: Term, wide: Term) -> Option<Value> {
    let narrow = truncation.ty;
    if !narrow.is_int() || narrow == Type::I1 && has_known_bits(wide.ty) {
        return None;
    }
    let (removed, added) = conversions_changed(editor, wide, narrow, DEPTH);
    if removed == 0 || added > removed {
        return None;
    }
    editor.did("narrowed integers");
    Some(rebuild_integers(editor, wide, narrow, DEPTH))
}

/// How many conversions narrowing an expression removes, and how many it adds.
fn conversions_changed(editor: &Editor, term: Term, narrow: Type, depth: u32) -> (i32, i32) {
    match integer_node(editor, term, narrow, depth) {
        Node::Leaf { gain, .. } => (gain.max(0), (-gain).max(0)),
        Node::Operation { first_operand } => (first_operand..editor.operands(term.value).len())
            .map(|index| conversions_changed(editor, editor.operand(term, index), narrow, depth - 1))
            .fold((0, 0), |total, part| (total.0 + part.0, total.1 + part.1)),
    }
}

fn integer_node(editor: &Editor, term: Term, narrow: Type, depth: u32) -> Node {
    use Opcode as O;
    let is_extended = |index, extension| {
        let operand = editor.operand(term, index);
        operand.opcode == extension && editor.operand(operand, 0).ty == narrow
    };
    let is_short_shift = || editor.operand(term, 1).int().is_some_and(|amount| amount < narrow.bits().into());
    let keeps_low_bits = match term.opcode {
        O::ZExt | O::SExt => {
            let source = editor.operand(term, 0);
            let conversion = if source.width() > narrow.bits().into() { O::Trunc } else { term.opcode };
            let saves = source.ty == narrow || !has_known_bits(term.ty);
            return Node::Leaf { source, conversion, gain: saves.into() };
        }
        O::Add | O::Sub | O::Mul | O::And | O::Or | O::Xor | O::Select => true,
        O::Shl => is_short_shift(),
        // The others read high bits, which only an extension of the right kind leaves redundant.
        O::LShr => is_short_shift() && is_extended(0, O::ZExt),
        O::AShr => is_short_shift() && is_extended(0, O::SExt),
        O::UMin | O::UMax => is_extended(0, O::ZExt) && is_extended(1, O::ZExt),
        O::SMin | O::SMax => is_extended(0, O::SExt) && is_extended(1, O::SExt),
        O::Abs => is_extended(0, O::SExt),
        _ => false,
    };
    if keeps_low_bits && depth > 0 && editor.has_one_use(term) {
        Node::Operation { first_operand: usize::from(term.opcode == O::Select) }
    } else {
        Node::Leaf { source: term, conversion: O::Trunc, gain: -i32::from(!term.opcode.is_constant()) }
    }
}

fn rebuild_integers(editor: &mut Editor, term: Term, narrow: Type, depth: u32) -> Value {
    match integer_node(editor, term, narrow, depth) {
        Node::Leaf { source, conversion, .. } => editor.convert(conversion, source.value, narrow),
        Node::Operation { first_operand } => {
            let mut operands = editor.collect(editor.operands(term.value).iter().copied());
            for operand in &mut operands[first_operand..] {
                *operand = rebuild_integers(editor, editor.term(*operand), narrow, depth - 1);
            }
            editor.insert(Inst::new(term.opcode, narrow), &operands)
        }
    }
}

/// Moves the expression under a conversion from `double` to `float` or, only if inexact, the other way.
pub fn change_precision(editor: &mut Editor, conversion: Term, operand: Term) -> Option<Value> {
    let other = match (operand.ty, conversion.ty) {
        (Type::F64, to) if to == Type::F32 || to.is_int() => Type::F32,
        (Type::F32, to) if to == Type::F64 || to.is_int() => Type::F64,
        _ => return None,
    };
    let mut attempts = [
        (other == Type::F32).then_some(if conversion.ty == other { Rounding::Once } else { Rounding::Never }),
        Some(Rounding::Freely),
    ]
    .into_iter()
    .flatten();
    let rounding = attempts.find(|&it| float_gain(editor, operand, other, it, DEPTH).is_some_and(|gain| gain > 0))?;
    if rounding == Rounding::Freely && !editor.option::<bool>("inexact") || editor.has_attribute(Attributes::STRICT_FP)
    {
        return None;
    }
    editor.did("changed precision");
    let rebuilt = rebuild_floats(editor, operand, other);
    Some(editor.convert(conversion.opcode, rebuilt, conversion.ty))
}

/// How many conversions are saved by computing an expression in the other type, if it can be.
fn float_gain(editor: &Editor, term: Term, other: Type, rounding: Rounding, depth: u32) -> Option<u32> {
    use Opcode as O;
    let below = match term.opcode {
        O::Const => return term.int().and_then(|number| float::exactly(number, other)).map(|_| 0),
        O::FpExt | O::FpTrunc => return (editor.operand(term, 0).ty == other).then_some(1),
        O::SiToFp | O::UiToFp => return (other == Type::F64 || editor.operand(term, 0).width() <= 24).then_some(0),
        _ if depth == 0 || !editor.has_one_use(term) => return None,
        O::FNeg | O::FAbs => rounding,
        O::FDiv | O::Sqrt if other == Type::F64 => return None,
        O::FAdd | O::FSub | O::FMul | O::FDiv | O::Sqrt if rounding == Rounding::Never => return None,
        O::FAdd | O::FSub | O::FMul | O::FDiv | O::Sqrt | O::MinNum | O::MaxNum | O::CopySign => rounding.spent(),
        O::Math if matches!(term.math(), Math::Floor | Math::Ceil | Math::Trunc | Math::Round) => rounding.spent(),
        _ => return None,
    };
    editor.operands(term.value).iter().map(|&it| float_gain(editor, editor.term(it), other, below, depth - 1)).sum()
}

fn rebuild_floats(editor: &mut Editor, term: Term, other: Type) -> Value {
    let mut operands = editor.collect(editor.operands(term.value).iter().copied());
    match term.opcode {
        Opcode::Const => return editor.convert(Opcode::FpExt, term.value, other),
        Opcode::FpExt | Opcode::FpTrunc => return operands[0],
        Opcode::SiToFp | Opcode::UiToFp => {}
        _ => operands.iter_mut().for_each(|operand| *operand = rebuild_floats(editor, editor.term(*operand), other)),
    }
    // A result that is finite as a `double` may not be as a `float`.
    editor.insert(Inst { ty: other, flags: term.flags.without(Flags::NO_INFINITIES), ..term.inst }, &operands)
}

impl Rounding {
    /// What is left for the operands of an operation that may round.
    fn spent(self) -> Self {
        if self == Self::Freely { self } else { Self::Never }
    }
}
