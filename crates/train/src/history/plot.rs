//! A history as SVG charts.

use plotters::coord::Shift;
use plotters::prelude::*;
use tensor_core::{Error, ErrorKind, Result};

use super::History;

const CHART_SIZE: (u32, u32) = (520, 340);
/// Blue and orange, which colour-blind readers can tell apart.
const COLORS: [RGBColor; 2] = [RGBColor(0, 114, 178), RGBColor(230, 120, 0)];
const FONT: &str = "sans-serif";
/// Values that span more than this ratio get a logarithmic axis.
const WIDE_SPAN: f64 = 30.0;
/// Larger values, like NaN, are left out: the axis's arithmetic would overflow.
const LARGEST_DRAWN: f64 = 1e150;

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

struct Curve {
    name: String,
    /// Epochs and values.
    points: Vec<(f64, f64)>,
}

pub fn draw(history: &History) -> Result<String> {
    let mut svg = String::new();
    draw_charts(history, &mut svg)
        .map_err(|cause| Error::new(ErrorKind::Io, format!("drawing the history: {cause}")))?;
    // XML cannot hold these two, or the control characters that a history refuses.
    Ok(svg.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

fn draw_charts(history: &History, svg: &mut String) -> Drawn {
    let names = history.names();
    let has_own_chart =
        |name: &&String| name.strip_prefix("val_").is_none_or(|rest| names.iter().all(|name| name != rest));
    let titles: Vec<_> = names.iter().filter(has_own_chart).collect();
    let (rows, columns) = (titles.len().div_ceil(2), titles.len().min(2));
    let size = (CHART_SIZE.0 * columns as u32, CHART_SIZE.1 * rows as u32);
    let page = SVGBackend::with_string(svg, size).into_drawing_area();
    page.fill(&WHITE)?;
    for (title, area) in titles.into_iter().zip(page.split_evenly((rows, columns))) {
        let curves = [title.clone(), format!("val_{title}")].into_iter().filter_map(|name| {
            let points = (1..).map(f64::from).zip(history.column(&name)?);
            Some(Curve { name, points: points.filter(|(_, value)| value.abs() < LARGEST_DRAWN).collect() })
        });
        draw_chart(&area, history, &curves.collect::<Vec<_>>())?;
    }
    page.present()
}

fn draw_chart(area: &DrawingArea<SVGBackend, Shift>, history: &History, curves: &[Curve]) -> Drawn {
    let axis = Axis::around(curves.iter().flat_map(|curve| &curve.points).map(|&(_, value)| value));
    let epochs = history.epochs().max(1);
    let mut chart = ChartBuilder::on(area)
        .caption(&curves[0].name, (FONT, 20))
        .margin(14)
        .x_label_area_size(36)
        .y_label_area_size(62)
        .build_cartesian_2d(0.5..epochs as f64 + 0.5, axis.bottom..axis.top)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .label_style((FONT, 15))
        .x_desc("epoch")
        .x_labels(epochs.min(10))
        .x_label_formatter(&|epoch| epoch.to_string())
        .y_labels(8)
        .y_label_formatter(&|&height| axis.label(height))
        .draw()?;

    for (curve, color) in curves.iter().zip(COLORS) {
        let points = curve.points.iter().map(|&(epoch, value)| (epoch, axis.height(value)));
        let style = color.filled().stroke_width(2);
        let marker_size = if epochs <= 20 { 2 } else { 0 };
        chart
            .draw_series(LineSeries::new(points, style).point_size(marker_size))?
            .label(&curve.name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
    }
    if let Some(best) = history.best_epoch() {
        let ends = [(best as f64, axis.bottom), (best as f64, axis.top)];
        chart.draw_series(DashedLineSeries::new(ends, 4, 4, BLACK.mix(0.5).into()))?;
    }
    if curves.len() > 1 {
        // Put the legend in the corner that the curve moves away from.
        let points = &curves[0].points;
        let rises = points.first().zip(points.last()).is_some_and(|(first, last)| last.1 > first.1);
        let corner = if rises { SeriesLabelPosition::LowerRight } else { SeriesLabelPosition::UpperRight };
        let mut legend = chart.configure_series_labels();
        legend.position(corner).label_font((FONT, 15)).background_style(WHITE.mix(0.8)).draw()?;
    }
    Ok(())
}

/// The vertical axis, in heights: the values themselves, or their logarithms.
struct Axis {
    is_logarithmic: bool,
    bottom: f64,
    top: f64,
}

impl Axis {
    fn around(values: impl Iterator<Item = f64> + Clone) -> Self {
        let least = values.clone().reduce(f64::min).unwrap_or(0.0);
        let most = values.reduce(f64::max).unwrap_or(0.0);
        let is_logarithmic = least > 0.0 && most > WIDE_SPAN * least;
        let (low, high) = if is_logarithmic { (least.log10(), most.log10()) } else { (least, most) };
        // The floors give a flat curve some room.
        let margin = (0.05 * (high - low)).max(0.01 * high.abs()).max(1e-12);
        Self { is_logarithmic, bottom: low - margin, top: high + margin }
    }

    fn height(&self, value: f64) -> f64 {
        if self.is_logarithmic { value.log10() } else { value }
    }

    fn label(&self, height: f64) -> String {
        let rounded =
            if self.is_logarithmic { format!("{:.1e}", 10f64.powf(height)) } else { format!("{height:.4e}") };
        let value: f64 = rounded.parse().unwrap_or(height);
        if value == 0.0 || (1e-3..1e6).contains(&value.abs()) {
            value.to_string()
        } else {
            format!("{value:e}")
        }
    }
}
