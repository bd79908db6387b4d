//! Resuming from any file ends, in a history or in an error.

#![no_main]

use std::path::Path;

use data::{DataLoader, TensorDataset};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use nn::prelude::*;
use optim::{AdamW, CosineAnnealingLr, LinearLr, Schedule};
use train::{EarlyStopping, Every, Metric, Trainer};

fuzz_target!(|file: &[u8]| resume(fuzz::file_of(file).path()).unwrap());

fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    fuzz::safetensors::mutate(buffer, size, max_size, seed)
});

/// The run that wrote the seed, `crates/train/tests/fixtures/checkpoint_v1.safetensors`.
fn resume(path: &Path) -> Result<()> {
    manual_seed(0);
    let rows = |count| TensorDataset::new(Tensor::randn([count, 3]), Tensor::randn([count, 1]));
    let model = fuzz::model()?;
    let mut trainer = Trainer::builder(&model, AdamW::new(model.parameters(), 0.05)?, loss::mse)
        .metric(Metric::rmse())
        .validation(rows(4)?, 4)
        .schedule(Every::Steps(1), LinearLr::new(0.1, 1.0, 4)?.then(4, CosineAnnealingLr::new(50, 1e-3)?))
        .early_stopping(EarlyStopping::new(3))
        .accumulate(2)
        .checkpoint(Every::Epochs(1000), path)
        .silent(true)
        .build()?;
    if let Some(history) = fuzz::accepted(trainer.resume(&mut DataLoader::shuffled(rows(38)?, 8)?, 2)) {
        assert!(history.epochs() >= 2);
    }
    Ok(())
}
