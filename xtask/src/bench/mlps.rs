//! MLPs of sizes that nobody has tuned for, named as `benches/src/method.rs` reads them.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;

use tensor_core::Generator;

const BATCH: RangeInclusive<f64> = 1.0..=1000.0;
const WIDTH: RangeInclusive<f64> = 3.0..=2000.0;

/// The names of `count` MLPs with one to three hidden layers, each in both precisions.
pub fn draw(seed: u64, count: usize) -> Vec<String> {
    let mut random = Generator::new(seed);
    let mut names = Vec::new();
    for _ in 0..count {
        let layers = 3 + random.next_u64() % 3;
        let mut size = |range| log_uniform(range, &mut random).round().to_string();
        let batch = size(BATCH);
        let widths = (0..layers).map(|_| size(WIDTH)).collect::<Vec<_>>().join("-");
        names.extend(["f32", "f64"].map(|dtype| format!("mlp:{batch}:{widths}:{dtype}")));
    }
    names
}

pub fn is_name(name: &str) -> bool {
    let ["mlp", batch, widths, "f32" | "f64"] = name.split(':').collect::<Vec<_>>()[..] else { return false };
    widths.contains('-') && widths.split('-').chain([batch]).all(|size| size.parse::<NonZeroUsize>().is_ok())
}

/// Each order of magnitude is as likely as the next.
pub fn log_uniform(range: RangeInclusive<f64>, random: &mut Generator) -> f64 {
    range.start() * (range.end() / range.start()).powf(random.uniform())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_fixes_the_draw_and_every_name_is_valid() {
        assert_eq!(draw(1, 10), draw(1, 10));
        assert_ne!(draw(1, 10), draw(2, 10));
        assert!(draw(1, 100).iter().all(|name| is_name(name)));
        assert!(!["mlp:4:8:f32", "mlp:0:8-2:f32", "mlp:4:8-2:f16", "mlp:4:8-:f32"].into_iter().any(is_name));
    }
}
