//! True promises about loads, arguments and results, beside code to which they do not extend.

use super::program::Program;
use super::types::{BOOL, I64, Type};
use super::writer::Value;

pub const HELPERS: &str = r#"@yes = global i1 true
@fixed = global [2 x i64] [i64 5, i64 -6]
declare void @llvm.assume(i1)
define internal void @blend(ptr noalias %to, ptr noalias readonly %from, ptr noalias %total, i64 %last) {
entry:
  br label %loop
loop:
  %at = phi i64 [0, %entry], [%next, %loop]
  %first = load i64, ptr %from
  %source = getelementptr inbounds i64, ptr %from, i64 %at
  %word = load i64, ptr %source
  %blended = add i64 %word, %first
  %target = getelementptr inbounds i64, ptr %to, i64 %at
  store i64 %blended, ptr %target
  %old = load i64, ptr %total
  %new = add i64 %old, %word
  store i64 %new, ptr %total
  %next = add nuw i64 %at, 1
  %more = icmp ult i64 %at, %last
  br i1 %more, label %loop, label %done
done:
  ret void
}
define nonnull ptr @or_else(ptr %maybe, ptr nonnull dereferenceable(8) %otherwise) {
  %is_null = icmp eq ptr %maybe, null
  %either = select i1 %is_null, ptr %otherwise, ptr %maybe
  ret ptr %either
}
"#;

impl Program {
    pub fn promise(&mut self) {
        match self.out.rng.u32(..16) {
            0..3 => self.ranged_load(),
            3 => self.ranged_call(),
            4 | 5 => self.optional_pointer(),
            6 => self.exclusive_arguments(),
            7..12 => self.use_references(),
            12 => self.assumed_path(),
            13 => self.ordered_pairs(),
            14 => self.vector_views(),
            _ => {
                let index = self.out.below(&I64, 2);
                let place = self.out.define(&I64, format_args!("getelementptr inbounds i64, ptr @fixed, {index}")).name;
                let word = self.out.define(&I64, format_args!("load i64, ptr {place}, !invariant.load !{{}}"));
                self.out.scope.push(word);
            }
        }
    }

    /// A range, and a value in it or just outside.
    fn range(&mut self, margin: i64) -> (Value, i64, i64) {
        let ty = Type::Int(self.out.choose(&[8, 16, 32, 64]));
        let (start, count) = (self.out.choose(&[0, 0, 1, -1, -3, 100]), self.out.choose(&[2, 3, 4, 9]));
        let offset = self.out.below(&ty, (count + 2 * margin) as u32);
        (self.out.binary_with("add", &offset, start - margin), start, start + count)
    }

    /// Observes whether a value is at or beyond an end of a range.
    fn test_ends(&mut self, value: &Value, start: i64, end: i64) {
        let predicate = format!("icmp {}", self.out.choose(&["eq", "ne", "ult", "ugt", "slt", "sgt"]));
        let bound = self.out.choose(&[start - 1, start, end - 1, end]);
        let holds = self.out.compare(&predicate, value, &Value::uniform(&value.ty, bound));
        self.observe(&holds);
    }

    /// Writes code that runs only if a condition holds, and whose values stay there.
    fn only_if(&mut self, condition: &Value, then: impl FnOnce(&mut Self)) {
        let ([inside, join], outer) = ([(); 2].map(|()| self.out.label()), self.out.scope.len());
        self.out.line(format_args!("br {condition}, label %{inside}, label %{join}"));
        self.out.start_block(&inside);
        then(self);
        self.out.line(format_args!("br label %{join}"));
        self.out.start_block(&join);
        self.out.scope.truncate(outer);
    }

    /// A promise that holds only under its guard, in a loop that the load may be hoisted from.
    fn ranged_load(&mut self) {
        let ((value, start, end), cell) = (self.range(1), format!("@cell{}", self.out.number()));
        let ty = value.ty.clone();
        self.out.module += &format!("{cell} = global {ty} 0\n");
        self.out.line(format_args!("store volatile {value}, ptr {cell}"));
        let offset = self.out.binary_with("sub", &value, start);
        let is_inside = self.out.compare("icmp ult", &offset, &Value::uniform(&ty, end - start));
        let (range, is_assumed) = (format!("!range !{{{ty} {start}, {ty} {end}}}, !noundef !{{}}"), self.out.one_in(3));
        self.short_loop(|this, _| {
            this.only_if(&is_inside, |this| {
                let promise = if is_assumed { "align 1" } else { &range };
                let loaded = this.out.define(&ty, format_args!("load {ty}, ptr {cell}, {promise}"));
                if is_assumed {
                    let is_below = this.out.compare("icmp slt", &loaded, &Value::uniform(&ty, end));
                    this.out.line(format_args!("call void @llvm.assume({is_below})"));
                }
                this.test_ends(&loaded, start, end);
            });
            let plain = this.out.define(&ty, format_args!("load {ty}, ptr {cell}"));
            this.test_ends(&plain, start, end);
        });
    }

    fn ranged_call(&mut self) {
        let ((value, start, end), name) = (self.range(0), format!("@ranged{}", self.out.number()));
        let (ty, inlining) = (value.ty.clone(), self.out.choose(&["", " noinline"]));
        let range = format!("range({ty} {start}, {end})");
        self.side_function(&format!("{range} {ty} {name}({ty} {range} %number){inlining}"), |this| {
            this.test_ends(&Value { ty: ty.clone(), name: "%number".into() }, start, end);
            this.out.line(format_args!("ret {ty} %number"));
        });
        let result = self.out.define(&ty, format_args!("call {range} {ty} {name}({value})"));
        self.test_ends(&result, start, end);
        self.out.scope.push(result);
    }

    /// A pointer in a slot that is promised not to be null only where it is not.
    fn optional_pointer(&mut self) {
        let (is_some, slot) = (self.out.condition(&BOOL), self.out.reserve(&I64).name);
        self.late_slots += &format!("  {slot} = alloca ptr\n");
        let maybe = self.out.define(&I64, format_args!("select {is_some}, ptr @left, ptr null")).name;
        self.out.line(format_args!("store ptr {maybe}, ptr {slot}"));
        let test = |this: &mut Self, pointer: &str| {
            let is_null = this.out.define(&BOOL, format_args!("icmp eq ptr {pointer}, null"));
            this.observe(&is_null);
        };
        self.only_if(&is_some, |this| {
            if this.out.one_in(3) {
                this.out.line(format_args!("call void @llvm.assume(i1 true) [\"nonnull\"(ptr {maybe})]"));
            }
            let sure = this.out.define(&I64, format_args!("load ptr, ptr {slot}, !nonnull !{{}}, !noundef !{{}}"));
            test(this, &sure.name);
        });
        let plain = self.out.define(&I64, format_args!("load ptr, ptr {slot}")).name;
        test(self, &plain);
        let either = self.out.define(&I64, format_args!("call nonnull ptr @or_else(ptr {plain}, ptr @right)")).name;
        test(self, &either);
    }

    /// An assumption that one way into its block would break, and a count of bits that a test guards.
    fn assumed_path(&mut self) {
        let (word, [from, aside, join]) = (self.out.operand(&I64), [(); 3].map(|()| self.out.label()));
        let [never, always] = [0, 1].map(|bit| Value::uniform(&BOOL, bit == 1));
        let is_sure = self.out.define(&BOOL, "load volatile i1, ptr @yes");
        self.out.line(format_args!("br label %{from}"));
        self.out.start_block(&from);
        self.out.line(format_args!("br {is_sure}, label %{join}, label %{aside}"));
        self.out.start_block(&aside);
        self.out.line(format_args!("br label %{join}"));
        self.out.start_block(&join);
        let is_ok =
            self.out.define(&BOOL, format_args!("phi i1 [{}, %{from}], [{}, %{aside}]", always.name, never.name));
        let word = self.out.define(&I64, format_args!("phi i64 [{}, %{from}], [0, %{aside}]", word.name));
        self.out.line(format_args!("call void @llvm.assume({is_ok})"));
        let (count, predicate) =
            (self.out.choose(&["cttz", "ctlz"]), self.out.choose(&["icmp ne", "icmp ne", "icmp eq"]));
        let word = self.out.binary_with("and", &word, 0x30);
        let passes = self.out.compare(predicate, &word, &Value::zero(&I64));
        self.only_if(&passes, |this| {
            let bits = this.out.apply(count, &[&word, &never]);
            this.observe(&bits);
        });
    }

    /// The order of two pairs, from three-way comparisons as rustc and as clang write them.
    fn ordered_pairs(&mut self) {
        let byte = Type::Int(8);
        let [first, second] = [(); 2].map(|()| {
            let [left, right] = [(); 2].map(|()| {
                let digit = self.out.below(&I64, 3);
                self.out.binary_with("sub", &digit, 1)
            });
            let (sign, number) = (self.out.choose(&["s", "u"]), |number| Value::uniform(&byte, number));
            if self.out.one_in(2) {
                return self.out.intrinsic(&format!("{sign}cmp"), &[&byte, &I64], &byte, &[&left, &right]);
            }
            let is_less = self.out.compare(&format!("icmp {sign}lt"), &left, &right);
            let unequal = self.out.select(&is_less, &number(-1), &number(1));
            let is_equal = self.out.compare("icmp eq", &left, &right);
            self.out.select(&is_equal, &number(0), &unequal)
        });
        let (is_tie, slot) = (self.out.compare("icmp eq", &first, &Value::zero(&byte)), self.out.reserve(&byte).name);
        self.late_slots += &format!("  {slot} = alloca i8\n");
        self.out.line(format_args!("store {first}, ptr {slot}"));
        let has_effect = self.out.one_in(2);
        self.only_if(&is_tie, |this| {
            this.out.line(format_args!("store {second}, ptr {slot}"));
            if has_effect {
                this.out.line("store volatile i1 true, ptr @yes");
            }
        });
        let order = self.out.define(&byte, format_args!("load i8, ptr {slot}"));
        self.test_ends(&order, 0, 1);
    }

    /// A slot of 32 bytes that is written and read as vectors and words of several types.
    fn vector_views(&mut self) {
        let slot = self.out.reserve(&I64).name;
        self.late_slots += &format!("  {slot} = alloca [32 x i8], align 32\n");
        self.out.line(format_args!("call void @llvm.memset.p0.i64(ptr {slot}, i8 0, i64 32, i1 false)"));
        for step in 0..5 {
            let (bytes, bits) = (self.out.choose(&[32, 32, 32, 16, 8]), self.out.choose(&[8, 32, 64]));
            let ty = if bytes == 8 { I64 } else { Type::Vector(8 * bytes / bits, Type::Int(bits).into()) };
            let offset = bytes * self.out.rng.u32(..32 / bytes);
            let place = self.out.define(&I64, format_args!("getelementptr inbounds i8, ptr {slot}, i64 {offset}")).name;
            if step == 0 || self.out.one_in(3) {
                let value = self.out.operand(&ty);
                self.out.line(format_args!("store {value}, ptr {place}"));
            } else {
                let value = self.out.define(&ty, format_args!("load {ty}, ptr {place}"));
                self.observe(&value);
            }
        }
    }

    /// Two arrays that are apart in each call, and trade places from one call to the next.
    fn exclusive_arguments(&mut self) {
        let (is_swapped, last) = (self.out.condition(&BOOL), self.out.below(&I64, 20));
        let [one, other] = [("@left", "@right"), ("@right", "@left")].map(|(first, second)| {
            self.out.define(&I64, format_args!("select {is_swapped}, ptr {first}, ptr {second}")).name
        });
        self.short_loop(|this, _| {
            for (to, from) in [(&one, &other), (&other, &one)] {
                let total = this.out.define(&I64, format_args!("getelementptr inbounds i64, ptr {from}, i64 30")).name;
                this.out.line(format_args!("call void @blend(ptr {to}, ptr {from}, ptr {total}, {last})"));
            }
        });
    }
}
