//! Lasting components as the host knows them: by a description that is enough to check, merge and show any item.
//!
//! The description is a record. So archives, the cache and saved modules hold it as they hold a type, and the host
//! keeps a component's rule without the plugin that declared it.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::sync::{LazyLock, Mutex, PoisonError};

use heddle_plugin::abi::{LastingRecord, Loss, Record, Str};
use heddle_plugin::lasting::{BUILT_IN, Holder, Merge, Operand, Scalar, Tag};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most bytes of an item.
pub const LARGEST_ITEM: usize = 1024;
/// What the names of Heddle's own components start with.
const OWN_PREFIX: &str = "heddle.";

/// A copy of an item.
pub type Bytes = SmallVec<[u8; 16]>;

#[derive(Debug)]
pub struct Spec {
    /// All the rest, interned.
    pub record: Record,
    pub name: &'static str,
    /// Its kind of attachment in LLVM IR.
    pub metadata: &'static str,
    pub holder: Holder,
    pub merge: Merge,
    pub losses: Loss,
    pub fields: Vec<Field>,
    /// Of an item, in bytes.
    pub size: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Field {
    /// Empty if it is the whole item.
    pub name: &'static str,
    pub scalar: Scalar,
    pub count: u32,
}

impl PartialEq for Spec {
    fn eq(&self, other: &Self) -> bool {
        self.record == other.record
    }
}

impl Eq for Spec {}

/// Descriptions.
impl Spec {
    /// Those of [`BUILT_IN`].
    #[allow(unsafe_code)]
    pub fn built_in() -> [&'static Self; BUILT_IN.len()] {
        static SPECS: LazyLock<[&Spec; BUILT_IN.len()]> = LazyLock::new(|| {
            // SAFETY: they point to constants.
            BUILT_IN.map(|record| unsafe { Spec::declared(record) }.expect("they are well formed"))
        });
        *SPECS
    }

    pub fn weights() -> &'static Self {
        Self::built_in()[1]
    }

    pub fn profile() -> &'static Self {
        Self::built_in()[2]
    }

    pub fn loop_hints() -> &'static Self {
        Self::built_in()[3]
    }

    /// The one that a plugin describes, if it is sound.
    ///
    /// # Safety
    /// What the record points to is valid.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn declared(declared: &LastingRecord) -> Option<&'static Self> {
        // SAFETY: the caller's promise.
        let text = |text: Str| std::str::from_utf8(unsafe { text.0.as_argument() }).unwrap_or_default();
        // SAFETY: as above.
        let fields = unsafe { declared.fields.as_argument() }.iter().map(|it| (text(it.name), it.scalar, it.count));
        Self::intern(declared, [declared.name, declared.metadata].map(text), fields)
    }

    fn intern<'a>(
        declared: &LastingRecord,
        names: [&'a str; 2],
        fields: impl Iterator<Item = (&'a str, Scalar, u32)>,
    ) -> Option<&'static Self> {
        let rule = [declared.holder.to_raw(), declared.merge.to_raw(), declared.losses.to_raw()];
        let head = names.map(Operand::Text).into_iter().chain(rule.map(|number| Operand::Number(number.into())));
        let fields = fields.flat_map(|(name, scalar, count)| {
            [Operand::Text(name), Operand::Number(scalar.to_raw().into()), Operand::Number(count.into())]
        });
        Self::of(Record::from_raw(Tag::new(head.chain(fields)).to_raw()))
    }

    /// The one that a record holds, if it is sound.
    pub fn of(record: Record) -> Option<&'static Self> {
        static KNOWN: LazyLock<Mutex<FxHashMap<Record, Option<&Spec>>>> = LazyLock::new(Mutex::default);
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry(record).or_insert_with(|| {
            crate::records::keep(record);
            Self::decode(record).map(|spec| &*Box::leak(Box::new(spec)))
        })
    }

    fn decode(record: Record) -> Option<Self> {
        use Operand::{Number, Text};
        let operands: Vec<_> = Tag::from_raw(record.to_raw()).operands().collect();
        let &[Text(name), Text(metadata), Number(holder), Number(merge), Number(losses), ref rest @ ..] = &operands[..]
        else {
            return None;
        };
        let field = |operands: &[Operand<'static>]| {
            let &[Text(name), Number(scalar), Number(count)] = operands else { return None };
            let scalar = *Scalar::ALL.get(scalar as usize)?;
            (1..=LARGEST_ITEM as i64).contains(&count).then_some(Field { name, scalar, count: count as u32 })
        };
        let fields: Vec<Field> = rest.chunks(3).map(field).collect::<Option<_>>()?;
        let spec = Self {
            record,
            name,
            metadata,
            holder: *Holder::ALL.get(holder as usize)?,
            merge: *Merge::ALL.get(merge as usize)?,
            losses: Loss::from_raw(losses.try_into().ok()?),
            size: fields.iter().map(|field| field.scalar.size() * field.count as usize).sum(),
            fields,
        };
        spec.is_sound().then_some(spec)
    }

    fn is_sound(&self) -> bool {
        let is_name = |name: &str| {
            name.starts_with(|first: char| first.is_ascii_lowercase())
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
        };
        let has = |scalars: &[Scalar]| self.fields.iter().any(|field| scalars.contains(&field.scalar));
        let suits_its_merge = match self.merge {
            Merge::Union | Merge::Intersection => !has(&[Scalar::F32, Scalar::F64]),
            Merge::Max | Merge::Min | Merge::Sum => !has(&[Scalar::Tag]),
            _ => true,
        };
        is_name(self.name)
            && is_name(self.metadata)
            && (self.is_heddles() || !["dbg", "prof", "tbaa"].contains(&self.metadata))
            && (1..=LARGEST_ITEM).contains(&self.size)
            && (!has(&[Scalar::Flag, Scalar::Tag]) || matches!(self.fields[..], [Field { count: 1, .. }]))
            && suits_its_merge
    }

    pub fn is_heddles(&self) -> bool {
        self.name.starts_with(OWN_PREFIX)
    }

    /// The one that the user means by a name: a plugin's, or else Heddle's.
    pub fn find(specs: &[&'static Self], name: &str) -> Option<&'static Self> {
        let named = |name: &str| specs.iter().copied().find(|spec| spec.name == name);
        named(name).or_else(|| named(&[OWN_PREFIX, name].concat()))
    }

    /// Adds it to a list, unless it is there. Fails with another of its name.
    pub fn join(&'static self, specs: &mut Vec<&'static Self>) -> Result<(), &'static Self> {
        match specs.iter().find(|known| known.name == self.name) {
            Some(&known) if known != self => return Err(known),
            Some(_) => {}
            None => specs.push(self),
        }
        Ok(())
    }
}

/// All that two declarations must agree on, besides the name.
impl Display for Spec {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let field = |Field { name, scalar, count }: &Field| {
            let ty = if *count == 1 { scalar.name().to_owned() } else { format!("[{scalar:?}; {count}]") };
            if name.is_empty() { ty } else { format!("{name}: {ty}") }
        };
        let fields: Vec<String> = self.fields.iter().map(field).collect();
        write!(out, "{{{}}} on {:?}, merged by {:?}", fields.join(", "), self.holder, self.merge)?;
        for (loss, event) in [(Loss::COPY, "copies"), (Loss::REPLACEMENT, "replacement"), (Loss::MOVE, "moves")] {
            if self.losses.contains(loss) {
                write!(out, ", dropped by {event}")?;
            }
        }
        if self.metadata == self.name { Ok(()) } else { write!(out, ", written as `!{}`", self.metadata) }
    }
}

/// Items.
impl Spec {
    /// Whether each item is the number of a record.
    #[inline]
    pub fn holds_tags(&self) -> bool {
        self.fields[0].scalar == Scalar::Tag
    }

    pub fn holds_flags(&self) -> bool {
        self.fields[0].scalar == Scalar::Flag
    }

    /// The type and the place of each number in an item.
    pub fn scalars(&self) -> impl Iterator<Item = (Scalar, Range<usize>)> {
        let scalars = self.fields.iter().flat_map(|field| std::iter::repeat_n(field.scalar, field.count as usize));
        scalars.scan(0, |end, scalar| Some((scalar, std::mem::replace(end, *end + scalar.size())..*end)))
    }

    /// Leaves in `kept` what is left when its holder and that of `other` become one.
    pub fn merge_into(&self, kept: &mut [u8], other: &[u8]) {
        let is_one_absent = is_absent(kept) || is_absent(other);
        match self.merge {
            Merge::Survivor => {}
            Merge::Agreement if kept == other => {}
            Merge::Agreement => kept.fill(0),
            Merge::Intersection | Merge::Min if is_one_absent => kept.fill(0),
            _ if is_absent(other) => {}
            _ if is_one_absent => kept.copy_from_slice(other),
            _ if self.holds_tags() => {
                let merged = self.merge_tags(tag_of(kept), tag_of(other));
                kept.copy_from_slice(&merged.to_raw().to_le_bytes());
            }
            Merge::Union => kept.iter_mut().zip(other).for_each(|(kept, other)| *kept |= other),
            Merge::Intersection => kept.iter_mut().zip(other).for_each(|(kept, other)| *kept &= other),
            _ => {
                for (scalar, place) in self.scalars() {
                    let [ours, theirs] = [&*kept, other].map(|item| Number::read(scalar, &item[place.clone()]));
                    ours.merge(theirs, self.merge).write(scalar, &mut kept[place]);
                }
            }
        }
    }

    fn merge_tags(&self, ours: Tag, theirs: Tag) -> Tag {
        let has = |tag: Tag, operand: &Operand<'_>| tag.operands().any(|own| own == *operand);
        match self.merge {
            Merge::Union => Tag::new(ours.operands().chain(theirs.operands().filter(|it| !has(ours, it)))),
            _ => Tag::new(ours.operands().filter(|it| has(theirs, it))),
        }
    }

    /// An item for people to read.
    pub fn show(&self, item: &[u8]) -> String {
        if self.holds_flags() {
            return "set".to_owned();
        } else if self.holds_tags() {
            let operands = tag_of(item).operands().map(|operand| match operand {
                Operand::Number(number) => number.to_string(),
                Operand::Text(text) => format!("{text:?}"),
            });
            return format!("({})", operands.collect::<Vec<_>>().join(", "));
        }
        let mut numbers = self.scalars().map(|(scalar, place)| Number::read(scalar, &item[place]).to_string());
        let fields = self.fields.iter().map(|field| {
            let numbers = numbers.by_ref().take(field.count as usize).collect::<Vec<_>>().join(" ");
            if field.name.is_empty() { numbers } else { format!("{} {numbers}", field.name) }
        });
        fields.collect::<Vec<_>>().join(", ")
    }
}

#[inline]
pub fn is_absent(item: &[u8]) -> bool {
    item.iter().all(|&byte| byte == 0)
}

pub fn tag_of(item: &[u8]) -> Tag {
    bytemuck::pod_read_unaligned(item)
}

/// One number of an item.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub fn read(scalar: Scalar, bytes: &[u8]) -> Self {
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        let (bits, unused) = (u64::from_le_bytes(word), 64 - 8 * bytes.len());
        match scalar {
            Scalar::F32 => Self::Float(f32::from_bits(bits as u32).into()),
            Scalar::F64 => Self::Float(f64::from_bits(bits)),
            _ if is_signed(scalar) => Self::Integer((((bits << unused) as i64) >> unused).into()),
            _ => Self::Integer(bits.into()),
        }
    }

    /// Writes the nearest number that the type has.
    pub fn write(self, scalar: Scalar, bytes: &mut [u8]) {
        let (len, span) = (bytes.len(), 1i128 << (8 * bytes.len()));
        let bits = match (self, scalar) {
            (Self::Integer(number), Scalar::F32 | Scalar::F64) => {
                return Self::Float(number as f64).write(scalar, bytes);
            }
            (Self::Integer(number), _) if is_signed(scalar) => number.clamp(-span / 2, span / 2 - 1) as u64,
            (Self::Integer(number), _) => number.clamp(0, span - 1) as u64,
            (Self::Float(number), Scalar::F32) => (number as f32).to_bits().into(),
            (Self::Float(number), _) => number.to_bits(),
        };
        bytes.copy_from_slice(&bits.to_le_bytes()[..len]);
    }

    fn merge(self, other: Self, merge: Merge) -> Self {
        match (merge, self, other) {
            (Merge::Sum, Self::Integer(ours), Self::Integer(theirs)) => Self::Integer(ours + theirs),
            (Merge::Sum, Self::Float(ours), Self::Float(theirs)) => Self::Float(ours + theirs),
            _ if (other > self) == (merge == Merge::Max) => other,
            _ => self,
        }
    }
}

impl Display for Number {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(number) => write!(out, "{number}"),
            Self::Float(number) => write!(out, "{number:?}"),
        }
    }
}

fn is_signed(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
}

/// One item of a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct SymbolItem {
    pub spec: &'static Spec,
    /// A tag, or the item's bytes padded to whole words. The empty record is no item.
    pub record: Record,
}

impl SymbolItem {
    pub fn new(spec: &'static Spec, item: &[u8]) -> Self {
        let record = if spec.holds_tags() {
            Record::from_raw(tag_of(item).to_raw())
        } else if is_absent(item) {
            Record::EMPTY
        } else {
            let mut words = SmallVec::<[u32; 4]>::from_elem(0, item.len().div_ceil(4));
            bytemuck::cast_slice_mut(&mut words)[..item.len()].copy_from_slice(item);
            Record::new(&[], &words)
        };
        Self { spec, record }
    }

    pub fn bytes(self) -> Bytes {
        if self.spec.holds_tags() {
            return Bytes::from_slice(&self.record.to_raw().to_le_bytes());
        }
        let stored: &[u8] = bytemuck::cast_slice(self.record.data());
        stored.iter().copied().chain(std::iter::repeat(0)).take(self.spec.size).collect()
    }

    /// The latest item of a component in a list.
    pub fn find(items: impl DoubleEndedIterator<Item = Self>, spec: &Spec) -> Option<Self> {
        items.rev().find(|item| item.spec == spec)
    }

    /// Makes it part of a symbol's items, which are in order of name.
    pub fn set_in(self, items: &mut Vec<Self>) {
        items.retain(|item| item.spec != self.spec);
        if self.record != Record::EMPTY {
            items.insert(items.partition_point(|item| item.spec.name < self.spec.name), self);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(merge: Merge, scalars: &[Scalar]) -> Option<&'static Spec> {
        crate::Module::new();
        let declared = LastingRecord { merge, ..*BUILT_IN[0] };
        Spec::intern(&declared, ["test"; 2], scalars.iter().map(|&scalar| ("field", scalar, 1)))
    }

    #[test]
    fn each_field_merges_by_its_own_type() {
        let merged = |merge, mut kept: [u8; 2], other: [u8; 2]| {
            spec(merge, &[Scalar::U8, Scalar::I8]).unwrap().merge_into(&mut kept, &other);
            kept
        };
        assert_eq!(merged(Merge::Max, [200, 200], [3, 3]), [200, 3]);
        assert_eq!(merged(Merge::Min, [200, 200], [3, 3]), [3, 200]);
        assert_eq!(merged(Merge::Sum, [200, 100], [100, 100]), [255, 127]);
        assert_eq!(merged(Merge::Max, [0, 0], [3, 200]), [3, 200]);
        assert_eq!(merged(Merge::Min, [1, 1], [0, 0]), [0, 0]);
        assert_eq!(merged(Merge::Agreement, [1, 2], [1, 3]), [0, 0]);
    }

    #[test]
    fn tags_merge_as_sets() {
        let tag = |numbers: &[i64]| Tag::new(numbers.iter().map(|&number| Operand::Number(number))).to_raw();
        for (merge, expected) in [(Merge::Union, &[1, 2, 3][..]), (Merge::Intersection, &[2])] {
            let spec = spec(merge, &[Scalar::Tag]).unwrap();
            let mut kept = tag(&[1, 2]).to_le_bytes();
            spec.merge_into(&mut kept, &tag(&[2, 3]).to_le_bytes());
            assert_eq!(kept, tag(expected).to_le_bytes());
        }
    }

    #[test]
    fn a_rule_must_suit_the_fields() {
        assert!(spec(Merge::Union, &[Scalar::F32]).is_none() && spec(Merge::Sum, &[Scalar::Tag]).is_none());
        assert!(spec(Merge::Survivor, &[Scalar::Tag, Scalar::U32]).is_none() && spec(Merge::Survivor, &[]).is_none());
    }
}
