//! Turns a long Markdown document into HTML.
use std::fmt::Write;

use pulldown_cmark::{html, Options, Parser};

fn main() {
    let mut random = wide::Random(1);
    let mut text = String::new();
    for section in 0..1500 {
        let [a, b, c, d] = [(); 4].map(|()| random.word());
        let prose: Vec<String> = (0..20 + random.below(60)).map(|_| random.word()).collect();
        let prose = prose.join(" ");
        writeln!(text, "## {a} {section}\n\n{prose} *{b}* **{c}** `{d}` [{a}][{b}] &amp; <{c}> ~~{d}~~.\n").unwrap();
        match random.below(4) {
            0 => writeln!(text, "- {a}\n  1. {b}\n  2. _{c}_ \"{d}\"\n- [x] {prose}\n"),
            1 => writeln!(text, "| {a} | {b} |\n|---|--:|\n| {c} | `{d}` |\n| {d} | {section} |\n"),
            2 => writeln!(text, "```{a}\nif {b} < {c} && {d} {{}}\n```\n"),
            _ => writeln!(text, "> {prose}\n> > {c}\n\n[{b}]: /{c}/{d} '{a}'\n"),
        }
        .unwrap();
    }
    let mut sum = 0u64;
    for round in 0..30 {
        let mut page = String::new();
        html::push_html(
            &mut page,
            Parser::new_ext(&text, if round % 2 == 0 { Options::all() } else { Options::empty() }),
        );
        sum += page.bytes().map(u64::from).sum::<u64>();
    }
    println!("{sum}");
}
