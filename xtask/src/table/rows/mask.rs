//! Comparisons, logic, and the ops that choose by a mask.

use crate::table::{Check, Row};

const INF: f64 = f64::INFINITY;
const ODD: &[f64] = &[-INF, -1.0, 0.0, INF, f64::NAN];

pub fn rows() -> Vec<Row> {
    let mut rows = vec![
        op!("lt", (x: real("mn"), y: real("n")) => x.lt(y), "x < y"),
        op!("ge number", (x: real("mn")) => x.ge(0.5), "x >= 0.5"),
        op!("eq indices", (i: indices("mn", '3'), j: indices("m1", '3')) => i.eq(j), "i == j"),
        op!("logical_and", (p: mask("mn"), q: mask("n")) => p.logical_and(q), "p & q"),
        op!("logical_or", (p: mask("m1"), q: mask("mn")) => p.logical_or(q), "p | q"),
        op!("logical_xor", (p: mask("mn"), q: mask("mn")) => p.logical_xor(q), "p ^ q"),
        op!("logical_not", (p: mask("mn")) => p.logical_not(), "~p"),
        op!("any", (p: mask("mn")) => p.any(), "p.any()"),
        op!("all", (p: mask("mn")) => p.all(), "p.all()"),
        op!("any_dim", (p: mask("bmn")) => p.any_dim(0), "p.any(0)"),
        op!("all_dim", (p: mask("bmn")) => p.all_dim(-2), "p.all(-2)"),
        op!("allclose", (x: real("mn")) => x.value().allclose(&(x.value() * 1.01), 0.02, 0.0),
            "x.allclose(x * 1.01, 0.02, 0)"),
        op!("allclose apart", (x: real("mn")) => x.value().allclose(&(x.value() + 0.1), 0.01, 0.05),
            "x.allclose(x + 0.1, 0.01, 0.05)"),
        op!("where", (x: real("mn"), y: real("mn"), p: mask("mn")) => x.where_(p, y), "x.where(p, y)"),
        op!("where broadcast", (x: real("m1"), y: real("n"), p: mask("b1n"))
            => x.where_(p, y), "x.where(p, y)"),
        op!("masked_fill", (x: real("mn"), p: mask("n")) => x.masked_fill(p, 5.0), "x.masked_fill(p, 5)"),
        op!("masked_select", (x: real("mn"), p: mask("n")) => x.masked_select(p), "x.masked_select(p)"),
        op!("nonzero", (p: mask("bmn")) => p.nonzero(), "p.nonzero()"),
        op!("tril", (x: real("bmn")) => x.tril(-1), "x.tril(-1)"),
        op!("triu", (x: real("nm")) => x.triu(1), "x.triu(1)"),
    ];
    let edges = [
        op!("eq at edges", (x: exactly("51", ODD), y: exactly("", ODD)) => x.eq(y), "x == y"),
        op!("ne at edges", (x: exactly("51", ODD), y: exactly("", ODD)) => x.ne(y), "x != y"),
        op!("lt at edges", (x: exactly("51", ODD), y: exactly("", ODD)) => x.lt(y), "x < y"),
        op!("le at edges", (x: exactly("51", ODD), y: exactly("", ODD)) => x.le(y), "x <= y"),
        op!("gt at edges", (x: exactly("51", ODD), y: exactly("", ODD)) => x.gt(y), "x > y"),
        op!("ge at edges", (x: exactly("51", ODD), y: exactly("", ODD)) => x.ge(y), "x >= y"),
        op!("isnan", (x: exactly("", ODD)) => x.isnan(), "x.isnan()"),
        op!("isfinite", (x: exactly("", ODD)) => x.isfinite(), "x.isfinite()"),
        op!("allclose at infinity", (x: exactly("", &[INF, 1.0])) => x.value().allclose(&x.value(), 0.1, 0.1),
            "x.allclose(x, 0.1, 0.1)"),
        op!("allclose to infinity", (x: exactly("", &[1.0]), y: exactly("", &[INF]))
            => x.value().allclose(&y.value(), 0.1, 0.1), "x.allclose(y, 0.1, 0.1)"),
        op!("masked_fill over infinity", (x: exactly("", ODD))
            => x.masked_fill(&x.isfinite().logical_not(), 5.0),
            "x.masked_fill(~x.isfinite(), 5)"),
    ];
    rows.extend(edges.map(|row| row.check(Check::Edges)));
    rows
}
