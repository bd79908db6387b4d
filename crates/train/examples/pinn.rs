//! A physics-informed network: solves the damped oscillator u″ + 2u′ + 37u = 0, u(0) = 1, u′(0) = 0,
//! from the equation alone, and draws its progress in `pinn.svg`.
//!
//! `cargo run --release --example pinn`

use nn::prelude::*;
use optim::{Lbfgs, Optimizer};
use train::History;

const END: f64 = 1.5;
const STEPS: usize = 20;

fn main() -> Result<()> {
    let history = solve()?;
    history.save_svg("pinn.svg")?;
    println!("\npinn.svg shows the residual, and the largest distance from the exact solution");
    Ok(())
}

fn solve() -> Result<History> {
    manual_seed(0);
    let network: Sequential<f64> = Sequential::new()
        .add_layer(Linear::new(1, 20)?)
        .add_layer(Tanh)
        .add_layer(Linear::new(20, 20)?)
        .add_layer(Tanh)
        .add_layer(Linear::new(20, 1)?);
    // With biases of zero, every hidden unit would start as an odd function of time.
    for bias in network.parameters().iter().filter(|parameter| parameter.rank() == 1) {
        init::uniform(bias, -1.0, 1.0)?;
    }
    // This form meets both initial conditions, whatever the network gives.
    let solution =
        |t: &Variable<f64>| -> Result<_> { Ok(1.0 + t.square() * network.forward(&(t * 2.0 - END))?) };

    let t = Variable::parameter(times(48)?);
    let squared_residual = || -> Result<_> {
        // Each row depends on its own time alone, so the gradient of the sum holds each row's derivative.
        let derivative =
            |y: &Variable<f64>| autograd::grad(&y.sum(), &[&t]).map(|mut slopes| slopes.remove(0));
        let position = solution(&t)?;
        let velocity = derivative(&position)?;
        let acceleration = derivative(&velocity)?;
        Ok((acceleration + velocity * 2.0 + position * 37.0).square().mean())
    };

    let between = times(1000)?;
    let exact = (-&between).exp() * ((&between * 6.0).cos() + (&between * 6.0).sin() / 6.0);

    let mut lbfgs = Lbfgs::builder(network.parameters(), 1.0).strong_wolfe(true).max_iter(50).build()?;
    let mut history = History::new(["residual", "max_error"])?;
    for step in 1..=STEPS {
        // L-BFGS learns nothing from a move whose curvature is below 1e-10, so a small loss is scaled up.
        lbfgs.step_with(|| Ok(squared_residual()? * 1e6))?;
        let error = (solution(&between.clone().into())?.value() - &exact).abs().max()?.item()?;
        let residual = squared_residual()?.sqrt().item()?;
        println!("step {step:2}/{STEPS}  residual {residual:.2e}  max error {error:.2e}");
        history.push(&[residual, error])?;
    }
    Ok(history)
}

/// Evenly spaced times, one in each row.
fn times(count: usize) -> Result<Tensor<f64>> {
    Tensor::linspace(0.0, END, count).unsqueeze(1)
}

#[test]
fn ends_within_a_ten_thousandth_of_the_exact_solution() -> Result<()> {
    assert!(solve()?.last().unwrap()["max_error"] < 1e-4);
    Ok(())
}
