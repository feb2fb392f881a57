//! Takes over what a target has made of the module's assembly. The linker trusts its indices, so they are checked here.

use heddle_plugin::abi::{self, DefinitionKind, HomeKind};
use heddle_plugin::fragment::{Definition, Fragment, Home, Name, Section};

use super::table::{items, text_of};

pub fn own(fragment: &abi::Fragment) -> Fragment {
    let (sections, symbols) = (items(fragment.sections), items(fragment.symbols));
    let own_section = |section: &abi::FragmentSection| {
        let &abi::FragmentSection { kind, flags, entry_size, align, size, .. } = section;
        let (bytes, relocations) = (items(section.bytes).to_vec(), items(section.relocations).to_vec());
        assert!(align.is_power_of_two() && bytes.len() as u64 <= size, "a section has a bad alignment or size");
        assert!(relocations.iter().all(|it| (it.symbol as usize) < symbols.len()), "a relocation has no target");
        let owner = text_of(section.owner).to_owned();
        let home = match section.home {
            HomeKind::Plain => Home::Plain,
            HomeKind::Group => Home::Group(owner),
            HomeKind::GroupOf => Home::GroupOf(owner),
            HomeKind::Inline => Home::Inline(owner, section.offset),
            _ => panic!("a section has no known home"),
        };
        Section { name: text_of(section.name).into(), home, kind, flags, entry_size, align, size, bytes, relocations }
    };
    let own_name = |name: &abi::FragmentName| {
        let &abi::FragmentName { index, value, kind, visibility, size, .. } = name;
        let (is_section, is_symbol) = ((index as usize) < sections.len(), (index as usize) < symbols.len());
        let definition = match name.definition {
            DefinitionKind::Elsewhere => Definition::Elsewhere,
            DefinitionKind::At if is_section => Definition::At(index, value),
            DefinitionKind::Absolute => Definition::Absolute(value),
            DefinitionKind::Common if value.is_power_of_two() => Definition::Common(value),
            DefinitionKind::Alias if is_symbol => Definition::Alias(index, value as i64),
            DefinitionKind::Version if is_symbol => Definition::Version(index),
            _ => panic!("a symbol has a bad definition"),
        };
        let binding = (name.binding != abi::NO_BINDING).then_some(name.binding);
        Name { text: text_of(name.text).into(), definition, binding, kind, visibility, size }
    };
    Fragment { sections: sections.iter().map(own_section).collect(), symbols: symbols.iter().map(own_name).collect() }
}
