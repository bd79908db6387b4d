//! Users' own threads, sharing variables.

use autograd::{Result, Tensor, Variable, gradients, no_grad};
use rayon::prelude::*;
use tensor_core::manual_seed;

use crate::{grad_of, parameter};

/// Large enough that the kernels would use threads of their own.
fn loss(weight: &Variable) -> Result<Variable> {
    Ok(autograd::matmul(weight, weight)?.tanh().sum())
}

fn weight() -> Variable {
    Variable::parameter(Tensor::randn([130, 130]) * 0.1)
}

#[test]
fn no_grad_and_seeds_do_not_leak_between_rayon_tasks() -> Result<()> {
    let task = |number: u64| -> Result<_> {
        manual_seed(number);
        let weight = weight();
        if number.is_multiple_of(2) {
            assert!(!no_grad(|| loss(&weight))?.requires_grad());
        } else {
            loss(&weight)?.backward()?;
            assert!(weight.grad().is_some());
        }
        Ok((weight.grad(), Tensor::<f32>::rand([1])))
    };
    let together: Vec<_> = (0..64).into_par_iter().map(task).collect::<Result<_>>()?;
    assert_eq!(together, (0..64).map(task).collect::<Result<Vec<_>>>()?);
    Ok(())
}

#[test]
fn tasks_that_share_a_weight_all_finish_with_one_result() -> Result<()> {
    let weight = weight();
    let task = || gradients(&loss(&weight)?, &[&weight]);
    let expected = task()?;
    assert!((0..64).into_par_iter().all(|_| task().unwrap() == expected));
    // Plain threads compete for the kernel threads, which rayon's do not.
    std::thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| assert_eq!(task().unwrap(), expected))))
    });
    Ok(())
}

#[test]
fn concurrent_passes_lose_no_gradient() -> Result<()> {
    let x = parameter(&[1.0; 40_000]);
    (0..64).into_par_iter().try_for_each(|_| x.square().sum().backward())?;
    assert_eq!(grad_of(&x), [128.0; 40_000]);
    Ok(())
}

#[test]
fn a_graph_can_be_finished_on_another_thread() -> Result<()> {
    let x = parameter(&[3.0]);
    let square = x.square();
    no_grad(|| std::thread::spawn(move || (square * 2.0).backward()).join().unwrap())?;
    assert_eq!(grad_of(&x), [12.0]);
    Ok(())
}
