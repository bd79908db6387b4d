//! Files as the first release wrote them. They must go on loading, and must never be remade.

use std::path::{Path, PathBuf};

use data::{Preprocessor, Table};
use nn::prelude::*;
use train::{Every, Flow};

use crate::restless_model;
use crate::resume::Recipe;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// The file holds its preprocessing too. `model_v1.py` wrote the table, with PyTorch's predictions.
#[test]
fn a_model_predicts_what_pytorch_does_from_its_file() -> Result<()> {
    let (path, model) = (fixture("model_v1.safetensors"), restless_model()?);
    model.load(&path)?;
    model.eval();
    let preprocessor =
        Preprocessor::from_state_dict(&StateDict::load(&path)?.nested("gradine.preprocessor"))?;

    let table = Table::read_csv(fixture("model_v1.csv"))?;
    let outputs = model.forward(&preprocessor.features(&table)?.into())?.value();
    let prices = Tensor::from_vec(preprocessor.decode_values(&outputs)?, [table.num_rows(), 1])?;
    assert!(prices.allclose(&table.to_tensor(&["price"])?, 1e-5, 0.0)?, "{prices}");
    Ok(())
}

/// It was fitted to the kinds of four homes with an id, areas of 40, 60, 60 and 40, and two views.
#[test]
fn preprocessing_for_a_classifier_loads() -> Result<()> {
    let loaded = Preprocessor::load(fixture("preprocessing_v1.safetensors"))?;
    assert_eq!(loaded.feature_names(), ["area", "view=road", "view=sea"]);
    assert_eq!(loaded.skipped_columns()[0].0, "id");

    let table = Table::from_csv("area,view,kind\n70,SEA,house\n,park,flat\n45,,flat\n")?;
    assert_eq!(loaded.features::<f64>(&table)?.to_vec(), [2.0, 0.0, 1.0, 0.0, 0.0, 0.0, -0.5, 0.0, 0.0]);
    assert_eq!(loaded.class_targets(&table)?.to_vec(), [1, 0, 0]);
    Ok(())
}

/// The checkpoint is a [`Recipe`] that was stopped after four steps, in its second epoch.
#[test]
fn a_checkpoint_goes_on_with_its_fifth_step() -> Result<()> {
    let (folder, recipe) = (tempfile::tempdir()?, Recipe::new(9)?);
    let path = folder.path().join("run");
    std::fs::copy(fixture("checkpoint_v1.safetensors"), &path)?;
    let before = StateDict::load(&path)?;
    let builder = recipe.builder(&path)?.callback(Every::Steps(1), |_| Ok(Flow::Stop));
    builder.build()?.resume(&mut recipe.loader()?, 3)?;
    let after = StateDict::load(&path)?;

    for (key, expected) in [("step", 5), ("scheduler.step", 5), ("loader.epoch", 1), ("loader.position", 32)]
    {
        assert_eq!(after.nested("gradine").value::<u64>(key)?, expected, "{key}");
    }
    assert_eq!(after.tensor::<f64>("gradine.history")?, before.tensor("gradine.history")?);

    // AdamW's formulas link the two files, whatever the gradient was.
    let [(weight, mean, square), (new_weight, new_mean, new_square)] = [before, after].map(|file| {
        let get = |name| file.tensor::<f32>(name).unwrap();
        (get("0.weight"), get("gradine.optimizer.0.exp_avg"), get("gradine.optimizer.0.exp_avg_sq"))
    });
    let gradient = (&new_mean - mean * 0.9) / 0.1;
    assert!(new_square.allclose(&(square * 0.999 + gradient.square() * 0.001), 1e-4, 0.0)?);
    let direction =
        new_mean / (1.0 - 0.9f64.powi(5)) / ((new_square / (1.0 - 0.999f64.powi(5))).sqrt() + 1e-8);
    assert!(new_weight.allclose(&(weight * (1.0 - 0.05 * 0.01) - direction * 0.05), 0.0, 1e-5)?);

    assert_eq!(recipe.outcome(&path, 3)?.0.epochs(), 3);
    Ok(())
}
