use autograd::{Context, Result, Tensor, Variable, custom_op, differentiable_custom_op, grad};
use insta::assert_snapshot;

use crate::{failure, grad_of, parameter, vector};

fn exp_rule(op: &Context) -> Result<Vec<Option<Variable>>> {
    Ok(vec![Some(&op.grad * &op.output)])
}

#[test]
fn a_rule_takes_any_number_of_inputs_and_may_skip_some() -> Result<()> {
    let (a, b, unused) = (parameter(&[1.0, 2.0]), parameter(&[3.0]), parameter(&[0.0]));
    let constant = Variable::constant(vector(&[0.0]));
    let y = custom_op("product", &[&a, &constant, &b, &unused], a.value() * b.value(), |op| {
        assert_eq!(op.needs_grad, [true, false, true, true]);
        Ok(vec![Some(&op.grad * &op.inputs[2]), None, Some(&op.grad * &op.inputs[0]), None])
    });
    b.set_value(vector(&[100.0]))?;
    y.backward_with(vector(&[1.0, 10.0]), false)?;
    assert_eq!((grad_of(&a), grad_of(&b)), (vec![3.0, 30.0], vec![21.0]));
    assert!(unused.grad().is_none());
    Ok(())
}

#[test]
fn a_second_derivative_is_an_error_unless_the_rule_opts_in() -> Result<()> {
    let x = parameter(&[0.0]);
    let slope = grad(&custom_op("my_exp", &[&x], x.value().exp(), exp_rule), &[&x])?.remove(0);
    assert_eq!(slope.item()?, 1.0);
    assert_snapshot!(failure(grad(&slope, &[&x])), @"backward through my_exp: this op has no second derivative (Graph)");
    assert!(failure((slope + &x).backward()).contains("my_exp"));

    let y = differentiable_custom_op("my_exp", &[&x], x.value().exp(), exp_rule) * 3.0;
    assert_eq!(grad(&grad(&y, &[&x])?[0], &[&x])?[0].item()?, 3.0);
    Ok(())
}

#[test]
fn the_missing_derivative_is_noticed_through_the_upstream_gradient_too() -> Result<()> {
    let (x, weight) = (parameter(&[0.0]), parameter(&[2.0]));
    let y = custom_op("my_exp", &[&x], x.value().exp(), exp_rule) * &weight;
    assert!(failure(grad(&grad(&y, &[&x])?[0], &[&weight])).contains("no second derivative"));
    Ok(())
}

#[test]
fn a_faulty_rule_is_named() {
    let x = parameter(&[1.0, 2.0]);
    let run = |gradients: Vec<Option<Variable>>| {
        failure(custom_op("faulty", &[&x], Tensor::scalar(0.0), move |_| Ok(gradients.clone())).backward())
    };
    assert_snapshot!(run(Vec::new()), @"backward through faulty: expected the rule to return 1 gradients, got 0 (Graph)");
    for wrong in [vector(&[1.0]), vector(&[1.0, 2.0, 3.0])] {
        let message = run(vec![Some(wrong.into())]);
        assert!(message.starts_with("backward through faulty") && message.ends_with("(Shape)"), "{message}");
    }
}
