//! What each way into the library costs: `cargo bench --bench interfaces`.

use std::hint::black_box;
use std::thread;
use std::time::Instant;

use benches::mlp;
use criterion::{Criterion, Throughput};
use data::{DataLoader, TensorDataset};
use nn::prelude::*;
use optim::{Adam, Optimizer};
use train::Trainer;

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    levels(&mut criterion)?;
    epochs(&mut criterion)?;
    files(&mut criterion)?;
    shared_model(&mut criterion)?;
    criterion.final_summary();
    Ok(())
}

/// One small linear layer and a ReLU, where the cost of each level of the API shows most.
fn levels(criterion: &mut Criterion) -> Result<()> {
    let layer: Linear = Linear::new(32, 32)?;
    let (weight, bias) = (layer.weight().clone(), layer.bias().expect("there is a bias by default").clone());
    let model: Sequential = Sequential::new().add_layer(layer).add_layer(Relu);
    let x: Variable = Variable::constant(Tensor::randn([32, 32]));
    let (plain_x, plain_weight, plain_bias) = (x.value(), weight.value(), bias.value());
    let with_variables = || Ok(x.linear(&weight, Some(&bias))?.relu());

    time(criterion, "level/tensor", || Ok(plain_x.linear(&plain_weight, Some(&plain_bias))?.relu()));
    time(criterion, "level/variable", || no_grad(with_variables));
    time(criterion, "level/module", || no_grad(|| model.forward(&x)));
    time(criterion, "level/variable_with_graph", with_variables);
    time(criterion, "level/module_with_graph", || model.forward(&x));
    Ok(())
}

/// An epoch of 64 batches: loading alone, training by hand, and training with a `Trainer`.
fn epochs(criterion: &mut Criterion) -> Result<()> {
    const ROWS: usize = 4096;
    for features in [16, 784] {
        let dataset =
            TensorDataset::new(Tensor::<f32>::randn([ROWS, features]), Tensor::<f32>::randn([ROWS, 1]))?;
        let name = |way: &str| format!("epoch_of_{features}_features/{way}");
        let (mut ordered, mut shuffled) =
            (DataLoader::new(&dataset, 64)?, DataLoader::shuffled(&dataset, 64)?);
        for (way, loader) in [("load_in_order", &mut ordered), ("load_shuffled", &mut shuffled)] {
            time(criterion, &name(way), || loader.iter().try_for_each(|batch| black_box(batch).map(drop)));
        }

        let model: Sequential = mlp(&[features, 32, 1])?;
        let mut adam = Adam::new(model.parameters(), 1e-3)?;
        time(criterion, &name("train_by_hand"), || {
            shuffled.iter().try_for_each(|batch| {
                let (x, y) = batch?;
                adam.zero_grad();
                loss::mse(&model.forward(&x.into())?, &y.into())?.backward()?;
                adam.step()
            })
        });
        let mut trainer = Trainer::builder(&model, adam, loss::mse).silent(true).build()?;
        time(criterion, &name("trainer"), || trainer.fit(&mut shuffled, 1));
    }
    Ok(())
}

/// A model of 34 MB, beside a plain read of its file.
fn files(criterion: &mut Criterion) -> Result<()> {
    let model: Sequential = mlp(&[2048, 2048, 2048])?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("model.safetensors");
    model.save(&path)?;
    let bytes = model.to_bytes()?;

    time(criterion, "file/save", || model.save(&path));
    time(criterion, "file/load", || model.load(&path));
    time(criterion, "file/plain_read", || Ok(std::fs::read(&path)?));
    time(criterion, "file/to_bytes", || model.to_bytes());
    time(criterion, "file/load_bytes", || model.load_bytes(&bytes));
    Ok(())
}

/// Callers that each run one shared model. Throughput counts the rows that they get through together.
fn shared_model(criterion: &mut Criterion) -> Result<()> {
    let model: Sequential = mlp(&[784, 128, 10])?;
    model.eval();
    for rows in [1, 64] {
        let serve = |calls: u64| {
            let x: Variable = Variable::constant(Tensor::randn([rows, 784]));
            for _ in 0..calls {
                black_box(no_grad(|| model.forward(&x)).expect("the model runs"));
            }
        };
        let mut group = criterion.benchmark_group(format!("shared_model_batch_{rows}"));
        for callers in [1, 2, 4, 8] {
            group.throughput(Throughput::Elements((rows * callers) as u64));
            group.bench_function(format!("{callers}_callers"), |bencher| {
                bencher.iter_custom(|calls| {
                    let start = Instant::now();
                    thread::scope(|scope| {
                        for _ in 0..callers {
                            scope.spawn(|| serve(calls));
                        }
                    });
                    start.elapsed()
                });
            });
        }
    }
    Ok(())
}

fn time<R>(criterion: &mut Criterion, name: &str, mut action: impl FnMut() -> Result<R>) {
    criterion.bench_function(name, |bencher| bencher.iter(|| action().expect("the benchmark runs")));
}
