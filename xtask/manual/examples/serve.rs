//! A layer with a backward rule of its own: checked, trained, saved, and served from several threads.

use nn::prelude::*;
use optim::{Adam, Optimizer};

const WIDTH: usize = 32;
const FILE: &str = "snake-model.safetensors";

/// `x + sin²(a·x) / a`, an activation for periodic signals.
fn snake<T: Float>(x: &Variable<T>, a: &Variable<T>) -> Variable<T> {
    let value = x.value() + (x.value() * a.value()).sin().square() / a.value();
    custom_op("snake", &[x, a], value, |op| {
        let (x, a) = (&op.inputs[0], &op.inputs[1]);
        let wave = (x * a * 2.0).sin();
        let by_a = x * &wave / a - ((x * a).sin() / a).square();
        Ok(vec![Some(&op.grad * (wave + 1.0)), Some(&op.grad * by_a)])
    })
}

#[derive(Parameters)]
struct Snake {
    frequency: Variable,
}

impl Module for Snake {
    fn forward(&self, x: &Variable) -> Result<Variable> {
        Ok(snake(x, &self.frequency))
    }
}

fn untrained() -> Result<Sequential> {
    Ok(Sequential::new()
        .add_layer(Linear::new(1, WIDTH)?)
        .add_layer(Snake { frequency: Variable::parameter(Tensor::ones([WIDTH])) })
        .add_layer(Linear::new(WIDTH, 1)?))
}

fn check_the_rule() -> Result<()> {
    let x = Variable::parameter(Tensor::randn([4, 3]));
    let a = Variable::parameter(Tensor::rand([3]) + 0.5);
    gradcheck(&[&x, &a], || Ok(snake(&x, &a)))?;
    Ok(())
}

fn learn_a_sine() -> Result<Sequential> {
    let x = Variable::constant(Tensor::linspace(-3.0, 3.0, 64).unsqueeze(1)?);
    let model = untrained()?;
    let mut adam = Adam::new(model.parameters(), 1e-2)?;
    for _ in 0..500 {
        adam.step_with(|| loss::mse(&model.forward(&x)?, &(&x * 2.0).sin()))?;
    }
    Ok(model)
}

fn main() -> Result<()> {
    manual_seed(0);
    check_the_rule()?;
    learn_a_sine()?.save(FILE)?;

    let model = untrained()?;
    model.load(FILE)?;
    model.eval();
    let answer = |x: f32| no_grad(|| model.forward(&Tensor::from([x]).into()))?.item();
    std::thread::scope(|scope| {
        let requests = [-2.0, -0.5, 0.7, 1.5].map(|x| (x, scope.spawn(move || answer(x))));
        for (x, worker) in requests {
            let y = worker.join().expect("the worker does not panic")?;
            println!("sin(2 × {x}) ≈ {y:.2}");
            assert!((y - (2.0 * x).sin()).abs() < 0.1);
        }
        Ok(())
    })
}
