//! Calls of the C library whose meaning the standard fixes.

use std::cmp::Ordering;

use heddle_plugin::{Access, Attributes, Flags, Inst, Linkage, Math, Opcode, SymbolKind, Type, Value};
use smallvec::SmallVec;

use super::Simplifier;
use super::rules::language::*;
use crate::fold::{Int, float};

/// No more of a constant string than this is read.
const MAX_TEXT: usize = 4096;

impl Simplifier<'_, '_> {
    pub(super) fn simplify_library_call(&mut self, call: Term, attributes: Attributes) {
        let Some(callee) = self.direct_callee(call.value).filter(|_| self.operands(call.value).len() <= 4) else {
            return;
        };
        let info = self.symbol_info(callee);
        if info.kind != SymbolKind::Function || info.is_defined() && info.linkage != Linkage::AvailableExternally {
            return;
        }
        let arguments: SmallVec<[Term; 4]> = self.operands(call.value)[1..].iter().map(|&it| self.term(it)).collect();
        let name = self.symbol_name(callee);
        let result = match call.ty {
            Type::PTR => self.copying_call(name, &arguments),
            Type::I32 | Type::I64 => self.measuring_call(name, call, &arguments),
            Type::F32 | Type::F64 => self.math_call(name, call, &arguments, attributes.contains(Attributes::NO_WRITE)),
            _ => None,
        };
        if let Some(result) = result {
            self.replace(call.value, result);
            self.did("library call");
        }
    }

    /// Up to `limit` constant bytes at an address, ending with the first zero if `is_text`.
    fn constant_bytes(&self, address: Term, limit: u64, is_text: bool) -> Option<Vec<u8>> {
        let (symbol, offset) = (address.opcode == Opcode::Address).then(|| address.address())?;
        let available = self.symbol_info(symbol).size.checked_sub(offset.try_into().ok()?)?;
        let mut bytes = vec![0; available.min(limit).min(MAX_TEXT as u64) as usize];
        self.read_constant(symbol, offset as u64, &mut bytes).then_some(())?;
        match bytes.iter().position(|&byte| byte == 0).filter(|_| is_text) {
            Some(end) => bytes.truncate(end + 1),
            None if bytes.len() as u64 != limit => return None,
            None => {}
        }
        Some(bytes)
    }

    /// The size of a constant string, with its final zero.
    fn text_size(&self, address: Term) -> Option<u64> {
        self.constant_bytes(address, u64::MAX, true).map(|text| text.len() as u64)
    }

    fn copying_call(&mut self, name: &str, arguments: &[Term]) -> Option<Value> {
        let types: SmallVec<[Type; 4]> = arguments.iter().map(|argument| argument.ty).collect();
        let (opcode, source, size) = match (name, &types[..]) {
            ("memcpy", [Type::PTR, Type::PTR, Type::I64]) => (Opcode::MemCpy, arguments[1], arguments[2]),
            ("memmove", [Type::PTR, Type::PTR, Type::I64]) => (Opcode::MemMove, arguments[1], arguments[2]),
            ("memset", [Type::PTR, Type::I32, Type::I64]) => {
                (Opcode::MemSet, term!(self, Type::I8; (Trunc {arguments[1]})), arguments[2])
            }
            ("strcpy", [Type::PTR, Type::PTR]) => {
                let size = Int::new(Type::I64, self.text_size(arguments[1])?);
                (Opcode::MemCpy, arguments[1], Graph::constant(self, size))
            }
            _ => return None,
        };
        self.emit(Inst::new(opcode, Type::VOID).with_access(Access::aligned(1)), &[arguments[0], source, size]);
        Some(arguments[0].value)
    }

    fn measuring_call(&mut self, name: &str, call: Term, arguments: &[Term]) -> Option<Value> {
        let ty = call.ty;
        let result = match (name, arguments) {
            ("strlen", &[text]) => term!(self, ty; {self.text_size(text)? - 1}),
            ("strcmp", &[left, right]) => self.compare_memory(call, [left, right], u64::MAX, true)?,
            ("strncmp", &[left, right, size]) => self.compare_memory(call, [left, right], size.int()?.bits, true)?,
            ("memcmp" | "bcmp", &[left, right, size]) => {
                self.compare_memory(call, [left, right], size.int()?.bits, false)?
            }
            ("abs" | "labs" | "llabs", &[x]) if x.ty == ty => term!(self, ty; (Abs[Flags::EDGE_POISON] x)),
            ("isdigit", &[x]) if x.ty == ty => term!(self, ty; (ZExt (ICmp[Ult] (Sub x {u64::from(b'0')}) 10))),
            ("isascii", &[x]) if x.ty == ty => term!(self, ty; (ZExt (ICmp[Ult] x 128))),
            ("toascii", &[x]) if x.ty == ty => term!(self, ty; (And x 127)),
            _ => return None,
        };
        Some(result.value)
    }

    fn compare_memory(&mut self, call: Term, sides: [Term; 2], size: u64, is_text: bool) -> Option<Term> {
        let ty = call.ty;
        if sides.iter().any(|side| side.ty != Type::PTR) {
            return None;
        }
        let known = sides.map(|side| self.constant_bytes(side, size, is_text));
        let order = match &known {
            _ if size == 0 || sides[0] == sides[1] => Some(Ordering::Equal),
            [Some(left), Some(right)] => Some(left.cmp(right)),
            _ => None,
        };
        if let Some(order) = order {
            return Some(term!(self, ty; {order as i32}));
        }
        if size == 1 || is_text && known.iter().flatten().any(|text| text.len() == 1) {
            let [left, right] = sides.map(|side| self.load_unaligned(Type::I8, side, 0));
            return Some(term!(self, ty; (Sub (ZExt left) (ZExt right))));
        }
        let is_zero_test =
            |user: Term| user.opcode == ICmp && user.int_predicate().is_equality() && self.operand(user, 1).is(0);
        if is_text || size > 16 || !self.users(call.value).all(|user| is_zero_test(self.term(user))) {
            return None;
        }
        // Two words cover it, overlapping if need be.
        let word = Type::int(8 << size.min(8).ilog2());
        let mut difference = term!(self, word; 0);
        for offset in [0, size - word.store_size()].into_iter().take(if size == word.store_size() { 1 } else { 2 }) {
            let [left, right] = sides.map(|side| self.load_unaligned(word, side, offset));
            difference = term!(self, word; (Or (Xor left right) difference));
        }
        Some(term!(self, ty; (ZExt (ICmp[Ne] difference 0))))
    }

    fn load_unaligned(&mut self, ty: Type, base: Term, offset: u64) -> Term {
        let address = term!(self, Type::PTR; (PtrAdd[Scale(1)] base {Int::new(Type::I64, offset)}));
        self.emit(Inst::new(Opcode::Load, ty).with_access(Access::aligned(1)), &[address])
    }

    fn math_call(&mut self, name: &str, call: Term, arguments: &[Term], ignores_errno: bool) -> Option<Value> {
        let name = if call.ty == Type::F32 { name.strip_suffix('f')? } else { name };
        if arguments.iter().any(|argument| argument.ty != call.ty) {
            return None;
        }
        let plain = |opcode| Inst::new(opcode, call.ty).with_flags(call.flags & Flags::FAST_MATH);
        let inst = match (name, arguments) {
            ("fabs", [_]) => plain(FAbs),
            ("copysign", [_, _]) => plain(Opcode::CopySign),
            ("sqrt", [x]) if ignores_errno || self.is_never_negative(*x) => plain(Opcode::Sqrt),
            ("sqrt", &[x]) => {
                if self.use_count(call.value) > 0 {
                    let root = self.emit(plain(Opcode::Sqrt), &[x]);
                    self.revisit_users(call.value);
                    self.function.replace_uses(call.value, root.value);
                }
                if self.is_late && !self.unfinished.iter().rev().take(8).any(|&it| it == call.value) {
                    self.unfinished.push(call.value);
                }
                return None;
            }
            ("floor" | "ceil" | "trunc" | "round" | "rint" | "nearbyint", [_]) => {
                plain(Opcode::Math).with_imm(Math::from_name(name)?.to_raw().into())
            }
            ("pow", &[x, power]) if float::is(power.int()?, 2.0) => return Some(self.emit(plain(FMul), &[x, x]).value),
            ("pow", &[x, power]) if float::is(power.int()?, 1.0) => return Some(x.value),
            _ => return None,
        };
        Some(self.emit(inst, arguments).value)
    }

    /// Whether a float is a magnitude or a short sum of squares, whose square root sets no `errno`.
    fn is_never_negative(&self, number: Term) -> bool {
        let mut terms = SmallVec::<[Term; 8]>::from_slice(&[number]);
        for _ in 0..12 {
            let Some(term) = terms.pop() else { return true };
            match term.opcode {
                FAbs | UiToFp => {}
                Opcode::Const if term.int().is_some_and(|it| !it.is_negative()) => {}
                FAdd | FpExt => terms.extend(self.operands(term.value).iter().map(|&it| self.term(it))),
                FMul | Opcode::FMulAdd if self.operand(term, 0) == self.operand(term, 1) => {
                    terms.extend(self.operands(term.value).get(2).map(|&addend| self.term(addend)));
                }
                _ => break,
            }
        }
        false
    }
}
