//! Gradients alone: fits `a·exp(-k·t) + c` to noisy measurements.

use autograd::{Result, Tensor, Variable, manual_seed};

fn main() -> Result<()> {
    manual_seed(0);
    let times: Tensor = Tensor::linspace(0.0, 4.0, 200);
    let measured = 2.5 * (-1.3 * &times).exp() + 0.5 + 0.01 * Tensor::randn([200]);

    let [a, k, c] = [1.0, 1.0, 0.0].map(|start| Variable::parameter(Tensor::scalar(start)));
    for _ in 0..500 {
        let curve = &a * (-&k * &times).exp() + &c;
        (curve - &measured).square().mean().backward()?;
        for parameter in [&a, &k, &c] {
            let slope = parameter.grad().expect("the loss depends on it");
            parameter.set_value(parameter.value() - 0.5 * slope)?;
            parameter.zero_grad();
        }
    }

    println!("a = {a:.2}, k = {k:.2}, c = {c:.2}");
    let fitted = Variable::stack(&[a, k, c], 0)?.value();
    assert!(fitted.allclose(&Tensor::from([2.5, 1.3, 0.5]), 0.0, 0.02)?);
    Ok(())
}
