use std::panic::catch_unwind;

use tensor_core::{Device, Error, ErrorKind, Reduction, Result, Tensor};

fn zeros<const RANK: usize>(shape: [usize; RANK]) -> Tensor {
    Tensor::zeros(shape)
}

fn index<const LEN: usize>(values: [i64; LEN]) -> Tensor<i64> {
    Tensor::from_slice(&values, [LEN]).unwrap()
}

/// Each expression with the error that it returns.
macro_rules! errors {
    ($($call:expr,)+) => {
        [$((stringify!($call), $call.err().expect(concat!(stringify!($call), " succeeded")))),+]
    };
}

#[test]
fn messages_name_the_op_and_the_cause() {
    let x = zeros([2, 3]);
    let errors = errors![
        Tensor::from_vec(vec![1.0; 5], [2, 3]),
        x.item(),
        x.try_add(&zeros([2])),
        x.lt(&zeros([4, 3])),
        x.masked_fill(&Tensor::zeros([2, 2, 3]), 1.0),
        x.matmul(&x),
        x.matmul(&zeros([])),
        zeros([0, 2]).matmul(&zeros([3, 4])),
        zeros([2, 2, 3]).matmul(&zeros([5, 3, 4])),
        x.linear(&zeros([4, 2]), None),
        x.linear(&zeros([4, 3]), Some(&zeros([3]))),
        x.reshape([4, 2]),
        x.reshape([usize::MAX, 2]),
        x.transpose(0, 2),
        x.permute([0, -2]),
        x.expand([2, 6]),
        x.narrow(1, 2, 2),
        x.narrow(1, usize::MAX, 2),
        x.select(0, 2),
        x.slice(0, .., 0),
        x.split(0, 0),
        x.flatten(1, 0),
        x.unsqueeze(3),
        zeros([3]).tril(0),
        Tensor::cat(&Vec::<Tensor>::new(), 0),
        Tensor::cat(&[&x, &zeros([2, 4])], 0),
        Tensor::stack(&[&x, &zeros([2, 4])], 0),
        x.index_select(1, &index([0, 3])),
        x.index_select(1, &index([-1])),
        zeros([0, 3]).index_select(1, &index([3])),
        x.gather(1, &index([0])),
        zeros([3]).scatter_add(0, &index([0, 1]), &zeros([3])),
        index([0, 4]).one_hot::<f32>(4),
        x.sum_dim(-3),
        x.softmax(isize::MIN),
        zeros([]).sum_dim(0),
        x.reduce(Reduction::Mean, &[1, -1]),
        zeros([2, 0]).max(),
        zeros([2, 0]).argmax(1),
        x.topk(4, 1),
        x.cross_entropy_rows(&index([0, 3]), -100),
        x.cross_entropy_rows(&index([0]), -100),
        Tensor::<f32>::arange(0.0, 1.0, 0.0),
        Tensor::<f32>::arange(0.0, 1.0, f64::NAN),
        Tensor::<f32>::bernoulli([2], f64::NAN, 1.0),
        Tensor::randint(3, 3, [1]),
    ];
    insta::assert_snapshot!(errors.map(|(call, error)| format!("{call}\n    {error:?}")).join("\n"));
}

#[test]
fn a_result_too_large_to_allocate_is_an_error() -> Result<()> {
    // More than any address space, so the outcome does not depend on how the system overcommits.
    const HALF: usize = 1 << 24;
    const ALL: usize = HALF * HALF;
    let one = zeros([1, 1]);
    let (row, huge) = (zeros([1, HALF]), one.expand([HALF, HALF])?);
    let (column, mask, labels) = (row.t()?, row.eq(0.0)?, index([0]).expand([HALF, HALF])?);
    let wide_and_empty = zeros([HALF, HALF, 0]);
    let errors = errors![
        Tensor::<f32>::try_zeros([ALL]),
        Tensor::<f32>::try_zeros([usize::MAX, 2]),
        Tensor::<f32>::try_zeros([0, usize::MAX, 2]),
        Tensor::<f64>::try_full([1 << 62], 1.0),
        Tensor::<f32>::try_rand([ALL]),
        Tensor::<f32>::try_randn([ALL]),
        Tensor::<f32>::bernoulli([ALL], 0.5, 1.0),
        Tensor::<f32>::arange(0.0, 1e300, 1.0),
        Tensor::randint(0, 2, [ALL]),
        index([0]).one_hot::<f32>(ALL),
        row.try_add(&column),
        row.lt(&column),
        row.allclose(&column, 0.0, 0.0),
        row.where_(&mask, &column),
        column.expand([HALF, HALF])?.masked_fill(&mask, 1.0),
        mask.logical_or(&mask.t()?),
        huge.try_contiguous(),
        column.matmul(&row),
        column.unsqueeze(0)?.matmul(&row.unsqueeze(0)?),
        zeros([ALL, 0]).matmul(&zeros([0, ALL])),
        column.linear(&column, None),
        row.expand([HALF, HALF])?.softmax(1),
        column.expand([HALF, HALF])?.log_softmax(0),
        row.expand([HALF, HALF])?.cumsum(0),
        huge.sort(0, false),
        huge.gather(0, &labels),
        huge.scatter_add(0, &labels, &huge),
        wide_and_empty.sum_dim(2),
        wide_and_empty.var_dim(2),
        wide_and_empty.logsumexp_dim(2),
        wide_and_empty.prod_dim(2),
        wide_and_empty.gt(0.0)?.all_dim(2),
        Tensor::cat(&[&huge, &huge], 0),
        Tensor::stack(&[&huge, &huge], 0),
        one.expand([ALL, 1])?.flip(0),
        one.expand([ALL, 1])?.split(1, 0),
        one.expand([ALL, 1])?.tril(0),
        one.expand([usize::MAX, 2]),
        one.pad(0, usize::MAX, 1, 0.0),
        zeros([2]).tile([ALL]),
        zeros([2]).tile([usize::MAX]),
    ];
    for (call, error) in errors {
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{call}: {error}");
    }
    Ok(())
}

#[test]
fn ops_without_a_result_panic_with_the_message_of_their_twin() {
    let message = |action: fn() -> Tensor| *catch_unwind(action).unwrap_err().downcast::<String>().unwrap();
    let mismatch = zeros([2]).try_mul(&zeros([3])).unwrap_err();
    assert_eq!(message(|| zeros([2]) * zeros([3])), mismatch.to_string());
    assert_eq!(message(|| zeros([1 << 58])), Tensor::<f32>::try_zeros([1 << 58]).unwrap_err().to_string());
}

#[test]
fn a_missing_device_is_an_error() {
    let absent = Device::Cuda(9999);
    assert_eq!(zeros([1]).to_device(absent).unwrap_err().kind(), ErrorKind::Device);
    assert_eq!(absent.synchronize().unwrap_err().kind(), ErrorKind::Device);
}

#[test]
fn context_keeps_the_kind_and_the_source() {
    let error =
        Error::new(ErrorKind::Format, "bad header").with_source("cause").context("inner").context("outer");
    assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Format, "outer: inner: bad header"));
    assert_eq!(std::error::Error::source(&error).unwrap().to_string(), "cause");
}
