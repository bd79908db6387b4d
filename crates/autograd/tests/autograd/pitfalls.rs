//! Faults that tensor libraries are known to have shipped, each on the smallest input that shows it.

use autograd::{Result, Tensor, Variable};

use crate::{grad_of, parameter, vector};

/// The value of `op` at `values`, and the gradient of its sum.
fn at(values: &[f32], op: impl Fn(&Variable) -> Result<Variable>) -> (Vec<f32>, Vec<f32>) {
    let x = parameter(values);
    let y = op(&x).unwrap();
    y.sum().backward().unwrap();
    (y.value().to_vec(), grad_of(&x))
}

fn ones<const RANK: usize>(shape: [usize; RANK]) -> Variable {
    Variable::parameter(Tensor::ones(shape))
}

#[test]
fn broadcast_gradients_have_the_shapes_of_the_inputs() -> Result<()> {
    let (a, b) = (ones([2, 1]), ones([1, 3]));
    (&a + &b).sum().backward()?;
    assert_eq!([a.grad(), b.grad()], [Some(Tensor::full([2, 1], 3.0)), Some(Tensor::full([1, 3], 2.0))]);
    Ok(())
}

#[test]
fn repeated_indices_add_up() -> Result<()> {
    let x = parameter(&[7.0]);
    x.index_select(0, &Tensor::zeros([2]))?.backward_with(vector(&[2.0, 3.0]), false)?;
    assert_eq!(grad_of(&x), [5.0]);
    Ok(())
}

#[test]
fn a_maximum_shares_ties_and_follows_its_dim() {
    assert_eq!(at(&[3.0, 3.0, 1.0], Variable::max).1, [0.5, 0.5, 0.0]);
    let over_rows = at(&[1.0, 5.0, 2.0, 4.0, 0.0, 3.0], |x| x.reshape([2, 3])?.max_dim(0));
    assert_eq!(over_rows.1, [0.0, 1.0, 0.0, 1.0, 0.0, 1.0]);
}

#[test]
fn no_gradient_is_nan_at_zero() {
    assert_eq!(at(&[0.0, 2.0], |x| Ok(x.powf(0.0))).1, [0.0, 0.0]);
    assert_eq!(at(&[-2.0, 0.0, 3.0], |x| Ok(x.abs())).1, [-1.0, 0.0, 1.0]);
    assert_eq!(at(&[0.0, 0.0], |x| Ok(x.norm())).1, [0.0, 0.0]);
    assert_eq!(at(&[0.0], |x| Ok(x.silu())).1, [0.5]);
    assert_eq!(at(&[5.0, 0.0, 2.0], |x| Ok(x.prod())).1, [0.0, 10.0, 0.0]);
}

#[test]
fn a_constant_in_a_cat_does_not_shift_the_others() -> Result<()> {
    let (constant, x) = (Variable::constant(Tensor::zeros([2])), ones([3]));
    Variable::cat(&[&constant, &x], 0)?.backward_with(vector(&[1.0, 2.0, 3.0, 4.0, 5.0]), false)?;
    assert_eq!(grad_of(&x), [3.0, 4.0, 5.0]);
    Ok(())
}

#[test]
fn a_product_honours_stride_zero() -> Result<()> {
    let (a, b) = (ones([1, 2, 3]), ones([4, 3, 5]));
    let product = a.expand([4, 2, 3])?.matmul(&b)?;
    product.sum().backward()?;
    assert_eq!(product.value(), Tensor::full([4, 2, 5], 3.0));
    assert_eq!((grad_of(&a), grad_of(&b)), (vec![20.0; 6], vec![2.0; 60]));
    Ok(())
}

#[test]
fn an_empty_product_is_zeros_with_gradients() -> Result<()> {
    let (a, b) = (ones([2, 0]), ones([0, 3]));
    let product = a.matmul(&b)?;
    product.sum().backward()?;
    assert_eq!(product.value(), Tensor::zeros([2, 3]));
    assert_eq!([a.grad(), b.grad()], [Some(Tensor::zeros([2, 0])), Some(Tensor::zeros([0, 3]))]);
    Ok(())
}

#[test]
fn no_activation_overflows() {
    assert_eq!(at(&[-120.0, 0.0, 120.0], |x| Ok(x.sigmoid())).1, [0.0, 0.25, 0.0]);
    for activation in [Variable::softplus, Variable::mish, |x: &Variable| x.elu(1.0)] {
        assert_eq!(at(&[200.0], |x| Ok(activation(x))), (vec![200.0], vec![1.0]));
    }
    assert_eq!(at(&[12.0, -12.0], |x| Ok(x.gelu_tanh())), (vec![12.0, 0.0], vec![1.0, 0.0]));
}

#[test]
fn cross_entropy_takes_large_and_masked_logits() {
    for logits in [[3e8, 3e8, 0.0], [0.0, 0.0, f32::NEG_INFINITY]] {
        let found = at(&logits, |x| x.unsqueeze(0)?.cross_entropy_rows(&Tensor::zeros([1]), -100));
        assert_eq!(found, (vec![std::f32::consts::LN_2], vec![-0.5, 0.5, 0.0]));
    }
}

#[test]
fn masking_replaces_and_does_not_multiply() -> Result<()> {
    let mask = Tensor::from_vec(vec![true, false], [2])?;
    assert_eq!(
        at(&[f32::NEG_INFINITY, 2.0], |x| x.masked_fill(&mask, 5.0)),
        (vec![5.0, 2.0], vec![0.0, 1.0])
    );
    Ok(())
}

#[test]
fn layer_norm_does_not_cancel() {
    let (normal, _) = at(&[[10_000.0; 8], [10_002.0; 8]].concat(), |x| x.layer_norm(&[16], None, None, 0.0));
    assert_eq!(normal, [[-1.0; 8], [1.0; 8]].concat());
}
