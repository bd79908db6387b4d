//! The convolution and pooling layers. The op table in `xtask` holds their values to PyTorch's.

use insta::assert_snapshot;
use nn::prelude::*;
use tensor_core::formula::Update;
use tensor_core::fused::Convolution;

use crate::support::{input, names, random_input};

#[test]
fn summaries() -> Result<()> {
    let layers: &[&dyn Module] = &[
        &Conv1d::builder(4, 6, 3).padding(Padding::Same).padding_mode(PaddingMode::Reflect).build()?,
        &Conv2d::new(3, 16, 3)?,
        &Conv2d::builder(4, 6, (3, 5)).stride(2).padding([1, 2]).dilation(3).groups(2).bias(false).build()?,
        &ConvTranspose1d::new(4, 2, 3)?,
        &ConvTranspose2d::builder(4, 2, 3).stride(2).padding(1).output_padding(1).build()?,
        &MaxPool1d::builder(3).stride(1).dilation(2).build()?,
        &MaxPool2d::new(2)?,
        &AvgPool1d::new(2)?,
        &AvgPool2d::builder([2, 3]).padding(1).ceil_mode(true).count_include_pad(false).build()?,
        &AdaptiveAvgPool1d::new(1)?,
        &AdaptiveAvgPool2d::new([2, 3])?,
    ];
    assert_snapshot!(layers.iter().map(Layer::summary).collect::<Vec<_>>().join("\n"));
    Ok(())
}

#[test]
fn impossible_settings() {
    assert_snapshot!(errors![
        Conv2d::<f32>::new(0, 4, 3),
        Conv2d::<f32>::new(3, 4, [3, 0]),
        Conv1d::<f32>::builder(3, 4, 3).stride(0).build(),
        Conv2d::<f32>::builder(3, 4, 3).dilation(0).build(),
        Conv2d::<f32>::builder(6, 8, 3).groups(4).build(),
        Conv2d::<f32>::builder(8, 6, 3).groups(4).build(),
        Conv2d::<f32>::builder(8, 8, 3).groups(0).build(),
        Conv2d::<f32>::builder(3, 4, 3).padding(usize::MAX).build(),
        Conv1d::<f32>::builder(3, 4, 3).padding(Padding::Same).stride(2).build(),
        ConvTranspose1d::<f32>::builder(3, 4, 3).stride(2).output_padding(2).build(),
        MaxPool1d::builder(3).padding(2).build(),
        AvgPool2d::builder(2).stride([1, 0]).build(),
        AdaptiveAvgPool1d::new(0),
    ]);
}

#[test]
fn impossible_inputs() -> Result<()> {
    let (sequences, images) = (random_input([8, 2, 3]), random_input([8, 2, 3, 4]));
    assert_snapshot!(errors![
        Conv1d::builder(2, 4, 4).padding(1).dilation(2).build()?.forward(&sequences),
        Conv1d::new(3, 4, 1)?.forward(&sequences),
        Conv1d::new(2, 4, 1)?.forward(&images),
        Conv1d::builder(2, 4, 1).padding(1).build()?.forward(&random_input([8, 2, 0])),
        Conv1d::builder(2, 4, 3).padding(3).padding_mode(PaddingMode::Reflect).build()?.forward(&sequences),
        Conv2d::new(2, 4, 4)?.forward(&images),
        Conv2d::new(2, 4, 1)?.forward(&sequences),
        ConvTranspose1d::builder(2, 4, 2).padding(2).build()?.forward(&sequences),
        MaxPool1d::new(4)?.forward(&sequences),
        AvgPool2d::new(4)?.forward(&images),
        AdaptiveAvgPool2d::new(1)?.forward(&random_input([8, 2])),
    ]);
    Ok(())
}

#[test]
fn parameters_start_uniform_within_the_root_of_the_fan() -> Result<()> {
    manual_seed(0);
    let (plain, transposed): (Conv2d, ConvTranspose2d) = (
        Conv2d::builder(4, 400, 3).groups(2).build()?,
        ConvTranspose2d::builder(400, 400, 3).groups(200).build()?,
    );
    for layer in [&plain as &dyn Module, &transposed] {
        assert_eq!(names(layer.named_parameters()), ["weight", "bias"]);
        assert_eq!(layer.parameters()[0].shape(), [400, 2, 3, 3]);
        for parameter in layer.parameters() {
            let scaled = parameter.value().flatten(0, -1)? * 18_f64.sqrt();
            let (least, most) = (scaled.min_dim(0)?.item()?, scaled.max_dim(0)?.item()?);
            assert!((-1.0..-0.95).contains(&least) && (0.95..1.0).contains(&most), "from {least} to {most}");
        }
    }
    Ok(())
}

#[test]
fn a_strided_input_gradient_has_the_whole_length() -> Result<()> {
    let (conv, x): (Conv1d, _) =
        (Conv1d::builder(1, 1, 4).stride(4).build()?, Variable::parameter(Tensor::ones([1, 7])));
    init::ones(conv.weight())?;
    conv.forward(&x)?.sum().backward()?;
    assert_eq!(x.grad().unwrap().to_vec(), [1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn max_pooling_never_picks_padding() -> Result<()> {
    let pooled = MaxPool2d::builder(2).padding(1).build()?.forward(&input(&[-1.0; 4], [1, 2, 2]))?;
    assert_eq!(pooled.value().to_vec(), [-1.0; 4]);
    Ok(())
}

#[test]
fn weights_stay_in_the_order_that_the_kernels_read() -> Result<()> {
    let layers: [(&dyn Module, &[usize]); 4] = [
        (&Conv1d::new(2, 3, 4)?, &[2, 5]),
        (&Conv1d::new(1, 3, 4)?, &[1, 5]),
        (&Conv2d::builder(4, 6, [2, 3]).groups(2).build()?, &[4, 5, 5]),
        (&ConvTranspose2d::new(2, 3, 2)?, &[2, 5, 5]),
    ];
    for (layer, shape) in layers {
        let weight = &layer.parameters()[0];
        let before = weight.value().to_vec();
        layer.load_bytes(&layer.to_bytes()?)?;
        assert_eq!(weight.value().to_vec(), before);
        layer.forward(&random_input(shape))?.sum().backward()?;
        weight.update(Update::Add, &mut [], &[&weight.grad().unwrap()])?;

        for values in [weight.value(), weight.grad().unwrap()] {
            let filters = if values.rank() == 3 { values.unsqueeze(2)? } else { values.clone() };
            assert!(Convolution::arrange_weight(&filters)?.shares_storage(&values), "{layer:?}");
        }
    }
    Ok(())
}
