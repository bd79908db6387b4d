//! The kernels that steps spend their time in: `cargo bench --bench kernels`.
//!
//! Throughput counts multiply-adds for the products, and input elements for the rest.

use criterion::{Criterion, Throughput};
use nn::prelude::*;
use optim::{Adam, Optimizer};

/// A batch that stays in the first-level cache, and one that does not stay in the second.
const SHAPES: [[usize; 2]; 2] = [[32, 32], [1024, 1024]];

type Kernel = fn(&Tensor) -> Result<Tensor>;

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    products(&mut criterion)?;
    maps_and_reductions(&mut criterion);
    cross_entropy(&mut criterion)?;
    adam(&mut criterion)?;
    criterion.final_summary();
    Ok(())
}

/// The three products of a linear layer, at the sizes of the workloads.
fn products(criterion: &mut Criterion) -> Result<()> {
    for [rows, inputs, outputs] in [[1, 784, 128], [32, 32, 32], [64, 784, 128], [256, 1024, 1024]] {
        let x: Tensor = Tensor::randn([rows, inputs]);
        let (weight, grad) = (Tensor::randn([outputs, inputs]), Tensor::randn([rows, outputs]));
        let forms =
            [("forward", &x, &weight.t()?), ("input_grad", &grad, &weight), ("weight_grad", &grad.t()?, &x)];
        for (form, a, b) in forms {
            time(criterion, &format!("matmul_{form}"), &[rows, inputs, outputs], || a.matmul(b));
        }
    }
    Ok(())
}

fn maps_and_reductions(criterion: &mut Criterion) {
    let kernels: [(&str, Kernel); 10] = [
        ("add", |x| x.try_add(x)),
        ("add_broadcast", |x| x.try_add(&x.select(0, 0)?)),
        ("add_transposed", |x| x.try_add(&x.t()?)),
        ("relu", |x| Ok(x.relu())),
        ("exp", |x| Ok(x.exp())),
        ("tanh", |x| Ok(x.tanh())),
        ("gelu", |x| Ok(x.gelu())),
        ("sum_rows", |x| x.sum_dim(1)),
        ("sum_columns", |x| x.sum_dim(0)),
        ("softmax", |x| x.softmax(1)),
    ];
    for shape in SHAPES {
        let x = Tensor::randn(shape);
        for (name, kernel) in kernels {
            time(criterion, name, &shape, || kernel(&x));
        }
    }
}

/// Forward and backward.
fn cross_entropy(criterion: &mut Criterion) -> Result<()> {
    for [rows, classes] in SHAPES {
        let logits: Variable = Variable::parameter(Tensor::randn([rows, classes]));
        let labels = Tensor::randint(0, classes as i64, [rows])?;
        time(criterion, "cross_entropy", &[rows, classes], || {
            logits.zero_grad();
            loss::cross_entropy(&logits, &labels)?.backward()
        });
    }
    Ok(())
}

fn adam(criterion: &mut Criterion) -> Result<()> {
    for shape in SHAPES {
        let weight: Variable = Variable::parameter(Tensor::randn(shape));
        weight.set_grad(Tensor::randn(shape))?;
        let mut adam = Adam::new(vec![weight], 1e-3)?;
        time(criterion, "adam", &shape, || adam.step());
    }
    Ok(())
}

fn time<R>(criterion: &mut Criterion, name: &str, sizes: &[usize], mut kernel: impl FnMut() -> Result<R>) {
    let label: Vec<_> = sizes.iter().map(usize::to_string).collect();
    criterion
        .benchmark_group(name)
        .throughput(Throughput::Elements(sizes.iter().product::<usize>() as u64))
        .bench_function(label.join("x"), |bencher| bencher.iter(|| kernel().expect("the kernel runs")));
}
