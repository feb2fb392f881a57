//! The checked calls that `_FORTIFY_SOURCE` makes. One that cannot fail becomes the plain operation.

use heddle_plugin::{Access, Attributes, Inst, Opcode, SignatureParts, SymbolKind, Type, Value};

use super::library::{is_builtin, text_size};
use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};

/// The most that a call may write.
#[derive(Clone, Copy)]
enum Extent {
    /// What this argument says.
    Length(usize),
    /// The string that this argument points to.
    Text(usize),
    Unknown,
}

/// The arguments of `__NAME_chk`.
#[derive(Clone, Copy)]
struct Checked {
    /// The one that gives the destination's size, or all ones if that is not known.
    size: usize,
    /// Whether the one before it is a flag that, unless it is 0, asks for the format to be checked too.
    has_flag: bool,
    extent: Extent,
}

impl Checked {
    fn of(name: &str) -> Option<Self> {
        let (size, has_flag, extent) = match name {
            "memcpy" | "mempcpy" | "memmove" | "memset" => (3, false, Extent::Length(2)),
            "strncpy" | "stpncpy" | "strlcpy" | "strlcat" => (3, false, Extent::Length(2)),
            "memccpy" => (4, false, Extent::Length(3)),
            "explicit_bzero" => (2, false, Extent::Length(1)),
            "strcpy" | "stpcpy" => (2, false, Extent::Text(1)),
            "strcat" => (2, false, Extent::Unknown),
            "strncat" => (3, false, Extent::Unknown),
            "sprintf" | "vsprintf" => (2, true, Extent::Unknown),
            "snprintf" | "vsnprintf" => (3, true, Extent::Length(1)),
            _ => return None,
        };
        Some(Self { size, has_flag, extent })
    }

    fn cannot_fail(self, editor: &Editor, arguments: &[Term]) -> bool {
        let Some(&size) = arguments.get(self.size).filter(|size| size.ty == Type::I64) else { return false };
        if self.has_flag && !arguments[self.size - 1].is(0) {
            return false;
        }
        let most = match self.extent {
            _ if size.is(-1) => return true,
            Extent::Length(index) if arguments[index] == size => return true,
            Extent::Length(index) if arguments[index].ty == Type::I64 => Some(editor.possible(arguments[index]).bits),
            Extent::Text(index) => text_size(editor, arguments[index]),
            _ => None,
        };
        most.is_some_and(|most| most <= editor.known(size).sure.bits)
    }
}

/// What replaces a call of `__NAME_chk`.
pub fn unchecked(editor: &mut Editor, name: &str, call: Term) -> Option<Value> {
    let checked = Checked::of(name)?;
    let arguments = editor.collect(editor.operands(call.value)[1..].iter().map(|&argument| editor.term(argument)));
    if !checked.cannot_fail(editor, &arguments) {
        return None;
    }
    let (opcode, source) = match name {
        "memcpy" | "mempcpy" => (Opcode::MemCpy, Type::PTR),
        "memmove" => (Opcode::MemMove, Type::PTR),
        "memset" => (Opcode::MemSet, Type::I32),
        _ => return plain_call(editor, name, call, checked),
    };
    if call.ty != Type::PTR || call.signature().param_types() != [Type::PTR, source, Type::I64, Type::I64] {
        return None;
    }
    let [target, mut source, length] = [0, 1, 2].map(|index| arguments[index].value);
    if opcode == Opcode::MemSet {
        source = editor.convert(Opcode::Trunc, source, Type::I8);
    }
    editor.insert(Inst::new(opcode, Type::VOID).with_access(Access::aligned(1)), &[target, source, length]);
    let past_end = Inst::new(Opcode::PtrAdd, Type::PTR).with_imm(1);
    Some(if name == "mempcpy" { editor.insert(past_end, &[target, length]) } else { target })
}

/// A call of the library's `name`, without the arguments that were for the check.
fn plain_call(editor: &mut Editor, name: &str, call: Term, checked: Checked) -> Option<Value> {
    let is_another_thing = |symbol| {
        let info = editor.symbol_info(symbol);
        symbol == editor.symbol() || info.kind != SymbolKind::Function || info.linkage.is_local()
    };
    if !is_builtin(editor, call, name) || editor.find_symbol(name).is_some_and(is_another_thing) {
        return None;
    }
    let dropped = checked.size - usize::from(checked.has_flag)..checked.size + 1;
    let mut parts = call.signature().parts();
    let fixed = parts.variadic_after.unwrap_or(parts.params.len());
    if fixed < dropped.end {
        return None;
    }
    let fixed = fixed - dropped.len();
    parts.params.drain(dropped.clone());
    parts.variadic_after = parts.variadic_after.map(|_| fixed);

    // Every function must declare it alike, whatever its own call promises.
    let types = editor.collect(parts.params[..fixed].iter().map(|param| param.ty));
    let mut declared = SignatureParts::new(call.ty, &types);
    (declared.variadic_after, declared.attributes) = (parts.variadic_after, Attributes::NO_UNWIND);
    let callee = editor.declare(name, declared.intern());

    let mut operands = editor.collect(editor.operands(call.value).iter().copied());
    operands.drain(dropped.start + 1..dropped.end + 1);
    operands[0] = editor.function.address(callee, 0);
    Some(editor.insert(Inst::call(Opcode::Call, parts.intern(), call.tail()), &operands))
}
