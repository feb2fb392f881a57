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
        match self.out.rng.u32(..8) {
            0..3 => self.ranged_load(),
            3 => self.ranged_call(),
            4 | 5 => self.optional_pointer(),
            6 => self.exclusive_arguments(),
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
