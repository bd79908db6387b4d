//! The text of the errors that users meet most.

use insta::assert_snapshot;
use nn::prelude::*;

use crate::support::{random_input, small_model, tied_model};

#[test]
fn an_error_says_which_layer_failed() -> Result<()> {
    let model: Sequential =
        Sequential::new().add_layer(Linear::new(784, 100)?).add_layer(Relu).add_layer(Linear::new(128, 10)?);
    let error = model.forward(&random_input([64, 784])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shape);
    assert_eq!(
        error.to_string(),
        "layer 2 (Linear(in=128, out=10, bias=true)): expected 128 features in the last dimension, got \
         shape [64, 100]"
    );
    Ok(())
}

#[test]
fn bad_inputs() -> Result<()> {
    let x = random_input([1, 3]);
    assert_snapshot!(errors![
        Linear::new(4, 2)?.forward(&x),
        Sequential::new().add_layer(Relu).add_layer(small_model(2)?).forward(&x),
        Residual::new(Linear::new(3, 1)?).forward(&x),
        BatchNorm1d::new(4)?.forward(&x),
        BatchNorm2d::new(3)?.forward(&x),
        LayerNorm::new([4])?.forward(&x),
        RmsNorm::new([2, 3])?.forward(&x),
        GroupNorm::new(2, 4)?.forward(&x),
        Softmax::new(2)?.forward(&x),
        Flatten.forward(&random_input([3])),
    ]);
    Ok(())
}

#[test]
fn bad_settings() -> Result<()> {
    let (vector, matrix) = (random_input([3]), random_input([2, 3]));
    assert_snapshot!(errors![
        Linear::<f32>::new(0, 2),
        Linear::<f32>::new(2, 0),
        Linear::from_parameters(vector.clone(), None),
        Linear::from_parameters(matrix.clone(), Some(vector.clone())),
        Linear::from_parameters(matrix.t()?, None),
        Dropout::new(1.5),
        Dropout::new(f64::NAN),
        Softplus::builder().beta(0.0).build(),
        BatchNorm1d::<f32>::new(0),
        BatchNorm2d::<f32>::builder(2).momentum(-0.1).build(),
        LayerNorm::<f32>::new([4, 0]),
        RmsNorm::<f32>::builder([4]).eps(f64::NAN).build(),
        GroupNorm::<f32>::new(3, 8),
        init::kaiming_normal(&vector),
        init::xavier_uniform_with(&matrix, -1.0),
        init::uniform(&vector, 1.0, 0.0),
        init::normal(&vector, 0.0, -1.0),
        init::trunc_normal(&vector, 0.0, 1.0, 2.0, 2.0),
        small_model(2)?.freeze_named("head"),
    ]);
    Ok(())
}

#[test]
fn bad_files() -> Result<()> {
    let mut mismatched = small_model(10)?.state_dict();
    let bias = mismatched.remove("0.bias").unwrap();
    mismatched.insert("fc.bias", bias);
    let integers = StateDict::from_iter([("0.weight", Tensor::<i64>::zeros([2, 2]))]);
    let untied =
        StateDict::from_iter([("0.weight", Tensor::<f32>::eye(2)), ("1.weight", Tensor::ones([2, 2]))]);
    assert_snapshot!(errors![
        small_model(2)?.load_state_dict(&mismatched),
        tied_model()?.load_state_dict(&integers),
        tied_model()?.load_state_dict(&untied),
        tied_model()?.copy_from(&Relu),
    ]);

    let pickle = tied_model()?.load_bytes(b"PK\x03\x04 how torch.save starts a file").unwrap_err();
    assert!(pickle.kind() == ErrorKind::Format && pickle.to_string().contains("save_file"), "{pickle}");
    Ok(())
}
