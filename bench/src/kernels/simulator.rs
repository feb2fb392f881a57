//! Translates the PTX that Heddle writes to C, so that its meaning can be checked where there is no GPU.
//!
//! This is a reading of NVIDIA's manual, and no more. It runs a group's threads one after another from barrier to
//! barrier, so it says nothing of races or of speed. `simulator.h` has the rest.

use std::fmt::Write;

use anyhow::{Context, Result, bail};

pub fn translate(ptx: &str) -> Result<String> {
    let mut parts = ptx.split(".visible .entry ");
    let mut c = "#include \"simulator.h\"\n".to_owned();
    for line in parts
        .next()
        .unwrap_or_default()
        .lines()
        .filter(|line| line.starts_with(".global") || line.starts_with(".shared"))
    {
        writeln!(c, "static {}", variable(line)?)?;
    }
    parts.try_for_each(|entry| translate_kernel(entry, &mut c))?;
    Ok(c)
}

/// A name that C has no other use for.
fn mangle(name: &str) -> String {
    format!("{name}_")
}

/// `.space .align A .b8 NAME[SIZE] = {..};`
fn variable(line: &str) -> Result<String> {
    let [_, _, align, _, rest] = line.trim().splitn(5, ' ').collect::<Vec<_>>()[..] else {
        bail!("`{line}` is no variable")
    };
    let (name, rest) = rest.split_once('[').context("a variable without a size")?;
    Ok(format!("_Alignas({align}) u8 {}[{rest}", mangle(name)))
}

fn translate_kernel(entry: &str, c: &mut String) -> Result<()> {
    let (name, rest) = entry.split_once('(').context("a kernel without parameters")?;
    let (parameters, body) = rest.split_once(")\n{\n").context("a kernel without a body")?;
    let (mut fields, mut code, mut barriers) = (String::new(), String::new(), 0);
    let (mut last_parameter, mut local_parameters) = (0, 0u64);
    for line in body.lines().map(str::trim).take_while(|&line| line != "}") {
        if let Some(registers) = line.strip_prefix(".reg ") {
            writeln!(
                fields,
                "u64 {}",
                registers.split('%').nth(1).unwrap_or_default().replace('<', "[").replace('>', "]")
            )?;
        } else if line.starts_with(".local") {
            writeln!(fields, "{}", variable(line)?)?;
        } else if line.ends_with(':') {
            writeln!(code, "{line};")?;
        } else if line.starts_with("bar.sync") {
            barriers += 1;
            writeln!(code, "t->resume = {barriers}; return 1; case {barriers}:;")?;
        } else {
            last_parameter = parameter(line).map_or(last_parameter, |(position, _)| position);
            local_parameters |= u64::from(line.ends_with("heddle_local;")) << last_parameter;
            writeln!(
                code,
                "{}",
                statement(line.trim_end_matches(';')).with_context(|| format!("cannot translate `{line}`"))?
            )?;
        }
    }
    let count = parameters.matches(".param").count();
    writeln!(c, "struct {name}_thread {{ int resume; {fields} }};")?;
    writeln!(c, "static int {name}_step(void *thread, const u64 *tid, void *const *args) {{")?;
    writeln!(c, "struct {name}_thread *t = thread; switch (t->resume) {{ case 0: {code} }} return 0; }}")?;
    writeln!(
        c,
        "LAUNCHER({name}) {{ simulate({name}_step, sizeof(struct {name}_thread), range, args, {count}, {local_parameters}ull); }}"
    )?;
    Ok(())
}

/// The position and the offset in `[NAME$paramN+OFFSET]`.
fn parameter(text: &str) -> Option<(u32, &str)> {
    let (position, offset) = text.split_once("$param")?.1.split_once('+')?;
    Some((position.parse().ok()?, offset.split(']').next()?))
}

/// An operand as 64 bits.
fn bits(operand: &str) -> String {
    if let Some((name, axis)) = operand.strip_prefix('%').and_then(|name| name.split_once('.')) {
        return format!("{name}[{}]", "xyz".find(axis).unwrap_or(3));
    }
    match (operand.split_at_checked(2), operand.find(|letter: char| letter.is_ascii_digit())) {
        (_, Some(digits)) if operand.starts_with('%') => format!("t->{}[{}]", &operand[1..digits], &operand[digits..]),
        (Some(("0f" | "0d", digits)), _) => format!("0x{digits}ull"),
        (_, Some(0)) => format!("{operand}ull"),
        _ if operand.starts_with('-') => format!("({operand}ull)"),
        _ if operand.starts_with("$private") => format!("(u64)t->{}", mangle(operand)),
        _ => format!("(u64){}", mangle(operand)),
    }
}

fn read(operand: &str, ty: &str) -> String {
    if ty.starts_with('f') { format!("as_{ty}({})", bits(operand)) } else { format!("(({ty}){})", bits(operand)) }
}

fn assign(register: &str, ty: &str, value: &str) -> String {
    match ty {
        "f32" | "f64" => format!("{} = of_{ty}({value});", bits(register)),
        _ if ty.ends_with("32") => format!("{} = (u32)({value});", bits(register)),
        _ => format!("{} = {value};", bits(register)),
    }
}

fn address(operand: &str, size: usize) -> String {
    if let Some((position, offset)) = parameter(operand) {
        return format!("((char *)args[{position}] + {offset})");
    }
    let inside = operand.trim_matches(['[', ']']);
    let (base, offset) = inside.split_once('+').unwrap_or((inside, "0"));
    format!("aligned({} + {offset}, {size})", bits(base))
}

fn statement(line: &str) -> Option<String> {
    let (opcode, rest) = line.split_once(' ').unwrap_or((line, ""));
    if let Some(guard) = opcode.strip_prefix('@') {
        let condition = bits(guard.trim_start_matches('!'));
        return Some(format!(
            "if ({}{condition}) {{ {} }}",
            if guard.starts_with('!') { "!" } else { "" },
            statement(rest)?
        ));
    }
    let operands: Vec<&str> = rest.split(", ").map(|operand| operand.trim_matches(['{', '}'])).collect();
    let words: Vec<&str> = opcode.split('.').collect();
    let ty = *words.last()?;
    let size = ty[1..].parse::<usize>().unwrap_or(0) / 8;
    let element = |place: &str, index: usize, count: usize| {
        format!("{} + {}, {size}", address(place, size * count), index * size)
    };
    Some(match (words[0], &operands[..]) {
        ("bra", [label]) => format!("goto {label};"),
        ("ret", _) => "t->resume = -1; return 0;".to_owned(),
        ("trap", _) => "abort();".to_owned(),
        ("membar", _) => String::new(),
        ("ld", [targets @ .., from]) => {
            let load =
                |(index, to): (usize, &&str)| format!("{} = load({});", bits(to), element(from, index, targets.len()));
            targets.iter().enumerate().map(load).collect()
        }
        ("st", [to, values @ ..]) => {
            let store = |(index, value): (usize, &&str)| {
                format!("store({}, {});", element(to, index, values.len()), bits(value))
            };
            values.iter().enumerate().map(store).collect()
        }
        ("atom", [old, place, value, rest @ ..]) => {
            let (place, name) = (element(place, 0, 1), words[words.len() - 2]);
            let new = match (name, rest) {
                ("cas", [new]) => format!("{} == {} ? {} : {}", read(old, ty), read(value, ty), bits(new), bits(old)),
                ("exch", []) => bits(value),
                _ => expression(&[name, ty], &[old, value])?,
            };
            format!("{} = load({place}); store({place}, {new});", bits(old))
        }
        (name, [to, sources @ ..]) => {
            let result = match (name, words[1]) {
                ("setp", _) => "pred",
                ("cvt", _) => words[words.len() - 2],
                (_, "wide") => "u64",
                _ => ty,
            };
            assign(to, result, &expression(&words, sources)?)
        }
        _ => return None,
    })
}

fn expression(words: &[&str], operands: &[&str]) -> Option<String> {
    let ty = *words.last()?;
    let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).map_or_else(String::new, |operand| read(operand, ty)));
    let (is_float, width) = (ty.starts_with('f'), ty[1..].parse::<u32>().unwrap_or(0));
    let (wide, suffix) =
        (if ty.starts_with('s') { "__int128" } else { "unsigned __int128" }, if width == 32 { "f" } else { "" });
    // Signed integers wrap too.
    let wrapping =
        |symbol: &str| if is_float { format!("{a} {symbol} {b}") } else { format!("(u64){a} {symbol} (u64){b}") };
    let count = || format!("(u32){}", bits(operands[1]));
    Some(match (words[0], words[1]) {
        ("mov" | "cvta", _) => a,
        ("add", _) => wrapping("+"),
        ("sub", _) => wrapping("-"),
        ("mul", "hi") => format!("({wide}){a} * {b} >> {width}"),
        ("mul", _) => wrapping("*"),
        ("mad", "wide") => format!("{} + {}", wrapping("*"), bits(operands[2])),
        ("and", _) => wrapping("&"),
        ("or", _) => wrapping("|"),
        ("xor", _) => wrapping("^"),
        ("div", _) if is_float => wrapping("/"),
        ("div", _) => format!("({wide}){a} / {b}"),
        ("rem", _) => format!("({wide}){a} % {b}"),
        ("neg", _) => format!("-{a}"),
        ("abs" | "min" | "max", _) if is_float => {
            format!("f{}{suffix}({})", words[0], [a, b][..operands.len()].join(", "))
        }
        ("abs", _) => format!("{a} < 0 ? -(u64){a} : {a}"),
        ("min", _) => format!("{a} < {b} ? {a} : {b}"),
        ("max", _) => format!("{a} > {b} ? {a} : {b}"),
        ("sqrt", _) => format!("sqrt{suffix}({a})"),
        ("fma", _) => format!("fma{suffix}({a}, {b}, {c})"),
        ("copysign", _) => format!("copysign{suffix}({b}, {a})"),
        ("shl", _) => format!("{0} >= {width} ? 0 : {a} << {0}", count()),
        ("shr", _) => format!("({wide}){a} >> ({0} > 64 ? 64 : {0})", count()),
        ("shf", "l") => format!("((u64){b} << 32 | {a}) << ({c} & 31) >> 32"),
        ("shf", "r") => format!("((u64){b} << 32 | {a}) >> ({c} & 31)"),
        ("clz", _) => format!("{a} ? __builtin_clzll({a}) - {} : {width}", 64 - width),
        ("popc", _) => format!("__builtin_popcountll({a})"),
        ("prmt", _) if operands[2] == "0x0123" => format!("__builtin_bswap32({a})"),
        ("selp", _) => format!("{} ? {a} : {b}", bits(operands[2])),
        ("setp", "num") => format!("!isunordered({a}, {b})"),
        ("setp", "nan") => format!("isunordered({a}, {b})"),
        ("setp", relation) => {
            let symbols = [("eq", "=="), ("ne", "!="), ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")];
            let holds = format!("{a} {} {b}", symbols.iter().find(|(name, _)| relation.starts_with(name))?.1);
            if is_float {
                format!("isunordered({a}, {b}) ? {} : {holds}", u8::from(relation.ends_with('u')))
            } else {
                holds
            }
        }
        ("cvt", mode) => {
            let rounded = [("rni", "rint"), ("rmi", "floor"), ("rpi", "ceil"), ("rzi", "trunc")]
                .into_iter()
                .find(|entry| entry.0 == mode);
            let (value, to) = (rounded.map_or(a.clone(), |(_, name)| format!("{name}({a})")), words[words.len() - 2]);
            if to.starts_with('f') { value } else { format!("({to}){value}") }
        }
        _ => return None,
    })
}
