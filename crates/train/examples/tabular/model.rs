//! A network together with the preprocessing that it was trained on.

use std::path::Path;

use data::{Preprocessor, Table, Task};
use nn::prelude::*;
use train::ConfusionMatrix;

/// Where loading the network passes over it.
const PREPROCESSOR_KEY: &str = "gradine.preprocessor";
const BATCH_SIZE: usize = 4096;
/// A confusion matrix of more classes is too wide to read.
const MOST_CLASSES_SHOWN: usize = 20;

pub struct TableModel {
    pub preprocessor: Preprocessor,
    pub network: Sequential,
}

impl TableModel {
    pub fn new(preprocessor: Preprocessor) -> Result<Self> {
        let network = Sequential::new()
            .add_layer(Linear::new(preprocessor.num_features(), 128)?)
            .add_layer(Relu)
            .add_layer(Linear::new(128, 64)?)
            .add_layer(Relu)
            .add_layer(Linear::new(64, preprocessor.num_outputs())?);
        Ok(Self { preprocessor, network })
    }

    /// One file holds both, so they cannot get out of step.
    pub fn save(&self, path: &Path) -> Result<()> {
        let mut state = self.network.state_dict();
        state.nest(PREPROCESSOR_KEY, self.preprocessor.state_dict());
        state.save(path)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let state = StateDict::load(path)?;
        let model = Preprocessor::from_state_dict(&state.nested(PREPROCESSOR_KEY))
            .map_err(|error| error.context(format!("{} is not a model of this program", path.display())))
            .and_then(Self::new)?;
        model.network.load_state_dict(&state)?;
        Ok(model)
    }

    /// A header, and then a numbered prediction for each row.
    pub fn predict(&self, table: &Table) -> Result<Vec<Vec<String>>> {
        let outputs = self.outputs(table)?;
        let mut header = vec!["row".to_owned(), self.preprocessor.target_name().to_owned()];
        let cells: Vec<Vec<String>> = match self.preprocessor.task() {
            Task::Regression => {
                let values = self.preprocessor.decode_values(&outputs)?;
                values.into_iter().map(|value| vec![(value as f32).to_string()]).collect()
            }
            Task::Classification => {
                header.push("probability".into());
                let labels = self.preprocessor.decode_classes(&outputs.argmax(1)?)?;
                let chances = outputs.softmax(1)?.max_dim(1)?.to_vec();
                labels
                    .iter()
                    .zip(chances)
                    .map(|(&label, chance)| vec![label.into(), format!("{chance:.3}")])
                    .collect()
            }
        };
        let rows =
            cells.into_iter().zip(1usize..).map(|(cells, row)| [vec![row.to_string()], cells].concat());
        Ok([header].into_iter().chain(rows).collect())
    }

    /// How well the model does on rows whose target is known.
    pub fn report(&self, table: &Table) -> Result<String> {
        let (outputs, preprocessor) = (self.outputs(table)?, &self.preprocessor);
        let Some(classes) = preprocessor.classes() else {
            let actual = table.to_tensor::<f64>(&[preprocessor.target_name()])?;
            let predicted = Tensor::from_vec(preprocessor.decode_values(&outputs)?, actual.shape())?;
            let rmse = (predicted - actual).square().mean().sqrt().item()?;
            let decimals = (4.0 - rmse.log10().floor()).clamp(0.0, 12.0) as usize;
            return Ok(format!("test RMSE: {rmse:.decimals$}"));
        };
        let confusion =
            ConfusionMatrix::new(&outputs, &preprocessor.class_targets(table)?)?.with_names(classes)?;
        let matrix =
            if classes.len() <= MOST_CLASSES_SHOWN { format!("{confusion}\n\n") } else { String::new() };
        Ok(format!("{matrix}test accuracy: {:.2}%", 100.0 * confusion.accuracy()))
    }

    fn outputs(&self, table: &Table) -> Result<Tensor> {
        for (column, label) in self.preprocessor.unseen_labels(table)? {
            eprintln!("note: {label:?} in {column:?} was not seen in training, and counts as missing");
        }
        let _modes = self.network.eval_scope();
        let batches = self.preprocessor.features::<f32>(table)?.split(BATCH_SIZE, 0)?;
        let forward = |batch: Tensor| Ok(no_grad(|| self.network.forward(&batch.into()))?.value());
        let outputs: Vec<_> = batches.into_iter().map(forward).collect::<Result<_>>()?;
        Tensor::cat(&outputs, 0)
    }
}
