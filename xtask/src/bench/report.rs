//! The Markdown table of results.

use autograd::Result;

use super::Ratios;

const ABSENT: &str = "not run";

/// A table whose head has been printed. Gradine has the first column, and less is better.
pub struct Report {
    columns: usize,
}

impl Report {
    pub fn start(caption: &str, titles: &[&str]) -> Self {
        println!("{caption}\n");
        println!("| workload | {} | ratio |", titles.join(" | "));
        println!("|---|{}", "--:|".repeat(titles.len() + 1));
        Self { columns: titles.len() }
    }

    /// Prints each row as soon as it is measured, and then the mean of the ratios.
    pub fn fill(
        self,
        workloads: &[String],
        mut measure: impl FnMut(&str) -> Result<Vec<Option<f64>>>,
    ) -> Result<Ratios> {
        let mut ratios = Vec::new();
        for workload in workloads {
            let figures = measure(workload)?;
            println!("{}", row(workload, &figures));
            ratios.extend(ratio(&figures).map(|ratio| (workload.clone(), ratio)));
        }
        if ratios.len() > 1 {
            let blanks = " |".repeat(self.columns);
            let mean = geometric_mean(ratios.iter().map(|&(_, ratio)| ratio));
            println!("| geometric mean of {} |{blanks} {mean:.2}× |", ratios.len());
        }
        Ok(ratios)
    }
}

/// The least of the figures that exist.
pub fn least(figures: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    figures.into_iter().flatten().reduce(f64::min)
}

fn best_peer(figures: &[Option<f64>]) -> Option<f64> {
    least(figures[1..].iter().copied())
}

/// A step too small to lift the resident memory has no ratio.
fn ratio(figures: &[Option<f64>]) -> Option<f64> {
    Some(best_peer(figures)? / figures[0]?).filter(|ratio| ratio.is_normal())
}

/// Adds logarithms, since the product of thousands of ratios overflows.
pub fn geometric_mean(ratios: impl IntoIterator<Item = f64>) -> f64 {
    let logarithms: Vec<_> = ratios.into_iter().map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

fn row(workload: &str, figures: &[Option<f64>]) -> String {
    let cells = figures.iter().enumerate().map(|(column, &figure)| match figure {
        Some(value) if column > 0 && figure == best_peer(figures) => format!("**{}**", rounded(value)),
        Some(value) => rounded(value),
        None => ABSENT.into(),
    });
    let ratio = ratio(figures).map_or(String::new(), |ratio| format!("{ratio:.2}×"));
    format!("| `{workload}` | {} | {ratio} |", cells.collect::<Vec<_>>().join(" | "))
}

/// Three significant digits from 1 up, and never fewer than the whole part.
pub fn rounded(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ratio_is_to_the_best_peer_that_ran() {
        assert_eq!(
            row("tiny", &[Some(8.0), Some(317.2), None, Some(30.0)]),
            "| `tiny` | 8.00 | 317 | not run | **30.0** | 3.75× |"
        );
        assert_eq!(row("wide", &[Some(200.0), Some(100.0)]), "| `wide` | 200 | **100** | 0.50× |");
    }

    #[test]
    fn a_ratio_needs_both_sides() {
        assert_eq!(ratio(&[None, Some(1.0)]), None);
        assert_eq!(ratio(&[Some(1.0), None]), None);
        assert_eq!(ratio(&[Some(1.0)]), None);
    }

    #[test]
    fn a_win_and_an_equal_loss_cancel_in_the_mean() {
        assert!((geometric_mean([4.0, 0.25, 8.0]) - 2.0).abs() < 1e-12);
        assert!((geometric_mean([3.0; 10_000]) - 3.0).abs() < 1e-9);
    }
}
