//! States OpenCL's builtins in plain IR, so that the optimiser sees through them and every kernel target has them all.
//!
//! A builtin that is not here is refused by name.

mod conversions;
mod elementary;
mod floats;
mod integers;
mod mangling;
mod term;

use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{
    Access, AtomicOp, AtomicOrdering, Convention, Error, FloatPredicate, Function, Inst, IntPredicate, Opcode, Pass,
    Result, Type, Value,
};

use mangling::{Builtin, demangle};
use term::{Site, Term};

pub fn pass() -> Pass {
    Pass::new("kernel-builtins", run).help("Expands OpenCL's builtins into plain operations").cacheable()
}

fn run(function: &mut Function<'_>) -> Result {
    let values = function.blocks().flat_map(|block| function.instructions(block));
    // From the last, so that a builtin that splits its block moves few instructions.
    for call in function.collect(values.filter(|&value| function.opcode(value) == Opcode::Call)).into_iter().rev() {
        let Some(callee) = function.direct_callee(call) else { continue };
        if function.symbol_info(callee).is_defined() || Intrinsic::of(function, call).is_some() {
            continue;
        }
        let (symbol, ty) = (function.symbol_name(callee), function.ty(call));
        let (builtin, arguments) = (demangle(symbol), function.operands(call)[1..].to_vec());
        let site = Site::new(function.reborrow(), call);
        let arguments: Vec<Term<'_, '_>> = arguments.iter().map(|&argument| Term::new(&site, argument)).collect();
        let result = builtin.as_ref().and_then(|builtin| expand(&site, builtin, ty, &arguments));
        let Some(Term { value, .. }) = result.filter(|result| result.ty == ty) else {
            let types: Vec<String> = arguments.iter().map(|argument| argument.ty.to_string()).collect();
            let name = builtin.map_or(symbol, |builtin| builtin.name);
            return Err(Error::at(call, format!("the builtin `{name}({})` is not supported", types.join(", "))));
        };
        function.replace(call, value);
    }
    if function.signature().convention() == Convention::SpirKernel {
        super::arguments::copy_structs(function)?;
    }
    Ok(())
}

fn expand<'t, 's>(
    site: &'t Site<'s>,
    builtin: &Builtin<'_>,
    ty: Type,
    arguments: &[Term<'t, 's>],
) -> Option<Term<'t, 's>> {
    let is_ordinary = |ty: Type| ty.is_void() || !ty.is_aggregate() && (!ty.lane().is_float() || ty.bits() >= 32);
    if !is_ordinary(ty) || !arguments.iter().all(|argument| is_ordinary(argument.ty)) {
        return None;
    }
    work_item(site, builtin.name, arguments)
        .or_else(|| memory(builtin, ty, arguments))
        .or_else(|| across_lanes(builtin.name, ty, arguments))
        .or_else(|| {
            let lane = |index| {
                let lanes: Vec<_> = arguments.iter().map(|argument| argument.lane(index)).collect();
                one_lane(builtin, ty, &lanes).filter(|result| result.ty == ty.lane())
            };
            Some(Term::assemble(ty, (0..ty.lanes()).map(lane).collect::<Option<Vec<_>>>()?))
        })
}

fn work_item<'t, 's>(site: &'t Site<'s>, name: &str, arguments: &[Term<'t, 's>]) -> Option<Term<'t, 's>> {
    let call = |intrinsic: Intrinsic, ty, operands: &[Value]| {
        Term::new(site, site.build(|it| intrinsic.call(it, ty, operands)))
    };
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
    let ask = |number: i64| call(query, Type::I64, &[dimension.constant(number).value]);
    if let Some(number @ 0..3) = site.build(|function| function.const_signed(dimension.value)) {
        return Some(ask(number));
    }
    let beyond = dimension.make(|builder| builder.int(Type::I64, beyond));
    Some((0..3).fold(beyond, |answer, number| answer.unless(dimension.icmp(IntPredicate::Eq, number), ask(number))))
}

fn memory<'t, 's>(builtin: &Builtin<'_>, ty: Type, arguments: &[Term<'t, 's>]) -> Option<Term<'t, 's>> {
    let ordered = |ordering| {
        let mut access = Access::aligned(ty.align().max(1));
        access.ordering = ordering;
        access
    };
    if let Some(name) = ["atomic_", "atom_"].iter().find_map(|prefix| builtin.name.strip_prefix(prefix)) {
        return atomic(name, builtin.is_signed, ty, ordered(AtomicOrdering::Monotonic), arguments);
    }
    let element = |pointer: Term<'t, 's>, index: Term<'t, 's>, ty: Type| {
        let address = pointer.make(|it| it.index(pointer.value, index.value, ty.store_size())).value;
        (address, Access::aligned(ty.lane().size()))
    };
    match (builtin.name.trim_end_matches(|letter: char| letter.is_ascii_digit()), arguments) {
        ("mem_fence" | "read_mem_fence" | "write_mem_fence", &[flags]) => {
            let fence = Inst::new(Opcode::Fence, Type::VOID).with_access(ordered(AtomicOrdering::AcqRel));
            Some(flags.make(|builder| builder.insert(fence, &[])))
        }
        ("vload", &[index @ Term { ty: Type::I64, .. }, pointer]) if pointer.ty.is_ptr() && ty.is_vector() => {
            let (address, access) = element(pointer, index, ty);
            Some(pointer.make(|builder| builder.load(ty, address, access)))
        }
        ("vstore", &[vector, index @ Term { ty: Type::I64, .. }, pointer]) if pointer.ty.is_ptr() => {
            let (address, access) = element(pointer, index, vector.ty);
            Some(pointer.make(|builder| builder.store(address, vector.value, access)))
        }
        _ => None,
    }
}

fn atomic<'t, 's>(
    name: &str,
    is_signed: bool,
    ty: Type,
    mut access: Access,
    arguments: &[Term<'t, 's>],
) -> Option<Term<'t, 's>> {
    let (pointer, operands) = arguments.split_first().filter(|(pointer, _)| pointer.ty.is_ptr() && ty.is_scalar())?;
    let operand;
    (access.op, operand) = match (name, operands) {
        _ if operands.iter().any(|operand| operand.ty != ty) || !ty.is_int() && name != "xchg" => return None,
        ("cmpxchg", [expected, new]) => {
            let exchange = Inst::new(Opcode::CmpXchg, Type::structure(&[ty, Type::I1], false)).with_access(access);
            let result = pointer.make(|builder| builder.insert(exchange, &[pointer.value, expected.value, new.value]));
            return Some(result.make(|builder| builder.extract(result.value, 0)));
        }
        ("inc", []) => (AtomicOp::Add, pointer.make(|builder| builder.int(ty, 1))),
        ("dec", []) => (AtomicOp::Add, pointer.make(|builder| builder.int(ty, -1))),
        ("min", &[operand]) if !is_signed => (AtomicOp::UMin, operand),
        ("max", &[operand]) if !is_signed => (AtomicOp::UMax, operand),
        ("xchg" | "add" | "sub" | "and" | "or" | "xor" | "min" | "max", &[operand]) => {
            (AtomicOp::from_name(name)?, operand.to_bits())
        }
        _ => return None,
    };
    let update = Inst::new(Opcode::AtomicRmw, operand.ty).with_access(access);
    Some(pointer.make(|builder| builder.insert(update, &[pointer.value, operand.value])).cast(Opcode::Bitcast, ty))
}

/// The builtins in which a lane of the result depends on other lanes.
fn across_lanes<'t, 's>(name: &str, ty: Type, arguments: &[Term<'t, 's>]) -> Option<Term<'t, 's>> {
    let has_floats = |term: Term<'_, '_>| term.ty.lane().is_float();
    let dot =
        |a: Term<'t, 's>, b: Term<'t, 's>| a.lanes().zip(b.lanes()).map(|(a, b)| a * b).reduce(|sum, next| sum + next);
    let length = |a| Some(dot(a, a)?.unary(Opcode::Sqrt));
    let pick = |sources: &[Term<'t, 's>], mask: Term<'t, 's>| {
        let all: Vec<_> = sources.iter().flat_map(|source| source.lanes()).collect();
        let picked = mask.lanes().map(|index| index & (all.len() as i64 - 1)).map(|index| {
            (1..)
                .zip(&all[1..])
                .fold(all[0], |picked, (at, &lane)| picked.unless(index.icmp(IntPredicate::Eq, at), lane))
        });
        Term::assemble(ty, picked)
    };
    match (name.strip_prefix("fast_").unwrap_or(name), arguments) {
        ("dot", &[a, b]) if has_floats(a) && a.ty == b.ty => dot(a, b),
        ("length", &[a]) if has_floats(a) => length(a),
        ("distance", &[a, b]) if has_floats(a) && a.ty == b.ty => {
            length(Term::assemble(a.ty, a.lanes().zip(b.lanes()).map(|(a, b)| a - b)))
        }
        ("normalize", &[a]) if has_floats(a) && a.ty == ty => {
            let length = length(a)?;
            let factor = (length.constant(1.0) / length).unless(length.fcmp(FloatPredicate::Oeq, 0.0), 1.0);
            Some(Term::assemble(ty, a.lanes().map(|lane| lane * factor)))
        }
        ("cross", &[a, b]) if has_floats(a) && [a.ty, b.ty] == [ty; 2] && matches!(ty.lanes(), 3 | 4) => {
            let lanes = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a.lane(i) * b.lane(j) - a.lane(j) * b.lane(i));
            Some(Term::assemble(ty, lanes.into_iter().chain([lanes[0].constant(0.0)]).take(ty.lanes() as usize)))
        }
        ("any" | "all", &[a]) if a.ty.lane().is_int() => {
            let signs = a.lanes().reduce(|all, next| if name == "any" { all | next } else { all & next })?;
            Some(signs.icmp(IntPredicate::Slt, 0).resize(false, Type::I32))
        }
        ("shuffle" | "shuffle2", [sources @ .., mask]) => {
            let fits = mask.ty.lane().is_int() && mask.ty.lanes() == ty.lanes() && !sources.is_empty();
            (fits && sources.iter().all(|source| source.ty.lane() == ty.lane())).then(|| pick(sources, *mask))
        }
        _ => None,
    }
}

/// One lane of a builtin whose whole result has type `ty`.
fn one_lane<'t, 's>(builtin: &Builtin<'_>, ty: Type, arguments: &[Term<'t, 's>]) -> Option<Term<'t, 's>> {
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
            Some((a.to_bits() ^ (a.to_bits() ^ b.to_bits()) & mask.to_bits()).cast(Opcode::Bitcast, a.ty))
        }
        (name, _) if first.ty.is_int() && are_alike => integers::expand(name, builtin.is_signed, arguments),
        (name, &[x, power]) if first.ty.is_float() && power.ty == Type::I32 => floats::with_integer(name, x, power),
        (name, _) if first.ty.is_float() && are_alike && ty.lane().is_int() => {
            // A vector's truth is all ones.
            Some(floats::relation(name, arguments)?.resize(ty.is_vector(), ty.lane()))
        }
        (name, _) if first.ty.is_float() && are_alike => floats::expand(name, arguments),
        _ => None,
    }
}
