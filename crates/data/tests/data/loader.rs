use data::{DataLoader, Dataset, ErrorKind, Result, Subset, TensorDataset};
use tensor_core::{StateDict, Tensor, manual_seed};

use crate::assert_fails;

fn numbers(count: usize) -> Tensor<i64> {
    Tensor::from_vec((0..count as i64).collect(), [count]).unwrap()
}

fn shuffling(count: usize, seed: u64) -> DataLoader<Tensor<i64>> {
    DataLoader::builder(numbers(count), 4).shuffle(true).seed(seed).build().unwrap()
}

fn epoch(loader: &mut DataLoader<Tensor<i64>>) -> Vec<Vec<i64>> {
    loader.iter().map(|batch| batch.unwrap().to_vec()).collect()
}

#[test]
fn the_last_batch_is_short_or_dropped() -> Result<()> {
    let mut loader = DataLoader::new(numbers(5), 2)?;
    assert_eq!(epoch(&mut loader), [vec![0, 1], vec![2, 3], vec![4]]);
    assert_eq!(loader.num_batches(), 3);

    let mut loader = DataLoader::builder(numbers(5), 2).drop_last(true).build()?;
    assert_eq!(epoch(&mut loader), [[0, 1], [2, 3]]);
    assert_eq!(loader.num_batches(), 2);
    assert_eq!(epoch(&mut DataLoader::new(numbers(2), usize::MAX)?), [[0, 1]]);
    Ok(())
}

#[test]
fn each_epoch_has_a_new_repeatable_order_of_every_row() {
    let (mut loader, mut twin) = (shuffling(30, 1), shuffling(30, 1));
    let (first, second) = (epoch(&mut loader), epoch(&mut loader));
    assert_ne!(first, second);
    assert_ne!(first, epoch(&mut shuffling(30, 2)));
    assert_eq!((&first, &second), (&epoch(&mut twin), &epoch(&mut twin)));

    let mut rows = second.concat();
    rows.sort_unstable();
    assert_eq!(rows, numbers(30).to_vec());
}

#[test]
fn the_default_seed_follows_the_threads_generator() {
    let first_epoch = |seed| {
        manual_seed(seed);
        epoch(&mut DataLoader::shuffled(numbers(30), 4).unwrap())
    };
    assert_eq!(first_epoch(0), first_epoch(0));
    assert_ne!(first_epoch(0), first_epoch(1));
}

#[test]
fn an_epoch_left_early_is_not_taken_up_again() {
    let (mut loader, mut twin) = (shuffling(10, 0), shuffling(10, 0));
    assert!(loader.iter().next().is_some());
    twin.set_epoch(1);
    assert_eq!(epoch(&mut loader), epoch(&mut twin));
}

#[test]
fn a_loader_resumes_after_any_batch() -> Result<()> {
    let mut unbroken = shuffling(10, 7);
    let epochs = [epoch(&mut unbroken), epoch(&mut unbroken), epoch(&mut unbroken)];
    for served in 0..=3 {
        let mut stopped = shuffling(10, 7);
        epoch(&mut stopped);
        assert_eq!(stopped.iter().take(served).count(), served);

        let mut resumed = shuffling(10, 99);
        resumed.load_state_dict(&StateDict::from_bytes(&stopped.state_dict().to_bytes()?)?)?;
        assert_eq!(epoch(&mut resumed), epochs[1][served..]);
        assert_eq!(epoch(&mut resumed), epochs[2]);
    }
    Ok(())
}

#[test]
fn the_state_of_a_different_loader_is_refused() {
    let mut loader = shuffling(10, 0);
    let result = loader.load_state_dict(&shuffling(11, 5).state_dict());
    assert_fails(result, ErrorKind::InvalidParameter, &["samples=11", "samples=10"]);

    let mut past_the_end = shuffling(10, 5).state_dict();
    past_the_end.set_value("position", 11);
    assert_fails(loader.load_state_dict(&past_the_end), ErrorKind::Format, &["position 11"]);
    assert_eq!(epoch(&mut loader), epoch(&mut shuffling(10, 0)));
}

#[test]
fn inputs_and_targets_stay_paired() -> Result<()> {
    let dataset = TensorDataset::new((numbers(9), numbers(9).cast::<f32>()), numbers(9))?;
    let subset = Subset::new(&dataset, &[8, 1, 5])?;
    assert_eq!(subset.batch(&[2, 0])?.1.to_vec(), [5, 8]);
    assert_eq!(dataset.select(&[8, 1])?.targets().to_vec(), [8, 1]);
    for batch in DataLoader::shuffled(&dataset, 4)?.iter() {
        let ((first, second), target) = batch?;
        assert_eq!((&first, &second.cast()), (&target, &target));
    }
    Ok(())
}

#[test]
fn bad_sizes_are_errors() {
    assert_fails(TensorDataset::new(numbers(3), numbers(4)), ErrorKind::Shape, &["[3, 4]"]);
    assert_fails(numbers(3).batch(&[3]), ErrorKind::Index, &["row 3"]);
    assert_fails(Subset::new(numbers(3), &[3]), ErrorKind::Index, &["row 3"]);
    for loader in [
        DataLoader::new(numbers(3), 0),
        DataLoader::new(numbers(0), 1),
        DataLoader::builder(numbers(3), 4).drop_last(true).build(),
    ] {
        assert_fails(loader, ErrorKind::InvalidParameter, &["DataLoader"]);
    }
}
