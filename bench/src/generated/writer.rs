//! A module as it is being written: its text, and the values that are in scope.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use fastrand::Rng;

use super::types::{BOOL, I64, Taste, Type};
use crate::platform::Platform;

/// A value that is never poison or undefined. It displays with its type, as an operand.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub name: String,
}

impl Value {
    /// This scalar constant, in every lane of `ty`.
    pub fn uniform(ty: &Type, scalar: impl fmt::Display) -> Self {
        Self { ty: ty.clone(), name: ty.uniform(scalar) }
    }

    pub fn zero(ty: &Type) -> Self {
        Self { ty: ty.clone(), name: "zeroinitializer".into() }
    }

    /// Whether it is a result or a parameter, and not a constant.
    pub fn is_computed(&self) -> bool {
        self.name.starts_with('%')
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.name)
    }
}

pub fn listed(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub struct Writer {
    pub rng: Rng,
    pub taste: Taste,
    /// Globals and finished functions.
    pub module: String,
    pub declarations: BTreeSet<String>,
    /// The function being written, and its current block.
    pub body: String,
    pub block: String,
    /// The values that dominate the current block, oldest first.
    pub scope: Vec<Value>,
    /// The types that have a digest function, which is named by its position here.
    digested: Vec<Type>,
    names: u32,
}

impl Writer {
    pub fn new(seed: u64, platform: Platform) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            taste: Taste::new(&mut rng, platform == Platform::Native),
            rng,
            module: String::new(),
            declarations: BTreeSet::new(),
            body: String::new(),
            block: String::new(),
            scope: Vec::new(),
            digested: Vec::new(),
            names: 0,
        }
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    pub fn choose<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn number(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    pub fn label(&mut self) -> String {
        format!("b{}", self.number())
    }

    /// Names a value that is yet to be defined.
    pub fn reserve(&mut self, ty: &Type) -> Value {
        Value { ty: ty.clone(), name: format!("%v{}", self.number()) }
    }

    pub fn line(&mut self, text: impl fmt::Display) {
        writeln!(self.body, "  {text}").expect("a string takes any text");
    }

    pub fn start_block(&mut self, label: &str) {
        self.body += &format!("{label}:\n");
        self.block = label.into();
    }

    pub fn define(&mut self, ty: &Type, text: impl fmt::Display) -> Value {
        let value = self.reserve(ty);
        self.line(format_args!("{} = {text}", value.name));
        value
    }

    pub fn binary(&mut self, operation: &str, left: &Value, right: &Value) -> Value {
        self.define(&left.ty, format_args!("{operation} {left}, {}", right.name))
    }

    pub fn binary_with(&mut self, operation: &str, left: &Value, right: impl fmt::Display) -> Value {
        self.binary(operation, left, &Value::uniform(&left.ty, right))
    }

    /// `comparison` is the instruction and its predicate.
    pub fn compare(&mut self, comparison: &str, left: &Value, right: &Value) -> Value {
        self.define(&left.ty.with_lane(BOOL), format_args!("{comparison} {left}, {}", right.name))
    }

    pub fn select(&mut self, condition: &Value, if_true: &Value, if_false: &Value) -> Value {
        self.define(&if_true.ty, format_args!("select {condition}, {if_true}, {if_false}"))
    }

    pub fn cast(&mut self, operation: &str, value: &Value, to: &Type) -> Value {
        if value.ty == *to { value.clone() } else { self.define(to, format_args!("{operation} {value} to {to}")) }
    }

    pub fn resize(&mut self, extension: &str, value: &Value, to: &Type) -> Value {
        self.cast(if value.ty.bits() > to.bits() { "trunc" } else { extension }, value, to)
    }

    pub fn member(&mut self, whole: &Value, index: usize) -> Value {
        let ty = &whole.ty.members()[index];
        match whole.ty.lanes() {
            Some(_) => self.define(ty, format_args!("extractelement {whole}, i32 {index}")),
            None => self.define(ty, format_args!("extractvalue {whole}, {index}")),
        }
    }

    /// Calls `llvm.NAME`, which is overloaded on the types in `overloads`.
    pub fn intrinsic(&mut self, name: &str, overloads: &[&Type], result: &Type, arguments: &[&Value]) -> Value {
        let name = overloads.iter().fold(format!("@llvm.{name}"), |name, ty| format!("{name}.{}", ty.mangled()));
        self.declarations
            .insert(format!("declare {result} {name}({})", listed(arguments.iter().map(|value| &value.ty))));
        self.define(result, format_args!("call {result} {name}({})", listed(arguments)))
    }

    /// Calls an intrinsic whose result has the type of its first argument.
    pub fn apply(&mut self, name: &str, arguments: &[&Value]) -> Value {
        self.intrinsic(name, &[&arguments[0].ty], &arguments[0].ty, arguments)
    }

    /// Any value of a type: mostly a recent one, else a constant, or one that the compiler cannot know.
    pub fn operand(&mut self, ty: &Type) -> Value {
        let candidates: Vec<_> = self.scope.iter().rev().filter(|value| value.ty == *ty).cloned().collect();
        if !candidates.is_empty() && !self.one_in(4) {
            let reach = self.rng.usize(1..=candidates.len());
            return self.choose(&candidates[..reach]);
        }
        let constant = Value { ty: ty.clone(), name: ty.constant(&mut self.rng) };
        if self.one_in(if candidates.is_empty() { 5 } else { 2 }) {
            return constant;
        }
        let number = self.number();
        self.module += &format!("@g{number} = global {constant}\n");
        let loaded = self.define(ty, format_args!("load {ty}, ptr @g{number}"));
        self.scope.push(loaded.clone());
        loaded
    }

    /// The same float, but with one particular NaN: the language leaves the sign and payload of a NaN open.
    pub fn settle(&mut self, value: &Value) -> Value {
        let Some(float) = value.ty.float() else { return value.clone() };
        let is_nan = self.compare("fcmp uno", value, value);
        self.select(&is_nan, &Value::uniform(&value.ty, float.nan()), value)
    }

    /// An `i64` that depends on every bit of a value.
    pub fn digest(&mut self, value: &Value) -> Value {
        if matches!(value.ty, Type::Int(..=64)) {
            return self.cast("zext", value, &I64);
        }
        let known = self.digested.iter().position(|ty| *ty == value.ty);
        let index = known.unwrap_or_else(|| self.write_digest(&value.ty));
        self.define(&I64, format_args!("call i64 @digest{index}({value})"))
    }

    pub fn mix(&mut self, sum: &Value, word: &Value) -> Value {
        let scaled = self.binary_with("mul", sum, 1_000_003);
        self.binary("add", &scaled, word)
    }

    fn write_digest(&mut self, ty: &Type) -> usize {
        let (outer, whole) = (std::mem::take(&mut self.body), self.reserve(ty));
        let pieces: Vec<Value> = match ty {
            Type::Float(_) => {
                let settled = self.settle(&whole);
                vec![self.cast("bitcast", &settled, &Type::Int(ty.bits()))]
            }
            Type::Int(bits) => {
                let shifted: Vec<_> = (0..*bits).step_by(64).map(|by| self.binary_with("lshr", &whole, by)).collect();
                shifted.iter().map(|word| self.cast("trunc", word, &I64)).collect()
            }
            _ => (0..ty.members().len()).map(|index| self.member(&whole, index)).collect(),
        };
        let sum = pieces.iter().fold(Value::zero(&I64), |sum, piece| {
            let word = self.digest(piece);
            self.mix(&sum, &word)
        });
        let (body, index) = (std::mem::replace(&mut self.body, outer), self.digested.len());
        let inlining = if self.one_in(4) { "" } else { " noinline" };
        self.module += &format!("define internal i64 @digest{index}({whole}){inlining} {{\n{body}  ret {sum}\n}}\n");
        self.digested.push(ty.clone());
        index
    }
}
