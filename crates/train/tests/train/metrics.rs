use data::TensorDataset;
use nn::prelude::*;
use optim::Sgd;
use train::{ConfusionMatrix, FromBatch, Metric, Scores, Trainer};

use crate::assert_fails;

/// Evaluates outputs as they are given, in batches of two.
fn score<Y: FromBatch>(outputs: Tensor, targets: Y::Batch, metric: Metric<Y>) -> Result<Scores> {
    let model: Linear = Linear::new(1, 1)?;
    let (identity, mean_output) =
        (|x: &Variable| Ok(x.clone()), |output: &Variable, _: &Y| Ok(output.mean()));
    let builder = Trainer::with_forward(&model, identity, Sgd::new(model.parameters(), 0.0)?, mean_output);
    builder.metric(metric).build()?.evaluate(&TensorDataset::new(outputs, targets)?, 2)
}

fn column(values: &[f32]) -> Tensor {
    Tensor::from_slice(values, [values.len(), 1]).unwrap()
}

fn labels(labels: &[i64]) -> Tensor<i64> {
    Tensor::from_slice(labels, [labels.len()]).unwrap()
}

/// Scores of three classes that favour the given ones.
fn favouring(classes: &[i64]) -> Tensor {
    labels(classes).one_hot(3).unwrap()
}

#[test]
fn a_short_last_batch_counts_by_its_rows() -> Result<()> {
    let (outputs, zeros) = (column(&[1.0, -1.0, 5.0]), column(&[0.0; 3]));
    assert_eq!(score(outputs.clone(), zeros.clone(), Metric::rmse())?["rmse"], 3.0);
    let scores = score(outputs.clone(), zeros, Metric::mae())?;
    assert_eq!((scores["loss"], scores["mae"]), (5.0 / 3.0, 7.0 / 3.0));
    assert_eq!(score(outputs, column(&[1.0, 0.0, 0.0]), Metric::binary_accuracy())?["accuracy"], 2.0 / 3.0);
    Ok(())
}

#[test]
fn accuracy_passes_over_ignored_labels() -> Result<()> {
    let scores = score(favouring(&[0, 1, 2, 2, 1]), labels(&[0, -100, 2, 1, 1]), Metric::accuracy())?;
    assert_eq!(scores["accuracy"], 0.75);
    assert_eq!(scores.to_string(), "loss 0.3333  accuracy 0.7500");
    Ok(())
}

#[test]
fn targets_that_do_not_fit_are_refused() {
    let flat = score(column(&[1.0, 2.0]), Tensor::zeros([2]), Metric::rmse());
    assert_fails(
        flat,
        ErrorKind::Shape,
        "evaluate: rmse: expected outputs of the target's shape [2], got [2, 1]",
    );
    let one_logit = score(column(&[1.0, 2.0]), labels(&[0, 1]), Metric::accuracy());
    assert_fails(one_logit, ErrorKind::Shape, "at least two classes");
    let unknown = ConfusionMatrix::new(&favouring(&[0]), &labels(&[3]));
    assert_fails(unknown, ErrorKind::Index, "label 3 is out of range for 3 classes");
}

#[test]
fn a_confusion_matrix_has_a_row_for_each_actual_class() -> Result<()> {
    let matrix = ConfusionMatrix::new(&favouring(&[0, 1, 1, 1, 0]), &labels(&[0, 0, 1, 1, 2]))?;
    assert_eq!(matrix.accuracy(), 0.6);
    assert_eq!(matrix.recall(), [0.5, 1.0, 0.0]);
    assert_eq!(matrix.precision()[..2], [0.5, 2.0 / 3.0]);
    assert!(matrix.precision()[2].is_nan());
    let lines = [
        r"actual \ predicted  cat  dog  élan",
        r"               cat    1    1     0",
        r"               dog    0    2     0",
        r"              élan    1    0     0",
    ];
    assert_eq!(matrix.with_names(&["cat", "dog", "élan"])?.to_string(), lines.join("\n"));
    Ok(())
}
