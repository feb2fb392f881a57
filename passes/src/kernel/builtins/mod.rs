//! States OpenCL's builtins in plain IR, so that the optimiser sees through them and every kernel target has them all.
//!
//! A builtin that is not here stays a call. It is refused by name if inlining brings it into a kernel.

mod conversions;
mod elementary;
mod floats;
mod geometry;
mod integers;
mod library;
mod mangling;

use heddle_plugin::expression::{Cursor, Expression, Term};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{
    Access, AtomicOp, AtomicOrdering, Convention, Error, Function, Inst, IntPredicate, Opcode, Pass, Result, Type,
    Value,
};

use integers::extension;
use mangling::{Builtin, demangle};

pub fn pass() -> Pass {
    Pass::new("kernel-builtins", run).help("Expands OpenCL's builtins into plain operations").cacheable()
}

fn run(function: &mut Function<'_>) -> Result {
    let values = function.blocks().flat_map(|block| function.instructions(block));
    // From the last, so that a builtin that splits its block moves few instructions.
    for call in function.collect(values.filter(|&value| function.opcode(value) == Opcode::Call)).into_iter().rev() {
        let callee = function.direct_callee(call).filter(|&callee| !function.symbol_info(callee).is_defined());
        let Some(builtin) = callee.and_then(|callee| demangle(function.symbol_name(callee))) else { continue };
        let (ty, arguments) = (function.ty(call), function.operands(call)[1..].to_vec());
        let cursor = Cursor::before(function, call);
        let arguments: Vec<Term<'_>> = arguments.iter().map(|&argument| cursor.term(argument)).collect();
        if let Some(Term { value, .. }) = expand(cursor, &builtin, ty, &arguments).filter(|result| result.ty == ty) {
            function.replace(call, value);
        }
    }
    if function.signature().convention() == Convention::SpirKernel {
        super::structs::copy_arguments(function)?;
    }
    Ok(())
}

/// Refuses a call of a declared function, unless it is one that builtins expand to.
pub fn require_supported(function: &Function<'_>, call: Value, symbol: &str) -> Result {
    if Intrinsic::of(function, call).is_some() || library::has(symbol) {
        return Ok(());
    }
    let types: Vec<String> = function.operands(call)[1..].iter().map(|&it| function.ty(it).to_string()).collect();
    let name = demangle(symbol).map_or(symbol, |builtin| builtin.name);
    Err(Error::at(call, format!("the builtin `{name}({})` is not supported", types.join(", "))))
}

/// The `likely` terms, unless `condition` holds. Only then, on a cold path, is `instead` computed.
fn unless_cold<'s>(likely: &[Term<'s>], condition: Term<'s>, instead: impl FnOnce() -> Vec<Term<'s>>) -> Vec<Term<'s>> {
    let (cursor, point) = (condition.cursor, condition.cursor.point());
    let ([rare, _], join) = cursor.branch(condition.value, Some(0.0));
    cursor.set_point(rare);
    let instead = instead();
    cursor.set_point(point);
    let merge = |(likely, instead): (&Term<'s>, Term<'s>)| {
        cursor.make(|function| function.add_phi(join, likely.ty, &[instead.value, likely.value]))
    };
    likely.iter().zip(instead).map(merge).collect()
}

fn expand<'s>(cursor: Cursor<'s>, builtin: &Builtin<'_>, ty: Type, arguments: &[Term<'s>]) -> Option<Term<'s>> {
    let is_ordinary = |ty: Type| ty.is_void() || !ty.is_aggregate() && (!ty.lane().is_float() || ty.bits() >= 32);
    if !is_ordinary(ty) || !arguments.iter().all(|argument| is_ordinary(argument.ty)) {
        return None;
    }
    work_item(cursor, builtin.name, arguments)
        .or_else(|| memory(builtin, ty, arguments))
        .or_else(|| geometry::expand(builtin.name, ty, arguments))
        .or_else(|| across_lanes(builtin.name, ty, arguments))
        .or_else(|| {
            let lane = |index| {
                let lanes: Vec<_> = arguments.iter().map(|argument| argument.lane(index)).collect();
                one_lane(builtin, ty, &lanes).filter(|result| result.ty == ty.lane())
            };
            Some(cursor.assemble(ty, (0..ty.lanes()).map(lane).collect::<Option<Vec<_>>>()?))
        })
}

fn work_item<'s>(cursor: Cursor<'s>, name: &str, arguments: &[Term<'s>]) -> Option<Term<'s>> {
    let call = |intrinsic: Intrinsic, ty, operands: &[Value]| cursor.make(|it| intrinsic.call(it, ty, operands));
    let (query, beyond) = match name {
        "get_work_dim" => return Some(call(Intrinsic::Dimensions, Type::I32, &[])),
        "barrier" | "work_group_barrier" => return Some(call(Intrinsic::Barrier, Type::VOID, &[])),
        "get_local_id" => (Intrinsic::LocalId, 0),
        "get_global_id" => (Intrinsic::GlobalId, 0),
        "get_group_id" => (Intrinsic::GroupId, 0),
        "get_global_offset" => (Intrinsic::GlobalOffset, 0),
        "get_local_size" => (Intrinsic::LocalSize, 1),
        "get_global_size" => (Intrinsic::GlobalSize, 1),
        "get_num_groups" => (Intrinsic::GroupCount, 1),
        _ => return None,
    };
    let &[dimension @ Term { ty: Type::I32, .. }] = arguments else { return None };
    let ask = |number: i64| call(query, Type::I64, &[dimension.like(number).value]);
    let known = cursor.function().const_signed(dimension.value);
    if let Some(number @ 0..3) = known {
        return Some(ask(number));
    }
    let beyond = cursor.int(Type::I64, beyond);
    Some((0..3).fold(beyond, |answer, number| answer.unless(dimension.icmp(IntPredicate::Eq, number), ask(number))))
}

fn memory<'s>(builtin: &Builtin<'_>, ty: Type, arguments: &[Term<'s>]) -> Option<Term<'s>> {
    let ordered = |ordering| {
        let mut access = Access::aligned(ty.align().max(1));
        access.ordering = ordering;
        access
    };
    if let Some(name) = ["atomic_", "atom_"].iter().find_map(|prefix| builtin.name.strip_prefix(prefix)) {
        return atomic(name, builtin.is_signed, ty, ordered(AtomicOrdering::Monotonic), arguments);
    }
    let element = |pointer: Term<'s>, index: Term<'s>, ty: Type| {
        let address = pointer.cursor.make(|it| it.index(pointer.value, index.value, ty.store_size()));
        (address, Access::aligned(ty.lane().size()))
    };
    match (builtin.name.trim_end_matches(|letter: char| letter.is_ascii_digit()), arguments) {
        ("mem_fence" | "read_mem_fence" | "write_mem_fence", &[flags]) => {
            let fence = Inst::new(Opcode::Fence, Type::VOID).with_access(ordered(AtomicOrdering::AcqRel));
            Some(flags.emit(fence, &[]))
        }
        ("vload", &[index @ Term { ty: Type::I64, .. }, pointer]) if pointer.ty.is_ptr() && ty.is_vector() => {
            let (address, access) = element(pointer, index, ty);
            Some(address.load(ty, access))
        }
        ("vstore", &[vector, index @ Term { ty: Type::I64, .. }, pointer]) if pointer.ty.is_ptr() => {
            let (address, access) = element(pointer, index, vector.ty);
            Some(address.store(vector, access))
        }
        _ => None,
    }
}

fn atomic<'s>(name: &str, is_signed: bool, ty: Type, mut access: Access, arguments: &[Term<'s>]) -> Option<Term<'s>> {
    let (pointer, operands) = arguments.split_first().filter(|(pointer, _)| pointer.ty.is_ptr() && ty.is_scalar())?;
    let operand;
    (access.op, operand) = match (name, operands) {
        _ if operands.iter().any(|operand| operand.ty != ty) || !ty.is_int() && name != "xchg" => return None,
        ("cmpxchg", [expected, new]) => {
            let exchange = Inst::new(Opcode::CmpXchg, Type::structure(&[ty, Type::I1], false)).with_access(access);
            let result = pointer.emit(exchange, &[*pointer, *expected, *new]);
            return Some(result.cursor.make(|builder| builder.extract(result.value, 0)));
        }
        ("inc", []) => (AtomicOp::Add, pointer.cursor.int(ty, 1)),
        ("dec", []) => (AtomicOp::Add, pointer.cursor.int(ty, -1)),
        ("min", &[operand]) if !is_signed => (AtomicOp::UMin, operand),
        ("max", &[operand]) if !is_signed => (AtomicOp::UMax, operand),
        ("xchg" | "add" | "sub" | "and" | "or" | "xor" | "min" | "max", &[operand]) => {
            (AtomicOp::from_name(name)?, operand.to_int())
        }
        _ => return None,
    };
    let update = Inst::new(Opcode::AtomicRmw, operand.ty).with_access(access);
    Some(pointer.emit(update, &[*pointer, operand]).bitcast(ty))
}

/// The other builtins in which a lane of the result depends on other lanes.
fn across_lanes<'s>(name: &str, ty: Type, arguments: &[Term<'s>]) -> Option<Term<'s>> {
    let pick = |sources: &[Term<'s>], mask: Term<'s>| {
        let all: Vec<_> = sources.iter().flat_map(|source| source.lanes()).collect();
        let picked = mask.lanes().map(|index| index & (all.len() as i64 - 1)).map(|index| {
            (1..)
                .zip(&all[1..])
                .fold(all[0], |picked, (at, &lane)| picked.unless(index.icmp(IntPredicate::Eq, at), lane))
        });
        mask.cursor.assemble(ty, picked)
    };
    match (name, arguments) {
        ("any" | "all", &[a]) if a.ty.lane().is_int() => {
            let signs = a.lanes().reduce(|all, next| if name == "any" { all | next } else { all & next })?;
            Some(signs.is_negative().unsigned(Type::I32))
        }
        ("shuffle" | "shuffle2", [sources @ .., mask]) => {
            let fits = mask.ty.lane().is_int() && mask.ty.lanes() == ty.lanes() && !sources.is_empty();
            (fits && sources.iter().all(|source| source.ty.lane() == ty.lane())).then(|| pick(sources, *mask))
        }
        _ => None,
    }
}

/// One lane of a builtin whose whole result has type `ty`.
fn one_lane<'s>(builtin: &Builtin<'_>, ty: Type, arguments: &[Term<'s>]) -> Option<Term<'s>> {
    let first = *arguments.first()?;
    let are_alike = arguments.iter().all(|argument| argument.ty == first.ty);
    match (builtin.name, arguments) {
        (name, &[from]) if let Some(suffix) = name.strip_prefix("convert_") => {
            conversions::convert(suffix, builtin.is_signed, from, ty.lane())
        }
        ("select", &[a, b, choice]) if a.ty == b.ty && choice.ty.is_int() => {
            Some(a.unless(choice.icmp(if ty.is_vector() { IntPredicate::Slt } else { IntPredicate::Ne }, 0), b))
        }
        ("bitselect", &[a, b, mask]) if are_alike && !a.ty.is_ptr() => {
            Some((a.to_int() ^ (a.to_int() ^ b.to_int()) & mask.to_int()).bitcast(a.ty))
        }
        (name, _) if first.ty.is_int() && are_alike => integers::expand(name, builtin.is_signed, arguments),
        (name, &[x, power]) if first.ty.is_float() && power.ty == Type::I32 => floats::with_integer(name, x, power),
        (name, _) if first.ty.is_float() && are_alike && ty.lane().is_int() => {
            // A vector's truth is all ones.
            Some(floats::relation(name, arguments)?.resize(extension(ty.is_vector()), ty.lane()))
        }
        (name, _) if first.ty.is_float() && are_alike => floats::expand(name, arguments),
        _ => None,
    }
}
