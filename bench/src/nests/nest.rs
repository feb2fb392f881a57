//! One random loop nest, as a C function with the signature `nest_function` of `nests.h`.
//!
//! However its counter runs, the body sees `i` between 0 and `n - 1`. Most bodies are short and keep to one type, as
//! those that people write do, so that many can be vectorised.

use fastrand::Rng;

use super::arrays::{Array, NAMES, ROWS};
use super::value::{INT, Type, Value};

const TYPES: [Type; 13] = {
    use Type::{Double, Float, Signed, Unsigned};
    let [byte, long] = [Unsigned(8), Signed(64)];
    [
        Signed(8),
        byte,
        byte,
        Signed(16),
        Signed(16),
        Unsigned(16),
        INT,
        INT,
        Unsigned(32),
        long,
        Unsigned(64),
        Float,
        Double,
    ]
};

/// Ways to visit the trips in rising order: the text before the body, and after it.
const RISING: [(&str, &str); 13] = [
    ("for (int i = 0; i < n; i++) {", "}"),
    ("for (int i = 0; i < n; i++) {", "}"),
    ("for (size_t i = 0; i < (size_t)n; i++) {", "}"),
    ("for (unsigned i = 0; i != (unsigned)n; i++) {", "}"),
    ("for (long i = k; i <= n - 1; i++) {", "}"),
    ("for (int i = 0; i < n; i += 2) {", "}"),
    ("for (int i = 1; i < n; i += k) {", "}"),
    ("for (int i = 0; i < n && i < 24; i++) {", "}"),
    ("for (int i = 0, left = n; left > 0; left--, i++) {", "}"),
    ("for (int i = 0; n > 0;) {", "if (++i == n) break; }"),
    ("for (const char *p = text; p != text + n; p++) { ptrdiff_t i = p - text;", "}"),
    ("for (uint8_t j = -5 * k; j != (uint8_t)(n - 5 * k); j++) { int i = (uint8_t)(j + 5 * k);", "}"),
    ("for (unsigned j = -7u * k; j != n - 7u * k; j++) { unsigned i = j + 7u * k;", "}"),
];
const FALLING: [&str; 3] =
    ["for (int i = n - 1; i >= 0; i--) {", "for (size_t i = n; i-- > 0;) {", "for (long i = n - 1; i >= k; i -= 2) {"];

/// Hints that change no result. `vectorize(enable)` would let floating-point sums be reordered.
const PRAGMAS: [&str; 4] = ["unroll 3", "unroll 4", "nounroll", "clang loop vectorize(disable)"];

pub struct Nest {
    pub function: String,
    /// The initialiser of its `struct nest`.
    pub description: String,
}

struct Generator<'a> {
    random: &'a mut Rng,
    arrays: Vec<Array>,
    declarations: String,
    /// What the function reports once the loops are over.
    observations: String,
    /// Values that the statements so far have left for later ones.
    locals: Vec<Value>,
    variables: usize,
    is_rising: bool,
    /// Whether `i` is known to be below `m` here.
    is_guarded: bool,
}

pub fn generate(random: &mut Rng, name: &str) -> Nest {
    let is_rising = random.u32(..6) > 0;
    let (arrays, locals, declarations, observations) = Default::default();
    let mut generator =
        Generator { random, arrays, declarations, observations, locals, variables: 0, is_rising, is_guarded: false };
    let has_rows = generator.one_in(6);
    generator.choose_arrays(has_rows);
    let loops = generator.loops(has_rows);

    let Generator { arrays, declarations, observations, .. } = generator;
    let parameter = |(index, name): (usize, &char)| match arrays.get(index) {
        Some(array) => format!("{} *{}{name}, ", array.ty, if array.is_restrict { "restrict " } else { "" }),
        None => format!("void *{name}, "),
    };
    let parameters: String = NAMES.iter().enumerate().map(parameter).collect();
    let descriptions: Vec<String> = arrays.iter().map(Array::description).collect();
    Nest {
        function: format!(
            "void {name}({parameters}int n, int m, int k, int zero) {{\n{declarations}{loops}{observations}}}\n"
        ),
        description: format!("{{(nest_function *){name}, {{{}}}}}", descriptions.join(", ")),
    }
}

impl Generator<'_> {
    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// Mostly the type of the first array.
    fn some_type(&mut self) -> Type {
        if self.arrays.is_empty() || self.one_in(4) { self.pick(&TYPES) } else { self.arrays[0].ty }
    }

    fn choose_arrays(&mut self, has_rows: bool) {
        let (is_restrict, runs_backwards) = (self.one_in(3), self.one_in(12));
        for (index, &name) in NAMES[..self.random.usize(1..=NAMES.len())].iter().enumerate() {
            let ty = self.some_type();
            let mut array = Array::new(self.random, name, ty);
            array.is_restrict = is_restrict;
            array.is_reversed ^= runs_backwards;
            array.has_rows = has_rows && self.random.bool();
            array.is_read_only = index > 0 && self.one_in(8);
            if !is_restrict && !array.is_read_only {
                array.overlaps = self.arrays.iter().position(|other| other.ty == ty && !other.is_read_only);
            }
            self.arrays.push(array);
        }
    }

    fn loops(&mut self, has_rows: bool) -> String {
        let (mut head, mut tail) = if self.is_rising { self.pick(&RISING) } else { (self.pick(&FALLING), "}") };
        let constant = self.pick(&[3, 4, 7, 8, 16, 17, 32, 40, 64, 128]);
        let counted = format!("for (int i = 0; i < {constant}; i++) {{");
        let mut text = String::new();
        if has_rows {
            text += &format!("for (int row = 0; row < {}; row++)\n", self.pick(&[ROWS.to_string(), "k".to_owned()]));
        }
        if self.one_in(12) {
            text += &format!("if (n >= {constant})\n");
            (head, tail, self.is_rising) = (&counted, "}", true);
        }
        if self.one_in(16) {
            text += &format!("#pragma {}\n", self.pick(&PRAGMAS));
        }
        let count = self.pick(&[1, 1, 1, 2, 2, 3, 5]);
        let body: String = (0..count).map(|_| format!("    {}\n", self.statement())).collect();
        format!("{text}{head}\n{body}{tail}\n")
    }

    fn statement(&mut self) -> String {
        match self.random.u32(..24) {
            0..=8 => self.effect(),
            9..=12 => self.reduction(),
            13 | 14 => format!("if ({}) {{ {} }}", self.condition(), self.effect()),
            15 => format!("if ({}) {{ {} }} else {{ {} }}", self.condition(), self.effect(), self.effect()),
            16 => {
                let [first, second, other] = [(); 3].map(|()| self.effect());
                let selector = if self.random.bool() { self.expression(1).integer() } else { Value::small("k", 2) };
                format!("switch ({selector} & 3) {{ case 1: {first} break; case 2: {second} break; default: {other} }}")
            }
            17 => {
                let was_guarded = std::mem::replace(&mut self.is_guarded, true);
                let effect = self.effect();
                self.is_guarded = was_guarded;
                format!("if (i < m) {{ {effect} }}")
            }
            18 => self.early_exit() + " " + &self.effect(),
            19 | 20 => self.recurrence(),
            21 => self.induction(),
            22 => self.inner_loop(),
            _ => {
                let (value, name) = (self.expression(2), self.fresh_name());
                let text = format!("{} {name} = {value};", value.ty);
                self.locals.push(Value::new(name, value.ty));
                format!("{text} {}", self.effect())
            }
        }
    }

    /// One store, the stores of all the members of an element, or a step of a reduction.
    fn effect(&mut self) -> String {
        if self.one_in(6) {
            return self.reduction();
        }
        let index = if self.random.bool() { 0 } else { self.random.usize(..self.arrays.len()) };
        let Array { ty, stride, is_read_only, .. } = self.arrays[index];
        let members = stride.unwrap_or(1);
        let places: Vec<Value> = if members > 1 && members <= 4 && self.random.bool() {
            (0..members).map(|offset| self.arrays[index].of_trip(offset, self.is_guarded)).collect()
        } else {
            vec![self.element_of(index)]
        };
        let depth = self.pick(&[0, 1, 1, 2, 2, 3]);
        let stores: String = places.iter().map(|at| format!("{at} = {}; ", self.expression(depth).cast(ty))).collect();
        // A store that never happens must not be made to happen, even of the value that is there.
        if is_read_only { format!("if ({} & zero) {{ {stores}}}", places[0].integer()) } else { stores }
    }

    fn early_exit(&mut self) -> String {
        if !self.is_rising || self.one_in(3) {
            return format!("if ({} == 1) break;", self.expression(1).integer().low_bits(6));
        }
        self.is_guarded = true;
        self.pick(&["if (i >= m) break;", "if (i >= m) return observe(i);", "if (i * i >= m * m) break;"]).to_owned()
    }

    fn fresh_name(&mut self) -> String {
        self.variables += 1;
        format!("v{}", self.variables)
    }

    /// A variable that outlives the loops, and is observed after them.
    fn variable(&mut self, ty: Type, initial: &str) -> Value {
        let name = self.fresh_name();
        self.declarations += &format!("{ty} {name} = {initial};\n");
        self.observations += &format!("observe{}({name});\n", if ty.is_real() { "_real" } else { "" });
        Value::new(name, ty)
    }

    fn reduction(&mut self) -> String {
        let ty =
            if self.random.bool() { self.some_type() } else { self.pick(&[INT, Type::Unsigned(32), Type::Signed(64)]) };
        let initial = self.pick(&["0", "0", "1", "-1", "k", "m"]);
        let (total, depth) = (self.variable(ty, initial), self.random.u32(..3));
        let value = self.expression(depth);
        let next = match self.random.u32(..12) {
            // Small whole numbers add up exactly, in any order.
            0 if ty.is_real() => {
                return format!("{{\n#pragma clang fp reassociate(on)\n{total} += {}; }}", value.integer().low_bits(8));
            }
            0..=3 => total.arithmetic(self.pick(&['+', '+', '+', '-', '*']), &value.cast(ty)),
            4 if !ty.is_real() => total.logic(self.pick(&['&', '|', '^']), &value.integer()),
            4..=6 => value.cast(ty).extreme(self.pick(&["<", ">", "<=", ">="]), &total),
            7 => return format!("if ({}) {total} = {};", self.condition(), self.pick(&["7", "k", "i"])),
            8 => return format!("if ({}) {total} = {};", self.condition(), total.arithmetic('+', &value).cast(ty)),
            9 => total.arithmetic('+', &Value::small(format!("({})", self.condition()), 1)),
            10 => total.arithmetic('+', &self.load().arithmetic('*', &self.load()).cast(ty)),
            _ => value,
        };
        format!("{total} = {};", next.cast(ty))
    }

    /// A value that one trip leaves for the next, or for the one after it.
    fn recurrence(&mut self) -> String {
        let ty = self.some_type();
        let (last, next) = (self.variable(ty, "k"), self.expression(1).cast(ty));
        let earlier = self.one_in(4).then(|| self.variable(ty, "2"));
        let used = earlier.as_ref().unwrap_or(&last);
        let (place, stored) = (self.element_of(0), self.expression(1).arithmetic('-', used).cast(self.arrays[0].ty));
        let shift = earlier.map_or_else(String::new, |earlier| format!("{earlier} = {last}; "));
        let name = self.fresh_name();
        format!("{ty} {name} = {next}; {place} = {stored}; {shift}{last} = {name};")
    }

    /// A further counter. One of eight bits wraps, and may serve as an index.
    fn induction(&mut self) -> String {
        let ty = if self.random.bool() { Type::Unsigned(8) } else { self.some_type() };
        let (initial, step) = (self.pick(&["0", "m", "250"]), self.pick(&["1", "1", "3", "-1", "k"]));
        let counter = self.variable(ty, initial);
        let local = if ty == Type::Unsigned(8) { self.arrays[0].at(&counter, 256) } else { counter.clone() };
        self.locals.push(local);
        format!("{} {counter} += {step};", self.effect())
    }

    /// A short filter, whose loop may be unrolled away.
    fn inner_loop(&mut self) -> String {
        let (index, name, taps) = (self.random.usize(..self.arrays.len()), self.fresh_name(), self.pick(&["3", "k"]));
        let array = &mut self.arrays[index];
        let (last, ty) = (array.of_trip(2, self.is_guarded), array.ty.promoted());
        let (sum, tap) = (Value::new(&name, ty), Value::new(format!("(&{last})[-t]"), array.ty));
        let next = sum.arithmetic('+', &tap.arithmetic('*', &Value::small("(t + 1)", 2)));
        self.locals.push(sum);
        format!("{ty} {name} = 0; for (int t = 0; t < {taps}; t++) {name} = {next}; {}", self.effect())
    }

    fn element_of(&mut self, index: usize) -> Value {
        let members = self.arrays[index].stride.unwrap_or(1);
        let offset = match self.random.u32(..32) {
            0 => return self.arrays[index].at(self.random.choice(["0", "k"]).unwrap_or_default(), 4),
            1 => {
                let position = self.load().integer().low_bits(6);
                return self.arrays[index].at(position, 64);
            }
            2..=5 => self.pick(&[1, 1, 2, 3, 4, 7, 8, 16, 33]),
            _ => self.random.u32(..members),
        };
        self.arrays[index].of_trip(offset, self.is_guarded)
    }

    fn load(&mut self) -> Value {
        let index = self.random.usize(..self.arrays.len());
        self.element_of(index)
    }

    fn leaf(&mut self) -> Value {
        match self.random.u32(..14) {
            0 | 1 => Value::constant(self.pick(&[0, 0, 1, -1, 2, 3, 7, 100, 127, 128, 255, -128, 32767, 65535])),
            2 => Value::small(self.pick(&["(int)i", "k", "m"]), 9),
            3..=7 if !self.locals.is_empty() => self.locals[self.random.usize(..self.locals.len())].clone(),
            _ => self.load(),
        }
    }

    fn condition(&mut self) -> String {
        let relation = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.random.u32(..12) {
            0 => self.pick(&["k == 1", "m & 1", "i == 0", "i < 2", "i & 1", "i == n - 1", "i > m"]).to_owned(),
            1 => format!("({}) {} ({})", self.condition(), self.pick(&["&&", "||", "&", "^"]), self.condition()),
            2 => format!("({} & 4) != 0", self.leaf().integer()),
            _ => format!("{} {relation} {}", self.load(), self.leaf()),
        }
    }

    fn expression(&mut self, depth: u32) -> Value {
        if depth == 0 {
            return self.leaf();
        }
        let other_depth = self.random.u32(..depth);
        let (x, y) = (self.expression(depth - 1), self.expression(other_depth));
        match self.random.u32(..16) {
            0..=5 => x.arithmetic(self.pick(&['+', '+', '-', '*']), &y),
            6 => x.cast(self.some_type()),
            7 => Value::choice(&self.condition(), &x, &y),
            8 => x.extreme(self.pick(&["<", ">"]), &y),
            9 => Value::choice(&format!("{x} > {y}"), &x.arithmetic('-', &y), &y.arithmetic('-', &x)),
            _ if x.ty.is_real() => self.real_operation(&x, &y),
            _ => self.integer_operation(&x, &y.integer()),
        }
    }

    fn real_operation(&mut self, x: &Value, y: &Value) -> Value {
        let suffix = if x.ty == Type::Float { "f" } else { "" };
        let text = match self.random.u32(..5) {
            0 => format!("__builtin_fabs{suffix}({x})"),
            1 => format!("__builtin_{}{suffix}({x})", self.pick(&["floor", "trunc", "sqrt"])),
            2 => format!("({x} / {})", y.cast(x.ty)),
            3 => format!("(-{x})"),
            _ => format!("({x} * 0.375{suffix})"),
        };
        Value::new(text, x.ty)
    }

    fn integer_operation(&mut self, x: &Value, y: &Value) -> Value {
        let (unsigned, count) = (x.unsigned(), self.pick(&[1, 1, 2, 4, 7, 8, 15, 16, 31]));
        let of_unsigned = |text: String| Value::new(text, unsigned.ty);
        match self.random.u32(..14) {
            0..=2 => x.logic(self.pick(&['&', '|', '^']), y),
            3 => x.reduced(format!(">> {count}")),
            4 => of_unsigned(format!("({unsigned} << {count})")),
            5 if self.random.bool() => x.reduced(format!(">> {}", y.low_bits(4))),
            5 => of_unsigned(format!("({unsigned} << {})", y.low_bits(5))),
            6 => x.reduced(format!("{} {}", self.pick(&['/', '%']), self.pick(&[2, 3, 7, 8, 10, 255]))),
            7 => x.arithmetic('+', y).arithmetic('+', &Value::constant(self.pick(&[0, 1]))).reduced(">> 1"),
            8 | 9 => {
                let limits = self.pick(&[(0, 255), (-128, 127), (-32768, 32767), (0, 65535), (3, 200)]);
                let sum = x.arithmetic(self.pick(&['+', '-']), y);
                sum.extreme(">", &Value::constant(limits.0)).extreme("<", &Value::constant(limits.1))
            }
            10 => x.arithmetic('*', y).reduced(format!(">> {}", self.pick(&[8, 15, 16]))),
            11 => of_unsigned(format!("({unsigned} << {count} | {unsigned} >> {})", unsigned.ty.bits() - count)),
            12 => match self.random.u32(..3) {
                0 => Value::small(format!("__builtin_popcount({x})"), 6),
                1 => Value::small(format!("__builtin_clz({x} | 1)"), 6),
                _ => Value::new(format!("__builtin_bswap32({x})"), Type::Unsigned(32)),
            },
            _ => {
                let divisor = y.low_bits(2);
                of_unsigned(format!("({divisor} ? {unsigned} / {divisor} : 0)"))
            }
        }
    }
}
