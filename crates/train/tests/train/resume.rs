use std::path::Path;

use data::{DataLoader, TensorDataset};
use nn::prelude::*;
use optim::{AdamW, CosineAnnealingLr, LinearLr, Schedule};
use tensor_core::StateDict;
use train::{EarlyStopping, Every, Flow, History, Metric, Trainer, TrainerBuilder};

use crate::{assert_fails, regression, restless_model};

type Builder<'a> = TrainerBuilder<'a, Variable, Variable>;

/// A run of three steps an epoch that has every kind of state.
pub struct Recipe {
    pub model: Sequential,
    train: TensorDataset,
    validation: TensorDataset,
}

impl Recipe {
    /// `seed` draws the weights, the shuffles and the masks. A checkpoint must override them all.
    pub fn new(seed: u64) -> Result<Self> {
        manual_seed(100);
        let (train, validation) = (regression(38), regression(10));
        manual_seed(seed);
        Ok(Self { model: restless_model()?, train, validation })
    }

    pub fn builder(&self, path: &Path) -> Result<Builder<'_>> {
        Ok(Trainer::builder(&self.model, AdamW::new(self.model.parameters(), 0.05)?, loss::mse)
            .metric(Metric::rmse())
            .validation(&self.validation, 4)
            .schedule(Every::Steps(1), LinearLr::new(0.1, 1.0, 4)?.then(4, CosineAnnealingLr::new(50, 1e-3)?))
            .early_stopping(EarlyStopping::new(usize::MAX))
            .accumulate(2)
            .checkpoint(Every::Epochs(1000), path)
            .silent(true))
    }

    pub fn loader(&self) -> Result<DataLoader<&TensorDataset>> {
        DataLoader::shuffled(&self.train, 8)
    }

    /// Resumes, and gives all that the run leaves behind: the history, the model and the checkpoint.
    pub fn outcome(&self, path: &Path, epochs: usize) -> Result<(History, Vec<u8>, Vec<u8>)> {
        let history = self.builder(path)?.build()?.resume(&mut self.loader()?, epochs)?;
        Ok((history, self.model.to_bytes()?, std::fs::read(path)?))
    }

    fn stop_after(&self, every: Every, path: &Path) -> Result<History> {
        self.builder(path)?.callback(every, |_| Ok(Flow::Stop)).build()?.fit(&mut self.loader()?, 4)
    }
}

#[test]
fn a_run_stopped_anywhere_ends_as_if_it_never_was() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let unbroken = Recipe::new(0)?.outcome(&folder.path().join("new/folder/unbroken"), 4)?;
    assert_eq!(unbroken.0.epochs(), 4);
    for stop in (1..=7).map(Every::Steps).chain([Every::Epochs(1), Every::Epochs(4)]) {
        let path = folder.path().join(format!("{stop:?}"));
        Recipe::new(0)?.stop_after(stop, &path)?;
        assert!(Recipe::new(9)?.outcome(&path, 4)? == unbroken, "{stop:?}");
    }
    Ok(())
}

/// Convolutions keep their weights, and so the optimizer's state, in another memory order than a file's.
#[test]
fn a_convolutional_run_resumes_bit_for_bit() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let run = |name: &str, seed, stop| -> Result<_> {
        manual_seed(100);
        let dataset = TensorDataset::new(Tensor::randn([20, 3, 8, 8]), Tensor::randint(0, 4, [20])?)?;
        manual_seed(seed);
        let model: Sequential = Sequential::new()
            .add_layer(Conv2d::builder(3, 18, 3).padding(1).build()?)
            .add_layer(BatchNorm2d::new(18)?)
            .add_layer(MaxPool2d::new(2)?)
            .add_layer(ConvTranspose2d::builder(18, 6, [2, 3]).stride(2).groups(2).build()?)
            .add_layer(Lambda::new(|x| x.flatten(2, 3)))
            .add_layer(Conv1d::new(6, 4, 5)?)
            .add_layer(AdaptiveAvgPool1d::new(1)?)
            .add_layer(Flatten);
        let path = folder.path().join(name);
        let history = Trainer::builder(&model, AdamW::new(model.parameters(), 0.01)?, loss::cross_entropy)
            .clip_grad_norm(0.1)
            .checkpoint(Every::Epochs(1), &path)
            .callback(Every::Steps(stop), |_| Ok(Flow::Stop))
            .silent(true)
            .build()?
            .resume(&mut DataLoader::shuffled(dataset, 8)?, 3)?;
        Ok((history, model.to_bytes()?, std::fs::read(path)?))
    };
    assert_eq!(run("broken", 0, 4)?.0.epochs(), 1);
    assert!(run("broken", 1, usize::MAX)? == run("unbroken", 0, usize::MAX)?);
    Ok(())
}

#[test]
fn a_run_that_stopped_early_stays_stopped() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let run = |seed| -> Result<_> {
        let recipe = Recipe::new(seed)?;
        let builder = recipe.builder(&folder.path().join("run"))?.early_stopping(EarlyStopping::new(2));
        Ok((builder.build()?.resume(&mut recipe.loader()?, 500)?, recipe.model.to_bytes()?))
    };
    let first = run(0)?;
    assert!(first.0.epochs() < 500 && run(1)? == first);
    Ok(())
}

#[test]
fn fit_does_not_overwrite_the_checkpoint_of_another_run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (path, recipe) = (folder.path().join("run"), Recipe::new(0)?);
    let mut trainer = recipe.builder(&path)?.build()?;
    trainer.fit(&mut recipe.loader()?, 1)?;
    trainer.fit(&mut recipe.loader()?, 1)?;
    let saved = std::fs::read(&path)?;
    assert_fails(recipe.stop_after(Every::Steps(1), &path), ErrorKind::Io, "call resume to go on from it");
    assert_eq!(std::fs::read(&path)?, saved);
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn a_checkpoint_that_cannot_be_written_fails_before_the_first_step() -> Result<()> {
    let recipe = Recipe::new(0)?;
    let before = recipe.model.to_bytes()?;
    // Not even root can make a file there.
    assert_fails(recipe.stop_after(Every::Steps(1), Path::new("/proc/run")), ErrorKind::Io, "/proc/run");
    assert_eq!(recipe.model.to_bytes()?, before);
    Ok(())
}

#[test]
fn a_checkpoint_that_does_not_fit_changes_nothing() -> Result<()> {
    type Spoil = fn(&mut StateDict);
    let folder = tempfile::tempdir()?;
    let (good, bad) = (folder.path().join("good"), folder.path().join("bad"));
    Recipe::new(0)?.stop_after(Every::Steps(4), &good)?;
    let faults: [(Spoil, _); 7] = [
        (|file| *file = restless_model().unwrap().state_dict(), "no training checkpoint"),
        (|file| file.set_value("gradine.format_version", 2), "saved in format 2"),
        (|file| file.set_value("gradine.settings", "accumulate=3"), "but this trainer has"),
        (|file| file.set_value("gradine.best_epoch", 7), "history does not fit"),
        (|file| drop(file.remove("gradine.best.0.bias")), "the best epoch"),
        (|file| file.set_value("gradine.loader.position", 99), "past the epoch's end"),
        (|file| file.insert("gradine.generator", Tensor::<u8>::zeros([3])), "random generator"),
    ];
    let untouched = Recipe::new(1)?.outcome(&folder.path().join("untouched"), 2)?;
    for (spoil, cause) in faults {
        let mut file = StateDict::load(&good)?;
        spoil(&mut file);
        file.save(&bad)?;
        let recipe = Recipe::new(1)?;
        let (mut trainer, mut loader) = (recipe.builder(&bad)?.build()?, recipe.loader()?);
        let error = trainer.resume(&mut loader, 2).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(std::fs::read(&bad)?, file.to_bytes()?);

        std::fs::remove_file(&bad)?;
        assert_eq!(trainer.fit(&mut loader, 2)?, untouched.0, "{cause}");
    }
    Ok(())
}
