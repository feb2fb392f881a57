//! The operations that LLVM has as intrinsics, or not at all.

use std::fmt::{self, Display};

use heddle_plugin::{Flags, Math, Opcode, Type, TypeKind, Value};

use super::function::Writer;
use super::instruction::flags;
use super::syntax::{self, list, put, when};
use crate::spelling::REDUCTIONS;

impl Writer<'_> {
    /// Like [`Self::instruction`].
    pub fn other_operation(&mut self, value: Value) -> bool {
        let function = self.function;
        match (function.opcode(value), function.operands(value)) {
            (Opcode::MulHiS | Opcode::MulHiU, _) => self.high_product(value),
            (Opcode::ThreadLocal, &[address]) => self.thread_local(value, address),
            (Opcode::Restrict, &[pointer]) => {
                let [name, operand] = [value, pointer].map(|it| self.names.values[it]);
                put!(self.out, "  {name} = getelementptr i8, {} {operand}, i64 0", function.ty(pointer));
            }
            // LLVM marks the lifetime of whole slots only.
            (Opcode::LifetimeStart | Opcode::LifetimeEnd, &[slot]) if function.opcode(slot) != Opcode::Alloca => {
                return false;
            }
            _ => self.intrinsic(value),
        }
        true
    }

    fn intrinsic(&mut self, value: Value) {
        use Opcode as O;
        let function = self.function;
        let (inst, operands) = (function.inst(value), function.operands(value));
        let types: Vec<Type> = operands.iter().map(|&operand| function.ty(operand)).collect();
        let flag = |flag| (Type::I1, u64::from(inst.flags.contains(flag)));

        let name = match inst.opcode {
            O::Math => inst.math().name().to_owned(),
            O::Reduce => {
                let entry = REDUCTIONS.iter().find(|entry| entry.1 == inst.reduction());
                format!("vector.reduce.{}", entry.expect("a verified reduction").0)
            }
            O::Machine | O::MachineAccess => format!("{}.{:x}", inst.opcode.name(), inst.imm),
            O::MemCpy | O::MemSet if inst.flags.contains(Flags::NO_CALL) => format!("{}.inline", inst.opcode.name()),
            opcode => opcode.name().to_owned(),
        };
        let overloads = match (inst.opcode, inst.math()) {
            (O::Assume | O::Trap | O::DebugTrap | O::ReturnAddress, _) => vec![],
            (O::MemCpy | O::MemMove, _) => types.clone(),
            (O::MemSet, _) => vec![types[0], types[2]],
            (O::SCmp | O::UCmp | O::FpToUiSat | O::FpToSiSat | O::ObjectSize, _)
            | (O::Math, Math::LRound | Math::LLRound | Math::LRint | Math::LLRint) => vec![inst.ty, types[0]],
            (O::Math, Math::PowI | Math::Ldexp) => types.clone(),
            (O::Math, Math::Frexp) => inst.ty.fields().to_vec(),
            _ => vec![types.last().copied().unwrap_or(inst.ty)],
        };
        let immediates = match inst.opcode {
            O::Abs | O::Ctlz | O::Cttz => vec![flag(Flags::EDGE_POISON)],
            O::MemCpy | O::MemMove | O::MemSet => vec![flag(Flags::VOLATILE)],
            O::IsFpClass | O::FrameAddress | O::ReturnAddress => vec![(Type::I32, inst.imm)],
            O::Prefetch => vec![(Type::I32, inst.imm >> 2), (Type::I32, inst.imm & 3), (Type::I32, 1)],
            O::ObjectSize => vec![(Type::I1, inst.imm), (Type::I1, flag(Flags::IN_BOUNDS).1 ^ 1), flag(Flags::EXACT)],
            _ => vec![],
        };

        let mut arguments = Vec::new();
        for (&operand, ty) in operands.iter().zip(&types) {
            let text = self.names.values[operand];
            arguments.push(match inst.opcode.has_access() && ty.is_ptr() {
                true => format!("{ty} align {} {text}", inst.access().align()),
                false => format!("{ty} {text}"),
            });
        }
        arguments.extend(immediates.iter().map(|&(ty, bits)| format!("{ty} {}", syntax::scalar(ty, &[bits]))));
        let params = types.iter().copied().chain(immediates.iter().map(|&(ty, _)| ty));
        let callee = self.declare(&name, &overloads, inst.ty, params);
        put!(self.out, "  {}{}", self.names.values[value], when(!inst.ty.is_void(), " = "));
        put!(self.out, "call{} {callee}({})", flags(inst), list(arguments.iter()));
    }

    /// Declares an intrinsic, and returns its result type and its name.
    fn declare(
        &mut self,
        name: &str,
        overloads: &[Type],
        result: Type,
        params: impl Iterator<Item = Type> + Clone,
    ) -> String {
        let mut callee = format!("{result} @llvm.{name}");
        for &ty in overloads {
            put!(callee, ".{}", mangled(ty));
        }
        self.intrinsics.insert(format!("declare {callee}({})", list(params)));
        callee
    }

    fn high_product(&mut self, value: Value) {
        let (function, ty) = (self.function, self.function.ty(value));
        let extend = if function.opcode(value) == Opcode::MulHiS { "sext" } else { "zext" };
        let wide_lane = Type::int(2 * ty.bits());
        let wide = ty.with_lane(wide_lane);
        let [left, right, product, high] = std::array::from_fn(|_| self.names.fresh("wide"));
        for (extended, &operand) in [left, right].into_iter().zip(function.operands(value)) {
            put!(self.out, "  {extended} = {extend} {ty} {} to {wide}\n", self.names.values[operand]);
        }
        put!(self.out, "  {product} = mul {wide} {left}, {right}\n  {high} = lshr {wide} {product}, ");
        match ty.is_vector() {
            true => put!(self.out, "splat ({wide_lane} {})\n", ty.bits()),
            false => put!(self.out, "{}\n", ty.bits()),
        }
        put!(self.out, "  {} = trunc {wide} {high} to {ty}", self.names.values[value]);
    }

    /// The intrinsic takes a bare symbol, so an offset is added afterwards.
    fn thread_local(&mut self, value: Value, address: Value) {
        let (function, name) = (self.function, self.names.values[value]);
        let (ty, (symbol, offset)) = (function.ty(value), function.inst(address).address());
        let base = if offset == 0 { name } else { self.names.fresh("thread") };
        let callee = self.declare(Opcode::ThreadLocal.name(), &[ty], ty, [ty].into_iter());
        put!(self.out, "  {base} = call {callee}({ty} @{})", syntax::name(&self.module[symbol].name));
        if offset != 0 {
            put!(self.out, "\n  {name} = getelementptr i8, {ty} {base}, i64 {offset}");
        }
    }
}

/// A type as it appears in an intrinsic's name.
fn mangled(ty: Type) -> impl Display {
    fn write(ty: Type, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match ty.kind() {
            _ if ty.is_vector() => write!(out, "v{}", ty.lanes()).and(write(ty.lane(), out)),
            TypeKind::Array => write!(out, "a{}", ty.member_count()).and(write(ty.member(0), out)),
            TypeKind::Struct => {
                out.write_str("sl_")?;
                ty.fields().iter().try_for_each(|&field| write(field, out))?;
                out.write_str("s")
            }
            TypeKind::Int => write!(out, "i{}", ty.bits()),
            TypeKind::Ptr => write!(out, "p{}", ty.address_space()),
            TypeKind::BFloat => out.write_str("bf16"),
            _ => write!(out, "f{}", ty.bits()),
        }
    }
    fmt::from_fn(move |out| write(ty, out))
}
