//! From an instruction as people write it to one that the table lists: other names, size suffixes and implied operands.

use super::Syntax;
use super::expression::Expr;
use super::instruction::{Argument, Instruction};
use crate::table::rows_of;
use crate::{Class, Register};

const ADDRESS_SIZE: u8 = 0x67;
const WAIT: u8 = 0x9b;

/// The predicates of `cmpps` and its like, in the order of their numbers.
const PREDICATES: [&str; 32] = [
    "eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord", "eq_uq", "nge", "ngt", "false", "neq_oq", "ge", "gt",
    "true", "eq_os", "lt_oq", "le_oq", "unord_s", "neq_us", "nlt_uq", "nle_uq", "ord_s", "eq_us", "nge_uq", "ngt_uq",
    "false_os", "neq_os", "ge_oq", "gt_oq", "true_us",
];

fn synonym(name: &str) -> &str {
    match name {
        "cbtw" => "cbw",
        "cwtl" => "cwde",
        "cltq" => "cdqe",
        "cwtd" => "cwd",
        "cltd" => "cdq",
        "cqto" => "cqo",
        "sal" => "shl",
        "pushf" => "pushfq",
        "popf" => "popfq",
        "loopz" => "loope",
        "loopnz" => "loopne",
        "iret" | "iretl" => "iretd",
        "lret" | "lretl" => "retf",
        "lretq" => "retfq",
        "sysretl" => "sysret",
        "sysexitl" => "sysexit",
        "retn" => "ret",
        "xlat" => "xlatb",
        "ud2a" => "ud2",
        "icebp" => "int1",
        "fwait" => "wait",
        "fcompi" => "fcomip",
        "fucompi" => "fucomip",
        "fxsaveq" => "fxsave64",
        "fxrstorq" => "fxrstor64",
        "xsaveq" => "xsave64",
        "xrstorq" => "xrstor64",
        other => other,
    }
}

fn suffix_bytes(letter: &str) -> Option<u8> {
    ["b", "w", "l", "q"].iter().position(|known| *known == letter).map(|index| 1 << index)
}

fn stack(number: u8) -> Argument {
    Argument::Register(Register::new(Class::Stack, number))
}

impl Instruction {
    /// The instruction with its mnemonic taken whole.
    pub fn without_suffix(mut self, syntax: Syntax) -> Self {
        self.mnemonic = synonym(&self.mnemonic).into();
        self.name_the_immediate();
        self.drop_string_operands();
        self.complete_operands();
        if self.mnemonic.starts_with('f') {
            self.complete_x87(syntax);
        }
        self
    }

    /// The instruction with the end of its mnemonic taken for a size, if it can be.
    pub fn with_suffix(mut self, syntax: Syntax) -> Option<Self> {
        let name = std::mem::take(&mut self.mnemonic);
        let (stem, suffix) = name.split_at_checked(name.len().checked_sub(1)?)?;
        let extension = ["movs", "movz", "movsx", "movzx"].into_iter().find_map(|prefix| {
            let (from, to) = name.strip_prefix(prefix)?.split_at_checked(1)?;
            Some((&prefix[..4], suffix_bytes(from)?, if to.is_empty() { 0 } else { suffix_bytes(to)? }))
        });
        if let Some((prefix, from, to)) = extension {
            (self.mnemonic, self.size, self.source_size) = (format!("{prefix}x"), to, from);
        } else if name.starts_with('f') {
            let (stem, suffix) =
                name.strip_suffix("ll").filter(|_| !name.ends_with("mull")).map_or((stem, suffix), |it| (it, "q"));
            self.mnemonic = stem.into();
            self.source_size = match (stem.starts_with("fi"), suffix) {
                (true, "s") => 2,
                (true, "l") | (false, "s") => 4,
                (true, "q") | (false, "l") => 8,
                (false, "t") => 10,
                _ => return None,
            };
        } else if name.starts_with("vcvt") && matches!(suffix, "x" | "y") {
            (self.mnemonic, self.source_size) = (stem.into(), if suffix == "x" { 16 } else { 32 });
        } else {
            (self.mnemonic, self.size) = (stem.into(), suffix_bytes(suffix)?);
        }
        Some(self.without_suffix(syntax))
    }

    /// `cmpltps` is `cmpps` with a 1, and `pclmulhqlqdq` is `pclmulqdq` with a 1.
    fn name_the_immediate(&mut self) {
        let (vex, name) = self.mnemonic.split_at(self.mnemonic.starts_with('v').into());
        let comparison = name.strip_prefix("cmp").and_then(|rest| {
            let (predicate, kind) = rest.split_at_checked(rest.len().checked_sub(2)?)?;
            let number = PREDICATES.iter().position(|known| *known == predicate)?;
            (number < 8 || !vex.is_empty()).then(|| (format!("{vex}cmp{kind}"), number as i64))
        });
        let product = name.strip_prefix("pclmul").and_then(|halves| {
            let halves = ["lqlqdq", "hqlqdq", "lqhqdq", "hqhqdq"].iter().position(|known| *known == halves)?;
            Some((format!("{vex}pclmulqdq"), [0x00, 0x01, 0x10, 0x11][halves]))
        });
        if let Some((mnemonic, number)) = comparison.or(product) {
            self.mnemonic = mnemonic;
            self.arguments.push(Argument::Immediate(Expr::Number(number)));
        }
    }

    /// The operands of a string instruction are fixed. Written out, they give its size and its prefixes.
    fn drop_string_operands(&mut self) {
        const STEMS: [&str; 7] = ["movs", "cmps", "stos", "lods", "scas", "ins", "outs"];
        let Some((stem, suffix)) = STEMS.iter().find_map(|stem| Some((stem, self.mnemonic.strip_prefix(stem)?))) else {
            return;
        };
        let (mut bytes, mut prefixes) = (0, Vec::new());
        for argument in &self.arguments {
            match argument {
                Argument::Register(Register { class: Class::Word, number: 2 }) if matches!(*stem, "ins" | "outs") => {}
                Argument::Register(Register { class, number: 0 })
                    if class.general_bytes() != 0 && matches!(*stem, "stos" | "lods" | "scas") =>
                {
                    bytes = class.general_bytes()
                }
                Argument::Memory(memory)
                    if memory.index.is_none() && matches!(memory.displacement, Expr::Number(0)) =>
                {
                    match (memory.base, memory.segment) {
                        (Some(Register { number: 7, .. }), None | Some(Register { number: 0, .. })) => {}
                        (Some(Register { number: 6, .. }), None | Some(Register { number: 3, .. })) => {}
                        (Some(Register { number: 6, .. }), Some(_)) => prefixes.extend(memory.segment_prefix()),
                        _ => return,
                    }
                    if memory.has_short_address() && !prefixes.contains(&ADDRESS_SIZE) {
                        prefixes.push(ADDRESS_SIZE);
                    }
                    bytes = bytes.max(memory.bytes);
                }
                _ => return,
            }
        }
        let suffix = match (suffix, bytes) {
            ("b", 0 | 1) | ("", 1) => "b",
            ("w", 0 | 2) | ("", 2) => "w",
            ("l" | "d", 0 | 4) | ("", 4) => "d",
            ("q", 0 | 8) | ("", 8) => "q",
            _ => return,
        };
        self.mnemonic = format!("{stem}{suffix}");
        self.prefixes.append(&mut prefixes);
        self.arguments.clear();
    }

    fn complete_operands(&mut self) {
        let register = |class, number| Argument::Register(Register::new(class, number));
        let source_size = match self.arguments.last() {
            Some(Argument::Register(register)) => register.class.general_bytes(),
            Some(Argument::Memory(memory)) => memory.bytes,
            _ => 0,
        };
        match (&*self.mnemonic, &self.arguments[..]) {
            ("rol" | "ror" | "rcl" | "rcr" | "shl" | "shr" | "sar", [_]) => {
                self.arguments.push(Argument::Immediate(Expr::Number(1)))
            }
            ("shld" | "shrd", [_, _]) => self.arguments.push(register(Class::Byte, 1)),
            ("blendvps" | "blendvpd" | "pblendvb" | "sha256rnds2", [_, _]) => {
                self.arguments.push(register(Class::Xmm, 0))
            }
            ("imul", [only, Argument::Immediate(_)]) => self.arguments.insert(0, only.clone()),
            ("movsx", _) if self.source_size == 4 || source_size == 4 => self.mnemonic = "movsxd".into(),
            ("int", [Argument::Immediate(Expr::Number(3))]) => {
                (self.mnemonic, self.arguments) = ("int3".into(), Vec::new())
            }
            // These have their operands in fixed registers, which some write out.
            ("monitor" | "mwait" | "monitorx" | "mwaitx", all)
                if all.iter().all(|it| matches!(it, Argument::Register(_))) =>
            {
                self.arguments.clear()
            }
            ("in" | "out", _) => {
                for argument in &mut self.arguments {
                    if matches!(argument, Argument::Memory(memory) if memory.base == Some(Register::new(Class::Word, 2)))
                    {
                        *argument = register(Class::Word, 2);
                    }
                }
            }
            _ => {}
        }
    }

    fn complete_x87(&mut self, syntax: Syntax) {
        const ARITHMETIC: [&str; 6] = ["fadd", "fmul", "fsub", "fsubr", "fdiv", "fdivr"];
        if matches!(&*self.mnemonic, "fstsw" | "fstcw" | "fstenv" | "fsave" | "fclex" | "finit") {
            self.mnemonic.insert(1, 'n');
            self.prefixes.insert(0, WAIT);
        }
        if self.arguments.is_empty() {
            if ARITHMETIC.contains(&&*self.mnemonic) {
                self.mnemonic.push('p');
            }
            let takes_register = rows_of(&self.mnemonic).iter().any(|row| !row.operands().is_empty());
            match &*self.mnemonic {
                "fnstsw" => self.arguments.push(Argument::Register(Register::new(Class::Word, 0))),
                "fld" | "fst" | "fstp" | "ffree" | "ffreep" => {}
                _ if takes_register => self.arguments.push(stack(1)),
                _ => {}
            }
        }
        // The first Unix assembler had these names the wrong way round whenever the result is not on top of the stack,
        // and AT&T's syntax has kept them so.
        let pops = if self.mnemonic.ends_with('p') { "p" } else { "" };
        let is_below_top = matches!(self.arguments[..], [Argument::Register(Register { number: 1.., .. }), _]);
        if syntax == Syntax::Att && (is_below_top || !pops.is_empty()) {
            let other = match self.mnemonic.trim_end_matches('p') {
                "fsub" => "fsubr",
                "fsubr" => "fsub",
                "fdiv" => "fdivr",
                "fdivr" => "fdiv",
                _ => return,
            };
            self.mnemonic = format!("{other}{pops}");
        }
    }
}
