//! Markdown tables that also read well in a terminal.

use std::fmt;

/// The first column holds labels, and the others figures.
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(headings: impl IntoIterator<Item = impl ToString>) -> Self {
        Table(vec![headings.into_iter().map(|heading| heading.to_string()).collect()])
    }

    pub fn row(&mut self, label: &str, cells: impl IntoIterator<Item = String>) {
        self.0.push(std::iter::once(label.to_owned()).chain(cells).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| self.0.iter().map(|row| row[column].len()).fold(2, usize::max);
        let widths: Vec<usize> = (0..self.0[0].len()).map(width).collect();
        for (number, row) in self.0.iter().enumerate() {
            write!(out, "| {:1$} |", row[0], widths[0])?;
            for (cell, &width) in row.iter().zip(&widths).skip(1) {
                write!(out, " {cell:>width$} |")?;
            }
            if number == 0 {
                write!(out, "\n|{}|", "-".repeat(widths[0] + 2))?;
                for width in &widths[1..] {
                    write!(out, "{}:|", "-".repeat(width + 1))?;
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

/// Three significant digits, or more when they all stand before the point.
pub fn figure(value: f64) -> String {
    let decimals = if value > 0.0 { (2 - value.log10().floor() as i32).clamp(0, 4) } else { 0 };
    format!("{value:.*}", decimals as usize)
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aligns_figures() {
        let mut table = Table::new(["Program", "Time"]);
        table.row("lua", [figure(geometric_mean(&[2.0, 8.0]))]);
        table.row("zlib", [figure(0.01234)]);
        let lines = ["| Program |   Time |", "|---------|-------:|", "| lua     |   4.00 |", "| zlib    | 0.0123 |"];
        assert_eq!(table.to_string().lines().collect::<Vec<_>>(), lines);
    }
}
