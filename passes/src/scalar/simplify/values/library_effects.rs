//! What the functions of the C library leave alone, which front ends seldom say.

use heddle_plugin::{Attributes, Inst, ParamFlags, Type};

use super::library::is_builtin;
use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::Term;

const RETURNS: Attributes = Attributes::NO_UNWIND.with(Attributes::WILL_RETURN);
const SEARCHES: Attributes = RETURNS.with(Attributes::NO_WRITE).with(Attributes::ARGUMENT_MEMORY_ONLY);
const MANAGES_HEAP: Attributes = RETURNS.with(Attributes::ARGUMENT_OR_HIDDEN_MEMORY);

const NUMBER: ParamFlags = ParamFlags::NONE;
const READ: ParamFlags = ParamFlags::NO_CAPTURE.with(ParamFlags::READ_ONLY);
/// The result points into it.
const SEARCHED: ParamFlags = ParamFlags::READ_ONLY;
const FREED: ParamFlags = ParamFlags::NO_CAPTURE;

/// Gives a call of the function with this name the attributes that the standard implies, if it lacks them.
pub fn describe_call(editor: &mut Editor, call: Term, name: &str) {
    let (attributes, params): (_, &[ParamFlags]) = match name {
        "strlen" => (SEARCHES, &[READ]),
        "strnlen" => (SEARCHES, &[READ, NUMBER]),
        "strcmp" | "strspn" | "strcspn" => (SEARCHES, &[READ, READ]),
        "memcmp" | "bcmp" | "strncmp" => (SEARCHES, &[READ, READ, NUMBER]),
        "strchr" | "strrchr" => (SEARCHES, &[SEARCHED, NUMBER]),
        "memchr" | "memrchr" => (SEARCHES, &[SEARCHED, NUMBER, NUMBER]),
        "malloc" => (MANAGES_HEAP, &[NUMBER]),
        "calloc" | "aligned_alloc" => (MANAGES_HEAP, &[NUMBER, NUMBER]),
        "free" => (MANAGES_HEAP, &[FREED]),
        _ => return,
    };
    let signature = call.signature();
    let fits = |(&flags, &ty): (&ParamFlags, &Type)| if flags == NUMBER { ty.is_int() } else { ty == Type::PTR };
    if signature.attributes().contains(attributes)
        || signature.param_types().len() != params.len()
        || !params.iter().zip(signature.param_types()).all(fits)
        || !is_builtin(editor, call, name)
    {
        return;
    }
    let mut parts = signature.parts();
    parts.attributes |= attributes;
    parts.params.iter_mut().zip(params).for_each(|(param, &flags)| param.flags |= flags);
    if attributes == MANAGES_HEAP && call.ty == Type::PTR {
        parts.result.flags |= ParamFlags::NO_ALIAS;
    }
    let described = Inst::call(call.opcode, parts.intern(), call.tail());
    editor.function.set_inst(call.value, described.with_flags(call.flags));
}
