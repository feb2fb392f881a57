//! Arrays of `float4` and the like, where each lane accesses the fields of its own record and the records are
//! consecutive. When all lanes are active, all the records are loaded or stored at once, and shuffled.

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::{Access, Effects, Opcode, Type, Value};

use super::Widener;
use super::memory::Results;
use super::vectors::{concatenate, shuffle};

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
            } else if self.cursor.function().effects(value) == Effects::NONE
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
            self.cursor.set_point(value);
            self.visit(&[value]).ok()?;
        }
        self.cursor.set_point(fields[fields.len() - 1]);
        let is_in_step = self.is_in_step(record, true);
        let transposed = |this: &Self| {
            if opcode == Opcode::Load {
                this.load_records(address, &fields)
            } else {
                this.store_records(address, &fields)
            }
        };
        let results = self.either(is_in_step, &fields, transposed);
        self.finish_accesses(&fields, &results);
        Some(fields.len() + between.len())
    }

    fn load_records(&self, address: Value, loads: &[Value]) -> Results {
        let (ty, count) = (Type::F32.vector(2 * FIELDS as u32), i64::from(self.lane_count / 2));
        let pair = |index| {
            let address = self.cursor.term(address).offset(2 * index * RECORD_BYTES);
            if loads.len() == FIELDS || index < count - 1 {
                return address.load(ty, Access::aligned(1));
            }
            let all_but_last = self.constants(ty.with_lane(Type::I1), |lane| (lane + 1 < ty.lanes().into()).into());
            self.masked_load(ty, address, all_but_last)
        };
        let records = concatenate(&Vec::from_iter((0..count).map(pair)));
        let column = |(&load, field)| {
            let lanes = shuffle(records, records, (field..records.ty.lanes()).step_by(FIELDS));
            lanes.bitcast(self.vector_type(self.inst(load).ty)).value
        };
        loads.iter().zip(0..).map(column).collect()
    }

    fn store_records(&self, address: Value, stores: &[Value]) -> Results {
        let column = |&store: &Value| self.vector(self.operands(store)[1]).cast(Opcode::Bitcast, Type::F32);
        let columns = concatenate(&stores.iter().map(column).collect::<Vec<Term<'s>>>());
        let by_turns =
            (0..self.lane_count).flat_map(|lane| (lane..columns.ty.lanes()).step_by(self.lane_count as usize));
        self.cursor.term(address).store(shuffle(columns, columns, by_turns), Access::aligned(1));
        vec![Value::NONE; FIELDS]
    }
}
