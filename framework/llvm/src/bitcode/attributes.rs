//! The lists of attributes that functions, calls and variables name by number.

use heddle_ir::limits::MAX_ALIGN;
use heddle_ir::support;
use heddle_plugin::toolkit::Interval;
use heddle_plugin::{Convention, Param, ParamFlags, Signature, SignatureParts, Subject, Type};
use rustc_hash::FxHashMap;

use super::stream::{Block, Record, signed, too_short};
use super::types::FunctionType;
use super::{NOWHERE, Tables, damaged, string, unknown};
use crate::error::{Result, refuse};
use crate::lower::attributes::{Group, SIZED, function_flags, memory_flags, param_flags, require_hint, set_pointee};
use crate::lower::promises;

/// How each attribute is spelled in text, in the order of their numbers from 1.
const NAMES: &str = "align alwaysinline byval inlinehint inreg minsize naked nest noalias nobuiltin nocapture \
    noduplicate noimplicitfloat noinline nonlazybind noredzone noreturn nounwind optsize readnone readonly returned \
    returns_twice signext alignstack ssp sspreq sspstrong sret sanitize_address sanitize_thread sanitize_memory uwtable \
    zeroext builtin cold optnone inalloca nonnull jumptable dereferenceable dereferenceable_or_null convergent safestack \
    argmemonly swiftself swifterror norecurse inaccessiblememonly inaccessiblemem_or_argmemonly allocsize writeonly \
    speculatable strictfp sanitize_hwaddress nocf_check optforfuzzing shadowcallstack speculative_load_hardening immarg \
    willreturn nofree nosync sanitize_memtag preallocated nomerge null_pointer_is_valid noundef byref mustprogress \
    nocallback hot noprofile vscale_range swiftasync nosanitize_coverage elementtype disable_sanitizer_instrumentation \
    nosanitize_bounds allocalign allocptr allockind presplitcoroutine fn_ret_thunk_extern skipprofile memory nofpclass \
    optdebug writable coro_only_destroy_when_complete dead_on_unwind range sanitize_numerical_stability initializes \
    hybrid_patchable sanitize_realtime sanitize_realtime_blocking coro_elide_safe noext nodivergencesource sanitize_type \
    captures dead_on_return sanitize_alloc_token nocreateundeforpoison";

/// What a group is about. The parameters follow the result.
const FUNCTION: u64 = u32::MAX as u64;
const RESULT: u64 = 0;

enum Attribute {
    /// With its number or its type, if it has one.
    Keyword(&'static str, Option<u64>),
    Text(String, String),
    Range(Option<Interval>),
}

enum Meaning {
    Function(Group<'static>),
    /// Its type is yet to be filled in.
    Param(u64, Param),
}

#[derive(Default)]
pub struct Attributes {
    groups: FxHashMap<u64, Meaning>,
    /// Each is some groups. They count from 1.
    lists: Vec<Box<[u64]>>,
}

impl<'t> Tables<'t> {
    pub(super) fn read_attribute_groups(&mut self, mut block: Block<'_, 't>, record: &mut Record<'t>) -> Result {
        let names: Vec<&str> = NAMES.split(' ').collect();
        while block.next_record(record)? {
            let (id, subject, mut rest) = (record.get(0)?, record.get(1)?, record.rest(2));
            let (mut group, mut param) = (Group::default(), Param::from(Type::VOID));
            while !rest.is_empty() {
                let attribute = decode(&mut rest, &names)?;
                match subject {
                    FUNCTION => add_to_function(&mut group, attribute)?,
                    _ => self.add_to_param(&mut param, attribute)?,
                }
            }
            let meaning = if subject == FUNCTION { Meaning::Function(group) } else { Meaning::Param(subject, param) };
            self.attributes.groups.insert(id, meaning);
        }
        let groups = &mut self.attributes.groups;
        if !groups.values().filter_map(Meaning::as_function).any(Group::needs_noundef) {
            for meaning in groups.values_mut() {
                if let Meaning::Param(_, param) = meaning {
                    param.flags = param.flags.without(ParamFlags::NO_UNDEF);
                }
            }
        }
        Ok(())
    }

    fn add_to_param(&self, param: &mut Param, attribute: Attribute) -> Result {
        match attribute {
            Attribute::Text(key, value) => require_hint(Subject::ParameterAttribute, &key, Some(&value), NOWHERE)?,
            Attribute::Keyword("align" | "alignstack", align) => param.align = alignment(align)?,
            Attribute::Keyword("captures", Some(0)) => param.flags |= ParamFlags::NO_CAPTURE,
            // Four bits say what the result may capture, and four what all else may. The lowest two are the address.
            Attribute::Keyword("captures", Some(0x11 | 0x33)) => param.flags |= ParamFlags::ADDRESS_ONLY,
            Attribute::Keyword("dereferenceable", Some(bytes)) => promises::set_dereferenceable(param, bytes),
            // With a size, only some of the bytes are dead.
            Attribute::Keyword("dead_on_return", Some(bytes)) if bytes != u64::MAX => {}
            Attribute::Range(range) => range.into_iter().for_each(|range| param.set_range(range)),
            Attribute::Keyword(name, argument) => {
                let Some(flags) = param_flags(name.as_bytes(), NOWHERE)? else {
                    refuse!(NOWHERE, "{}", support::refusal(Subject::ParameterAttribute, name, None));
                };
                param.flags |= flags;
                if flags.intersects(SIZED) {
                    set_pointee(param, self.types.data(argument.ok_or_else(too_short)?)?, &self.layout, NOWHERE)?;
                }
            }
        }
        Ok(())
    }

    /// That of a function, or of a call that passes `extra` arguments beyond its parameters. Each parameter still has
    /// its alignment, whatever that describes.
    pub(super) fn signature_parts(&self, list: u64, ty: &FunctionType, extra: &[Type]) -> Result<SignatureParts<'_>> {
        // Only the words of a constrained intrinsic come this far as metadata.
        let fixed = ty
            .params
            .iter()
            .map(|&param| if self.types.is_metadata(param) { Ok(Type::I8) } else { self.types.value(param) });
        let types: Vec<Type> = fixed.chain(extra.iter().copied().map(Ok)).collect::<Result<_>>()?;
        let mut parts = SignatureParts::new(self.types.result(ty.result)?, &types);
        parts.variadic_after = ty.is_variadic.then_some(ty.params.len());
        for meaning in self.attributes.list(list)? {
            match *meaning {
                Meaning::Function(ref group) => group.add_to(&mut parts),
                Meaning::Param(RESULT, result) => parts.result = Param { ty: parts.result.ty, ..result },
                Meaning::Param(position, param) => {
                    let known = parts.params.get_mut(position as usize - 1);
                    let known = known.ok_or_else(|| damaged("an attribute is about no parameter"))?;
                    *known = Param { ty: known.ty, ..param };
                }
            }
        }
        Ok(parts)
    }
}

pub fn intern(mut parts: SignatureParts<'_>, convention: u64) -> Signature {
    parts.params.iter_mut().chain([&mut parts.result]).for_each(promises::settle);
    parts.convention = Convention::from_raw(convention as u32);
    parts.intern()
}

impl Attributes {
    pub fn read_lists<'t>(&mut self, mut block: Block<'_, 't>, record: &mut Record<'t>) -> Result {
        while block.next_record(record)? {
            self.lists.push(record.rest(0).into());
        }
        Ok(())
    }

    fn list(&self, number: u64) -> Result<Vec<&Meaning>> {
        let Some(index) = number.checked_sub(1) else { return Ok(Vec::new()) };
        let groups = self.lists.get(index as usize).and_then(|ids| ids.iter().map(|id| self.groups.get(id)).collect());
        groups.ok_or_else(|| damaged("an attribute is not defined"))
    }

    /// The attributes in a list that are about the whole function, or the variable.
    pub fn own(&self, list: u64) -> Result<Option<&Group<'static>>> {
        Ok(self.list(list)?.into_iter().find_map(Meaning::as_function))
    }

    /// Gives each parameter the alignment that a list states for it.
    pub fn align_params(&self, list: u64, params: &mut [Param]) {
        let ids = self.lists.get((list as usize).wrapping_sub(1)).into_iter().flatten();
        for meaning in ids.filter_map(|id| self.groups.get(id)) {
            if let &Meaning::Param(position, stated) = meaning
                && let Some(param) = params.get_mut((position as usize).wrapping_sub(1))
            {
                param.align = stated.align;
            }
        }
    }

    pub fn concern_traps(&self) -> bool {
        self.groups.values().filter_map(Meaning::as_function).any(Group::concerns_traps)
    }
}

impl Meaning {
    fn as_function(&self) -> Option<&Group<'static>> {
        if let Self::Function(group) = self { Some(group) } else { None }
    }
}

fn decode(rest: &mut &[u64], names: &[&'static str]) -> Result<Attribute> {
    fn next(rest: &mut &[u64]) -> Result<u64> {
        rest.split_off_first().copied().ok_or_else(too_short)
    }
    fn text(rest: &mut &[u64]) -> Result<String> {
        let end = rest.iter().position(|&byte| byte == 0).ok_or_else(too_short)?;
        string(&std::mem::replace(rest, &rest[end + 1..])[..end])
    }
    let form = next(rest)?;
    if let 3 | 4 = form {
        return Ok(Attribute::Text(text(rest)?, if form == 4 { text(rest)? } else { String::new() }));
    }
    let number = next(rest)?;
    let name = names.get((number as usize).wrapping_sub(1)).ok_or_else(|| unknown("attribute", number))?;
    let argument = match form {
        0 | 5 => None,
        1 | 6 => Some(next(rest)?),
        7 if let [bits @ 1..=64, start, end, ..] = **rest => {
            *rest = &rest[3..];
            return Ok(Attribute::Range(promises::half_open(Type::int(bits as u32), signed(start), signed(end))));
        }
        // A wider range, or a list of ranges. They are only promises.
        7 | 8 => {
            let (count, bits) = (if form == 7 { 1 } else { next(rest)? }, next(rest)?);
            for _ in 0..count {
                skip_range(rest, bits)?;
            }
            None
        }
        _ => return Err(unknown("form of attribute", form)),
    };
    Ok(Attribute::Keyword(name, argument))
}

/// Skips two integers of that width.
pub fn skip_range(rest: &mut &[u64], bits: u64) -> Result {
    let words = match bits {
        ..=64 => 2,
        _ => rest.split_off_first().map(|&both| (both >> 32) + u64::from(both as u32)).ok_or_else(too_short)?,
    };
    rest.split_off(..words as usize).map(drop).ok_or_else(too_short)
}

fn alignment(bytes: Option<u64>) -> Result<u32> {
    match bytes.filter(|&bytes| bytes.is_power_of_two() && bytes <= MAX_ALIGN) {
        Some(bytes) => Ok(bytes as u32),
        None => refuse!(NOWHERE, "an alignment is a power of two, at most {MAX_ALIGN}"),
    }
}

/// Arguments are spelled as the text reader keeps them.
fn add_to_function(group: &mut Group<'static>, attribute: Attribute) -> Result {
    const ALLOCATION_KINDS: [&str; 6] = ["alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"];
    /// The top byte of `memory` is a version.
    const LOCATIONS: u64 = 28;
    let (name, argument) = match attribute {
        Attribute::Keyword(name, argument) => (name, argument),
        Attribute::Range(_) => return Err(damaged("a function has a range")),
        Attribute::Text(key, value) => {
            group.named.push((key.into(), Some(value.into())));
            return Ok(());
        }
    };
    let number = argument.unwrap_or(0);
    let (high, low) = (number >> 32, number as u32);
    match name {
        _ if let Some(flags) = function_flags(name.as_bytes()) => group.known |= flags,
        "memory" => {
            let access = |location: u64| (number >> (2 * location)) as u8 & 3;
            // From version 1, `errno` follows the inaccessible memory.
            let first_other = if number >> 56 == 0 { 2 } else { 3 };
            let joint = |locations: std::ops::Range<u64>| locations.fold(0, |all, location| all | access(location));
            group.known |= memory_flags(access(0), joint(1..first_other), joint(first_other..LOCATIONS));
        }
        "align" => group.align = alignment(argument)?,
        "alignstack" => group.add_keyword(format!("alignstack({})", alignment(argument)?).into()),
        "uwtable" if number == 1 => group.add_keyword("uwtable(sync)".into()),
        "allocsize" if low == u32::MAX => group.add_keyword(format!("allocsize({high})").into()),
        "allocsize" | "vscale_range" => group.add_keyword(format!("{name}({high},{low})").into()),
        "allockind" => {
            let kinds = (0..).zip(ALLOCATION_KINDS).filter(|&(bit, _)| number >> bit & 1 != 0).map(|(_, kind)| kind);
            group.add_keyword(format!("allockind(\"{}\")", kinds.collect::<Vec<_>>().join(",")).into());
        }
        _ => group.add_keyword(name.into()),
    }
    Ok(())
}
