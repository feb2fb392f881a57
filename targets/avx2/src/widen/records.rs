//! Arrays of `float4` and the like, where each lane accesses the fields of its own record and the records are
//! consecutive. When all lanes are active, whole registers are loaded or stored, and transposed.

use heddle_plugin::{Access, Effects, Opcode, Type, Value};
use heddle_x86_64::vex::YMM;

use super::Widener;
use super::memory::Results;
use crate::select::Part;
use crate::select::instructions::{INTERLEAVE, JOIN_HALVES, MASKED_LOAD, SHUFFLE};

/// How many instructions the fields of a record may be spread over.
const MAX_DISTANCE: usize = 64;
const FIELDS: usize = 4;
const FIELD_BYTES: i64 = 4;
const RECORD_BYTES: i64 = FIELDS as i64 * FIELD_BYTES;

impl<'s> Widener<'s> {
    /// Deals with the accesses to one record that the instructions start with. Returns how many instructions that was.
    pub(super) fn access_record(&mut self, instructions: &[Value]) -> Option<usize> {
        let (opcode, address) = (self.inst(instructions[0]).opcode, self.operands(instructions[0])[0]);
        let (record, start) = self.without_offset(address);
        if self.spread(record).stride() != Some(RECORD_BYTES) {
            return None;
        }
        // What stands between the fields is visited first, so it may neither use one nor touch memory.
        let (mut fields, mut between) = (Vec::new(), Vec::new());
        for &value in instructions.iter().take(MAX_DISTANCE) {
            let (inst, operands) = (self.inst(value), self.operands(value));
            let is_next_field = inst.opcode == opcode
                && inst.is_plain_access()
                && self.accessed_type(value).bits() == 32
                && self.without_offset(operands[0]) == (record, start + fields.len() as i64 * FIELD_BYTES);
            if is_next_field {
                fields.push(value);
            } else if self.select.function().effects(value) == Effects::NONE
                && !operands.iter().any(|it| fields.contains(it))
            {
                between.push((value, fields.len()));
            } else {
                break;
            }
        }
        fields.truncate(FIELDS);
        between.retain(|&(_, fields_before)| fields_before < fields.len());
        // A load of three fields may read the fourth of every record but the last.
        if fields.len() < if opcode == Opcode::Load { FIELDS - 1 } else { FIELDS } {
            return None;
        }
        for &(value, _) in &between {
            self.select.set_point(value);
            self.visit(&[value]).ok()?;
        }
        self.select.set_point(fields[fields.len() - 1]);
        let is_regular = self.is_regular(record, true);
        let transposed = |this: &Self| {
            if opcode == Opcode::Load {
                this.load_records(address, fields.len())
            } else {
                this.store_records(address, &fields)
            }
        };
        let results = self.either(is_regular, &fields, transposed);
        self.finish_accesses(&fields, &results);
        Some(fields.len() + between.len())
    }

    fn load_records(&self, address: Value, count: usize) -> Results<'s> {
        let columns = self.each_part(|index| {
            let rows: [Value; FIELDS] = std::array::from_fn(|pair| {
                let offset = (8 * index + 2 * pair) as i64 * RECORD_BYTES;
                let address = self.select.build(|builder| builder.offset(address, offset));
                if count < FIELDS && (index, pair) == (self.part_count - 1, FIELDS - 1) {
                    let all_but_last = self.select.constants(Type::I32, |word| if word < 7 { u64::MAX } else { 0 });
                    return self.select.op(MASKED_LOAD, [address, all_but_last]);
                }
                self.select.build(|builder| builder.load(YMM, address, Access::aligned(1)))
            });
            // Records 0 to 3 go in the low halves, and 4 to 7 in the high.
            self.transpose_halves(std::array::from_fn(|row| {
                self.select.op(JOIN_HALVES[row % 2], [rows[row / 2], rows[row / 2 + 2]])
            }))
        });
        (0..count).map(|field| self.each_part(|index| Part::Narrow(columns[index][field]))).collect()
    }

    fn store_records(&self, address: Value, stores: &[Value]) -> Results<'s> {
        for index in 0..self.part_count {
            let rows = self.transpose_halves(std::array::from_fn(|field| {
                self.lanes(self.operands(stores[field])[1], index).part.first()
            }));
            for pair in 0..FIELDS {
                let records = self.select.op(JOIN_HALVES[pair / 2], [rows[pair % 2 * 2], rows[pair % 2 * 2 + 1]]);
                self.select.build(|builder| {
                    let address = builder.offset(address, (8 * index + 2 * pair) as i64 * RECORD_BYTES);
                    builder.store(address, records, Access::aligned(1));
                });
            }
        }
        vec![&[]; FIELDS]
    }

    /// Transposes the square that the registers' low halves make, and that of their high halves.
    fn transpose_halves(&self, [a, b, c, d]: [Value; FIELDS]) -> [Value; FIELDS] {
        let pairs =
            INTERLEAVE.map(|interleave| [self.select.op(interleave, [a, b]), self.select.op(interleave, [c, d])]);
        std::array::from_fn(|row| self.select.op(SHUFFLE.imm([0b01_00_01_00, 0b11_10_11_10][row % 2]), pairs[row / 2]))
    }
}
