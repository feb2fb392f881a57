//! Text with holes for what only the whole module decides, such as the numbers of metadata nodes.

use std::fmt;

use heddle_ir::debug::EntryId;
use heddle_plugin::Scope;
use rustc_hash::FxHashMap;

/// Stands on both sides of a hole's index. Names and strings are escaped, so it appears nowhere else.
const MARK: char = '\u{1}';

/// What is to fill a hole. Equal holes of one template get equal text.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Hole {
    /// The number of the group with these attributes.
    Attributes(String),
    /// The number of the metadata node with this text, which may mention earlier holes.
    Node(String),
    /// The number of a `!llvm.loop` node, in which this text follows the mention of itself.
    Loop(String),
    /// The number of a node of the module's debug information.
    Source(Source),
    /// The number of the `!tbaa` tag for this access path.
    AliasTag(Vec<(u64, u64)>),
    /// The address of the block with a label in the function of that name.
    BlockAddress(String, u32),
}

/// What the module's debug information tells of. The flag says whether the function stands inlined.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Source {
    Function(Scope, bool),
    /// A lexical block or a variable of that function.
    Local(Scope, bool, EntryId),
    /// A global variable, with its expression.
    Global(EntryId),
}

/// Prints as the mention of a hole.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mention(usize);

impl fmt::Display for Mention {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{MARK}{}{MARK}", self.0)
    }
}

/// The holes of one text, in order of first mention.
#[derive(Default)]
pub struct Holes(FxHashMap<Hole, usize>);

impl Holes {
    pub fn add(&mut self, hole: Hole) -> Mention {
        let next = self.0.len();
        Mention(*self.0.entry(hole).or_insert(next))
    }

    pub fn node(&mut self, text: impl fmt::Display) -> Mention {
        self.add(Hole::Node(text.to_string()))
    }

    /// A space and the group that holds these attributes; nothing if there are none.
    pub fn attributes(&mut self, attributes: String) -> String {
        if attributes.is_empty() { attributes } else { format!(" {}", self.add(Hole::Attributes(attributes))) }
    }

    pub fn around(self, text: String) -> Template {
        let mut holes: Vec<_> = self.0.into_iter().collect();
        holes.sort_unstable_by_key(|&(_, index)| index);
        Template { text, holes: holes.into_iter().map(|(hole, _)| hole).collect() }
    }
}

#[derive(Clone, Default, Debug)]
pub struct Template {
    pub text: String,
    pub holes: Vec<Hole>,
}

/// The metadata nodes of a module.
pub struct Nodes {
    /// By number.
    pub texts: Vec<String>,
    pub numbers: FxHashMap<String, usize>,
}

impl Nodes {
    /// The mention of the one node with this text.
    pub fn shared(&mut self, text: String) -> String {
        let number = self.numbers.entry(text).or_insert_with_key(|text| {
            self.texts.push(text.clone());
            self.texts.len() - 1
        });
        format!("!{number}")
    }

    /// The number of a node whose text is to come.
    pub fn reserve(&mut self) -> usize {
        self.texts.push(String::new());
        self.texts.len() - 1
    }
}

/// Appends `text` with each mention replaced by its filling.
pub fn fill(out: &mut String, text: &str, fillings: &[String]) {
    for (position, piece) in text.split(MARK).enumerate() {
        let is_mention = position % 2 == 1;
        out.push_str(if is_mention { &fillings[piece.parse::<usize>().expect("a hole's index")] } else { piece });
    }
}

/// The text on its own, for people to read: metadata, which has no numbers yet, shows as `!_`.
impl fmt::Display for Template {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stand_in = |hole: &Hole| match hole {
            Hole::Attributes(attributes) => attributes.clone(),
            Hole::BlockAddress(function, label) => format!("blockaddress(@{function}, {label})"),
            _ => "!_".to_owned(),
        };
        let mut text = String::new();
        fill(&mut text, &self.text, &self.holes.iter().map(stand_in).collect::<Vec<_>>());
        out.write_str(&text)
    }
}
