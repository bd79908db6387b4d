//! Matrix products.

use crate::table::Row;

pub fn rows() -> Vec<Row> {
    vec![
        op!("matmul", (x: real("mn"), y: real("nk")) => x.matmul(y), "x @ y"),
        op!("matmul square", (x: real("nn"), y: real("nn")) => x.matmul(y), "x @ y"),
        op!("matmul vectors", (x: real("n"), y: real("n")) => x.matmul(y), "x @ y"),
        op!("matmul matrix vector", (x: real("mn"), y: real("n")) => x.matmul(y), "x @ y"),
        op!("matmul vector matrix", (x: real("n"), y: real("nk")) => x.matmul(y), "x @ y"),
        op!("matmul batches", (x: real("bmn"), y: real("bnk")) => x.matmul(y), "x @ y"),
        op!("matmul broadcast batches", (x: real("b1mn"), y: real("3n2")) => x.matmul(y), "x @ y"),
        op!("matmul batch matrix", (x: real("bmn"), y: real("nk")) => x.matmul(y), "x @ y"),
        op!("matmul matrix batch", (x: real("mn"), y: real("bnk")) => x.matmul(y), "x @ y"),
        op!("matmul batch vector", (x: real("bmn"), y: real("n")) => x.matmul(y), "x @ y"),
        op!("matmul vector batch", (x: real("n"), y: real("bnk")) => x.matmul(y), "x @ y"),
        op!("linear", (x: real("bmn"), w: real("kn"), bias: real("k"))
            => x.linear(w, Some(bias)), "F.linear(x, w, bias)"),
        op!("linear vector", (x: real("n"), w: real("kn"), bias: real("k"))
            => x.linear(w, Some(bias)), "F.linear(x, w, bias)"),
        op!("linear without bias", (x: real("mn"), w: real("kn")) => x.linear(w, None), "F.linear(x, w)"),
    ]
}
