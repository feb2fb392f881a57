//! The intrinsics of kernels.

use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Type, Value};

use super::{Register, Writer, put};
use crate::module::{LOCAL_ARGUMENTS, RANGE, Space};

impl Writer<'_, '_> {
    pub(super) fn intrinsic(&mut self, call: Value, intrinsic: Intrinsic) -> Option<()> {
        let function = self.function;
        let number = |index: usize| function.const_bits(*function.operands(call).get(index)?);
        match intrinsic {
            Intrinsic::Barrier => put!(self, "bar.sync 0"),
            Intrinsic::Dimensions => put!(self, "ld.const.u32 {}, [{RANGE}+24]", self.register(call)),
            Intrinsic::Argument => self.argument(call, number(1)?, number(2)?),
            _ => return self.query(call, intrinsic, number(1)?),
        }
        Some(())
    }

    fn argument(&mut self, call: Value, position: u64, offset: u64) {
        let (ty, to) = (self.function.ty(call), self.register(call));
        put!(self, "ld.param.u{} {to}, [{}+{offset}]", ty.bits(), self.parameter(position));
        match ty.is_ptr().then(|| Space::of(ty.address_space())) {
            Some(Space::Global | Space::Constant) => put!(self, "cvta.to.global.u64 {to}, {to}"),
            Some(Space::Shared) => {
                let start = self.temporary(Type::I64);
                put!(self, "mov.u64 {start}, {LOCAL_ARGUMENTS}");
                put!(self, "add.s64 {to}, {to}, {start}");
            }
            Some(Space::Generic) | None => {}
        }
    }

    fn query(&mut self, call: Value, query: Intrinsic, dimension: u64) -> Option<()> {
        let (axis, to) = (*b"xyz".get(dimension as usize)? as char, self.register(call));
        let special = |this: &mut Self, name: &str| -> Register {
            let register = this.temporary(Type::I32);
            put!(this, "mov.u32 {register}, %{name}.{axis}");
            register
        };
        match query {
            Intrinsic::LocalId => put!(self, "cvt.u64.u32 {to}, {}", special(self, "tid")),
            Intrinsic::GroupId => put!(self, "cvt.u64.u32 {to}, {}", special(self, "ctaid")),
            Intrinsic::LocalSize => put!(self, "cvt.u64.u32 {to}, {}", special(self, "ntid")),
            Intrinsic::GroupCount => put!(self, "cvt.u64.u32 {to}, {}", special(self, "nctaid")),
            Intrinsic::GlobalSize => {
                put!(self, "mul.wide.u32 {to}, {}, {}", special(self, "nctaid"), special(self, "ntid"))
            }
            Intrinsic::GlobalOffset => put!(self, "ld.const.u64 {to}, [{RANGE}+{}]", 8 * dimension),
            Intrinsic::GlobalId => {
                let (offset, local) = (self.temporary(Type::I64), self.temporary(Type::I64));
                put!(self, "ld.const.u64 {offset}, [{RANGE}+{}]", 8 * dimension);
                put!(self, "cvt.u64.u32 {local}, {}", special(self, "tid"));
                put!(self, "mad.wide.u32 {to}, {}, {}, {local}", special(self, "ctaid"), special(self, "ntid"));
                put!(self, "add.s64 {to}, {to}, {offset}");
            }
            _ => return None,
        }
        Some(())
    }
}
