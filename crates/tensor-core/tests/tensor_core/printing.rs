use insta::assert_snapshot;
use tensor_core::{Result, Tensor, f16};

#[test]
fn columns_line_up() -> Result<()> {
    let x: Tensor = Tensor::from_vec(vec![1.0, -2.5, 30.0, f32::NAN, f32::NEG_INFINITY, 0.0], [2, 3])?;
    assert_snapshot!(format!("{x:?}\n{:.1}", x.t()?), @r"
    Tensor<f32>[2, 3]
    [[ 1.0000, -2.5000, 30.0000],
     [    NaN,    -inf,  0.0000]]
    [[ 1.0,  NaN],
     [-2.5, -inf],
     [30.0,  0.0]]
    ");
    Ok(())
}

#[test]
fn matrices_of_a_stack_are_set_apart() -> Result<()> {
    assert_snapshot!(Tensor::<i64>::arange(5.0, 13.0, 1.0)?.reshape([2, 2, 2])?, @r"
    [[[ 5,  6],
      [ 7,  8]],

     [[ 9, 10],
      [11, 12]]]
    ");
    Ok(())
}

#[test]
fn large_tensors_show_their_edges() -> Result<()> {
    assert_snapshot!(Tensor::<i64>::arange(0.0, 10_000.0, 1.0)?.reshape([100, 100])?, @r"
    [[   0,    1,    2, ...,   97,   98,   99],
     [ 100,  101,  102, ...,  197,  198,  199],
     [ 200,  201,  202, ...,  297,  298,  299],
     ...,
     [9700, 9701, 9702, ..., 9797, 9798, 9799],
     [9800, 9801, 9802, ..., 9897, 9898, 9899],
     [9900, 9901, 9902, ..., 9997, 9998, 9999]]
    ");
    assert_snapshot!(Tensor::scalar(7_u8).expand([1 << 50])?, @"[7, 7, 7, ..., 7, 7, 7]");
    Ok(())
}

#[test]
fn long_rows_wrap() {
    let text = Tensor::<f32>::ones([100]).to_string();
    assert_eq!(text.matches("1.0000").count(), 100);
    assert!(text.lines().all(|line| line.len() <= 100), "{text}");
}

#[test]
fn scalars_empties_and_other_types() -> Result<()> {
    assert_snapshot!(format!("{:?}", Tensor::scalar(f16::from_f32(1.5))), @"Tensor<f16>[] 1.5000");
    assert_snapshot!(format!("{:?}", Tensor::<f64>::zeros([0])), @"Tensor<f64>[0] []");
    assert_snapshot!(Tensor::from_vec(vec![true, false], [2])?, @"[ true, false]");
    assert_snapshot!(Tensor::from_vec(vec![1e-7, 2.0], [2])?, @"[1.0000e-7,  2.0000e0]");
    Ok(())
}
