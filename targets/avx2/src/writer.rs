//! Writes the scalar code around a wave: straight lines and counted loops.

use heddle_plugin::{Access, Block, Function, IntPredicate, Opcode as O, Type, Value};

/// Appends code to the function, from the entry on.
pub struct Writer<'f, 's> {
    pub function: &'f mut Function<'s>,
    pub block: Block,
}

impl Writer<'_, '_> {
    pub fn number(&mut self, number: i64) -> Value {
        self.function.int(Type::I64, number)
    }

    pub fn binary(&mut self, opcode: O, left: Value, right: Value) -> Value {
        self.function.at_end(self.block).binary(opcode, left, right)
    }

    pub fn binary_int(&mut self, opcode: O, left: Value, right: i64) -> Value {
        self.function.at_end(self.block).binary_int(opcode, left, right)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.function.at_end(self.block).icmp(predicate, left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.function.at_end(self.block).select(condition, if_true, if_false)
    }

    pub fn load(&mut self, ty: Type, base: Value, offset: i64) -> Value {
        let mut builder = self.function.at_end(self.block);
        let address = builder.offset(base, offset);
        builder.load(ty, address, Access::aligned(1))
    }

    pub fn store(&mut self, base: Value, offset: i64, value: Value) {
        let mut builder = self.function.at_end(self.block);
        let address = builder.offset(base, offset);
        builder.store(address, value, Access::aligned(1));
    }

    /// A loop that runs at least once. `body` takes the variables, and gives their next values and whether to go on.
    pub fn repeat<const N: usize>(
        &mut self,
        start: [Value; N],
        body: impl FnOnce(&mut Self, [Value; N]) -> ([Value; N], Value),
    ) {
        let header = self.function.add_block();
        self.function.set_jump(self.block, header);
        self.block = header;
        let variables = start.map(|start| self.function.add_phi(header, self.function.ty(start), &[start]));
        let (next, goes_on) = body(self, variables);
        let after = self.function.add_block();
        self.function.set_branch(self.block, goes_on, header, after);
        variables.iter().zip(next).for_each(|(&variable, next)| self.function.set_operand(variable, 1, next));
        self.block = after;
    }

    /// A loop that counts from 0 while it is below `end`, which is not 0.
    pub fn count_to(&mut self, end: Value, step: i64, body: impl FnOnce(&mut Self, Value)) {
        let zero = self.number(0);
        self.repeat([zero], |this, [counter]| {
            body(this, counter);
            let next = this.binary_int(O::Add, counter, step);
            ([next], this.icmp(IntPredicate::Ult, next, end))
        });
    }
}
