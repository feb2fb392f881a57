//! Calls of the C library whose meaning the standard fixes.

use std::cmp::Ordering;

use heddle_plugin::toolkit::fold::{Int, float};
use heddle_plugin::{Access, Attributes, Flags, Inst, Linkage, Math, Opcode, Signature, SymbolKind, Type, Value};
use smallvec::SmallVec;

use super::fortified;
use super::library_effects::describe_call;
use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::*;

/// No more of a constant string than this is read.
const MAX_TEXT: usize = 4096;

pub fn simplify_library_call(editor: &mut Editor, call: Term) {
    let Some(name) = external_name(editor, call) else { return };
    let result = match name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk")) {
        Some(plain) => fortified::unchecked(editor, plain, call),
        None => standard_call(editor, name, call),
    };
    if let Some(result) = result {
        editor.replace(call.value, result);
        editor.did("library call");
    } else if editor.opcode(call.value) == Opcode::Call {
        describe_call(editor, editor.term(call.value), name);
    }
}

/// Notes what a library function that is invoked does, which is seldom to unwind.
pub fn describe_invoke(editor: &mut Editor, invoke: Term) {
    if let Some(name) = external_name(editor, invoke) {
        describe_call(editor, invoke, name);
    }
}

/// The name of the function that a call names, if another module defines it.
#[inline]
fn external_name<'s>(editor: &Editor<'_, 's>, call: Term) -> Option<&'s str> {
    let callee = editor.direct_callee(call.value)?;
    let info = editor.symbol_info(callee);
    let is_external = !info.is_defined() || info.linkage == Linkage::AvailableExternally;
    (info.kind == SymbolKind::Function && is_external).then(|| editor.symbol_name(callee))
}

fn standard_call(editor: &mut Editor, name: &str, call: Term) -> Option<Value> {
    let stem = if call.ty == Type::F32 { name.strip_suffix('f')? } else { name };
    let rewrite = match (call.ty, stem) {
        (Type::PTR, "memcpy" | "memmove" | "memset" | "strcpy") => copying_call,
        (Type::I32 | Type::I64, "strlen" | "strcmp" | "strncmp" | "memcmp" | "bcmp")
        | (Type::I32 | Type::I64, "abs" | "labs" | "llabs" | "isdigit" | "isascii" | "toascii") => measuring_call,
        (Type::F32 | Type::F64, "fabs" | "copysign" | "sqrt" | "pow")
        | (Type::F32 | Type::F64, "floor" | "ceil" | "trunc" | "round" | "rint" | "nearbyint") => math_call,
        _ => return None,
    };
    if !is_builtin(editor, call, name) {
        return None;
    }
    let arguments: SmallVec<[Term; 4]> = editor.operands(call.value)[1..].iter().map(|&it| editor.term(it)).collect();
    rewrite(editor, stem, call, &arguments)
}

/// Whether, at this call, the name may be taken to mean the library's function.
pub fn is_builtin(editor: &Editor, call: Term, name: &str) -> bool {
    let forbids = |(key, _): (&str, _)| key == "no-builtins" || key.strip_prefix("no-builtin-") == Some(name);
    let is_forbidden_by =
        |signature: Signature| signature.has_attribute_like("no-builtin") && signature.named_attributes().any(forbids);
    !editor.call_attributes(call.value).contains(Attributes::NO_BUILTIN)
        && ![editor.signature(), call.signature()].into_iter().any(is_forbidden_by)
}

/// Up to `limit` constant bytes at an address, ending with the first zero if `is_text`.
fn constant_bytes(editor: &Editor, address: Term, limit: u64, is_text: bool) -> Option<Vec<u8>> {
    let (symbol, offset) = (address.opcode == Opcode::Address).then(|| address.address())?;
    let available = editor.symbol_info(symbol).size.checked_sub(offset.try_into().ok()?)?;
    let mut bytes = vec![0; available.min(limit).min(MAX_TEXT as u64) as usize];
    editor.read_constant(symbol, offset as u64, &mut bytes).then_some(())?;
    match bytes.iter().position(|&byte| byte == 0).filter(|_| is_text) {
        Some(end) => bytes.truncate(end + 1),
        None if bytes.len() as u64 != limit => return None,
        None => {}
    }
    Some(bytes)
}

/// The size of a constant string, with its final zero.
pub fn text_size(editor: &Editor, address: Term) -> Option<u64> {
    constant_bytes(editor, address, u64::MAX, true).map(|text| text.len() as u64)
}

fn copying_call(editor: &mut Editor, name: &str, _: Term, arguments: &[Term]) -> Option<Value> {
    let types: SmallVec<[Type; 4]> = arguments.iter().map(|argument| argument.ty).collect();
    let (opcode, source, size) = match (name, &types[..]) {
        ("memcpy", [Type::PTR, Type::PTR, Type::I64]) => (Opcode::MemCpy, arguments[1], arguments[2]),
        ("memmove", [Type::PTR, Type::PTR, Type::I64]) => (Opcode::MemMove, arguments[1], arguments[2]),
        ("memset", [Type::PTR, Type::I32, Type::I64]) => {
            (Opcode::MemSet, term!(editor, Type::I8; (Trunc {arguments[1]})), arguments[2])
        }
        ("strcpy", [Type::PTR, Type::PTR]) => {
            let size = Int::new(Type::I64, text_size(editor, arguments[1])?);
            (Opcode::MemCpy, arguments[1], Graph::constant(editor, size))
        }
        _ => return None,
    };
    editor.emit(Inst::new(opcode, Type::VOID).with_access(Access::aligned(1)), &[arguments[0], source, size]);
    Some(arguments[0].value)
}

fn measuring_call(editor: &mut Editor, name: &str, call: Term, arguments: &[Term]) -> Option<Value> {
    let ty = call.ty;
    let result = match (name, arguments) {
        ("strlen", &[text]) => term!(editor, ty; {text_size(editor, text)? - 1}),
        ("strcmp", &[left, right]) => compare_memory(editor, call, [left, right], u64::MAX, true)?,
        ("strncmp", &[left, right, size]) => compare_memory(editor, call, [left, right], size.int()?.bits, true)?,
        ("memcmp" | "bcmp", &[left, right, size]) => {
            compare_memory(editor, call, [left, right], size.int()?.bits, false)?
        }
        ("abs" | "labs" | "llabs", &[x]) if x.ty == ty => term!(editor, ty; (Abs[Flags::EDGE_POISON] x)),
        ("isdigit", &[x]) if x.ty == ty => term!(editor, ty; (ZExt (ICmp[Ult] (Sub x {u64::from(b'0')}) 10))),
        ("isascii", &[x]) if x.ty == ty => term!(editor, ty; (ZExt (ICmp[Ult] x 128))),
        ("toascii", &[x]) if x.ty == ty => term!(editor, ty; (And x 127)),
        _ => return None,
    };
    Some(result.value)
}

fn compare_memory(editor: &mut Editor, call: Term, sides: [Term; 2], size: u64, is_text: bool) -> Option<Term> {
    let ty = call.ty;
    if sides.iter().any(|side| side.ty != Type::PTR) {
        return None;
    }
    let known = sides.map(|side| constant_bytes(editor, side, size, is_text));
    let order = match &known {
        _ if size == 0 || sides[0] == sides[1] => Some(Ordering::Equal),
        [Some(left), Some(right)] => Some(left.cmp(right)),
        _ => None,
    };
    if let Some(order) = order {
        return Some(term!(editor, ty; {order as i32}));
    }
    if size == 1 || is_text && known.iter().flatten().any(|text| text.len() == 1) {
        let [left, right] = sides.map(|side| load_unaligned(editor, Type::I8, side, 0));
        return Some(term!(editor, ty; (Sub (ZExt left) (ZExt right))));
    }
    let is_zero_test =
        |user: Term| user.opcode == ICmp && user.int_predicate().is_equality() && editor.operand(user, 1).is(0);
    if is_text || size > 16 || !editor.users(call.value).all(|user| is_zero_test(editor.term(user))) {
        return None;
    }
    // Two words cover it, overlapping if need be.
    let word = Type::int(8 << size.min(8).ilog2());
    let mut difference = term!(editor, word; 0);
    for offset in [0, size - word.store_size()].into_iter().take(if size == word.store_size() { 1 } else { 2 }) {
        let [left, right] = sides.map(|side| load_unaligned(editor, word, side, offset));
        difference = term!(editor, word; (Or (Xor left right) difference));
    }
    Some(term!(editor, ty; (ZExt (ICmp[Ne] difference 0))))
}

fn load_unaligned(editor: &mut Editor, ty: Type, base: Term, offset: u64) -> Term {
    let address = term!(editor, Type::PTR; (PtrAdd[Scale(1)] base {Int::new(Type::I64, offset)}));
    editor.emit(Inst::new(Opcode::Load, ty).with_access(Access::aligned(1)), &[address])
}

fn math_call(editor: &mut Editor, name: &str, call: Term, arguments: &[Term]) -> Option<Value> {
    let attributes = editor.call_attributes(call.value);
    let is_strict = attributes.contains(Attributes::STRICT_FP) || editor.has_attribute(Attributes::STRICT_FP);
    if is_strict || arguments.iter().any(|argument| argument.ty != call.ty) {
        return None;
    }
    let ignores_errno = attributes.contains(Attributes::NO_WRITE);
    let plain = |opcode| Inst::new(opcode, call.ty).with_flags(call.flags & Flags::FAST_MATH);
    let inst = match (name, arguments) {
        ("fabs", [_]) => plain(FAbs),
        ("copysign", [_, _]) => plain(Opcode::CopySign),
        ("sqrt", [x]) if ignores_errno || is_never_negative(editor, *x) => plain(Opcode::Sqrt),
        ("sqrt", &[x]) => {
            if editor.use_count(call.value) > 0 {
                let root = editor.emit(plain(Opcode::Sqrt), &[x]);
                editor.revisit_users(call.value);
                editor.function.replace_uses(call.value, root.value);
            }
            if editor.is_late() && !editor.deferred.iter().rev().take(8).any(|&it| it == call.value) {
                editor.deferred.push(call.value);
            }
            return None;
        }
        ("floor" | "ceil" | "trunc" | "round" | "rint" | "nearbyint", [_]) => {
            plain(Opcode::Math).with_imm(Math::from_name(name)?.to_raw().into())
        }
        ("pow", &[x, power]) if float::is(power.int()?, 2.0) => return Some(editor.emit(plain(FMul), &[x, x]).value),
        ("pow", &[x, power]) if float::is(power.int()?, 1.0) => return Some(x.value),
        _ => return None,
    };
    Some(editor.emit(inst, arguments).value)
}

/// Whether a float is a magnitude or a short sum of squares, whose square root sets no `errno`.
fn is_never_negative(editor: &Editor, number: Term) -> bool {
    let mut terms = SmallVec::<[Term; 8]>::from_slice(&[number]);
    for _ in 0..12 {
        let Some(term) = terms.pop() else { return true };
        match term.opcode {
            FAbs | UiToFp => {}
            Opcode::Const if term.int().is_some_and(|it| !it.is_negative()) => {}
            FAdd | FpExt => terms.extend(editor.operands(term.value).iter().map(|&it| editor.term(it))),
            FMul | Opcode::FMulAdd if editor.operand(term, 0) == editor.operand(term, 1) => {
                terms.extend(editor.operands(term.value).get(2).map(|&addend| editor.term(addend)));
            }
            _ => break,
        }
    }
    false
}
