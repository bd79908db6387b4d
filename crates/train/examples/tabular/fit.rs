//! From a table to a trained model.

use data::{DataLoader, Imputation, Preprocessor, Split, Table, Task, TensorDataset};
use nn::prelude::*;
use optim::{AdamW, ReduceLrOnPlateau};
use train::{EarlyStopping, Every, FromBatch, History, Metric, Trainer};

use crate::model::TableModel;

pub struct Settings {
    pub target: String,
    pub task: Option<Task>,
    pub excluded: Vec<String>,
    pub epochs: usize,
    pub seed: u64,
    pub quiet: bool,
}

pub struct Fitted {
    pub model: TableModel,
    pub history: History,
    /// Rows that had no part in preprocessing, training or stopping.
    pub test: Table,
}

pub fn fit(table: &Table, settings: &Settings) -> Result<Fitted> {
    let Settings { target, task, excluded, seed, .. } = settings;
    manual_seed(*seed);
    let labelled = table.drop_missing(&[target])?;
    if labelled.num_rows() < table.num_rows() {
        println!("left out {} rows that have no {target:?}", table.num_rows() - labelled.num_rows());
    }
    let task = task.map_or_else(|| Task::infer(&labelled, target), Ok)?;
    let hold_out = |table: &Table, fraction| -> Result<_> {
        let split = match task {
            Task::Regression => Split::random(table.num_rows(), fraction, *seed)?,
            Task::Classification => Split::stratified(&table.texts(target)?, fraction, *seed)?,
        };
        Ok((table.select_rows(&split.train)?, table.select_rows(&split.test)?))
    };
    let (known, test) = hold_out(&labelled, 0.2)?;
    let (train, validation) = hold_out(&known, 0.1)?;

    let preprocessor = Preprocessor::builder(target)
        .task(task)
        .exclude(&excluded.iter().map(String::as_str).collect::<Vec<_>>())
        .impute(Imputation::Median)
        .allow_unseen(true)
        .fit(&train)?;
    let sizes = [&train, &validation, &test].map(Table::num_rows);
    println!(
        "{task:?} of {:?}; rows for training, validation and test: {sizes:?}",
        preprocessor.target_name()
    );
    println!("a missing number is filled with its column's median");
    for (column, reason) in preprocessor.skipped_columns() {
        println!("not learning from {column:?}: {reason}");
    }

    let model = TableModel::new(preprocessor)?;
    println!("\n{}\n", model.network.summary());
    let tables = [&train, &validation];
    let history = match task {
        Task::Regression => train_network(
            &model,
            tables,
            Preprocessor::regression_targets,
            loss::huber,
            Metric::mae(),
            settings,
        )?,
        Task::Classification => {
            let (targets, metric) = (Preprocessor::class_targets, Metric::accuracy());
            train_network(&model, tables, targets, loss::cross_entropy, metric, settings)?
        }
    };
    Ok(Fitted { model, history, test })
}

fn train_network<Y: FromBatch>(
    TableModel { preprocessor, network }: &TableModel,
    [train, validation]: [&Table; 2],
    targets: fn(&Preprocessor, &Table) -> Result<Y::Batch>,
    loss: fn(&Variable, &Y) -> Result<Variable>,
    metric: Metric<Y>,
    settings: &Settings,
) -> Result<History> {
    let dataset =
        |table| TensorDataset::new(preprocessor.features::<f32>(table)?, targets(preprocessor, table)?);
    // Small tables get small batches, so that an epoch still has some steps.
    let batch_size = (train.num_rows() / 16).clamp(8, 128);
    let adam = AdamW::builder(network.parameters(), 3e-3).weight_decay(0.05).build()?;
    Trainer::builder(network, adam, loss)
        .metric(metric)
        .validation(dataset(validation)?, 1024)
        .schedule(Every::Epochs(1), ReduceLrOnPlateau::builder().factor(0.5).build()?)
        .early_stopping(EarlyStopping::new(40))
        .silent(settings.quiet)
        .build()?
        .fit(&mut DataLoader::shuffled(dataset(train)?, batch_size)?, settings.epochs)
}
