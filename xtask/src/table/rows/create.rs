//! Constructors.

use autograd::{Tensor, Variable};

use crate::table::Row;

pub fn rows() -> Vec<Row> {
    vec![
        op!("zeros", () => Variable::from(Tensor::zeros([2, 3])), "torch.zeros(2, 3)"),
        op!("ones", () => Variable::from(Tensor::ones([2, 0, 3])), "torch.ones(2, 0, 3)"),
        op!("full", () => Tensor::full([2, 3], -7_i64), "torch.full([2, 3], -7)"),
        op!("eye", () => Variable::from(Tensor::eye(3)), "torch.eye(3)"),
        op!("eye of nothing", () => Variable::from(Tensor::eye(0)), "torch.eye(0)"),
        op!("arange", () => Variable::from(Tensor::arange(-1.0, 1.0, 0.3)?), "torch.arange(-1, 1, 0.3)"),
        op!("arange down", () => Tensor::<i64>::arange(7.0, -2.0, -3.0), "torch.arange(7, -2, -3)"),
        op!("arange of nothing", () => Tensor::<i64>::arange(2.0, 2.0, 1.0), "torch.arange(2, 2)"),
        op!("linspace", () => Variable::from(Tensor::linspace(3.0, -1.0, 7)), "torch.linspace(3, -1, 7)"),
        op!("linspace of one", ()
            => Variable::from(Tensor::linspace(3.0, 5.0, 1)), "torch.linspace(3, 5, 1)"),
        op!("linspace of none", ()
            => Variable::from(Tensor::linspace(3.0, 5.0, 0)), "torch.linspace(3, 5, 0)"),
        op!("logspace", ()
            => Variable::from(Tensor::logspace(-1.0, 2.0, 6, 3.0)), "torch.logspace(-1, 2, 6, 3)"),
        op!("one_hot", (labels: indices("mn", '5')) => labels.one_hot::<i64>(5), "F.one_hot(labels, 5)"),
    ]
}
