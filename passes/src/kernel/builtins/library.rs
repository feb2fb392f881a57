//! The builtins that are left to a target's libm.

use heddle_plugin::expression::Term;
use heddle_plugin::{Attributes as A, SignatureParts, Type};

/// The functions of one argument, and of two, by their names for `double`.
const NAMES: [&str; 2] = [
    "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 log log10 log1p log2 logb sin sinh \
     tan tanh tgamma",
    "atan2 fmod hypot ldexp nextafter pow remainder",
];

/// Whether [`call`] may call this symbol.
pub fn has(symbol: &str) -> bool {
    NAMES.iter().flat_map(|names| names.split(' ')).any(|name| matches!(symbol.strip_prefix(name), Some("" | "f")))
}

/// Calls the function, if there is one of that name. Its result has the type of its first argument.
pub fn call<'s>(name: &str, arguments: &[Term<'s>]) -> Option<Term<'s>> {
    NAMES.get(arguments.len() - 1)?.split(' ').find(|&known| known == name)?;
    let (types, values): (Vec<_>, Vec<_>) = arguments.iter().map(|argument| (argument.ty, argument.value)).unzip();
    let mut signature = SignatureParts::new(types[0], &types);
    // A kernel cannot see `errno`.
    signature.attributes = A::NO_READ | A::NO_WRITE | A::NO_UNWIND | A::WILL_RETURN;
    let name = format!("{name}{}", if types[0] == Type::F32 { "f" } else { "" });
    Some(arguments[0].cursor.make(|builder| {
        let callee = builder.declare(&name, signature.intern());
        builder.call(callee, &values)
    }))
}
