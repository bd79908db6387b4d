//! Cross-entropy with ignored labels and class weights, which is no mean over rows.

use data::{DataLoader, TensorDataset};
use nn::loss::CrossEntropyLoss;
use nn::prelude::*;
use optim::{Optimizer, Sgd};
use train::{Metric, Trainer, TrainerBuilder};

use crate::assert_fails;

pub type Builder<'a> = TrainerBuilder<'a, Variable<f64>, Tensor<i64>, f64>;

const PAD: i64 = 0;
/// In parts of two, three or four rows, some part is all padding.
const LABELS: [i64; 12] = [PAD, PAD, PAD, PAD, 1, 2, 2, PAD, 2, 1, 1, 1];

/// Checks that three steps, each on all rows in batches of `batch_size`, are those of one whole batch.
pub fn check_steps(batch_size: usize, configure: impl Fn(Builder) -> Builder) -> Result<()> {
    for weight in [None, Some(Tensor::from([1.0, 0.3, 5.0]))] {
        let criterion = CrossEntropyLoss::builder().ignore_index(PAD).weight(weight).build()?;
        manual_seed(7);
        let dataset = TensorDataset::new(Tensor::randn([12, 4]), Tensor::from(LABELS))?;
        let (by_hand, model) = (Linear::<f64>::new(4, 3)?, Linear::new(4, 3)?);
        model.copy_from(&by_hand)?;
        let loss_of = |model: &Linear<f64>, scores: &Variable<f64>, labels: &Tensor<i64>| {
            Ok(criterion.forward(scores, labels)? + loss::l2_penalty(&model.parameters())? * 0.01)
        };

        let whole_loss =
            || loss_of(&by_hand, &by_hand.forward(&dataset.inputs().clone().into())?, dataset.targets());
        let mut sgd = Sgd::new(by_hand.parameters(), 0.5)?;
        let mut losses: Vec<_> = (0..3).map(|_| sgd.step_with(whole_loss)).collect::<Result<_>>()?;
        losses.push(whole_loss()?.item()?);

        let sgd = Sgd::new(model.parameters(), 0.5)?;
        let builder = Trainer::builder(&model, sgd, |scores, labels| loss_of(&model, scores, labels));
        let builder = builder.accumulate(12 / batch_size).validation(&dataset, 4).silent(true);
        let history = configure(builder).build()?.fit(&mut DataLoader::new(&dataset, batch_size)?, 3)?;

        assert!(model.weight().value().allclose(&by_hand.weight().value(), 0.0, 1e-12)?);
        for (name, expected) in [("loss", &losses[..3]), ("val_loss", &losses[1..])] {
            let found = Tensor::from(history.column(name).unwrap());
            assert!(
                found.allclose(&expected.to_vec().into(), 0.0, 1e-12)?,
                "{name}: {found}, not {expected:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn steps_and_scores_do_not_depend_on_how_a_batch_is_cut() -> Result<()> {
    [1, 2, 3, 4, 6, 12].into_iter().try_for_each(|batch_size| check_steps(batch_size, |builder| builder))
}

#[test]
fn a_step_of_padding_alone_is_an_error() -> Result<()> {
    let model: Linear = Linear::new(4, 3)?;
    let dataset = TensorDataset::new(Tensor::randn([2, 4]), Tensor::from([-100, -100]))?;
    let mut trainer = Trainer::new(&model, Sgd::new(model.parameters(), 0.1)?, loss::cross_entropy)?;
    assert_fails(
        trainer.fit(&mut DataLoader::new(dataset, 2)?, 1),
        ErrorKind::NonFinite,
        "every label is ignored",
    );
    Ok(())
}

#[test]
fn accuracy_can_pass_over_any_label() -> Result<()> {
    let model: Linear = Linear::from_parameters(Variable::parameter(Tensor::eye(3)), None)?;
    let dataset = TensorDataset::new(Tensor::from([1; 12]).one_hot(3)?, Tensor::from(LABELS))?;
    let builder = Trainer::builder(&model, Sgd::new(model.parameters(), 0.1)?, loss::cross_entropy);
    let trainer = builder.metric(Metric::accuracy_ignoring(PAD)).build()?;
    assert_eq!(trainer.evaluate(&dataset, 5)?["accuracy"], 4.0 / 7.0);
    Ok(())
}
