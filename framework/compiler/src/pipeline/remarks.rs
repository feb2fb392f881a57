//! Which passes the user wants to hear from.

use heddle_plugin::Remark;
use regex_lite::Regex;

use super::Configured;
use crate::{Error, Result};

/// A pattern may also match what LLVM calls a pass, so that the options of an existing build go on working.
const NAMES_IN_LLVM: &[(&str, &str)] = &[
    ("always-inline", "inline"),
    ("loop-idioms", "loop-idiom"),
    ("peel", "loop-unroll"),
    ("slp", "slp-vectorizer"),
    ("tail-recursion", "tailcallelim"),
    ("unroll", "loop-unroll"),
    ("unroll-partly", "loop-unroll"),
    ("unswitch", "simple-loop-unswitch"),
    ("vectorize", "loop-vectorize"),
];

/// Sets the kinds of remark that each pass is asked for. As in clang, the last request of a kind holds, and `no-` in
/// front of a kind takes it back.
pub fn ask(passes: &mut [Configured], requests: &[String]) -> Result {
    for request in requests {
        let (name, pattern) = request.split_once('=').unwrap_or((request, ""));
        let refused = name.strip_prefix("no-");
        let Some(kind) = Remark::from_name(refused.unwrap_or(name)) else {
            let known = "use -Rpass, -Rpass-missed or -Rpass-analysis";
            return Err(Error::usage(format_args!("there are no remarks named `{name}`: {known}")));
        };
        let pattern = Regex::new(pattern).map_err(|why| Error::usage(format_args!("in `-R{request}`: {why}")))?;
        for pass in &mut *passes {
            let in_llvm = NAMES_IN_LLVM.iter().find(|(own, _)| *own == pass.name);
            let matches = pattern.is_match(&pass.name) || in_llvm.is_some_and(|(_, name)| pattern.is_match(name));
            pass.remarks &= !(1 << kind.to_raw());
            pass.remarks |= u8::from(matches && refused.is_none()) << kind.to_raw();
        }
    }
    Ok(())
}
