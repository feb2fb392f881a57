//! Adds the calls that `-finstrument-functions` and `-pg` ask for, at each function's entry and returns.
//!
//! An attribute names the function to call. It goes once its calls are there, so that they are never added twice.

use heddle_plugin::{
    Attributes, Block, Builder, Error, Function, Inst, Linkage, Opcode, Pass, Result, Signature, Tail, Type, Value,
};

const PREFIX: &str = "instrument-function-";

pub fn pass() -> Pass {
    Pass::new("instrument-functions", |function| run(function, &["entry", "exit"]))
        .help("Adds the calls of -finstrument-functions, which inlined code makes too")
        .cacheable()
}

/// It also does what the other has had no chance to.
pub fn late_pass() -> Pass {
    Pass::new("instrument-late", |function| run(function, &["entry", "exit", "entry-inlined", "exit-inlined"]))
        .help("Adds the calls of -pg and -finstrument-functions-after-inlining")
        .cacheable()
}

fn run(function: &mut Function<'_>, places: &[&str]) -> Result {
    if !function.signature().has_attribute_like(PREFIX) {
        return Ok(());
    }
    let mut parts = function.signature().parts();
    // The first has no frame for a call, and the second may have no address to pass.
    let is_exempt = parts.attributes.contains(Attributes::NAKED)
        || function.symbol_info(function.symbol()).linkage == Linkage::AvailableExternally;
    for place in places {
        let Some(index) = parts.named.iter().position(|(key, _)| key.strip_prefix(PREFIX) == Some(place)) else {
            continue;
        };
        let Some(callee) = parts.named.remove(index).1.filter(|callee| !callee.is_empty() && !is_exempt) else {
            continue;
        };
        if place.starts_with("entry") {
            call(&mut function.at_start(Block::ENTRY), callee)?;
        } else {
            for exit in exits(function) {
                call(&mut function.before(exit), callee)?;
            }
        }
    }
    function.set_attributes(parts.intern());
    Ok(())
}

/// Each return, or the call that must come just before it.
fn exits(function: &Function<'_>) -> Vec<Value> {
    let is_forced =
        |&value: &Value| function.opcode(value) == Opcode::Call && function.inst(value).tail() == Tail::Must;
    let returns = function.blocks().map(|block| function.terminator(block));
    let returns = returns.filter(|&last| function.opcode(last) == Opcode::Ret);
    returns.map(|last| function.previous(last).filter(is_forced).unwrap_or(last)).collect()
}

fn call(code: &mut Builder<'_, '_>, callee: &str) -> Result {
    let arguments = match callee.trim_start_matches('\x01') {
        "mcount" | ".mcount" | "_mcount" | "__mcount" | "__cyg_profile_func_enter_bare" => Vec::new(),
        "__cyg_profile_func_enter" | "__cyg_profile_func_exit" => {
            let own = code.symbol();
            vec![code.address(own, 0), code.insert(Inst::new(Opcode::ReturnAddress, Type::PTR), &[])]
        }
        _ => return Err(Error::new(format!("`{callee}` is not a profiling function that Heddle knows"))),
    };
    let signature = Signature::new(Type::VOID, &vec![Type::PTR; arguments.len()]);
    let callee = code.declare(callee, signature);
    let callee = code.address(callee, 0);
    // The callee may look for its caller by its return address, so this is never a tail call.
    code.insert(Inst::call(Opcode::Call, signature, Tail::Never), &[&[callee], &arguments[..]].concat());
    Ok(())
}
