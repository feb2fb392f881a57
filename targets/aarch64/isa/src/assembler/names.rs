//! The operands that are words: system registers, barriers and kinds of prefetch.

/// With `op0`, `op1`, `CRn`, `CRm` and `op2`. Any other can be written as `s3_3_c13_c0_2`.
const SYSTEM_REGISTERS: &[(&str, [u32; 5])] = &[
    ("cntfrq_el0", [3, 3, 14, 0, 0]),
    ("cntpct_el0", [3, 3, 14, 0, 1]),
    ("cntvct_el0", [3, 3, 14, 0, 2]),
    ("ctr_el0", [3, 3, 0, 0, 1]),
    ("currentel", [3, 0, 4, 2, 2]),
    ("daif", [3, 3, 4, 2, 1]),
    ("dczid_el0", [3, 3, 0, 0, 7]),
    ("dit", [3, 3, 4, 2, 5]),
    ("fpcr", [3, 3, 4, 4, 0]),
    ("fpsr", [3, 3, 4, 4, 1]),
    ("id_aa64isar0_el1", [3, 0, 0, 6, 0]),
    ("id_aa64isar1_el1", [3, 0, 0, 6, 1]),
    ("id_aa64isar2_el1", [3, 0, 0, 6, 2]),
    ("id_aa64mmfr0_el1", [3, 0, 0, 7, 0]),
    ("id_aa64mmfr1_el1", [3, 0, 0, 7, 1]),
    ("id_aa64mmfr2_el1", [3, 0, 0, 7, 2]),
    ("id_aa64pfr0_el1", [3, 0, 0, 4, 0]),
    ("id_aa64pfr1_el1", [3, 0, 0, 4, 1]),
    ("midr_el1", [3, 0, 0, 0, 0]),
    ("mpidr_el1", [3, 0, 0, 0, 5]),
    ("nzcv", [3, 3, 4, 2, 0]),
    ("pmccntr_el0", [3, 3, 9, 13, 0]),
    ("rndr", [3, 3, 2, 4, 0]),
    ("rndrrs", [3, 3, 2, 4, 1]),
    ("sp_el0", [3, 0, 4, 1, 0]),
    ("tpidr_el0", [3, 3, 13, 0, 2]),
    ("tpidr_el1", [3, 0, 13, 0, 4]),
    ("tpidrro_el0", [3, 3, 13, 0, 3]),
];

/// The field of `mrs` and `msr` that names a register.
pub const fn system_field([op0, op1, crn, crm, op2]: [u32; 5]) -> u32 {
    op0 << 14 | op1 << 11 | crn << 7 | crm << 3 | op2
}

pub fn system_register(name: &str) -> Option<u32> {
    let name = name.to_ascii_lowercase();
    if let Some(known) = SYSTEM_REGISTERS.iter().find(|known| known.0 == name) {
        return Some(system_field(known.1));
    }
    let numbers = name.strip_prefix('s')?.split('_').map(|part| part.trim_start_matches('c').parse().ok());
    match <[u32; 5]>::try_from(numbers.collect::<Option<Vec<_>>>()?).ok()? {
        numbers @ [2..=3, 0..=7, 0..=15, 0..=15, 0..=7] => Some(system_field(numbers)),
        _ => None,
    }
}

pub fn barrier(name: &str) -> Option<u32> {
    let names = "- oshld oshst osh - nshld nshst nsh - ishld ishst ish - ld st sy";
    names.split(' ').position(|known| known == name).map(|number| number as u32)
}

pub fn prefetch(name: &str) -> Option<u32> {
    let choose = |range: std::ops::Range<usize>, choices: &[&str]| {
        choices.iter().position(|&known| Some(known) == name.get(range.clone()))
    };
    let (kind, level) = (choose(0..3, &["pld", "pli", "pst"])?, choose(3..5, &["l1", "l2", "l3"])?);
    Some((kind << 3 | level << 1 | choose(5..name.len(), &["keep", "strm"])?) as u32)
}
