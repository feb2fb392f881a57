//! How names, strings, scalars and attributes are spelled.

use std::fmt::{self, Display, Write};

use heddle_plugin::{Attributes, Convention, Param, ParamFlags, Signature, Type, TypeKind};

use crate::float::Format;
use crate::spelling::FUNCTION_ATTRIBUTES;

/// `write!` to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)+) => {{
        let _ = std::fmt::Write::write_fmt(&mut $out, format_args!($($format)+));
    }};
}
pub(super) use put;

/// The items with commas between them.
pub fn list<T: Display>(items: impl Iterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |out| {
        items.clone().enumerate().try_for_each(|(index, item)| write!(out, "{}{item}", when(index > 0, ", ")))
    })
}

pub fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

/// The bytes between quotes, in printable ASCII.
pub fn quoted(bytes: &(impl AsRef<[u8]> + ?Sized)) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_char('"')?;
        for &byte in bytes.as_ref() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    })
}

/// A name without its sigil, quoted if it must be.
pub fn name(text: &str) -> impl Display {
    let is_plain = text.starts_with(|first: char| !first.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"$._".contains(&byte));
    fmt::from_fn(move |out| if is_plain { out.write_str(text) } else { quoted(text).fmt(out) })
}

/// The address of a symbol plus an offset.
pub fn address(symbol: &str, ty: Type, offset: i64) -> impl Display {
    fmt::from_fn(move |out| match offset {
        0 => write!(out, "@{}", name(symbol)),
        _ => write!(out, "getelementptr (i8, {ty} @{}, i64 {offset})", name(symbol)),
    })
}

/// A type of `size` bytes.
pub fn bytes_type(size: u64, align: u64) -> impl Display {
    fmt::from_fn(move |out| match size {
        1 | 2 | 4 | 8 if align >= size => write!(out, "i{}", size * 8),
        _ => write!(out, "[{size} x i8]"),
    })
}

/// The scalar with these words, lowest first.
pub fn scalar(ty: Type, words: &[u64]) -> impl Display {
    fmt::from_fn(move |out| {
        let (low, high) = (words[0], words.get(1).copied().unwrap_or(0));
        match ty.kind() {
            TypeKind::Int => match ty.bits() {
                1 => (low != 0).fmt(out),
                ..=64 => ty.sign_extend(low).fmt(out),
                bits @ ..=128 => {
                    (((u128::from(high) << 64 | u128::from(low)) << (128 - bits)) as i128 >> (128 - bits)).fmt(out)
                }
                _ if words[1..].iter().all(|&word| word == 0) => low.fmt(out),
                _ => out.write_str("u0x").and(words.iter().rev().try_for_each(|word| write!(out, "{word:016X}"))),
            },
            TypeKind::Ptr if low == 0 => out.write_str("null"),
            TypeKind::Ptr => write!(out, "inttoptr (i64 {} to {ty})", low as i64),
            TypeKind::Half => write!(out, "0xH{low:04X}"),
            TypeKind::BFloat => write!(out, "0xR{low:04X}"),
            TypeKind::X86Fp80 => write!(out, "0xK{high:04X}{low:016X}"),
            TypeKind::Fp128 => write!(out, "0xL{low:016X}{high:016X}"),
            _ => {
                let double = Format::of(ty).map_or(low, |format| format.widen(low));
                let decimal = format!("{:?}", f64::from_bits(double));
                if decimal.contains('.') { out.write_str(&decimal) } else { write!(out, "0x{double:016X}") }
            }
        }
    })
}

/// A parameter's attributes, each after a space.
fn param_attributes(param: Param) -> impl Display {
    const PLAIN: [(ParamFlags, &str); 12] = [
        (ParamFlags::ZERO_EXTEND, "zeroext"),
        (ParamFlags::SIGN_EXTEND, "signext"),
        (ParamFlags::IN_REGISTER, "inreg"),
        (ParamFlags::NEST, "nest"),
        (ParamFlags::NO_ALIAS, "noalias"),
        (ParamFlags::NO_CAPTURE, "captures(none)"),
        (ParamFlags::NON_NULL, "nonnull"),
        (ParamFlags::READ_ONLY, "readonly"),
        (ParamFlags::NO_UNDEF, "noundef"),
        (ParamFlags::WRITABLE, "writable"),
        (ParamFlags::DEAD_ON_UNWIND, "dead_on_unwind"),
        (ParamFlags::DEAD_ON_RETURN, "dead_on_return"),
    ];
    const SIZED: [(ParamFlags, &str); 3] = [
        (ParamFlags::BY_VALUE, "byval"),
        (ParamFlags::STRUCT_RETURN, "sret"),
        (ParamFlags::ELEMENT_TYPE, "elementtype"),
    ];
    fmt::from_fn(move |out| {
        let is_set = |entry: &(ParamFlags, &str)| param.flags.contains(entry.0);
        for (_, word) in PLAIN.into_iter().filter(is_set) {
            write!(out, " {word}")?;
        }
        for (flag, word) in SIZED.into_iter().filter(is_set) {
            // Assembly may want an indirect operand in a register, which takes an integer.
            let align = if flag == ParamFlags::ELEMENT_TYPE { u64::MAX } else { param.align.into() };
            write!(out, " {word}({})", bytes_type(param.size.into(), align))?;
        }
        if param.flags & (ParamFlags::ADDRESS_ONLY | ParamFlags::NO_CAPTURE) == ParamFlags::ADDRESS_ONLY {
            out.write_str(" captures(address)")?;
        }
        if param.flags.contains(ParamFlags::DEREFERENCEABLE) && param.ty.is_ptr() && param.size != 0 {
            write!(out, " dereferenceable({})", param.size)?;
        }
        if let Some(range) = param.range().filter(|range| !range.is_full()) {
            write!(out, " range({} {}, {})", param.ty, range.first.signed(), (range.last + 1).signed())?;
        }
        if param.align != 0 && !param.flags.contains(ParamFlags::RANGE) && param.ty.lane().is_ptr() {
            write!(out, " align {}", param.align)
        } else if param.align != 0 && param.ty.is_aggregate() {
            write!(out, " alignstack({})", param.align)
        } else {
            Ok(())
        }
    })
}

/// A parameter's type and attributes.
pub fn param(param: Param) -> impl Display {
    fmt::from_fn(move |out| write!(out, "{}{}", param.ty, param_attributes(param)))
}

/// The convention, and the result's attributes and type, each after a space.
pub fn result(signature: Signature) -> impl Display {
    fmt::from_fn(move |out| {
        if signature.convention() != Convention::C {
            write!(out, " {}", signature.convention())?;
        }
        write!(out, "{} {}", param_attributes(signature.result()), signature.result().ty)
    })
}

/// What ends a list of parameters.
pub fn ellipsis(signature: Signature) -> &'static str {
    match signature.variadic_after() {
        None => "",
        Some(0) => "...",
        Some(_) => ", ...",
    }
}

/// The bracketed types of the fixed parameters.
pub fn param_types(signature: Signature) -> impl Display {
    let types = signature.param_types().iter().take(signature.variadic_after().unwrap_or(usize::MAX));
    fmt::from_fn(move |out| write!(out, "({}{})", list(types.clone()), ellipsis(signature)))
}

/// The attributes of a function or a call, less those of `omitted`, each after a space.
pub fn function_attributes(signature: Signature, omitted: Attributes) -> String {
    let (mut text, known) = (String::new(), signature.attributes().without(omitted));
    for (word, _) in FUNCTION_ATTRIBUTES.iter().filter(|&&(_, flag)| known.contains(flag)) {
        put!(text, " {word}");
    }
    let access = match (known.contains(Attributes::NO_READ), known.contains(Attributes::NO_WRITE)) {
        (true, true) => "none",
        (true, false) => "write",
        (false, true) => "read",
        (false, false) => "readwrite",
    };
    if access != "none" && known.contains(Attributes::ARGUMENT_MEMORY_ONLY) {
        put!(text, " memory(argmem: {access})");
    } else if access != "none" && known.contains(Attributes::ARGUMENT_OR_HIDDEN_MEMORY) {
        put!(text, " memory(argmem: {access}, inaccessiblemem: {access}, errnomem: {access})");
    } else if access != "readwrite" {
        put!(text, " memory({access})");
    }
    for attribute in signature.named_attributes() {
        match attribute {
            // A group spells this one differently from a function's header.
            (key, None) if let Some(align) = key.strip_prefix("alignstack(") => {
                put!(text, " alignstack={}", align.trim_end_matches(')'));
            }
            // A definition has this one as metadata.
            (crate::spelling::FUNCTION_TYPE_CHECK, _) => {}
            (key, None) => put!(text, " {}", printable(key)),
            (key, Some("")) => put!(text, " {}", quoted(key)),
            (key, Some(value)) => put!(text, " {}={}", quoted(key), quoted(value)),
        }
    }
    text
}

/// The text with a space for each control character, so that it stays on one line and holds no hole's mark.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
