//! No import cycle joins a folder of a crate with anything beside it.
//!
//! Within each module that has children, one child depends on another if any file below it names an item below the
//! other. Files may depend on each other, but a folder must stand above or below each of its siblings.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The names that lead from a crate's root to a module or an item.
type ItemPath = Vec<String>;

/// By module, its source.
type Crate = BTreeMap<ItemPath, String>;

#[test]
fn no_import_cycle_joins_two_folders() {
    let mut roots = Vec::new();
    find_crates(Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap(), &mut roots);
    assert!(roots.len() > 15, "{roots:?}");
    let mut found = Vec::new();
    for root in roots {
        let mut modules = Crate::new();
        read_modules(&root, &[], &mut modules);
        found.extend(cycles(&modules).into_iter().map(|cycle| format!("{}: {cycle}", root.display())));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_cycle_is_seen_through_groups_re_exports_and_super() {
    let with = |last: &str| {
        let files = [("", "pub use a::Thing;"), ("a", ""), ("a/x", "use crate::{Other, b::{self, y::Y}};"), ("b", "")];
        let path = |name: &str| name.split_terminator('/').map(String::from).collect();
        cycles(&files.into_iter().chain([("b/y", last)]).map(|(name, text)| (path(name), text.to_owned())).collect())
    };
    for closing in ["use crate::a::x::X;", "fn f(_: crate::Thing) {}", "use super::super::a;"] {
        assert_eq!(with(closing), ["a -> b -> a", "b -> a -> b"], "{closing}");
    }
    assert_eq!(with("use super::Z; // crate::a\n#[cfg(test)]\nmod tests { use crate::a; }"), [""; 0]);
}

/// Appends the `src` folder of each package.
fn find_crates(folder: &Path, roots: &mut Vec<PathBuf>) {
    if folder.join("Cargo.toml").is_file() && folder.join("src").is_dir() {
        roots.push(folder.join("src"));
    }
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type().unwrap().is_dir()
            && !name.starts_with('.')
            && !["target", "src", "tests"].contains(&&*name)
        {
            find_crates(&entry.path(), roots);
        }
    }
}

fn read_modules(folder: &Path, module: &[String], modules: &mut Crate) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let is_own = name == "mod" || module.is_empty() && ["lib", "main"].contains(&&*name);
        let child = if is_own { module.to_vec() } else { [module, &[name]].concat() };
        if path.is_dir() {
            read_modules(&path, &child, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            modules.insert(child, fs::read_to_string(path).unwrap());
        }
    }
}

/// Each folder that can be reached from itself, with the way.
fn cycles(modules: &Crate) -> Vec<String> {
    let imports: BTreeMap<&ItemPath, Vec<ItemPath>> =
        modules.iter().map(|(module, source)| (module, mentions(module, source, modules))).collect();
    let mut edges = BTreeMap::<&[String], BTreeSet<ItemPath>>::new();
    for (from, items) in &imports {
        for to in items.iter().map(|item| defining_module(item, &imports)) {
            let shared = from.iter().zip(&to).take_while(|(ours, theirs)| ours == theirs).count();
            if shared < from.len().min(to.len()) {
                edges.entry(&from[..=shared]).or_default().insert(to[..=shared].to_vec());
            }
        }
    }
    let folders: BTreeSet<&[String]> = modules.keys().filter_map(|module| Some(module.split_last()?.1)).collect();
    let cycle = |folder: &[String]| {
        let (mut ways, mut seen) = (vec![(folder, folder.join("/"))], BTreeSet::new());
        while !ways.is_empty() {
            let (at, way) = ways.remove(0);
            for next in edges.get(at).into_iter().flatten().filter(|&next| seen.insert(next)) {
                let way = format!("{way} -> {}", next.join("/"));
                if next == folder {
                    return Some(way);
                }
                ways.push((next, way));
            }
        }
        None
    };
    folders.into_iter().filter_map(cycle).collect()
}

/// The innermost module on an item's path or, if that has only imported the item, the one that it came from.
fn defining_module(item: &[String], imports: &BTreeMap<&ItemPath, Vec<ItemPath>>) -> ItemPath {
    let mut item = item.to_vec();
    for _ in 0..8 {
        let depth = (0..=item.len()).rfind(|&depth| imports.contains_key(&item[..depth].to_vec())).unwrap_or(0);
        let module = item[..depth].to_vec();
        let is_its_origin = |import: &&ItemPath| import.last() == item.get(depth) && **import != item;
        match imports.get(&module).and_then(|imports| imports.iter().find(is_its_origin)) {
            Some(origin) => item = origin.clone(),
            None => return module,
        }
    }
    item
}

/// The items of its own crate that a module names, apart from its tests.
fn mentions(module: &[String], source: &str, modules: &Crate) -> Vec<ItemPath> {
    let lines = source.lines().take_while(|line| !(line.starts_with("#[cfg(") && line.contains("(test")));
    let code: String = lines.flat_map(|line| [line.split("//").next().unwrap_or_default(), "\n"]).collect();
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut tokens = Vec::new();
    let mut rest = code.trim_start();
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len());
        let (token, after) = rest.split_at(if rest.starts_with("::") { 2 } else { word.max(first.len_utf8()) });
        tokens.push(token);
        rest = after.trim_start();
    }

    let (mut items, mut tokens) = (Vec::new(), &tokens[..]);
    while let [previous, first, next, ..] = *tokens {
        tokens = &tokens[1..];
        let is_child = || modules.contains_key(&[module, &[first.to_owned()]].concat());
        if previous != "::" && next == "::" && (["crate", "super", "self"].contains(&first) || is_child()) {
            read_tree(&mut tokens, module.to_vec(), &mut items);
        }
    }
    items
}

/// Reads a path, which may end in a group of more.
fn read_tree(tokens: &mut &[&str], mut path: ItemPath, items: &mut Vec<ItemPath>) {
    while let Some(&token) = tokens.split_off_first() {
        match token {
            "{" => {
                while tokens.first().is_some_and(|&token| token != "}") {
                    read_tree(tokens, path.clone(), items);
                    // A comma, or a new name.
                    while tokens.first().is_some_and(|&token| token != "}") && tokens.split_off_first() != Some(&",") {}
                }
                tokens.split_off_first();
                return;
            }
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            "self" | "*" => {}
            name => path.push(name.to_owned()),
        }
        match tokens.split_first() {
            Some((&"::", rest)) => *tokens = rest,
            _ => break,
        }
    }
    items.push(path);
}
