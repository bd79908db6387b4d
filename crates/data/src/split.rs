//! Dividing rows into a training side and a held-out side.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tensor_core::{Generator, Result, ensure};

/// Row indices divided in two. Each side is in random order, and neither is empty.
///
/// ```
/// use data::Split;
///
/// let labels = ["cat", "cat", "cat", "cat", "dog", "dog"];
/// let split = Split::stratified(&labels, 0.5, 0)?;
/// assert_eq!(split.test.iter().filter(|&&row| labels[row] == "dog").count(), 1);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The rows to fit on.
    pub train: Vec<usize>,
    /// The rows held out.
    pub test: Vec<usize>,
}

impl Split {
    /// Holds out `test_fraction` of `rows` rows, to the nearest row and at least one.
    pub fn random(rows: usize, test_fraction: f64, seed: u64) -> Result<Self> {
        let held_out = test_rows(rows, test_fraction)?;
        let mut train: Vec<usize> = (0..rows).collect();
        Generator::new(seed).shuffle(&mut train);
        let test = train.split_off(rows - held_out);
        Ok(Self { train, test })
    }

    /// Holds out the same share of each class, to within a row, given the label of every row.
    /// Every class keeps at least one training row.
    pub fn stratified<L: Ord>(labels: &[L], test_fraction: f64, seed: u64) -> Result<Self> {
        let held_out = test_rows(labels.len(), test_fraction)?;
        let mut classes = BTreeMap::<&L, Vec<usize>>::new();
        for (row, label) in labels.iter().enumerate() {
            classes.entry(label).or_default().push(row);
        }
        let mut generator = Generator::new(seed);
        let mut classes: Vec<Vec<usize>> = classes.into_values().collect();

        // Shares are rounded down, and the rows left over go to the largest remainders.
        let share = |class: &[usize]| class.len() as u128 * held_out as u128;
        let total = labels.len() as u128;
        generator.shuffle(&mut classes);
        classes.sort_by_key(|class| Reverse(share(class) % total));
        let rounded_down = |class: &Vec<usize>| (share(class) / total) as usize;
        let mut left_over = held_out - classes.iter().map(rounded_down).sum::<usize>();

        let mut split = Self { train: Vec::new(), test: Vec::new() };
        for mut class in classes {
            let mut count = rounded_down(&class);
            if left_over > 0 && count + 1 < class.len() {
                count += 1;
                left_over -= 1;
            }
            generator.shuffle(&mut class);
            split.test.extend(&class[..count]);
            split.train.extend(&class[count..]);
        }
        ensure!(!split.test.is_empty(), InvalidParameter, "Split: no class has more than one row");
        generator.shuffle(&mut split.train);
        generator.shuffle(&mut split.test);
        Ok(split)
    }
}

fn test_rows(rows: usize, test_fraction: f64) -> Result<usize> {
    ensure!(
        test_fraction > 0.0 && test_fraction < 1.0,
        InvalidParameter,
        "Split: the test fraction must be between 0 and 1, got {test_fraction}"
    );
    ensure!(rows >= 2, InvalidParameter, "Split: expected at least 2 rows, got {rows}");
    Ok(((rows as f64 * test_fraction).round() as usize).clamp(1, rows - 1))
}
