//! A chart of compile time against run time, as SVG.

const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 400.0;
/// The edges of the plot.
const LEFT: f64 = 70.0;
const RIGHT: f64 = WIDTH - 30.0;
const TOP: f64 = 20.0;
const BOTTOM: f64 = HEIGHT - 60.0;
const RUN_SECONDS_PER_TICK: f64 = 0.5;

/// One compiler at one level. Times are in seconds.
pub struct Point {
    pub label: String,
    pub is_peer: bool,
    pub compiling: f64,
    pub running: f64,
}

/// Compile time spans orders of magnitude, so its axis is logarithmic.
pub fn draw(points: &[Point]) -> String {
    let powers = points.iter().map(|point| point.compiling.log10());
    let lowest = powers.clone().fold(f64::INFINITY, f64::min).floor() as i32;
    let highest = powers.fold(f64::NEG_INFINITY, f64::max).floor() as i32 + 1;
    let ticks = (points.iter().map(|point| point.running).fold(0.0, f64::max) / RUN_SECONDS_PER_TICK + 1.2) as i32;
    let x = |seconds: f64| LEFT + (RIGHT - LEFT) * (seconds.log10() - f64::from(lowest)) / f64::from(highest - lowest);
    let y = |seconds: f64| BOTTOM - (BOTTOM - TOP) * seconds / (f64::from(ticks) * RUN_SECONDS_PER_TICK);

    let mut shapes = vec![format!(r#"<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>"#)];
    for seconds in (lowest..=highest).map(|power| 10f64.powi(power)) {
        shapes.push(line(&[(x(seconds), TOP), (x(seconds), BOTTOM)], "#ddd"));
        shapes.push(text(x(seconds), BOTTOM + 20.0, "#555", seconds));
    }
    for seconds in (0..=ticks).map(|tick| f64::from(tick) * RUN_SECONDS_PER_TICK) {
        shapes.push(line(&[(LEFT, y(seconds)), (RIGHT, y(seconds))], "#ddd"));
        shapes.push(text(LEFT - 20.0, y(seconds) + 5.0, "#555", format!("{seconds:.1}")));
    }
    shapes.push(text((LEFT + RIGHT) / 2.0, HEIGHT - 14.0, "#222", "Compile time, CPU seconds (logarithmic)"));
    let side = text(-(TOP + BOTTOM) / 2.0, 22.0, "#222", "Run time, CPU seconds");
    shapes.push(format!(r#"<g transform="rotate(-90)">{side}</g>"#));
    for (is_peer, colour) in [(false, "#0b62c4"), (true, "#b3540a")] {
        let family: Vec<&Point> = points.iter().filter(|point| point.is_peer == is_peer).collect();
        let places: Vec<(f64, f64)> = family.iter().map(|point| (x(point.compiling), y(point.running))).collect();
        shapes.push(line(&places, colour));
        // Neighbouring levels lie close together, so their labels take turns below and above.
        for ((point, (x, y)), offset) in family.iter().zip(places).zip([(0.0, 24.0), (40.0, -12.0), (0.0, -12.0)]) {
            shapes.push(format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="5" fill="{colour}"/>"#));
            shapes.push(text(x + offset.0, y + offset.1, colour, &point.label));
        }
    }
    let style = r#"font-family="sans-serif" font-size="14" text-anchor="middle""#;
    let size = format!(r#"width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}""#);
    format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {size} {style}>\n{}\n</svg>\n", shapes.join("\n"))
}

fn line(places: &[(f64, f64)], colour: &str) -> String {
    let places: Vec<String> = places.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    format!(r#"<polyline points="{}" fill="none" stroke="{colour}"/>"#, places.join(" "))
}

fn text(x: f64, y: f64, colour: &str, words: impl std::fmt::Display) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" fill="{colour}">{words}</text>"#)
}
