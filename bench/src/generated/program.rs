//! Whole programs: functions and control flow around random operations.
//!
//! A program prints digests of its values, each after a number that finds the place in the text. Every loop counts
//! down, and so does a function that calls itself, so a program ends.

use super::memory::{self, REACH};
use super::types::{BOOL, I32, I64, Type};
use super::writer::{Value, Writer, listed};
use super::{promises, records, references};
use crate::platform::{AARCH64_TRIPLE, Platform};

const PRELUDE: &str = r#"target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
@format = private constant [8 x i8] c"%d %lx\0A\00"
@sum = internal global i64 0
@shared = internal global [128 x i8] zeroinitializer, align 16
declare i32 @printf(ptr, ...)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.inline.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.inline.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
!0 = !{!"types"}
!1 = !{!"one", !0, i64 0}
!2 = !{!"other", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
"#;

/// Each changes a function's frame or its way out, and none its result.
const ATTRIBUTES: [&str; 8] = [
    "sspstrong",
    "noredzone",
    r#""stackrealign""#,
    r#""frame-pointer"="non-leaf""#,
    r#""no-jump-tables"="true""#,
    r#""probe-stack"="inline-asm" "stack-probe-size"="256""#,
    r#""zero-call-used-regs"="used-gpr""#,
    r#""target-features"="+cx16""#,
];

/// A function. Before its `params` it takes its caller's buffer, and how often it may still call itself.
struct Callee {
    name: String,
    result: Type,
    params: Vec<Type>,
}

pub struct Program {
    pub out: Writer,
    callees: Vec<Callee>,
    /// The current function's variables in memory.
    pub slots: Vec<Value>,
    /// More of them, for its entry block.
    pub late_slots: String,
    /// Whether it adds digests to `@sum` instead of printing them, which leaves it free of calls.
    is_quiet: bool,
    /// How many more calls it may make.
    calls: u32,
}

/// The text of the module for a seed.
pub fn generate(seed: u64, platform: Platform) -> String {
    let mut program = Program {
        out: Writer::new(seed, platform),
        callees: Vec::new(),
        slots: Vec::new(),
        late_slots: String::new(),
        is_quiet: false,
        calls: 0,
    };
    program.out.module = memory::arrays(&mut program.out.rng);
    for _ in 0..program.out.rng.u32(2..5) {
        program.function();
    }
    program.main();
    let declarations: String = program.out.declarations.iter().map(|line| format!("{line}\n")).collect();
    let (triple, functions) = match platform {
        Platform::Native => ("x86_64-pc-linux-gnu", program.out.module),
        // Each of these features lets an atomic operation be one instruction.
        Platform::Aarch64 => (AARCH64_TRIPLE, program.out.module.replace("+cx16", "+lse")),
    };
    let helpers = [promises::HELPERS, records::HELPERS, references::HELPERS].concat();
    format!("target triple = \"{triple}\"\n{PRELUDE}{declarations}{helpers}{functions}")
}

impl Program {
    pub fn any_type(&mut self) -> Type {
        self.out.taste.any(&mut self.out.rng)
    }

    /// Mostly a recent value, so that operations form chains.
    pub fn any_value(&mut self) -> Value {
        let count = self.out.scope.len();
        if count == 0 || self.out.one_in(8) {
            let ty = self.any_type();
            return self.out.operand(&ty);
        }
        let reach = if self.out.one_in(3) { count } else { count.min(4) };
        self.out.scope[count - 1 - self.out.rng.usize(..reach)].clone()
    }

    fn open_function(&mut self, arguments: Vec<Value>) {
        self.out.scope = arguments;
        self.out.block = "entry".into();
    }

    fn close_function(&mut self, header: String) {
        let [slots, body] = [&mut self.late_slots, &mut self.out.body].map(std::mem::take);
        self.out.module += &format!("define {header} {{\nentry:\n{slots}{body}}}\n");
    }

    /// Writes another function, and then goes on with the current one.
    pub fn side_function(&mut self, header: &str, write: impl FnOnce(&mut Self)) {
        let [slots, body, block] = [&mut self.late_slots, &mut self.out.body, &mut self.out.block].map(std::mem::take);
        let scope = std::mem::take(&mut self.out.scope);
        self.open_function(Vec::new());
        write(self);
        self.close_function(header.to_owned());
        (self.late_slots, self.out.body, self.out.block, self.out.scope) = (slots, body, block, scope);
    }

    fn function(&mut self) {
        let most = self.out.choose(&[3, 3, 12]);
        let params: Vec<Type> = (0..self.out.rng.u32(..=most)).map(|_| self.any_type()).collect();
        let arguments: Vec<Value> = params.iter().map(|ty| self.out.reserve(ty)).collect();
        self.open_function(arguments.clone());
        (self.is_quiet, self.calls) = (self.out.one_in(3), 2);

        let align = self.out.choose(&[16, 16, 64, 256]);
        let extra = if self.out.one_in(4) { self.out.below(&I32, 32) } else { Value::zero(&I32) };
        let size = match extra.is_computed() {
            true => self.out.binary_with("add", &extra, 2 * REACH),
            false => Value::uniform(&I32, 2 * REACH),
        };
        self.out.line(format_args!("%buffer = alloca i8, {size}, align {align}"));
        self.out.line(format_args!("call void @llvm.memset.p0.i64(ptr %buffer, i8 90, i64 {}, i1 false)", 2 * REACH));
        self.slots.clear();
        for _ in 0..self.out.rng.u32(1..4) {
            let ty = self.any_type();
            let (slot, first) = (self.out.define(&ty, format_args!("alloca {ty}")), self.out.operand(&ty));
            self.out.line(format_args!("store {first}, ptr {}", slot.name));
            self.slots.push(slot);
        }

        let length = self.out.choose(&[8, 20, 40]);
        self.statements(length, 3);
        let result = self.any_value();
        self.observe_from(0);
        let (ty, name) = (result.ty.clone(), format!("@f{}", self.callees.len()));
        self.callees.push(Callee { name: name.clone(), result: ty.clone(), params });
        if self.out.one_in(4) {
            self.recurse(&arguments, &result);
        }
        self.out.line(format_args!("ret {result}"));
        let (linkage, inlining) = (self.out.choose(&["", "internal "]), self.out.choose(&["", " noinline"]));
        let arguments: String = arguments.iter().map(|argument| format!(", {argument}")).collect();
        // A realigned frame that varies in size keeps `rbx`, which `cmpxchg16b` needs.
        let left_out = self.out.choose(&[ATTRIBUTES[2], ATTRIBUTES[7]]);
        let attributes: Vec<&str> = ATTRIBUTES.into_iter().filter(|&it| it != left_out && self.out.one_in(6)).collect();
        let attributes = attributes.join(" ");
        self.close_function(format!("{linkage}{ty} {name}(ptr %outer, i32 %depth{arguments}){inlining} {attributes}"));
    }

    /// Unless its depth is spent, has the newest function return what it gives for other arguments.
    fn recurse(&mut self, arguments: &[Value], result: &Value) {
        let ([deeper, done], depth) = ([(); 2].map(|()| self.out.label()), Value { ty: I32, name: "%depth".into() });
        let is_spent = self.out.compare("icmp eq", &depth, &Value::zero(&I32));
        self.out.line(format_args!("br {is_spent}, label %{done}, label %{deeper}"));
        self.out.start_block(&deeper);
        self.out.scope = [arguments, std::slice::from_ref(result)].concat();
        let (buffer, depth) =
            (self.out.choose(&["%outer", "%outer", "%buffer"]), self.out.binary_with("sub", &depth, 1));
        let mut inner = self.call(self.callees.len() - 1, buffer, &depth);
        if matches!(result.ty, Type::Int(_)) && self.out.rng.bool() {
            let operation = self.out.choose(&["add", "mul", "xor", "sub"]);
            inner = self.out.binary(operation, &inner, result);
        }
        self.out.line(format_args!("ret {inner}"));
        self.out.start_block(&done);
    }

    fn main(&mut self) {
        self.open_function(Vec::new());
        self.is_quiet = false;
        for _ in 0..2 {
            self.move_records();
            self.run_checks();
            let sum = self.out.define(&I64, "load i64, ptr @sum");
            self.observe(&sum);
        }
        for callee in (0..self.callees.len()).flat_map(|callee| [callee; 2]) {
            self.out.scope.clear();
            let result = self.call(callee, "@shared", &Value::uniform(&I32, 2));
            let sum = self.out.define(&I64, "load i64, ptr @sum");
            self.observe(&result);
            self.observe(&sum);
            for array in ["@left", "@right"] {
                let checksum = self.out.define(&I64, format_args!("call i64 @checksum(ptr {array})"));
                self.observe(&checksum);
            }
        }
        self.out.line("ret i32 0");
        self.close_function("i32 @main()".into());
    }

    fn call(&mut self, callee: usize, buffer: &str, depth: &Value) -> Value {
        let Callee { name, result, params } = &self.callees[callee];
        let arguments: String = params.iter().map(|ty| format!(", {}", self.out.operand(ty))).collect();
        self.out.define(result, format_args!("call {result} {name}(ptr {buffer}, {depth}{arguments})"))
    }

    pub fn observe(&mut self, value: &Value) {
        let digest = self.out.digest(value);
        if self.is_quiet {
            let sum = self.out.define(&I64, "load i64, ptr @sum");
            let sum = self.out.mix(&sum, &digest);
            self.out.line(format_args!("store {sum}, ptr @sum"));
        } else {
            let number = self.out.number();
            self.out.define(&I32, format_args!("call i32 (ptr, ...) @printf(ptr @format, i32 {number}, {digest})"));
        }
    }

    /// Ends the scope of the values from `first` on. Observing them only now keeps many alive at once.
    fn observe_from(&mut self, first: usize) {
        for value in self.out.scope.split_off(first) {
            if !self.out.one_in(3) {
                self.observe(&value);
            }
        }
    }

    pub fn statements(&mut self, count: u32, depth: u32) {
        for _ in 0..count {
            match self.out.rng.u32(..32) {
                0 if depth > 0 => self.choice(depth - 1),
                1 if depth > 0 && self.out.rng.bool() => self.tangle(),
                2 if depth > 0 => self.counted_loop(depth - 1),
                3 if self.calls > 0 && depth > 1 && !self.callees.is_empty() => {
                    self.calls -= 1;
                    let callee = self.out.rng.usize(..self.callees.len());
                    let (buffer, depth) = (self.out.choose(&["%buffer", "%outer", "@shared"]), self.out.below(&I32, 2));
                    let result = self.call(callee, buffer, &depth);
                    self.out.scope.push(result);
                }
                4 | 5 => self.access_slot(),
                6..9 => self.access_bytes(),
                9 if depth > 1 => self.array_loop(),
                10 if depth > 0 && self.out.rng.bool() => self.short_lived_slot(depth - 1),
                11 if depth > 1 && self.out.rng.bool() => self.reuse_in_loop(),
                12 if depth > 1 => self.promise(),
                _ => {
                    let value = self.any_value();
                    let result = self.out.operate(&value);
                    self.out.scope.push(result);
                }
            }
        }
    }

    fn some_values(&mut self) -> Vec<Value> {
        let most = self.out.choose(&[2, 3, 3, 20]);
        (0..self.out.rng.u32(1..=most)).map(|_| self.any_value()).collect()
    }

    /// Writes a few statements that see `visible`, and gives a value of each of their types. A value of `visible` may
    /// come out in the place of another, which makes cycles of phis.
    fn region(&mut self, visible: &[Value], depth: u32) -> Vec<Value> {
        let outer = self.out.scope.len();
        self.out.scope.extend_from_slice(visible);
        let length = self.out.choose(&[0, 1, 2, 6]);
        self.statements(length, depth);
        let results = visible.iter().map(|value| self.out.operand(&value.ty)).collect();
        if self.out.one_in(3) {
            self.observe_from(outer);
        }
        self.out.scope.truncate(outer);
        results
    }

    fn phi_lines(phis: &[Value], edges: &[(String, Vec<Value>)]) -> String {
        let line = |(index, phi): (usize, &Value)| {
            let incoming = listed(edges.iter().map(|(from, values)| format!("[{}, %{from}]", values[index].name)));
            format!("  {} = phi {} {incoming}\n", phi.name, phi.ty)
        };
        phis.iter().enumerate().map(line).collect()
    }

    fn reserve_like(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| self.out.reserve(&value.ty)).collect()
    }

    /// Ends the block with an edge to each target, which may repeat.
    fn branch(&mut self, targets: &[String]) {
        if let [if_true, if_false] = targets {
            let condition = self.out.condition(&BOOL);
            return self.out.line(format_args!("br {condition}, label %{if_true}, label %{if_false}"));
        }
        let ty = Type::Int(self.out.taste.integer(&mut self.out.rng).bits().max(7));
        let (first, stride) = (self.out.rng.i32(-4..4), self.out.choose(&[1, 1, 7]));
        let choice = self.out.below(&ty, targets.len() as u32);
        let scaled = self.out.binary_with("mul", &choice, stride);
        let selector = self.out.binary_with("add", &scaled, first);
        let cases =
            targets[1..].iter().zip(0..).map(|(target, at)| format!("{ty} {}, label %{target}", first + stride * at));
        self.out.line(format_args!(
            "switch {selector}, label %{} [{}]",
            targets[0],
            cases.collect::<Vec<_>>().join(" ")
        ));
    }

    /// A branch or a switch whose arms meet again. Some edges go straight to the meeting point.
    fn choice(&mut self, depth: u32) {
        let (before, join) = (self.some_values(), self.out.label());
        let mut places: Vec<String> = (0..self.out.rng.u32(1..4)).map(|_| self.out.label()).collect();
        places.push(join.clone());
        let targets: Vec<String> = (0..self.out.choose(&[2, 2, 2, 4, 8])).map(|_| self.out.choose(&places)).collect();
        self.branch(&targets);
        let direct = targets.iter().filter(|&target| *target == join);
        let mut edges: Vec<_> = direct.map(|_| (self.out.block.clone(), before.clone())).collect();
        for arm in &places[..places.len() - 1] {
            self.out.start_block(arm);
            let results = self.region(&before, depth);
            self.out.line(format_args!("br label %{join}"));
            edges.push((self.out.block.clone(), results));
        }
        self.out.start_block(&join);
        let phis = self.reserve_like(&before);
        self.out.body += &Self::phi_lines(&phis, &edges);
        self.out.scope.extend(phis);
    }

    /// A loop that tests its counter at the top or at the bottom.
    fn counted_loop(&mut self, depth: u32) {
        let counter = Type::Int(self.out.choose(&[8, 32, 32, 64]));
        let (limit, mut start) = (self.out.below(&counter, 4), self.some_values());
        start.push(Value::zero(&counter));
        let [header, body, exit] = [(); 3].map(|()| self.out.label());
        let (phis, entering, tests_first) = (self.reserve_like(&start), self.out.block.clone(), self.out.rng.bool());
        self.out.line(format_args!("br label %{header}"));
        self.out.start_block(&header);
        let (phi_place, count) = (self.out.body.len(), &phis[phis.len() - 1]);
        let test = format!("icmp {}", self.out.choose(&["ne", "ult", "slt"]));
        let goes_on = self.out.compare(&test, count, &limit);
        if tests_first {
            self.out.line(format_args!("br {goes_on}, label %{body}, label %{exit}"));
            self.out.start_block(&body);
        }
        let mut next = self.region(&phis, depth);
        let step = self.out.choose(&["add", "add nsw", "add nuw nsw"]);
        next[phis.len() - 1] = self.out.binary_with(step, count, 1);
        if tests_first {
            self.out.line(format_args!("br label %{header}"));
        } else {
            self.out.line(format_args!("br {goes_on}, label %{header}, label %{exit}"));
        }
        let edges = [(entering, start), (self.out.block.clone(), next.clone())];
        self.out.body.insert_str(phi_place, &Self::phi_lines(&phis, &edges));
        self.out.start_block(&exit);
        self.out.scope.extend(phis);
        self.out.scope.extend(next.into_iter().filter(|_| !tests_first));
    }

    /// Blocks that jump to each other at random until their fuel runs out: loops with many entries, as a rule.
    fn tangle(&mut self) {
        let mut start = self.some_values();
        start.push(Value::uniform(&I32, self.out.rng.u32(2..8)));
        let labels: Vec<String> = (0..self.out.rng.u32(2..5)).map(|_| self.out.label()).collect();
        let (exit, fuel) = (self.out.label(), start.len() - 1);
        let mut edges = Vec::new();
        let mut leave = |program: &mut Self, first: &String, values: &[Value]| {
            let others = program.out.choose(&[1, 1, 3]);
            let targets: Vec<_> =
                [first.clone()].into_iter().chain((0..others).map(|_| program.out.choose(&labels))).collect();
            program.branch(&targets);
            edges.extend(targets.into_iter().map(|target| (target, (program.out.block.clone(), values.to_vec()))));
        };
        leave(self, &labels[0], &start);
        let (mut heads, mut leaving, outer) = (Vec::new(), Vec::new(), self.out.scope.len());
        for (index, label) in labels.iter().enumerate() {
            self.out.start_block(label);
            let (phis, phi_place, onward) = (self.reserve_like(&start), self.out.body.len(), self.out.label());
            let mut next = self.region(&phis, 0);
            next[fuel] = self.out.binary_with("sub", &phis[fuel], 1);
            let is_spent = self.out.compare("icmp eq", &next[fuel], &Value::zero(&I32));
            self.out.line(format_args!("br {is_spent}, label %{exit}, label %{onward}"));
            leaving.push((self.out.block.clone(), next.clone()));
            self.out.start_block(&onward);
            self.out.scope.extend_from_slice(&next);
            leave(self, &labels[(index + 1) % labels.len()], &next);
            self.out.scope.truncate(outer);
            heads.push((label, phis, phi_place));
        }
        for (label, phis, phi_place) in heads.into_iter().rev() {
            let incoming: Vec<_> = edges.iter().filter(|edge| edge.0 == *label).map(|edge| edge.1.clone()).collect();
            self.out.body.insert_str(phi_place, &Self::phi_lines(&phis, &incoming));
        }
        self.out.start_block(&exit);
        let phis = self.reserve_like(&start);
        self.out.body += &Self::phi_lines(&phis, &leaving);
        self.out.scope.extend(phis);
    }
}
