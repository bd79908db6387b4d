//! The ops that reach `unsafe` code, with operands that may not fit, and sizes whose products overflow.
//!
//! Each call must give an error, or a result of which every element was written.

use tensor_core::formula::{Binary, Side, Unary, Update};
use tensor_core::fused::{
    Attention, AttentionSettings, Cell, Convolution, Norm, NormKind, PoolOptions, Pooling, Recurrence, Scan,
    Window,
};
use tensor_core::{ErrorKind, Ranks, Reduction, Result, Slice, Tensor};

use super::draw::Draw;

/// What the pool's idle blocks are filled with.
const STALE: f32 = -12_345.678;

type Calls = fn(&mut Caller) -> Result<()>;

const CALLS: [Calls; 9] =
    [elementwise, products, indices, rows, norms, convolutions, poolings, attention, recurrences];

struct Caller {
    draw: Draw,
    results: usize,
}

impl Caller {
    fn sizes<const N: usize>(&mut self) -> [usize; N] {
        std::array::from_fn(|_| [0, 1, 1, 2, 2, 3, 3, 5][self.draw.below(8)])
    }

    /// Now and then it has a dim more, a dim less, or one of another size.
    fn near(&mut self, shape: &[usize]) -> Vec<usize> {
        let (mut shape, [size]) = (shape.to_vec(), self.sizes());
        match self.draw.below(24) {
            0 => shape.push(size),
            1 => drop(shape.pop()),
            2 | 3 if !shape.is_empty() => *self.one_of(&mut shape) = size,
            _ => {}
        }
        shape
    }

    fn one_of<'a, T>(&mut self, choices: &'a mut [T]) -> &'a mut T {
        &mut choices[self.draw.below(choices.len())]
    }

    fn reals(&mut self, shape: &[usize]) -> Tensor {
        let shape = self.near(shape);
        self.draw.reals(&shape).unwrap().0
    }

    /// Now and then some are -1, or `limit`.
    fn labels(&mut self, shape: &[usize], limit: usize) -> Tensor<i64> {
        let (shape, slack) = (self.near(shape), f64::from(self.draw.one_in(4)));
        self.draw.view(&shape, |uniform| (uniform * (limit as f64 + 2.0 * slack) - slack).floor()).unwrap().0
    }

    fn window(&mut self) -> Window {
        let [a, b, c, d] = self.sizes();
        let [stride, dilation] =
            [self.sizes(), self.sizes()].map(|sizes| sizes.map(|size| size.div_ceil(2).max(1)));
        Window { stride, padding: [[a / 2, b / 2], [c / 2, d / 2]], dilation }
    }

    /// Under valgrind, reading the values also shows that they are initialised.
    fn check(&mut self, result: Tensor) -> Tensor {
        assert!(!result.to_vec().contains(&STALE), "{result:?}");
        self.results += 1;
        result
    }

    fn check_all(&mut self, results: impl IntoIterator<Item = Tensor>) {
        results.into_iter().for_each(|result| drop(self.check(result)));
    }
}

fn elementwise(caller: &mut Caller) -> Result<()> {
    let shape = caller.sizes::<3>();
    let [mut a, b, c] = [(); 3].map(|()| caller.reals(&shape));
    let results = [
        a.binary_gradient(Binary::Mul, Side::Left, &b, &c),
        caller.reals(&shape).unary_gradient(Unary::Tanh, &b),
        caller.reals(&shape).accumulate(c.clone()),
        b.gt(0.0).and_then(|mask| a.where_(&mask, &c)),
        a.with_layout_of(&b),
        a.sum_to_shape(b.shape()),
    ];
    caller.check_all(results.into_iter().flatten());
    Tensor::update(Update::Lerp(0.5), &mut [&mut a], &[&b])?;
    caller.check(a);
    Ok(())
}

fn products(caller: &mut Caller) -> Result<()> {
    let [batch, m, k, n] = caller.sizes();
    let (a, b, weight, bias) = (
        caller.reals(&[batch, m, k]),
        caller.reals(&[batch, k, n]),
        caller.reals(&[n, k]),
        caller.reals(&[n]),
    );
    caller.check_all([a.matmul(&b), a.linear(&weight, Some(&bias))].into_iter().flatten());
    Ok(())
}

fn indices(caller: &mut Caller) -> Result<()> {
    let (shape, [start, len, step, size]) = (caller.sizes::<2>(), caller.sizes());
    let (x, source, dim) = (caller.reals(&shape), caller.reals(&shape), caller.draw.below(2));
    let (index, list) = (caller.labels(&shape, shape[dim]), caller.labels(&[len], shape[dim]));
    let dim = dim as isize;
    let results = [
        x.gather(dim, &index),
        x.scatter_add(dim, &index, &source),
        x.index_select(dim, &list),
        x.take_slice(dim, Slice { start, len, step }),
        x.spread_slice(dim, Slice { start, len, step }, 3 * size, 0.0),
        x.ranks("topk", dim, Ranks::Largest(len)).and_then(|ranks| x.gather(dim, &ranks)),
        Tensor::cat(&[&x, &source], dim),
        index.one_hot(size),
    ];
    caller.check_all(results.into_iter().flatten());
    Ok(())
}

fn rows(caller: &mut Caller) -> Result<()> {
    let (shape, dim) = (caller.sizes::<2>(), caller.draw.below(2) as isize);
    let (x, y, labels) = (caller.reals(&shape), caller.reals(&shape), caller.labels(&shape[..1], shape[1]));
    let results =
        [x.softmax(dim), x.log_softmax_gradient(&y, dim), x.cumsum(dim), x.max_dim(dim), x.var_dim(dim)];
    caller.check_all(results.into_iter().flatten());
    let (dims, kept) = (caller.near(&[dim as usize]), caller.near(&[shape[1 - dim as usize]]));
    for op in [Reduction::Sum, Reduction::Median, Reduction::LogSumExp] {
        caller.check_all(x.reduced(op, &dims, &kept));
    }
    caller.check_all([x.tril(dim), x.triu(-dim)].into_iter().flatten());
    caller.check_all(x.at_labels("nll", &labels, -1));
    caller.check_all(x.cross_entropy_rows(&labels, -1)?);
    Ok(())
}

fn norms(caller: &mut Caller) -> Result<()> {
    let shape = caller.sizes::<2>();
    let [groups, channels] = caller.sizes();
    let group = NormKind::Group { groups, channels: *caller.one_of(&mut [channels, shape[1]]) };
    let kind = *caller.one_of(&mut [NormKind::Layer, NormKind::Rms, group, NormKind::Batch, NormKind::Given]);
    let [mean, variance, weight, bias] = [(); 4].map(|()| caller.reals(&shape[1..]));
    let given = (kind == NormKind::Given).then_some([&mean, &variance]);
    let (y, norm) = Norm::forward(kind, 1e-5, &caller.reals(&shape), given, [Some(&weight), Some(&bias)])?;
    caller.check_all([y, norm.mean().clone(), norm.variance().clone()]);
    let other = caller.reals(&shape);
    caller.check_all(norm.gradients(&other, &other, None)?);
    Ok(())
}

fn convolutions(caller: &mut Caller) -> Result<()> {
    let ([batch, channels, filters, height, width], groups) = (caller.sizes(), 1 + caller.draw.below(2));
    let input = [batch, groups * channels, height, width];
    let weight = [groups * filters, channels, 1 + caller.draw.below(2), 1 + caller.draw.below(3)];
    let convolution = Convolution::new("conv2d", &input, &weight, caller.window(), groups)?;
    let (x, w, bias) = (caller.reals(&input), caller.reals(&weight), caller.reals(&weight[..1]));
    let y = caller.check(convolution.output(&x, &w, Some(&bias))?);

    let (grad, extra) = (caller.reals(y.shape()), [caller.draw.below(2), 0]);
    caller.check_all([convolution.input(&grad, &w)?, convolution.weight(&x, &grad)?]);
    let transposed = Convolution::giving("conv2d", grad.shape(), &weight, caller.window(), groups, extra)?;
    let x = caller.check(transposed.input(&grad, &w)?);
    caller.check_all([transposed.output(&x, &w, None)?, transposed.weight(&x, &grad)?]);
    Ok(())
}

fn poolings(caller: &mut Caller) -> Result<()> {
    let (shape, window, ceil_mode) = (caller.sizes::<4>(), caller.window(), caller.draw.one_in(2));
    let options = PoolOptions { window, ceil_mode, ..PoolOptions::new(caller.sizes()) };
    let pooling = match caller.draw.below(3) {
        0 => Pooling::average("pool", &shape, options)?,
        1 => Pooling::adaptive_average("pool", &shape, options.kernel)?,
        _ => {
            let (maxima, pooling) = Pooling::max("pool", &caller.reals(&shape), options)?;
            caller.check(maxima);
            pooling
        }
    };
    let y = pooling.output(&caller.reals(&shape))?;
    let x = pooling.input(&caller.reals(y.shape()))?;
    caller.check_all([x, y]);
    Ok(())
}

fn attention(caller: &mut Caller) -> Result<()> {
    let [batch, heads, queries, keys, size, value_size] = caller.sizes();
    let shapes = [[queries, size], [keys, size], [keys, value_size]];
    let inputs = shapes.map(|[length, size]| caller.reals(&[batch, heads, length, size]));
    let settings = AttentionSettings { is_causal: caller.draw.one_in(2), dropout: 0.25, scale: None };
    let mut attention = Attention::new(inputs, &[caller.reals(&[queries, keys])], settings)?;
    let output = caller.check(attention.output(true)?);
    let grad = caller.reals(output.shape());
    let is_packed = caller.draw.one_in(3);
    caller.check_all(attention.gradients(&grad, is_packed, true)?);
    Ok(())
}

fn recurrences(caller: &mut Caller) -> Result<()> {
    let ([batch, steps, hidden], reverse) = (caller.sizes(), caller.draw.one_in(2));
    let cell = *caller.one_of(&mut [Cell::Tanh, Cell::Gru, Cell::Lstm]);
    let (width, lengths) = (cell.gates() * hidden, caller.labels(&[batch], steps + 1).to_vec());
    let scan = Scan { cell, reverse, lengths: Some(lengths.iter().map(|&length| length as usize).collect()) };
    let (projected, weight) = (caller.reals(&[batch, steps, width]), caller.reals(&[width, hidden]));
    let (bias, state) = (caller.reals(&[width]), caller.reals(&[batch, cell.states() * hidden]));
    let (output, recurrence) = Recurrence::run(scan, &projected, &weight, Some(&bias), &state)?;
    let gradients = recurrence.gradients(&caller.reals(output.shape()))?;
    caller.check_all([output, recurrence.weight_gradient(&gradients)?, gradients.projected, gradients.state]);
    Ok(())
}

/// Leaves a few idle blocks of each small size, full of [`STALE`].
fn spoil_the_pool() {
    let sizes = (2..7).flat_map(|power| (4..8).map(move |quarters| quarters << power));
    drop(sizes.flat_map(|size| [size; 4]).map(|size| Tensor::full([size], STALE)).collect::<Vec<_>>());
}

#[test]
fn operands_that_may_not_fit_give_an_error_or_a_whole_result() {
    for (family, calls) in CALLS.into_iter().enumerate() {
        let (mut caller, mut errors) = (Caller { draw: Draw::new(0), results: 0 }, 0);
        for _ in 0..300 {
            spoil_the_pool();
            errors += usize::from(calls(&mut caller).is_err());
        }
        assert!(caller.results > 50, "family {family}: {} results, {errors} errors", caller.results);
    }
}

#[test]
fn a_count_of_scores_that_wraps_round_is_an_error() -> Result<()> {
    let heads = |length| Tensor::<f32>::ones([1]).expand([1, 1, length, 1]);
    let (queries, keys) = (heads(16)?, heads((1 << 60) + 1)?);
    let attention = Attention::new([queries, keys.clone(), keys], &[], AttentionSettings::default());
    assert_eq!(
        attention.and_then(|mut attention| attention.output(true)).unwrap_err().kind(),
        ErrorKind::OutOfMemory
    );
    Ok(())
}

#[test]
fn no_view_reaches_past_its_storage() -> Result<()> {
    const EXTREMES: [usize; 7] = [0, 1, 2, 1 << 32, 1 << 63, usize::MAX - 1, usize::MAX];
    let x = Tensor::<i64>::arange(0.0, 6.0, 1.0)?.reshape([2, 3])?.t()?;
    let mut views = 0;
    for [a, b, c] in
        EXTREMES.iter().flat_map(|&a| EXTREMES.iter().flat_map(move |&b| EXTREMES.map(|c| [a, b, c])))
    {
        let slice = Slice { start: a, len: b, step: c };
        let attempts = [
            x.take_slice(0, slice),
            x.slice(1, a as isize..b as isize, c),
            x.reshape([a, b, c]),
            x.expand([a, b, 3, 2]),
        ];
        for view in attempts.into_iter().flatten() {
            let last =
                (0..view.rank()).try_fold(view, |view, _| view.select(0, view.shape()[0].saturating_sub(1)));
            views += usize::from(last.is_ok_and(|last| {
                assert!((0..6).contains(&last.contiguous().item().unwrap()));
                true
            }));
        }
    }
    assert!(views > 50, "{views}");
    Ok(())
}
