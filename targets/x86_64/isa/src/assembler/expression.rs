//! Expressions: reading them, with what is constant folded at once, and evaluating the rest later.

use super::cursor::Cursor;
use super::relocate::Specifier;
use super::symbols::{Meaning, SymbolId};
use super::{Assembler, Result};
use crate::Register;

/// How deeply an expression may nest, through the symbols that it names too.
const MAX_DEPTH: u32 = 200;

#[derive(Clone, Debug)]
pub enum Expr {
    Number(i64),
    Symbol(SymbolId, Option<Specifier>),
    /// Only within an address in Intel's syntax.
    Register(Register),
    Binary(Box<Binary>),
}

#[derive(Clone, Debug)]
pub struct Binary {
    pub operator: Operator,
    pub left: Expr,
    pub right: Expr,
    depth: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operator {
    OrElse,
    AndAlso,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Add,
    Sub,
    Or,
    OrNot,
    And,
    Xor,
    Mul,
    Div,
    Rem,
    ShiftLeft,
    ShiftRight,
}

/// With the precedence that GNU as gives them, which is not C's. A token comes before those that it starts with.
const OPERATORS: [(&str, Operator, u8); 20] = {
    use Operator::*;
    [
        ("+", Add, 4),
        ("-", Sub, 4),
        ("*", Mul, 6),
        ("/", Div, 6),
        ("%", Rem, 6),
        ("<<", ShiftLeft, 6),
        (">>", ShiftRight, 6),
        ("||", OrElse, 1),
        ("&&", AndAlso, 2),
        ("==", Equal, 3),
        ("!=", NotEqual, 3),
        ("<>", NotEqual, 3),
        ("<=", LessEqual, 3),
        (">=", GreaterEqual, 3),
        ("<", Less, 3),
        (">", Greater, 3),
        ("|", Or, 5),
        ("!", OrNot, 5),
        ("&", And, 5),
        ("^", Xor, 5),
    ]
};

impl Operator {
    fn apply(self, left: i64, right: i64) -> Result<i64> {
        let count = u32::try_from(right).unwrap_or(u32::MAX);
        Ok(match self {
            Self::OrElse => (left != 0 || right != 0).into(),
            Self::AndAlso => (left != 0 && right != 0).into(),
            Self::Equal => -i64::from(left == right),
            Self::NotEqual => -i64::from(left != right),
            Self::Less => -i64::from(left < right),
            Self::LessEqual => -i64::from(left <= right),
            Self::Greater => -i64::from(left > right),
            Self::GreaterEqual => -i64::from(left >= right),
            Self::Add => left.wrapping_add(right),
            Self::Sub => left.wrapping_sub(right),
            Self::Or => left | right,
            Self::OrNot => left | !right,
            Self::And => left & right,
            Self::Xor => left ^ right,
            Self::Mul => left.wrapping_mul(right),
            Self::Div | Self::Rem if right == 0 => return Err("division by zero".into()),
            Self::Div => left.wrapping_div(right),
            Self::Rem => left.wrapping_rem(right),
            Self::ShiftLeft => left.unbounded_shl(count),
            Self::ShiftRight => (left as u64).unbounded_shr(count) as i64,
        })
    }
}

impl Expr {
    pub fn binary(operator: Operator, left: Self, right: Self) -> Result<Self> {
        if let (Self::Number(left), Self::Number(right)) = (&left, &right) {
            return operator.apply(*left, *right).map(Self::Number);
        }
        let depth_of = |expr: &Self| if let Self::Binary(binary) = expr { binary.depth } else { 0 };
        let depth = deeper(depth_of(&left).max(depth_of(&right)))?;
        Ok(Self::Binary(Box::new(Binary { operator, left, right, depth })))
    }
}

fn deeper(depth: u32) -> Result<u32> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err("an expression is circular, or nests too deeply".into()) }
}

/// An integer in any of the notations: `0x1f`, `0b11`, `017`, `1fh`, `15UL`.
pub fn integer(word: &str) -> Option<u128> {
    let word = word.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [.., b'h' | b'H'] => (&word[..word.len() - 1], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    u128::from_str_radix(digits, radix).ok()
}

/// `plus - minus + number`: all that a relocation can express.
#[derive(Clone, Copy, Default)]
pub struct Value {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub number: i64,
    /// It applies to `plus`.
    pub specifier: Option<Specifier>,
}

impl Value {
    pub fn constant(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.number)
    }
}

/// Reads one expression.
pub struct Parser<'p, 'a, 't> {
    pub assembler: &'p mut Assembler<'a>,
    pub cursor: &'p mut Cursor<'t>,
    /// Whether this is an operand in Intel's syntax, and so may hold registers and brackets.
    pub takes_registers: bool,
    pub has_brackets: bool,
}

impl Parser<'_, '_, '_> {
    /// Takes the operators that bind more tightly than `floor`.
    pub fn binary(&mut self, floor: u8, depth: u32) -> Result<Expr> {
        let mut left = self.unary(depth)?;
        loop {
            // `a[b]` is `a + b`.
            let (token, operator, precedence) = match OPERATORS.iter().find(|it| self.cursor.is_at(it.0)) {
                Some(&found) => found,
                None if self.takes_registers && self.cursor.is_at("[") => ("", Operator::Add, 4),
                None => return Ok(left),
            };
            if precedence <= floor {
                return Ok(left);
            }
            self.cursor.eat(token);
            left = Expr::binary(operator, left, self.binary(precedence, deeper(depth)?)?)?;
        }
    }

    fn unary(&mut self, depth: u32) -> Result<Expr> {
        let (depth, number) = (deeper(depth)?, Expr::Number);
        if self.cursor.eat("-") {
            Expr::binary(Operator::Sub, number(0), self.unary(depth)?)
        } else if self.cursor.eat("+") {
            self.unary(depth)
        } else if self.cursor.eat("~") {
            Expr::binary(Operator::Xor, self.unary(depth)?, number(-1))
        } else if self.cursor.eat("!") {
            let is_zero = Expr::binary(Operator::Equal, self.unary(depth)?, number(0))?;
            Expr::binary(Operator::And, is_zero, number(1))
        } else if self.cursor.eat("(") {
            let inner = self.binary(0, depth)?;
            self.cursor.expect(")").map(|()| inner)
        } else if self.takes_registers && self.cursor.eat("[") {
            self.has_brackets = true;
            let inner = self.binary(0, depth)?;
            self.cursor.expect("]").map(|()| inner)
        } else {
            self.leaf()
        }
    }

    fn leaf(&mut self) -> Result<Expr> {
        if self.cursor.is_at("'") {
            return Ok(Expr::Number(self.cursor.character()?.into()));
        }
        if self.takes_registers
            && let Some(register) = super::intel::register(self.cursor)?
        {
            return Ok(Expr::Register(register));
        }
        let symbol = if self.cursor.rest().starts_with(|letter: char| letter.is_ascii_digit()) {
            let word = self.cursor.word();
            match self.assembler.numeric_reference(word) {
                Some(label) => label,
                None => {
                    let number = integer(word).and_then(|number| u64::try_from(number).ok());
                    return number.map(|it| Expr::Number(it as i64)).ok_or_else(|| format!("bad number `{word}`"));
                }
            }
        } else {
            let name = self.cursor.name().map_err(|_| self.cursor.expected("an expression"))?;
            if name == "." { self.assembler.here() } else { self.assembler.symbol(&name) }
        };
        if self.cursor.eat("@") {
            return Ok(Expr::Symbol(symbol, Some(Specifier::from_name(self.cursor.word())?)));
        }
        Ok(match self.assembler.symbols[symbol].meaning {
            Meaning::Equated(Expr::Number(number)) => Expr::Number(number),
            _ => Expr::Symbol(symbol, None),
        })
    }
}

/// What becomes of a global symbol that is equated to another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aliases {
    Followed,
    /// Another module may define it differently.
    Kept,
}

impl Assembler<'_> {
    pub(super) fn expression(&mut self, cursor: &mut Cursor<'_>) -> Result<Expr> {
        let expr = Parser { assembler: self, cursor, takes_registers: false, has_brackets: false }.binary(0, 0)?;
        Ok(self.folded(expr))
    }

    /// The expression's number, if the labels in it already give it one.
    pub(super) fn folded(&self, expr: Expr) -> Expr {
        self.evaluate(&expr).ok().and_then(Value::constant).map_or(expr, Expr::Number)
    }

    /// An expression whose value must be known where it stands.
    pub(super) fn number(&mut self, cursor: &mut Cursor<'_>) -> Result<i64> {
        let expr = self.expression(cursor)?;
        self.constant(&expr)
    }

    pub(super) fn count(&mut self, cursor: &mut Cursor<'_>) -> Result<u64> {
        let number = self.number(cursor)?;
        u64::try_from(number).map_err(|_| format!("{number} is negative"))
    }

    pub(super) fn constant(&self, expr: &Expr) -> Result<i64> {
        self.evaluate(expr)?.constant().ok_or_else(|| "expected a number that is known here".into())
    }

    pub(super) fn evaluate(&self, expr: &Expr) -> Result<Value> {
        self.evaluate_at(expr, Aliases::Followed, 0)
    }

    pub(super) fn evaluate_at(&self, expr: &Expr, aliases: Aliases, depth: u32) -> Result<Value> {
        self.spend(1)?;
        let binary = match *expr {
            Expr::Number(number) => return Ok(Value { number, ..Value::default() }),
            Expr::Register(register) => return Err(format!("`{register}` cannot stand in this expression")),
            Expr::Symbol(id, specifier) => {
                let symbol = &self.symbols[id];
                return match &symbol.meaning {
                    Meaning::Equated(expr) if aliases == Aliases::Followed || symbol.is_local() => {
                        let value = self.evaluate_at(expr, aliases, deeper(depth)?)?;
                        Ok(Value { specifier: specifier.or(value.specifier), ..value })
                    }
                    _ => Ok(Value { plus: Some(id), specifier, ..Value::default() }),
                };
            }
            Expr::Binary(ref binary) => binary,
        };
        let left = self.evaluate_at(&binary.left, aliases, deeper(depth)?)?;
        let right = self.evaluate_at(&binary.right, aliases, depth + 1)?;
        let value = match (binary.operator, left.constant(), right.constant()) {
            (operator, Some(left), Some(right)) => {
                Some(Value { number: operator.apply(left, right)?, ..Value::default() })
            }
            (Operator::Add, ..) => self.sum(left, right),
            (Operator::Sub, ..) if right.specifier.is_none() => self.sum(
                left,
                Value { plus: right.minus, minus: right.plus, number: right.number.wrapping_neg(), ..right },
            ),
            _ => None,
        };
        value.ok_or_else(|| "no relocation can express this use of a symbol".into())
    }

    fn sum(&self, left: Value, right: Value) -> Option<Value> {
        let (mut number, specifier) = (left.number.wrapping_add(right.number), left.specifier.or(right.specifier));
        let (mut plus, mut minus) = ([left.plus, right.plus], [left.minus, right.minus]);
        for (to, from) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            if let (Some(end), Some(start), None) = (plus[to], minus[from], specifier)
                && let Some(distance) = self.distance(start, end)
            {
                (plus[to], minus[from], number) = (None, None, number.wrapping_add(distance));
            }
        }
        let only = |[first, second]: [Option<SymbolId>; 2]| first.and(second).is_none().then_some(first.or(second));
        Some(Value { plus: only(plus)?, minus: only(minus)?, number, specifier })
    }

    fn distance(&self, start: SymbolId, end: SymbolId) -> Option<i64> {
        match (&self.symbols[start].meaning, &self.symbols[end].meaning) {
            (Meaning::Label(start), Meaning::Label(end)) => self.sections.distance(*start, *end),
            _ => (start == end).then_some(0),
        }
    }
}
