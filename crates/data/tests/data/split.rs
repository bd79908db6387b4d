use data::{ErrorKind, Result, Split};
use proptest::prelude::*;

use crate::{assert_fails, seeded};

fn all_rows(split: &Split) -> Vec<usize> {
    let mut rows = [split.train.as_slice(), &split.test].concat();
    rows.sort_unstable();
    rows
}

#[test]
fn a_random_split_is_a_repeatable_partition() -> Result<()> {
    let split = Split::random(100, 0.2, 0)?;
    assert_eq!(split.test.len(), 20);
    assert_eq!(all_rows(&split), (0..100).collect::<Vec<_>>());
    assert_eq!(split, Split::random(100, 0.2, 0)?);
    assert_ne!(split, Split::random(100, 0.2, 1)?);
    Ok(())
}

#[test]
fn a_split_needs_two_sides() {
    for (rows, fraction) in [(1, 0.5), (10, 0.0), (10, 1.0), (10, f64::NAN)] {
        assert_fails(Split::random(rows, fraction, 0), ErrorKind::InvalidParameter, &["Split"]);
    }
    assert_fails(Split::stratified(&[1, 2, 3], 0.5, 0), ErrorKind::InvalidParameter, &["class"]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn each_class_gives_its_share_and_keeps_a_training_row(
        labels in prop::collection::vec(0..5u8, 6..80),
        fraction in 0.05..0.95,
    ) {
        let split = Split::stratified(&labels, fraction, 3)?;
        prop_assert_eq!(all_rows(&split), (0..labels.len()).collect::<Vec<_>>());
        for label in &labels {
            let count = |rows: &[usize]| rows.iter().filter(|&&row| labels[row] == *label).count();
            let (train, test) = (count(&split.train), count(&split.test));
            prop_assert!(train >= 1);
            prop_assert!((test as f64 - fraction * (train + test) as f64).abs() < 1.5);
        }
    }
}
