//! Compiles regular expressions and searches log lines with them.
use regex::Regex;

fn main() {
    let mut random = wide::Random(1);
    let line = |_| {
        format!(
            "10.0.{}.{} GET /{}/{}.html {} Ünï\n",
            random.below(256),
            random.below(256),
            random.word(),
            random.word(),
            random.below(600)
        )
    };
    let text: String = (0..20_000).map(line).collect();
    let mut sum = 0;
    for _ in 0..3 {
        for pattern in [
            r"(\d+)\.(\d+)\.(\d+)\.(\d+)",
            r"/(\w+)/(\w*(?:ing|ed|er))\.html",
            r"(?i)\b([a-f]{3,})\b",
            r"(?m) ([45]\d\d) \p{Lu}\w+$",
        ] {
            let regex = Regex::new(pattern).unwrap();
            sum += regex.captures_iter(&text).map(|found| found[1].len()).sum::<usize>();
            sum += regex.replace_all(&text, "<$1>").len();
        }
    }
    println!("{sum}");
}
