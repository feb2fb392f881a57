//! Functions that compare a few bytes in every way, under guards and in loops, and run on thousands of inputs.
//!
//! Bytes wrap all the time, so a comparison that is settled wrongly soon shows.

use super::program::Program;
use super::types::{BOOL, I64, Type};
use super::writer::Value;

const BYTE: Type = Type::Int(8);
const PREDICATES: [&str; 14] =
    ["ult", "ult", "ult", "ule", "ule", "ugt", "uge", "eq", "ne", "ne", "slt", "slt", "sle", "sgt"];
const INPUTS: u32 = 3000;

impl Program {
    /// Writes a function of checks, and calls it in a loop.
    pub fn run_checks(&mut self) {
        let name = format!("@checks{}", self.out.number());
        self.side_function(&format!("void {name}(i8 %a, i8 %b, i8 %c, i1 %true) noinline"), |this| {
            this.out.scope.extend(["%a", "%b", "%c"].map(|name| Value { ty: BYTE, name: name.into() }));
            this.out.body +=
                "  br i1 %true, label %start, label %fail\nfail:\n  call void @llvm.trap()\n  unreachable\n";
            this.out.start_block("start");
            this.check_statements(8, 3, true);
            this.out.line("ret void");
        });
        self.out.line(format_args!("call void {name}.all()"));
        self.out.declarations.insert("declare void @llvm.trap()".into());
        self.out.module += &format!(
            "define internal void {name}.all() noinline {{
entry:
  br label %loop
loop:
  %at = phi i32 [0, %entry], [%next, %loop]
  %mixed = mul i32 %at, -1640531535
  %few = and i32 %mixed, -2088533117
  %odd = trunc i32 %at to i1
  %near_ends = sub i32 %few, 16843009
  %word = select i1 %odd, i32 %mixed, i32 %near_ends
  %bytes = bitcast i32 %word to <4 x i8>
  %a = extractelement <4 x i8> %bytes, i32 1
  %b = extractelement <4 x i8> %bytes, i32 2
  %c = extractelement <4 x i8> %bytes, i32 3
  call void {name}(i8 %a, i8 %b, i8 %c, i1 true)
  %next = add i32 %at, 1
  %more = icmp ult i32 %next, {INPUTS}
  br i1 %more, label %loop, label %done
done:
  ret void
}}
"
        );
    }

    fn recent_byte(&mut self) -> Value {
        let count = self.out.scope.len();
        let reach = if self.out.rng.bool() { count } else { 3 };
        self.out.scope[count - 1 - self.out.rng.usize(..reach)].clone()
    }

    fn byte_or_constant(&mut self) -> Value {
        let constant = self.out.choose(&[0, 1, 1, 2, 3, 16, 100, 127, -128, -2, -1, -1]);
        if self.out.one_in(3) { Value::uniform(&BYTE, constant) } else { self.recent_byte() }
    }

    fn check_statements(&mut self, count: u32, depth: u32, may_loop: bool) {
        for _ in 0..count {
            match self.out.rng.u32(..10) {
                0 | 1 if depth > 0 => self.guarded(depth - 1, may_loop),
                2 if depth > 0 && may_loop => self.byte_loop(depth - 1),
                3..6 => self.derive_byte(),
                _ => self.probe(),
            }
        }
    }

    fn derive_byte(&mut self) {
        let (left, right) = (self.recent_byte(), self.byte_or_constant());
        let result = match self
            .out
            .choose(&["add", "add", "add", "sub", "sub", "and", "or", "lshr", "div", "min", "overflow"])
        {
            "lshr" => self.out.binary_with("lshr", &left, 1),
            "div" => {
                let divisor = self.out.apply("umax", &[&right, &Value::uniform(&BYTE, 1)]);
                let operation = self.out.choose(&["udiv", "urem"]);
                self.out.binary(operation, &left, &divisor)
            }
            "min" => {
                let name = self.out.choose(&["umin", "umin", "umax", "smin", "smax", "usub.sat", "uadd.sat"]);
                self.out.apply(name, &[&left, &right])
            }
            "overflow" => {
                let name = format!("{}.with.overflow", self.out.choose(&["uadd", "usub", "umul", "sadd", "ssub"]));
                let pair = self.out.intrinsic(&name, &[&BYTE], &Type::Struct(vec![BYTE, BOOL]), &[&left, &right]);
                let overflowed = self.out.member(&pair, 1);
                self.note(&overflowed);
                self.out.member(&pair, 0)
            }
            operation => self.out.binary(operation, &left, &right),
        };
        self.out.scope.push(result);
    }

    fn note(&mut self, value: &Value) {
        let word = self.out.cast("zext", value, &I64);
        self.out.line(format_args!("call void @note({word})"));
    }

    /// A comparison that looks like a part of a check, and is tried as hard.
    fn probe(&mut self) {
        let (left, right, predicate) = (self.recent_byte(), self.byte_or_constant(), self.out.choose(&PREDICATES));
        let holds = self.out.compare(&format!("icmp {predicate}"), &left, &right);
        let opaque = self.out.define(&BOOL, "load volatile i1, ptr @yes");
        let both = self.out.binary("and", &holds, &opaque);
        self.note(&both);
    }

    fn guarded(&mut self, depth: u32, may_loop: bool) {
        let (left, right, predicate) = (self.recent_byte(), self.byte_or_constant(), self.out.choose(&PREDICATES));
        let holds = self.out.compare(&format!("icmp {predicate}"), &left, &right);
        let ([inside, join], skipped, outer) =
            ([(); 2].map(|()| self.out.label()), self.byte_or_constant(), self.out.scope.len());
        let before = self.out.block.clone();
        self.out.line(format_args!("br {holds}, label %{inside}, label %{join}"));
        self.out.start_block(&inside);
        self.out.scope.extend([right.clone(), left.clone()].into_iter().filter(Value::is_computed));
        // What the guard makes true is promised too.
        let exact = match predicate {
            "ult" if self.out.rng.bool() => Some(self.out.binary_with("add nuw", &left, 1)),
            "ult" | "ule" => Some(self.out.binary("sub nuw", &right, &left)),
            "slt" => Some(self.out.binary_with("add nsw", &left, 1)),
            _ => None,
        };
        if self.out.rng.bool() {
            self.out.scope.extend(exact);
        }
        if self.out.one_in(4) {
            self.out.line(format_args!("call void @llvm.assume({holds})"));
        }
        self.check_statements(5, depth, may_loop);
        let result = self.recent_byte();
        self.out.line(format_args!("br label %{join}"));
        let edges = format!("[{}, %{}], [{}, %{before}]", result.name, self.out.block, skipped.name);
        self.out.start_block(&join);
        self.out.scope.truncate(outer);
        let merged = self.out.define(&BYTE, format_args!("phi i8 {edges}"));
        self.out.scope.push(merged);
    }

    /// A counter that may wrap, or pass its limit. Another one ends the loop after a few trips.
    fn byte_loop(&mut self, depth: u32) {
        let (start, limit, predicate) = (self.byte_or_constant(), self.recent_byte(), self.out.choose(&PREDICATES));
        let ([header, body, latch, exit], entering) = ([(); 4].map(|()| self.out.label()), self.out.block.clone());
        let [counter, next, fuel, fuel_left] = [(); 4].map(|()| self.out.reserve(&BYTE));
        self.out.line(format_args!("br label %{header}"));
        self.out.start_block(&header);
        self.out
            .line(format_args!("{} = phi i8 [{}, %{entering}], [{}, %{latch}]", counter.name, start.name, next.name));
        self.out.line(format_args!("{} = phi i8 [6, %{entering}], [{}, %{latch}]", fuel.name, fuel_left.name));
        let goes_on = self.out.compare(&format!("icmp {predicate}"), &counter, &limit);
        self.out.line(format_args!("br {goes_on}, label %{body}, label %{exit}"));
        self.out.start_block(&body);
        self.out.scope.extend([start, limit, counter.clone()].into_iter().filter(Value::is_computed));
        let outer = self.out.scope.len();
        self.check_statements(5, depth, depth > 1);
        let step =
            if self.out.one_in(4) { self.recent_byte().name } else { self.out.choose(&["1", "1", "2", "-1"]).into() };
        self.out.line(format_args!("br label %{latch}"));
        self.out.start_block(&latch);
        self.out.line(format_args!("{} = add {counter}, {step}", next.name));
        self.out.line(format_args!("{} = add {fuel}, -1", fuel_left.name));
        let has_fuel = self.out.compare("icmp ne", &fuel_left, &Value::zero(&BYTE));
        self.out.line(format_args!("br {has_fuel}, label %{header}, label %{exit}"));
        self.out.start_block(&exit);
        self.out.scope.truncate(outer);
    }
}
