//! Functions that build, move, lend and drop records in stack slots, as Rust's and C++'s do.
//!
//! A slot is filled as soon as its life starts, so nothing undefined is ever read. All that is read goes into `@sum`.

use super::program::Program;
use super::types::{BOOL, I64};
use super::writer::Value;

pub const HELPERS: &str = r#"@model = private unnamed_addr constant [4 x i64] [i64 11, i64 -22, i64 33, i64 -44], align 8
@kept = internal global ptr null
declare noalias ptr @malloc(i64)
declare void @free(ptr)
define internal void @note(i64 %word) {
  %old = load i64, ptr @sum
  %scaled = mul i64 %old, 1000003
  %new = add i64 %scaled, %word
  store i64 %new, ptr @sum
  ret void
}
define void @peek(ptr noalias readonly captures(none) align 8 dereferenceable(32) %record) noinline {
  %words = load <4 x i64>, ptr %record, align 8
  %spread = mul <4 x i64> %words, <i64 3, i64 5, i64 7, i64 11>
  %turned = shufflevector <4 x i64> %spread, <4 x i64> poison, <4 x i32> <i32 2, i32 3, i32 0, i32 1>
  %pairs = add <4 x i64> %spread, %turned
  %even = extractelement <4 x i64> %pairs, i32 0
  %odd = extractelement <4 x i64> %pairs, i32 1
  %all = add i64 %even, %odd
  call void @note(i64 %all)
  ret void
}
define void @make(ptr dead_on_unwind noalias writable sret([32 x i8]) align 8 captures(address) %record, i64 %seed) noinline {
  %one = insertelement <4 x i64> <i64 1, i64 2, i64 3, i64 4>, i64 %seed, i32 2
  store <4 x i64> %one, ptr %record, align 8
  ret void
}
define void @derive(ptr noalias sret([32 x i8]) align 8 captures(none) %to, ptr noalias readonly captures(none) %from) noinline {
  store <4 x i64> splat (i64 9), ptr %to, align 8
  %word = load i64, ptr %from
  store i64 %word, ptr %to
  ret void
}
define void @poke(ptr captures(none) %record) noinline {
  %old = load i64, ptr %record
  %new = mul i64 %old, 77
  store i64 %new, ptr %record
  ret void
}
define void @consume(ptr byval([32 x i8]) align 8 %record) noinline {
  call void @poke(ptr %record)
  call void @peek(ptr %record)
  ret void
}
define void @poke_kept() noinline {
  %record = load ptr, ptr @kept
  %is_kept = icmp ne ptr %record, null
  br i1 %is_kept, label %use, label %done
use:
  call void @poke(ptr %record)
  call void @peek(ptr %record)
  br label %done
done:
  ret void
}
"#;

/// A slot that is alive, and the record in it.
#[derive(Clone)]
struct Record {
    slot: String,
    place: String,
    is_kept: bool,
}

impl Program {
    /// Writes a function that moves records about, and calls it.
    pub fn move_records(&mut self) {
        let name = format!("@moves{}", self.out.number());
        let linkage = self.out.choose(&["", "internal "]);
        let unwinding = self.out.choose(&["", "dead_on_unwind writable "]);
        let header = format!(
            "{linkage}void {name}(ptr {unwinding}noalias sret([32 x i8]) align 8 %result, \
             ptr noalias readonly align 8 dereferenceable(32) %input, i64 %bits)"
        );
        self.side_function(&header, |this| {
            this.out.scope.push(Value { ty: I64, name: "%bits".into() });
            this.record_scope(&mut Vec::new(), 3, true);
            this.out.line("ret void");
        });
        let [result, input] = [(); 2].map(|()| self.out.reserve(&I64).name);
        self.late_slots += &format!("  {result} = alloca [4 x i64]\n  {input} = alloca [4 x i64]\n");
        for _ in 0..3 {
            let bits = self.out.operand(&I64);
            self.out.line(format_args!("call void @make(ptr sret([32 x i8]) {input}, {bits})"));
            self.out.line(format_args!("call void {name}(ptr sret([32 x i8]) {result}, ptr {input}, {bits})"));
            self.out.line(format_args!("call void @peek(ptr {result})"));
        }
    }

    /// The records that start their lives here end them here.
    fn record_scope(&mut self, alive: &mut Vec<Record>, depth: u32, is_outermost: bool) {
        let (outer, values) = (alive.len(), self.out.scope.len());
        for _ in 0..self.out.rng.u32(1..if is_outermost { 12 } else { 5 }) {
            match self.out.rng.u32(..12) {
                _ if alive.is_empty() => self.start_record(alive),
                0..3 => {
                    self.start_record(alive);
                    if alive.len() > outer + 1 && self.out.rng.bool() {
                        self.end_record(&alive.remove(alive.len() - 2));
                    }
                }
                3 if alive.len() > outer => {
                    let index = self.out.rng.usize(outer..alive.len());
                    self.end_record(&alive.remove(index));
                }
                4 | 5 if depth > 0 => self.branch_on_bits(|this| this.record_scope(alive, depth - 1, false)),
                6 if depth > 0 => self.short_loop(|this, _| this.record_scope(alive, depth - 1, false)),
                _ => self.use_record(alive),
            }
        }
        if is_outermost {
            let sources = alive.clone();
            self.branch_on_bits(|this| this.fill_record("%result", &sources));
        }
        for record in alive.split_off(outer).iter().rev() {
            self.end_record(record);
        }
        self.out.scope.truncate(values);
    }

    /// Writes two arms, of which `%bits` chooses one.
    fn branch_on_bits(&mut self, mut arm: impl FnMut(&mut Self)) {
        let ([yes, no, join], bit) = ([(); 3].map(|()| self.out.label()), 1 << self.out.rng.u32(..4));
        let masked = self.out.define(&I64, format_args!("and i64 %bits, {bit}"));
        let is_set = self.out.define(&BOOL, format_args!("icmp ne {masked}, 0"));
        self.out.line(format_args!("br {is_set}, label %{yes}, label %{no}"));
        for label in [yes, no] {
            self.out.start_block(&label);
            let values = self.out.scope.len();
            arm(self);
            self.out.scope.truncate(values);
            self.out.line(format_args!("br label %{join}"));
        }
        self.out.start_block(&join);
    }

    fn field(&mut self, place: &str, offset: u32) -> String {
        self.out.define(&I64, format_args!("getelementptr inbounds i8, ptr {place}, i64 {offset}")).name
    }

    fn start_record(&mut self, alive: &mut Vec<Record>) {
        let (slot, offset) = (self.out.reserve(&I64).name, self.out.choose(&[0, 0, 0, 8]));
        self.late_slots += &format!("  {slot} = alloca [{} x i8], align 8\n", 32 + offset);
        self.out.line(format_args!("call void @llvm.lifetime.start.p0(ptr {slot})"));
        let place = self.field(&slot, offset);
        self.fill_record(&place, alive);
        alive.push(Record { slot, place, is_kept: false });
    }

    fn end_record(&mut self, record: &Record) {
        if self.out.one_in(3) {
            self.out.line(format_args!("call void @peek(ptr {})", record.place));
        }
        if record.is_kept {
            self.out.line("store ptr null, ptr @kept");
        }
        self.out.line(format_args!("call void @llvm.lifetime.end.p0(ptr {})", record.slot));
    }

    fn copy_record(&mut self, to: &str, from: &str) {
        self.out.line(format_args!(
            "call void @llvm.memcpy.p0.p0.i64(ptr align 8 {to}, ptr align 8 {from}, i64 32, i1 false)"
        ));
    }

    /// Sets all of a record, which is not among `sources`.
    fn fill_record(&mut self, to: &str, sources: &[Record]) {
        let from = match sources {
            [.., latest] if self.out.rng.bool() => latest.place.clone(),
            [_, ..] if !self.out.one_in(4) => self.out.choose(sources).place,
            _ => self.out.choose(&["%input", "@model"]).to_owned(),
        };
        match self.out.rng.u32(..10) {
            0 | 1 => {
                let seed = self.out.operand(&I64);
                self.out.line(format_args!("call void @make(ptr sret([32 x i8]) {to}, {seed})"));
            }
            2 => self.out.line(format_args!("call void @llvm.memset.p0.i64(ptr {to}, i8 7, i64 32, i1 false)")),
            3 => self.out.line(format_args!("call void @derive(ptr sret([32 x i8]) {to}, ptr {from})")),
            4 => {
                let words = [0, 8, 16, 24].map(|offset| {
                    let field = self.field(&from, offset);
                    (offset, self.out.define(&I64, format_args!("load i64, ptr {field}")))
                });
                if from.starts_with("%v") && self.out.one_in(4) {
                    self.out.line(format_args!("call void @poke(ptr {from})"));
                }
                for (offset, word) in words {
                    let field = self.field(to, offset);
                    self.out.line(format_args!("store {word}, ptr {field}"));
                }
            }
            5 => {
                let heap = self.out.define(&I64, "call ptr @malloc(i64 32)").name;
                self.copy_record(&heap, &from);
                let source = if self.out.rng.bool() { &heap } else { &from };
                self.copy_record(to, source);
                self.out.line(format_args!("call void @free(ptr {heap})"));
            }
            _ => self.copy_record(to, &from),
        }
    }

    fn use_record(&mut self, alive: &mut [Record]) {
        let index = self.out.rng.usize(..alive.len());
        let (place, (ty, size)) = (alive[index].place.clone(), self.out.choose(&[("i8", 1), ("i32", 4), ("i64", 8)]));
        let offset = size * self.out.rng.u32(..32 / size);
        match self.out.rng.u32(..12) {
            0 | 1 => {
                let (field, number) = (self.field(&place, offset), self.out.rng.u8(..100));
                self.out.line(format_args!("store {ty} {number}, ptr {field}"));
            }
            2..5 => {
                let (other, condition) = (self.out.choose(alive).place, self.out.condition(&BOOL));
                let place = match self.out.one_in(4) {
                    true => self.out.define(&I64, format_args!("select {condition}, ptr {place}, ptr {other}")).name,
                    false => place,
                };
                let field = self.field(&place, offset / 8 * 8);
                let word = self.out.define(&I64, format_args!("load i64, ptr {field}"));
                self.out.line(format_args!("call void @note({word})"));
            }
            5 => {
                let element = self.out.below(&I64, 4);
                let field = self.out.define(&I64, format_args!("getelementptr inbounds i64, ptr {place}, {element}"));
                self.out.line(format_args!("store i64 %bits, ptr {}", field.name));
            }
            6 => self.out.line(format_args!("call void @peek(ptr {place})")),
            7 => self.out.line(format_args!("call void @poke(ptr {place})")),
            8 => self.out.line(format_args!("call void @consume(ptr byval([32 x i8]) align 8 {place})")),
            9 if self.out.rng.bool() => {
                alive[index].is_kept = true;
                self.out.line(format_args!("store ptr {place}, ptr @kept"));
            }
            9 => self.out.line("call void @poke_kept()"),
            _ => self.fill_record(&place, &[&alive[..index], &alive[index + 1..]].concat()),
        }
    }
}
