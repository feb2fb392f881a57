//! Side functions whose callers promise something: scopes of aliasing, small referents, narrow integers, declared effects.

use super::program::Program;
use super::types::{BOOL, I64, Type};
use super::writer::Value;

pub const HELPERS: &str = r#"!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = distinct !{!7, !5}
!8 = !{!6}
!9 = !{!7}
!10 = !{!6, !7}
declare void @llvm.experimental.noalias.scope.decl(metadata)
define weak i64 @doubled(i64 %word) memory(none) nounwind willreturn {
  %twice = shl i64 %word, 1
  ret i64 %twice
}
define weak i64 @reads(ptr captures(none) %cell) memory(argmem: read) nounwind willreturn {
  %word = load i64, ptr %cell
  ret i64 %word
}
define weak void @bumps(ptr captures(address) %cell) memory(argmem: readwrite) nounwind {
  %old = load i64, ptr %cell
  %new = add i64 %old, 3
  store i64 %new, ptr %cell
  ret void
}
define weak noalias ptr @obtain(i64 %size) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="own" {
  %memory = call ptr @malloc(i64 %size)
  ret ptr %memory
}
define weak void @release(ptr allocptr captures(none) %memory) allockind("free") "alloc-family"="own" {
  call void @free(ptr %memory)
  ret void
}
define void @take_over(ptr dead_on_return noalias align 8 captures(none) dereferenceable(32) %moved) noinline {
  %own = alloca [32 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %own, ptr align 8 %moved, i64 32, i1 false)
  call void @poke(ptr %own)
  call void @peek(ptr %own)
  ret void
}
"#;

/// For accesses through `%one`, through `%other`, and through `%either`, which may be the same as one of those.
const SCOPES: [(&str, &str); 4] = [
    ("%one", ", !alias.scope !8, !noalias !9"),
    ("%other", ", !alias.scope !9, !noalias !8"),
    ("%either", ""),
    ("%either", ", !alias.scope !10"),
];

impl Program {
    pub fn use_references(&mut self) {
        match self.out.rng.u32(..6) {
            0 | 1 => self.scoped_accesses(),
            2 | 3 => self.small_referents(),
            4 => self.narrow_arguments(),
            _ => self.declared_effects(),
        }
    }

    fn pointer(&mut self, text: impl std::fmt::Display) -> String {
        self.out.define(&I64, text).name
    }

    fn choose_array(&mut self, is_left: &Value) -> String {
        self.pointer(format_args!("select {is_left}, ptr @left, ptr @right"))
    }

    /// The two arrays trade scopes from call to call, and from trip to trip where the loop declares the scopes anew.
    fn scoped_accesses(&mut self) {
        let name = format!("@scoped{}", self.out.number());
        let (inlining, is_redeclared) = (self.out.choose(&["", " noinline", " alwaysinline"]), self.out.one_in(3));
        let accesses: Vec<_> = (0..8).map(|_| (self.out.choose(&SCOPES), self.out.one_in(2))).collect();
        let mut body = String::new();
        for (index, ((pointer, scopes), is_store)) in accesses.into_iter().enumerate() {
            let next = index + 1;
            body += &match is_store {
                true => format!("  store i64 %s{index}, ptr {pointer}{scopes}\n  %s{next} = add i64 %s{index}, 1\n"),
                false => format!(
                    "  %w{index} = load i64, ptr {pointer}{scopes}\n  %s{next} = add i64 %w{index}, %s{index}\n"
                ),
            };
        }
        let declare = |list| format!("  call void @llvm.experimental.noalias.scope.decl(metadata !{list})\n");
        let declarations = declare(8) + &declare(9);
        let ([at_entry, in_loop], [one, other]) = match is_redeclared {
            true => (["", &declarations], ["%other", "%one"]),
            false => ([&*declarations, ""], ["%one", "%other"]),
        };
        self.out.module += &format!(
            "define i64 {name}(ptr %first, ptr %second, ptr %either, i64 %last){inlining} {{
entry:
{at_entry}  br label %loop
loop:
  %at = phi i64 [0, %entry], [%next, %loop]
  %s0 = phi i64 [%last, %entry], [%s8, %loop]
  %one = phi ptr [%first, %entry], [{one}, %loop]
  %other = phi ptr [%second, %entry], [{other}, %loop]
{in_loop}{body}  %next = add i64 %at, 1
  %more = icmp ult i64 %at, %last
  br i1 %more, label %loop, label %done
done:
  ret i64 %s8
}}
"
        );
        let is_left = self.out.condition(&BOOL);
        let either = self.choose_array(&is_left);
        for arrays in ["ptr @left, ptr @right", "ptr @right, ptr @left"] {
            let last = if self.out.one_in(2) { self.out.below(&I64, 4) } else { Value::uniform(&I64, 1) };
            let sum = self.out.define(&I64, format_args!("call i64 {name}({arrays}, ptr {either}, {last})"));
            self.observe(&sum);
        }
    }

    /// A local function that loads a few scalars through a pointer: at once, after a write that may change them, or only
    /// if the pointer is good.
    fn small_referents(&mut self) {
        let name = format!("@small{}", self.out.number());
        let promise = self.out.choose(&["", "dereferenceable(16) ", "noalias ", "noalias dereferenceable(16) "]);
        let (writes, is_guarded) = (self.out.one_in(2), self.out.one_in(2));
        self.side_function(
            &format!("internal i64 {name}(i1 %is_good, ptr {promise}%from, ptr %to) noinline"),
            |this| {
                let mut sum = Value::uniform(&I64, 7);
                let mut load = |this: &mut Self| {
                    let (ty, offset) = (Type::Int(this.out.choose(&[8, 32, 64, 64])), this.out.choose(&[0, 0, 8]));
                    let address = this.pointer(format_args!("getelementptr inbounds i8, ptr %from, i64 {offset}"));
                    let loaded = this.out.define(&ty, format_args!("load {ty}, ptr {address}"));
                    let word = this.out.resize("zext", &loaded, &I64);
                    sum = this.out.mix(&sum, &word);
                };
                if is_guarded {
                    this.out.line("br i1 %is_good, label %good, label %bad");
                    this.out.start_block("bad");
                    this.out.line("ret i64 0");
                    this.out.start_block("good");
                }
                load(this);
                if writes {
                    this.out.line("store i64 -3, ptr %to");
                }
                (0..this.out.rng.u32(..3)).for_each(|_| load(this));
                this.out.line(format_args!("ret {sum}"));
            },
        );
        let slot = self.out.reserve(&I64).name;
        self.late_slots += &format!("  {slot} = alloca [2 x i64]\n");
        for referent in [&*slot, "@right"] {
            let (is_good, word) = (self.out.condition(&BOOL), self.out.operand(&I64));
            let second = self.pointer(format_args!("getelementptr inbounds i64, ptr {referent}, i64 1"));
            self.out.line(format_args!("store {word}, ptr {referent}"));
            self.out.line(format_args!("store i64 11, ptr {second}"));
            let from = match is_guarded && !promise.contains("dereferenceable") {
                true => self.pointer(format_args!("select {is_good}, ptr {referent}, ptr null")),
                false => referent.to_owned(),
            };
            let to = if promise.contains("noalias") { "@left" } else { "@right" };
            let sum = self.out.define(&I64, format_args!("call i64 {name}({is_good}, ptr {from}, ptr {to})"));
            self.observe(&sum);
        }
    }

    /// A local function that tests the range of a word, of which each caller sets only some low bits.
    fn narrow_arguments(&mut self) {
        let name = format!("@narrow{}", self.out.number());
        let widths = [(); 3].map(|()| self.out.choose(&[1, 2, 7, 8, 8, 9, 16, 32, 33]));
        self.side_function(&format!("internal i64 {name}(i64 %word) noinline"), |this| {
            let (word, edge) = (Value::uniform(&I64, "%word"), 1i64 << this.out.choose(&widths));
            let offset = this.out.choose(&[0, 1, 128, -1, -edge, 1 - edge]);
            let bound = Value::uniform(&I64, edge + offset + this.out.choose(&[-1, 0, 1]));
            let (moved, comparison) =
                (this.out.binary_with("add", &word, offset), this.out.choose(&["icmp ult", "icmp slt", "icmp ugt"]));
            let is_within = this.out.compare(comparison, &moved, &bound);
            let flipped = this.out.binary_with("xor", &word, -1);
            let result = this.out.select(&is_within, &word, &flipped);
            this.out.line(format_args!("ret {result}"));
        });
        for width in widths {
            let argument = match self.out.rng.u32(..3) {
                0 => Value::uniform(&I64, (1u64 << width) - 1),
                1 => {
                    let narrow = self.out.operand(&Type::Int(width));
                    self.out.resize("zext", &narrow, &I64)
                }
                _ => {
                    let word = self.out.operand(&I64);
                    self.out.binary_with("and", &word, (1u64 << width) - 1)
                }
            };
            let result = self.out.define(&I64, format_args!("call i64 {name}({argument})"));
            self.observe(&result);
        }
    }

    /// Calls of functions that the linker may replace, so that only what they declare is known.
    fn declared_effects(&mut self) {
        let (is_left, mut word) = (self.out.condition(&BOOL), self.out.operand(&I64));
        let (either, fresh) = (self.choose_array(&is_left), self.pointer("call ptr @obtain(i64 32)"));
        self.out.line(format_args!("call void @llvm.memcpy.p0.p0.i64(ptr {fresh}, ptr @left, i64 32, i1 false)"));
        for _ in 0..8 {
            let cell = self.out.choose(&["@left", "@right", &either, &fresh]).to_owned();
            let read = match self.out.rng.u32(..5) {
                0 => format!("call i64 @doubled({word})"),
                1 => format!("call i64 @reads(ptr {cell})"),
                2 => format!("load i64, ptr {cell}"),
                kind => {
                    let write = if kind == 3 {
                        format!("call void @bumps(ptr {cell})")
                    } else {
                        format!("store {word}, ptr {cell}")
                    };
                    self.out.line(write);
                    continue;
                }
            };
            let read = self.out.define(&I64, read);
            word = self.out.mix(&word, &read);
        }
        if self.out.one_in(2) {
            self.out.line(format_args!("call void @take_over(ptr dead_on_return {fresh})"));
        }
        self.out.line(format_args!("call void @release(ptr {fresh})"));
        self.observe(&word);
    }
}
