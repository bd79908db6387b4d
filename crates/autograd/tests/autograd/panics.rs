//! A panic in a backward pass changes no gradient, and leaves the library working.

use std::panic::{AssertUnwindSafe, catch_unwind};

use autograd::{Result, Variable, checkpoint, custom_op, is_grad_enabled, is_recomputing};
use tensor_core::parallel_for;

use crate::{failure, grad_of, parameter, vector};

type Fault = fn(&Variable) -> Result<Variable>;

fn in_a_rule(x: &Variable) -> Result<Variable> {
    Ok(custom_op("faulty", &[x], x.value(), |_| panic!("on purpose")))
}

fn in_a_task_of_a_rule(x: &Variable) -> Result<Variable> {
    Ok(custom_op("faulty", &[x], x.value(), |op| {
        parallel_for(8, |task| assert!(task as f32 <= op.grad.value().sum().item().unwrap(), "on purpose"));
        Ok(vec![None])
    }))
}

fn in_a_recomputation(x: &Variable) -> Result<Variable> {
    checkpoint(&[x], |inputs| {
        assert!(!is_recomputing(), "on purpose");
        Ok(inputs[0].square())
    })
}

#[test]
fn the_next_backward_pass_is_right() -> Result<()> {
    for fault in [in_a_rule as Fault, in_a_task_of_a_rule, in_a_recomputation] {
        let x = parameter(&[1.0, 2.0]);
        x.set_grad(vector(&[10.0, 10.0]))?;
        let loss = (fault(&x)? + &x * 3.0).sum();
        assert!(catch_unwind(AssertUnwindSafe(|| loss.backward_keep_graph())).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| loss.backward())).is_err());
        assert!(failure(loss.backward()).contains("freed this graph"));
        assert!(is_grad_enabled() && !is_recomputing());
        assert_eq!(grad_of(&x), [10.0, 10.0]);

        x.square().sum().backward()?;
        assert_eq!(grad_of(&x), [12.0, 14.0]);
    }
    Ok(())
}
