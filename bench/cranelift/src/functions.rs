//! The functions that are compared, written once for both builders. Each takes two 64-bit integers and returns one.

#[derive(Clone, Copy)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    And,
    Xor,
    ShiftLeft,
    ShiftRight,
}

use Operation::{Add, And, Multiply, ShiftLeft, ShiftRight, Subtract, Xor};

/// What both builders can do, on unsigned 64-bit integers.
pub trait Builder {
    type Value: Copy;
    type Variable: Copy;
    type Block: Copy;

    fn arguments(&mut self) -> [Self::Value; 2];
    fn constant(&mut self, number: i64) -> Self::Value;
    fn apply(&mut self, operation: Operation, left: Self::Value, right: Self::Value) -> Self::Value;
    fn load(&mut self, address: Self::Value) -> Self::Value;
    fn call_self(&mut self, arguments: [Self::Value; 2]) -> Self::Value;
    fn variable(&mut self, initial: Self::Value) -> Self::Variable;
    fn get(&mut self, variable: Self::Variable) -> Self::Value;
    fn set(&mut self, variable: Self::Variable, value: Self::Value);
    fn block(&mut self) -> Self::Block;
    fn switch_to(&mut self, block: Self::Block);
    fn jump(&mut self, target: Self::Block);
    fn branch_if_less(&mut self, left: Self::Value, right: Self::Value, then: Self::Block, otherwise: Self::Block);
    fn ret(&mut self, result: Self::Value);

    fn apply_constant(&mut self, operation: Operation, left: Self::Value, right: i64) -> Self::Value {
        let right = self.constant(right);
        self.apply(operation, left, right)
    }

    fn update(&mut self, variable: Self::Variable, operation: Operation, right: Self::Value) {
        let left = self.get(variable);
        let result = self.apply(operation, left, right);
        self.set(variable, result);
    }

    /// Runs `body` for each index below `end`.
    fn repeat(&mut self, end: Self::Value, body: impl FnOnce(&mut Self, Self::Value)) {
        let [zero, one] = [0, 1].map(|number| self.constant(number));
        let counter = self.variable(zero);
        let [test, step, done] = [(); 3].map(|()| self.block());
        self.jump(test);
        self.switch_to(test);
        let index = self.get(counter);
        self.branch_if_less(index, end, step, done);
        self.switch_to(step);
        body(self, index);
        self.update(counter, Add, one);
        self.jump(test);
        self.switch_to(done);
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Function {
    /// Thirty instructions in one block, which hash the arguments.
    Hash,
    /// Thirty instructions in a loop with a branch, over the words of an array.
    Scan,
    /// Two recursive calls.
    Fibonacci,
}

impl Function {
    pub const ALL: [Function; 3] = [Function::Hash, Function::Scan, Function::Fibonacci];

    pub fn build(self, builder: &mut impl Builder) {
        let result = match self {
            Function::Hash => hash(builder),
            Function::Scan => scan(builder),
            Function::Fibonacci => fibonacci(builder),
        };
        builder.ret(result);
    }
}

/// Three instructions.
fn stir<B: Builder>(builder: &mut B, value: B::Value, shift: i64) -> B::Value {
    let high = builder.apply_constant(ShiftRight, value, shift);
    let folded = builder.apply(Xor, value, high);
    builder.apply_constant(Multiply, folded, 0x2545_f491_4f6c_dd1d + 2 * shift)
}

fn hash<B: Builder>(builder: &mut B) -> B::Value {
    let [mut left, mut right] = builder.arguments();
    for shift in 27..34 {
        let stirred = stir(builder, left, shift);
        (left, right) = (builder.apply(Add, stirred, right), left);
    }
    builder.apply(Xor, left, right)
}

fn scan<B: Builder>(builder: &mut B) -> B::Value {
    let ([words, count], zero) = (builder.arguments(), builder.constant(0));
    let [total, greatest] = [zero; 2].map(|initial| builder.variable(initial));
    builder.repeat(count, |builder, index| {
        let offset = builder.apply_constant(ShiftLeft, index, 3);
        let address = builder.apply(Add, words, offset);
        let word = builder.load(address);
        let key = (29..33).fold(word, |key, shift| stir(builder, key, shift));
        let low = builder.apply_constant(And, key, 0xffff);
        builder.update(total, Add, low);
        let ([record, next], so_far) = ([(); 2].map(|()| builder.block()), builder.get(greatest));
        builder.branch_if_less(so_far, key, record, next);
        builder.switch_to(record);
        builder.set(greatest, key);
        builder.update(total, Xor, index);
        builder.jump(next);
        builder.switch_to(next);
    });
    let [total, greatest] = [total, greatest].map(|variable| builder.get(variable));
    builder.apply(Subtract, total, greatest)
}

fn fibonacci<B: Builder>(builder: &mut B) -> B::Value {
    let ([number, first], two) = (builder.arguments(), builder.constant(2));
    let [small, large] = [(); 2].map(|()| builder.block());
    builder.branch_if_less(number, two, small, large);
    builder.switch_to(small);
    builder.ret(first);
    builder.switch_to(large);
    let [previous, before_that] = [1, 2].map(|back| {
        let smaller = builder.apply_constant(Subtract, number, back);
        builder.call_self([smaller, first])
    });
    builder.apply(Add, previous, before_that)
}
