//! A model with its loss and metrics: what is computed for a batch, in training and in evaluation.

use autograd::{Variable, no_grad};
use data::{DataLoader, Dataset, Rows};
use nn::Parameters;
use nn::loss::with_divisor;
use tensor_core::{Float, Result, Tensor, ensure};

use crate::batch::{Batch, FromBatch};
use crate::metric::{Better, Metric, Tally};
use crate::ranks::Ranks;

pub type Forward<'a, X, T> = Box<dyn Fn(&X) -> Result<Variable<T>> + 'a>;
pub type Loss<'a, Y, T> = Box<dyn Fn(&Variable<T>, &Y) -> Result<Variable<T>> + 'a>;

/// A dataset of the tensors behind inputs `X` and targets `Y`.
pub type Samples<'a, X, Y> = dyn Dataset<Batch = (<X as FromBatch>::Batch, <Y as FromBatch>::Batch)> + 'a;

/// Tallies and scores come in one order: the loss, then each metric.
pub struct Objective<'a, X, Y, T: Float> {
    pub model: &'a dyn Parameters<T>,
    pub forward: Forward<'a, X, T>,
    pub loss: Loss<'a, Y, T>,
    pub metrics: Vec<Metric<Y, T>>,
}

impl<X: FromBatch, Y: FromBatch, T: Float> Objective<'_, X, Y, T> {
    pub fn score_names(&self) -> impl Iterator<Item = (&str, Better)> {
        let metrics = self.metrics.iter().map(|metric| (metric.name.as_str(), metric.better));
        [("loss", Better::Lower)].into_iter().chain(metrics)
    }

    pub fn empty_tallies(&self) -> Vec<Tally> {
        vec![Tally::default(); 1 + self.metrics.len()]
    }

    pub fn scores(&self, tallies: &[Tally]) -> Vec<f64> {
        let metrics =
            self.metrics.iter().zip(&tallies[1..]).map(|(metric, tally)| (metric.finish)(tally.mean()));
        [tallies[0].mean()].into_iter().chain(metrics).collect()
    }

    /// The batch's loss, and its weight beside those of other batches: its rows, or its labels that count.
    /// The loss and the metrics join `tallies`, if there are any.
    pub fn loss(&self, batch: &Batch<X, Y>, tallies: Option<&mut [Tally]>) -> Result<(Variable<T>, f64)> {
        let output = (self.forward)(&batch.input)?;
        let (loss, divisor) = with_divisor(|| (self.loss)(&output, &batch.target));
        let loss = loss?;
        let weight = if batch.rows == 0 { 0.0 } else { divisor.unwrap_or(batch.rows as f64) };
        let shape = loss.shape();
        ensure!(
            loss.numel() == 1,
            Shape,
            "expected the loss to be one number, the mean, got shape {shape:?}"
        );
        if let Some([loss_tally, metric_tallies @ ..]) = tallies.filter(|_| batch.rows > 0) {
            loss_tally.add(Tally::of_mean(loss.item()?.as_f64(), weight));
            for (metric, tally) in self.metrics.iter().zip(metric_tallies) {
                let measured = (metric.measure)(&output.value(), &batch.target);
                tally.add(measured.map_err(|error| error.context(&metric.name))?);
            }
        }
        Ok((loss, weight))
    }

    pub fn evaluate(
        &self,
        dataset: &Samples<X, Y>,
        batch_size: usize,
        ranks: &dyn Ranks,
    ) -> Result<Vec<f64>> {
        let _modes = self.model.eval_scope();
        let mut tallies = self.empty_tallies();
        let mut loader = DataLoader::new(dataset, batch_size)?;
        while let Some(share) = ranks.place().next_share(&mut loader) {
            no_grad(|| self.loss(&Batch::new(share?), Some(&mut tallies)))?;
        }
        ranks.sum(&mut tallies)?;
        Ok(self.scores(&tallies))
    }

    pub fn predict(&self, inputs: &X::Batch, batch_size: usize) -> Result<Tensor<T>> {
        ensure!(batch_size > 0, InvalidParameter, "the batch size must be at least 1");
        let _modes = self.model.eval_scope();
        let rows = inputs.rows()?;
        // With no rows there is still one batch, which gives the output its shape.
        let outputs = (0..rows.max(1)).step_by(batch_size).map(|first| {
            let indices = Tensor::from_fn([batch_size.min(rows - first)], |row| (first + row) as i64)?;
            let input = X::from_batch(inputs.select_rows(&indices)?);
            Ok(no_grad(|| (self.forward)(&input))?.value())
        });
        let outputs: Vec<_> = outputs.collect::<Result<_>>()?;
        Tensor::cat(&outputs, 0)
    }
}
