//! Learns one column of a CSV file from the others: `classify FILE COLUMN`.

use data::{DataLoader, Imputation, Preprocessor, Split, Table, TensorDataset};
use nn::prelude::*;
use optim::Adam;
use train::{ConfusionMatrix, Trainer};

fn main() -> Result<()> {
    let [_, file, target] = &Vec::from_iter(std::env::args())[..] else {
        return Err(Error::new(ErrorKind::InvalidParameter, "usage: classify FILE COLUMN"));
    };
    let table = Table::read_csv(file)?.drop_missing(&[target])?;
    let split = Split::stratified(&table.texts(target)?, 0.25, 0)?;
    let (train, test) = (table.select_rows(&split.train)?, table.select_rows(&split.test)?);

    let fitted = Preprocessor::builder(target).impute(Imputation::Median).allow_unseen(true).fit(&train)?;
    let dataset = TensorDataset::new(fitted.features(&train)?, fitted.class_targets(&train)?)?;

    manual_seed(0);
    let model: Sequential = Sequential::new()
        .add_layer(Linear::new(fitted.num_features(), 32)?)
        .add_layer(Relu)
        .add_layer(Linear::new(32, fitted.num_outputs())?);
    let mut trainer = Trainer::new(&model, Adam::new(model.parameters(), 1e-2)?, loss::cross_entropy)?;
    trainer.fit(&mut DataLoader::shuffled(dataset, 32)?, 10)?;

    let scores = trainer.predict(&fitted.features(&test)?, 256)?;
    let confusion = ConfusionMatrix::new(&scores, &fitted.class_targets(&test)?)?
        .with_names(fitted.classes().unwrap_or_default())?;
    println!("{confusion}\naccuracy {:.3}", confusion.accuracy());
    Ok(())
}
