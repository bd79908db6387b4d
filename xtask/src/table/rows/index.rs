//! Ops that follow indices or find them.

use crate::table::{Check, Row};

const NAN: f64 = f64::NAN;
const TIES: &[f64] = &[4.0, 9.0, 1.0, 9.0, 1.0, 4.0, NAN, 9.0, NAN, -1.0];

pub fn rows() -> Vec<Row> {
    let mut rows = vec![
        op!("index_select", (x: real("mn"), i: indices("k", 'm'))
            => x.index_select(0, i), "x.index_select(0, i)"),
        op!("index_select last", (x: real("mn"), i: indices("k", 'n'))
            => x.index_select(-1, i), "x.index_select(-1, i)"),
        op!("gather", (x: real("mn"), i: indices("mk", 'n')) => x.gather(1, i), "x.gather(1, i)"),
        op!("gather part", (x: real("mn"), i: indices("k2", 'm')) => x.gather(0, i), "x.gather(0, i)"),
        op!("scatter_add", (x: real("mn"), i: indices("mk", 'n'), y: real("mk"))
            => x.scatter_add(1, i, y), "x.scatter_add(1, i, y)"),
        op!("scatter_add first", (x: real("mn"), i: indices("kn", 'm'), y: real("kn"))
            => x.scatter_add(0, i, y), "x.scatter_add(0, i, y)"),
        op!("argmax", (x: real("bmn")) => x.argmax(1), "x.argmax(1)"),
        op!("argmin", (x: real("bmn")) => x.argmin(-1), "x.argmin(-1)"),
        op!("argsort", (x: real("mn")) => x.argsort(0, true), "x.argsort(0, descending=True)"),
        op!("sort", (x: real("mn")) => x.sort(-1, false)?.0, "x.sort(-1).values"),
        op!("sort descending", (x: real("mn")) => x.sort(0, true)?.0, "x.sort(0, descending=True).values"),
        op!("topk", (x: real("mn")) => x.topk(2, -1)?.0, "x.topk(2, -1).values"),
        op!("topk indices", (x: real("mn")) => x.topk(2, 0)?.1, "x.topk(2, 0).indices"),
        op!("median", (x: real("mn")) => x.median(), "x.median()").refuses_empty(),
        op!("median_dim", (x: real("mn")) => x.median_dim(0)?.0, "x.median(0).values"),
        op!("median_dim indices", (x: real("mn")) => x.median_dim(1)?.1, "x.median(1).indices"),
    ];
    let edges = [
        op!("argmax of ties", (x: exactly("25", TIES)) => x.argmax(1), "x.argmax(1)"),
        op!("argmin of ties", (x: exactly("25", TIES)) => x.argmin(1), "x.argmin(1)"),
        op!("sort of ties", (x: exactly("25", TIES))
            => x.sort(1, false)?.0, "x.sort(dim=1, stable=True).values"),
        op!("argsort of ties", (x: exactly("25", TIES))
            => x.argsort(1, true), "x.argsort(dim=1, descending=True, stable=True)"),
        op!("median of ties", (x: exactly("", &[4.0, 9.0, 4.0, 1.0, 4.0])) => x.median(), "x.median()"),
        op!("median of NaN", (x: exactly("25", TIES)) => x.median(), "x.median()"),
        op!("median_dim of NaN", (x: exactly("25", TIES)) => x.median_dim(1)?.0, "x.median(1).values"),
    ];
    rows.extend(edges.map(|row| row.check(Check::Edges)));
    rows
}
