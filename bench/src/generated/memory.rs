//! Accesses to memory: typed slots, untyped buffers that may be each other, and loops over arrays.

use super::program::Program;
use super::types::{BOOL, I32, I64, Taste, Type};
use super::writer::Value;

/// Accesses start within this many bytes of a buffer's start, and are no longer. A buffer is twice the size.
pub const REACH: u32 = 64;
/// The most trips of a loop over arrays, and the most elements before the first that it visits.
const TRIPS: u32 = 40;
const LEAD: u32 = 8;
/// Room for such a loop over every other `i64`.
const ARRAY_WORDS: u32 = 2 * TRIPS + LEAD;

/// Two arrays of random bytes, and a function that digests one.
pub fn arrays(rng: &mut fastrand::Rng) -> String {
    let array = Type::Array(ARRAY_WORDS, I64.into());
    let [left, right] = [(); 2].map(|()| array.constant(rng));
    format!(
        "@left = global {array} {left}, align 16
@right = global {array} {right}, align 16
define i64 @checksum(ptr %array) noinline {{
entry:
  br label %loop
loop:
  %at = phi i64 [0, %entry], [%next, %loop]
  %sum = phi i64 [0, %entry], [%mixed, %loop]
  %place = getelementptr i64, ptr %array, i64 %at
  %word = load i64, ptr %place
  %scaled = mul i64 %sum, 1000003
  %mixed = add i64 %scaled, %word
  %next = add i64 %at, 1
  %more = icmp ult i64 %next, {ARRAY_WORDS}
  br i1 %more, label %loop, label %done
done:
  ret i64 %mixed
}}
"
    )
}

impl Program {
    fn load_or_store(&mut self, ty: &Type, place: &str) {
        let volatile = if self.out.one_in(8) { "volatile " } else { "" };
        if self.out.rng.bool() {
            let loaded = self.out.define(ty, format_args!("load {volatile}{ty}, {place}"));
            let loaded = self.out.settle(&loaded);
            self.out.scope.push(loaded);
        } else {
            let value = self.out.operand(ty);
            let value = self.out.settle(&value);
            self.out.line(format_args!("store {volatile}{value}, {place}"));
        }
    }

    pub fn access_slot(&mut self) {
        let slot = self.out.choose(&self.slots);
        self.load_or_store(&slot.ty, &format!("ptr {}", slot.name));
    }

    /// The name of a pointer into a buffer, at a multiple of `size`.
    fn address(&mut self, buffer: &str, size: u32) -> String {
        let index_type = Type::Int(self.out.choose(&[32, 64]));
        let count = self.out.choose(&[2, REACH / size]);
        let index = self.out.below(&index_type, count);
        self.out.define(&I64, format_args!("getelementptr inbounds [{size} x i8], ptr {buffer}, {index}")).name
    }

    /// Accesses memory that has no one type, so that accesses overlap in every way.
    pub fn access_bytes(&mut self) {
        let (buffer, ty) = (self.out.choose(&["%buffer", "%buffer", "@shared", "%outer"]), self.any_value().ty);
        let is_whole_bytes = ty.bits() > 0 && ty.bits().is_multiple_of(8) && ty.bits() != 80;
        match self.out.rng.u32(..8) {
            0 => self.atomic(buffer),
            2.. if is_whole_bytes && ty.total_bits() <= 8 * REACH => {
                let size = self.out.choose(&[1, 4, 8]);
                let mut address = self.address(buffer, size);
                if self.out.one_in(4) {
                    let (condition, other) = (self.out.condition(&BOOL), self.address("%buffer", size));
                    address =
                        self.out.define(&I64, format_args!("select {condition}, ptr {address}, ptr {other}")).name;
                }
                self.load_or_store(&ty, &format!("ptr {address}, align {size}"));
            }
            kind => {
                let (to, length) = (self.address(buffer, 1), self.out.below(&I64, REACH));
                let other = if buffer == "%buffer" { "%outer" } else { "%buffer" };
                let (name, source) = match kind % 3 {
                    0 => ("memset.p0", self.out.operand(&Type::Int(8)).to_string()),
                    1 => ("memmove.p0.p0", format!("ptr {}", self.address(buffer, 1))),
                    _ => ("memcpy.p0.p0", format!("ptr {}", self.address(other, 1))),
                };
                let (name, length) = match name.split_once('.') {
                    Some((stem @ ("memset" | "memcpy"), types)) if self.out.one_in(3) => {
                        (format!("{stem}.inline.{types}"), Value::uniform(&I64, self.out.rng.u32(..REACH)))
                    }
                    _ => (name.to_owned(), length),
                };
                self.out.line(format_args!("call void @llvm.{name}.i64(ptr {to}, {source}, {length}, i1 false)"));
            }
        }
    }

    fn atomic(&mut self, buffer: &str) {
        const UPDATES: [&str; 13] =
            ["xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "uinc_wrap", "udec_wrap"];
        let ty = Type::Int(self.out.choose(&[8, 16, 32, 64, 128]));
        let align = if self.out.one_in(4) { 1 << self.out.rng.u32(..=(ty.bits() / 8).ilog2()) } else { ty.bits() / 8 };
        let (address, value) = (self.address(buffer, align), self.out.operand(&ty));
        let order = format!("seq_cst, align {align}");
        let old = match self.out.rng.u32(..6) {
            0 | 1 => {
                let (expected, pair) = (self.out.operand(&ty), Type::Struct(vec![ty.clone(), BOOL]));
                self.out.define(&pair, format_args!("cmpxchg ptr {address}, {expected}, {value} seq_cst {order}"))
            }
            2 if self.out.rng.bool() => {
                return self.out.line(format_args!("store atomic {value}, ptr {address} {order}"));
            }
            2 => self.out.define(&ty, format_args!("load atomic {ty}, ptr {address} {order}")),
            _ => {
                let update = self.out.choose(&UPDATES);
                self.out.define(&ty, format_args!("atomicrmw {update} ptr {address}, {value} {order}"))
            }
        };
        self.out.scope.push(old);
    }

    /// A slot that lives only while some statements run.
    pub fn short_lived_slot(&mut self, depth: u32) {
        let value = self.any_value();
        let (slot, volatile) = (self.out.reserve(&value.ty).name, self.out.choose(&["", "volatile "]));
        self.late_slots += &format!("  {slot} = alloca {}\n", value.ty);
        self.out.line(format_args!("call void @llvm.lifetime.start.p0(ptr {slot})"));
        self.out.line(format_args!("store {volatile}{value}, ptr {slot}"));
        self.statements(4, depth);
        let loaded = self.out.define(&value.ty, format_args!("load {volatile}{}, ptr {slot}", value.ty));
        self.out.line(format_args!("call void @llvm.lifetime.end.p0(ptr {slot})"));
        self.out.scope.push(loaded);
    }

    /// Where a walk over elements of type `ty` starts. Which array that is in may not be known until it runs.
    fn array_start(&mut self, ty: &Type) -> String {
        let mut array = self.out.choose(&["@left", "@right"]).to_owned();
        if self.out.one_in(3) {
            let condition = self.out.condition(&BOOL);
            array = self.out.define(&I64, format_args!("select {condition}, ptr @left, ptr @right")).name;
        }
        let lead = self.out.below(&I64, LEAD);
        self.out.define(&I64, format_args!("getelementptr inbounds {ty}, ptr {array}, {lead}")).name
    }

    /// A loop of one block that reads, combines and writes elements, as a vectoriser likes them.
    pub fn array_loop(&mut self) {
        let (taste, outer) = (std::mem::replace(&mut self.out.taste, Taste::PLAIN), self.out.scope.clone());
        let (element, counter) = (self.any_type(), self.out.choose(&[I32, I64]));
        let types =
            [element.clone(), if self.out.one_in(3) { self.any_type() } else { element.clone() }, element.clone()];
        let starts = types.each_ref().map(|ty| self.array_start(ty));
        let (last, first_total) = (self.out.below(&counter, TRIPS), self.out.operand(&element));
        self.out.scope = vec![self.out.operand(&element)];

        let (entering, [body, exit]) = (self.out.block.clone(), [(); 2].map(|()| self.out.label()));
        let [index, next] = [(); 2].map(|()| self.out.reserve(&counter));
        let [total, next_total] = [(); 2].map(|()| self.out.reserve(&element));
        let (is_downward, zero) = (self.out.one_in(4), Value::zero(&counter));
        let (from, to, step) = if is_downward { (&last, &zero, -1) } else { (&zero, &last, 1) };
        self.out.line(format_args!("br label %{body}"));
        self.out.start_block(&body);
        for (phi, first, again) in [(&index, from, &next), (&total, &first_total, &next_total)] {
            let (name, ty) = (&phi.name, &phi.ty);
            self.out.line(format_args!("{name} = phi {ty} [{}, %{entering}], [{}, %{body}]", first.name, again.name));
        }
        let places = [0, 1, 2].map(|stream| {
            let (ty, stride) = (&types[stream], if self.out.one_in(8) { 2 } else { 1 });
            self.out
                .define(&I64, format_args!("getelementptr inbounds [{stride} x {ty}], ptr {}, {index}", starts[stream]))
                .name
        });
        if self.out.one_in(4) {
            self.out.scope.push(index.clone());
        }
        for (ty, place) in types.iter().zip(&places).take(2) {
            let loaded = self.out.define(ty, format_args!("load {ty}, ptr {place}"));
            self.out.scope.push(loaded);
        }
        for _ in 0..self.out.rng.u32(..5) {
            let value = self.any_value();
            let result = self.out.operate(&value);
            self.out.scope.push(result);
        }
        if !self.out.one_in(4) {
            let (value, place) = (self.out.operand(&element), &places[self.out.choose(&[0, 2, 2])]);
            let value = self.out.settle(&value);
            self.out.line(format_args!("store {value}, ptr {place}"));
        }
        let reduction =
            if element.float().is_some() { "fadd" } else { self.out.choose(&["add", "sub", "xor", "or", "mul"]) };
        let term = self.out.operand(&element);
        self.out.line(format_args!("{} = {reduction} {total}, {}", next_total.name, term.name));
        self.out.line(format_args!("{} = add nsw {index}, {step}", next.name));
        let beyond = format!("%beyond.{body}");
        self.out.line(format_args!("{beyond} = add nsw {to}, {step}"));
        let test = self.out.choose(&["ne", if is_downward { "sgt" } else { "slt" }]);
        let goes_on = self.out.define(&BOOL, format_args!("icmp {test} {next}, {beyond}"));
        self.out.line(format_args!("br {goes_on}, label %{body}, label %{exit}"));

        self.out.start_block(&exit);
        (self.out.taste, self.out.scope) = (taste, outer);
        if self.out.rng.bool() {
            self.out.scope.push(next_total);
        }
    }
}
