//! A user's first program, with nothing in scope but what it imports. It saves into the working
//! directory, so it has a process to itself.

use nn::prelude::*;
use optim::{Adam, Optimizer};

fn fit(x: Tensor, labels: Tensor<i64>) -> Result<Sequential> {
    manual_seed(0);
    let model: Sequential =
        Sequential::new().add_layer(Linear::new(784, 128)?).add_layer(Relu).add_layer(Linear::new(128, 10)?);
    let mut adam = Adam::new(model.parameters(), 1e-3)?;
    let x = Variable::constant(x);
    for _ in 0..100 {
        adam.zero_grad();
        loss::cross_entropy(&model.forward(&x)?, &labels)?.backward()?;
        adam.step()?;
    }
    model.save("model.safetensors")?;
    Ok(model)
}

#[derive(Parameters)]
struct Block {
    up: Linear,
    down: Linear,
}

impl Module for Block {
    fn forward(&self, x: &Variable) -> Result<Variable> {
        let hidden = self.up.forward(x)?.relu();
        Ok(x + &self.down.forward(&hidden)?)
    }
}

#[test]
fn the_model_learns_and_is_saved() -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::env::set_current_dir(&folder)?;
    manual_seed(1);
    let (x, labels) = (Tensor::randn([32, 784]), Tensor::randint(0, 10, [32])?);
    let model = fit(x.clone(), labels.clone())?;
    let x = Variable::constant(x);
    assert_eq!(model.forward(&x)?.argmax(1)?, labels);

    model.parameters().iter().try_for_each(init::zeros)?;
    assert_ne!(model.forward(&x)?.argmax(1)?, labels);
    model.load("model.safetensors")?;
    assert_eq!(model.forward(&x)?.argmax(1)?, labels);
    Ok(())
}

#[test]
fn a_derived_struct_is_a_module() -> Result<()> {
    let block = Block { up: Linear::new(2, 3)?, down: Linear::new(3, 2)? };
    let names: Vec<_> = block.named_parameters().into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["up.weight", "up.bias", "down.weight", "down.bias"]);

    block.parameters().iter().try_for_each(init::ones)?;
    assert_eq!(block.forward(&Variable::constant(Tensor::ones([2])))?.value().to_vec(), [11.0, 11.0]);
    Ok(())
}
