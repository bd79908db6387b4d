//! Reductions, running sums and softmax.

use autograd::Reduction;

use crate::table::{Check, Row};

const INF: f64 = f64::INFINITY;
const TIES: &[f64] = &[3.0, 3.0, 1.0, 3.0, 0.0, 0.0];
const LOGITS: &[f64] = &[3e8, 3e8, 0.0, 0.0, 0.0, -INF];

pub fn rows() -> Vec<Row> {
    let mut rows = vec![
        op!("sum", (x: real("mn")) => x.sum(), "x.sum()"),
        op!("sum_dim", (x: real("bmn")) => x.sum_dim(1), "x.sum(1)"),
        op!("sum_keepdim", (x: real("mn")) => x.sum_keepdim(-1), "x.sum(-1, True)"),
        op!("sum of two dims", (x: real("bmn")) => x.reduce(Reduction::Sum, &[0, -1]), "x.sum((0, -1))"),
        op!("mean", (x: real("mn")) => x.mean(), "x.mean()"),
        op!("mean_dim", (x: real("mn")) => x.mean_dim(0), "x.mean(0)"),
        op!("mean_keepdim", (x: real("bmn")) => x.mean_keepdim(1), "x.mean(1, True)"),
        op!("max", (x: real("mn")) => x.max(), "x.max()"),
        op!("max_dim", (x: real("mn")) => x.max_dim(0), "x.amax(0)"),
        op!("max_keepdim", (x: real("mn")) => x.max_keepdim(1), "x.amax(1, True)"),
        op!("min", (x: real("mn")) => x.min(), "x.min()"),
        op!("min_dim", (x: real("bmn")) => x.min_dim(1), "x.amin(1)"),
        op!("min_keepdim", (x: real("mn")) => x.min_keepdim(0), "x.amin(0, True)"),
        op!("var", (x: real("mn")) => x.var(), "x.var()"),
        op!("var_dim", (x: real("mn")) => x.var_dim(0), "x.var(0)"),
        op!("var_keepdim", (x: real("mn")) => x.var_keepdim(1), "x.var(1, keepdim=True)"),
        op!("var of a population", (x: real("bmn")) => x.reduce(Reduction::Var { correction: 0 }, &[0, 2]),
            "x.var((0, 2), correction=0)"),
        op!("std", (x: real("mn")) => x.std(), "x.std()"),
        op!("std_dim", (x: real("mn")) => x.std_dim(1), "x.std(1)"),
        op!("norm", (x: real("mn")) => x.norm(), "x.norm()"),
        op!("norm_dim", (x: real("mn")) => x.norm_dim(0), "x.norm(dim=0)"),
        op!("logsumexp", (x: real("mn")) => x.logsumexp(), "x.flatten().logsumexp(0)"),
        op!("logsumexp_dim", (x: real("mn")) => x.logsumexp_dim(0), "x.logsumexp(0)"),
        op!("prod", (x: within("mn", 0.6..1.4)) => x.prod(), "x.prod()"),
        op!("prod_dim", (x: real("mn")) => x.prod_dim(0), "x.prod(0)"),
        op!("prod_keepdim", (x: real("mn")) => x.prod_keepdim(1), "x.prod(1, True)"),
        op!("cumsum", (x: real("mn")) => x.cumsum(-1), "x.cumsum(-1)"),
        op!("cumsum first", (x: real("mn")) => x.cumsum(0), "x.cumsum(0)"),
        op!("softmax", (x: real("mn")) => x.softmax(-1), "x.softmax(-1)"),
        op!("softmax first", (x: real("bmn")) => x.softmax(0), "x.softmax(0)"),
        op!("log_softmax", (x: real("mn")) => x.log_softmax(-1), "x.log_softmax(-1)"),
        op!("log_softmax middle", (x: real("bmn")) => x.log_softmax(1), "x.log_softmax(1)"),
        op!("cross_entropy_rows", (x: real("kn"), labels: indices("k", 'n'))
            => x.cross_entropy_rows(labels, 1),
            "F.cross_entropy(x, labels, ignore_index=1, reduction='none')"),
    ];
    let edges = [
        op!("max of ties", (x: exactly("23", TIES)) => x.max(), "x.max()"),
        op!("max_dim of ties", (x: exactly("23", TIES)) => x.max_dim(0), "x.amax(0)"),
        op!("min_dim of ties", (x: exactly("23", TIES)) => x.min_dim(1), "x.amin(1)"),
        op!("max of NaN", (x: exactly("", &[4.0, f64::NAN, 9.0])) => x.max(), "x.max()"),
        op!("std of equals", (x: exactly("32", TIES)) => x.std_dim(1), "x.std(1)"),
        op!("norm of zeros", (x: exactly("32", TIES)) => x.norm_dim(1), "x.norm(dim=1)"),
        op!("prod with zeros", (x: exactly("33", &[5.0, 0.0, 2.0, 0.0, 0.0, 2.0, 1.0, 2.0, 3.0]))
            => x.prod_dim(1), "x.prod(1)"),
        op!("logsumexp of extremes", (x: exactly("32", &[200.0, 200.0, 0.0, -INF, -INF, -INF]))
            => x.logsumexp_dim(1), "x.logsumexp(1)"),
        op!("softmax of extremes", (x: exactly("23", LOGITS)) => x.softmax(1), "x.softmax(1)"),
        op!("log_softmax of extremes", (x: exactly("23", LOGITS)) => x.log_softmax(1), "x.log_softmax(1)"),
    ];
    rows.extend(edges.map(|row| row.check(Check::Edges)));
    rows
}
