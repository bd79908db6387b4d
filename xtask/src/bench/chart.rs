//! The ratios of a run as a bar chart.

use std::path::Path;

use autograd::{Error, ErrorKind, Result};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use tensor_core::ensure;

// In pixels.
const ROW: i32 = 26;
const GAP: i32 = 6;
const LETTER: i32 = 8;
const LONGEST_BAR: i32 = 420;

const WIN: RGBColor = RGBColor(0, 114, 178);
const LOSS: RGBColor = RGBColor(213, 94, 0);

pub fn draw(ratios: &[(String, f64)], path: &Path) -> Result<()> {
    ensure!(!ratios.is_empty(), InvalidParameter, "there is no ratio to draw in {}", path.display());
    draw_bars(ratios, path).map_err(|error| Error::new(ErrorKind::Io, format!("{}: {error}", path.display())))
}

fn draw_bars(ratios: &[(String, f64)], path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let longest_label = ratios.iter().map(|(label, _)| label.len()).max().unwrap_or_default();
    let largest = ratios.iter().map(|&(_, ratio)| ratio).fold(1.0, f64::max);
    let left = LETTER * (longest_label as i32 + 2);
    let bottom = ROW * ratios.len() as i32 + GAP;
    let x = |ratio: f64| left + (ratio / largest * f64::from(LONGEST_BAR)) as i32;
    let text = |side| TextStyle::from(("sans-serif", 16)).pos(Pos::new(side, VPos::Center));

    let size = ((left + LONGEST_BAR + 8 * LETTER) as u32, (bottom + ROW) as u32);
    let area = SVGBackend::new(path, size).into_drawing_area();
    area.fill(&WHITE)?;
    for (row, (label, ratio)) in (0..).zip(ratios) {
        let (top, end) = (ROW * row + GAP, x(*ratio));
        let middle = top + (ROW - GAP) / 2;
        let colour = if *ratio < 1.0 { LOSS } else { WIN };
        area.draw(&Rectangle::new([(left, top), (end, top + ROW - GAP)], colour.filled()))?;
        area.draw_text(label, &text(HPos::Right), (left - GAP, middle))?;
        area.draw_text(&format!("{ratio:.2}×"), &text(HPos::Left), (end.max(x(1.0)) + GAP, middle))?;
    }
    area.draw(&PathElement::new([(x(1.0), 0), (x(1.0), bottom)], BLACK))?;
    area.draw_text("1×: a tie", &text(HPos::Center), (x(1.0), bottom + ROW / 2))?;
    Ok(area.present()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bar_has_its_label_as_text_and_its_ratio() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("chart.svg");
        draw(&[("tiny".into(), 3.0), ("<b>".into(), 0.5)], &path)?;
        let svg = std::fs::read_to_string(path)?;
        assert!(["tiny", "3.00×", "&lt;b&gt;", "0.50×"].iter().all(|text| svg.contains(text)), "{svg}");
        Ok(())
    }
}
