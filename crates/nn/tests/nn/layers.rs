use nn::prelude::*;

use crate::support::{assert_close, input, random_input};

#[test]
fn linear_is_matmul_then_add_for_any_leading_dims() -> Result<()> {
    manual_seed(0);
    let layer: Linear = Linear::new(3, 2)?;
    let bias = layer.bias().unwrap();
    init::normal(bias, 0.0, 1.0)?;
    for leading in [&[][..], &[4], &[0], &[2, 0], &[2, 1, 5]] {
        let x = random_input([leading, &[3]].concat());
        let expected = autograd::add(&autograd::matmul(&x, &layer.weight().t()?)?, bias)?;
        let y = layer.forward(&x)?;
        assert_eq!(y.shape(), [leading, &[2]].concat());
        assert_close(&y.value(), &expected.value().to_vec());
    }
    assert_eq!(layer.forward(&random_input([])).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn a_layer_too_large_to_allocate_is_an_error() {
    for size in [1 << 28, usize::MAX] {
        assert_eq!(Linear::<f32>::new(size, size).unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
}

#[test]
fn activations_pass_their_options_on() -> Result<()> {
    let x = input(&[-1.0, 2.0], [2]);
    let output = |layer: &dyn Module| layer.forward(&x).map(|y| y.value());
    assert_close(&output(&LeakyRelu::new()?)?, &[-0.01, 2.0]);
    assert_close(&output(&LeakyRelu::builder().negative_slope(0.2).build()?)?, &[-0.2, 2.0]);
    assert_close(&output(&Elu::builder().alpha(2.0).build()?)?, &[2.0 * (-1f32).exp_m1(), 2.0]);
    let softplus = Softplus::builder().beta(2.0).threshold(3.0).build()?;
    assert_close(&output(&softplus)?, &[(-2f32).exp().ln_1p() / 2.0, 2.0]);
    assert_close(&Softmax::new(0)?.forward(&input(&[1.0, 5.0], [1, 2]))?.value(), &[1.0, 1.0]);
    Ok(())
}

#[test]
fn dropout_zeroes_a_share_and_scales_the_rest() -> Result<()> {
    let x: Variable = Variable::parameter(Tensor::ones([10_000]));
    let dropped = |p| {
        manual_seed(1);
        Dropout::new(p)?.forward(&x)
    };
    let y = dropped(0.75)?;
    y.sum().backward()?;
    assert!(y.value().to_vec().iter().all(|&value| value == 0.0 || value == 4.0));
    // Four standard deviations of the mean.
    assert!((y.mean().item()? - 1.0).abs() < 0.07);
    assert_eq!(x.grad().unwrap(), y.value());
    assert_eq!(dropped(0.75)?.value(), y.value());
    assert_eq!(dropped(0.0)?.value(), x.value());
    assert_eq!(dropped(1.0)?.value(), Tensor::zeros([10_000]));
    Ok(())
}

#[test]
fn batch_norm_tracks_the_unbiased_variance_and_uses_it_in_evaluation() -> Result<()> {
    let norm: BatchNorm1d = BatchNorm1d::new(1)?;
    let x = input(&[1.0, 3.0], [2, 1]);
    assert_close(&norm.forward(&x)?.value(), &[-1.0, 1.0]);
    norm.eval();
    let std = (1.1f32 + 1e-5).sqrt();
    assert_close(&norm.forward(&x)?.value(), &[0.8 / std, 2.8 / std]);
    assert_close(&norm.running_mean().unwrap().value(), &[0.2]);
    assert_close(&norm.running_var().unwrap().value(), &[1.1]);

    norm.reset_parameters();
    assert_eq!(norm.to_bytes()?, BatchNorm1d::<f32>::new(1)?.to_bytes()?);
    Ok(())
}

#[test]
fn batch_norm_without_estimates_always_uses_the_batch() -> Result<()> {
    let norm: BatchNorm1d = BatchNorm1d::builder(1).affine(false).track_running_stats(false).build()?;
    norm.eval();
    assert_close(&norm.forward(&input(&[1.0, 3.0], [1, 1, 2]))?.value(), &[-1.0, 1.0]);
    assert!(norm.state_dict().is_empty());
    Ok(())
}

#[test]
fn a_refused_batch_leaves_the_estimates() -> Result<()> {
    let norm: BatchNorm1d = BatchNorm1d::new(2)?;
    let before = norm.to_bytes()?;
    for shape in [&[1, 2][..], &[0, 2], &[4, 3], &[2], &[4, 2, 1, 1]] {
        assert_eq!(norm.forward(&random_input(shape)).unwrap_err().kind(), ErrorKind::Shape);
    }
    assert_eq!(norm.to_bytes()?, before);
    Ok(())
}

#[test]
fn layer_norm_keeps_its_digits_far_from_zero() -> Result<()> {
    let x = input(&[[10_000.0; 8], [10_002.0; 8]].concat(), [16]);
    assert_close(&LayerNorm::new([16])?.forward(&x)?.value(), &[[-1.0; 8], [1.0; 8]].concat());
    Ok(())
}

#[test]
fn no_layer_cuts_the_graph_at_first_or_second_order() -> Result<()> {
    manual_seed(0);
    let layers: [Box<dyn Module>; 7] = [
        Box::new(BatchNorm1d::new(4)?),
        Box::new(LayerNorm::new([4])?),
        Box::new(RmsNorm::new([4])?),
        Box::new(GroupNorm::new(1, 4)?),
        Box::new(Softmax::new(-1)?),
        Box::new(LogSoftmax::new(-1)?),
        Box::new(Dropout::new(0.2)?),
    ];
    for layer in layers {
        let linear: Linear = Linear::new(3, 4)?;
        let x = Variable::parameter(Tensor::randn([5, 3]));
        let y = (layer.forward(&linear.forward(&x)?)? * random_input([5, 4])).sum();
        let slopes = autograd::grad(&y, &[linear.weight(), &x])?;
        slopes[1].square().sum().backward()?;
        for gradient in [slopes[0].value(), linear.weight().grad().unwrap()] {
            assert!(gradient.abs().sum().item()? > 1e-3, "{layer:?}");
        }
    }
    Ok(())
}
