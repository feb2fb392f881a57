//! Loops in which the same bytes serve two purposes, so that a store must not be moved out of its turn.

use super::program::Program;
use super::types::{BOOL, I64};
use super::writer::Value;

impl Program {
    pub fn reuse_in_loop(&mut self) {
        if self.out.rng.bool() { self.exclusive_slots() } else { self.retyped_cell() }
    }

    /// A loop of a few trips. `body` is given the counter.
    pub fn short_loop(&mut self, body: impl FnOnce(&mut Self, &Value)) {
        let (last, entering) = (self.out.below(&I64, 4), self.out.block.clone());
        let ([header, latch, exit], [index, next]) =
            ([(); 3].map(|()| self.out.label()), [(); 2].map(|()| self.out.reserve(&I64)));
        self.out.line(format_args!("br label %{header}"));
        self.out.start_block(&header);
        self.out.line(format_args!("{} = phi i64 [0, %{entering}], [{}, %{latch}]", index.name, next.name));
        body(self, &index);
        self.out.line(format_args!("br label %{latch}"));
        self.out.start_block(&latch);
        self.out.line(format_args!("{} = add {index}, 1", next.name));
        let goes_on = self.out.compare("icmp ult", &index, &last);
        self.out.line(format_args!("br {goes_on}, label %{header}, label %{exit}"));
        self.out.start_block(&exit);
    }

    /// Does `arm` to the first or to the second slot.
    fn on_either(&mut self, condition: &Value, slots: &[String; 2], arm: impl Fn(&mut Self, &str)) {
        let [first, second, join] = [(); 3].map(|()| self.out.label());
        self.out.line(format_args!("br {condition}, label %{first}, label %{second}"));
        for (label, slot) in [first, second].iter().zip(slots) {
            self.out.start_block(label);
            arm(self, slot);
            self.out.line(format_args!("br label %{join}"));
        }
        self.out.start_block(&join);
    }

    /// Only one of two slots is alive during a loop, so they may share their place.
    fn exclusive_slots(&mut self) {
        let (condition, first, pick) = (self.out.condition(&BOOL), self.out.operand(&I64), self.out.below(&I64, 2));
        let slots = [(); 2].map(|()| self.out.reserve(&I64).name);
        slots.iter().for_each(|slot| self.late_slots += &format!("  {slot} = alloca [8 x i64]\n"));
        self.on_either(&condition, &slots, |this, slot| {
            this.out.line(format_args!("call void @llvm.lifetime.start.p0(ptr {slot})"));
            this.out.line(format_args!("call void @llvm.memset.p0.i64(ptr {slot}, i8 1, i64 64, i1 false)"));
        });
        self.short_loop(|this, index| {
            let term = this.out.mix(&first, index);
            this.on_either(&condition, &slots, |this, slot| {
                let old = this.out.define(&I64, format_args!("load i64, ptr {slot}"));
                let new = this.out.mix(&old, &term);
                this.out.line(format_args!("store {new}, ptr {slot}"));
            });
        });
        self.on_either(&condition, &slots, |this, slot| {
            let place = this.out.define(&I64, format_args!("getelementptr inbounds i64, ptr {slot}, {pick}")).name;
            let left = this.out.define(&I64, format_args!("load i64, ptr {place}"));
            this.out.line(format_args!("call void @llvm.lifetime.end.p0(ptr {slot})"));
            this.observe(&left);
        });
    }

    /// Stores under two unrelated alias tags, which may meet. As with C++'s placement `new`, the later one holds.
    fn retyped_cell(&mut self) {
        let (array, [fixed, moving]) = (self.out.choose(&["@left", "@right"]), self.out.choose(&[[3, 4], [4, 3]]));
        let (value, stride, start) = (self.out.operand(&I64), self.out.below(&I64, 2), self.out.below(&I64, 2));
        let cell = self.out.define(&I64, format_args!("getelementptr inbounds i64, ptr {array}, {start}")).name;
        self.short_loop(|this, index| {
            let step = this.out.binary("mul", index, &stride);
            let place = this.out.define(&I64, format_args!("getelementptr inbounds i64, ptr {array}, {step}")).name;
            this.out.line(format_args!("store {value}, ptr {cell}, !tbaa !{fixed}"));
            this.out.line(format_args!("store {index}, ptr {place}, !tbaa !{moving}"));
        });
        let left = self.out.define(&I64, format_args!("load i64, ptr {cell}"));
        self.out.scope.push(left);
    }
}
