//! Normalisation.

use crate::table::Row;

pub fn rows() -> Vec<Row> {
    vec![
        op!("layer_norm", (x: real("bmn"), w: real("n"), bias: real("n"))
            => x.layer_norm(w.shape(), Some(w), Some(bias), 0.01), "F.layer_norm(x, w.shape, w, bias, 0.01)"),
        op!("layer_norm of two dims", (x: real("bmn"), w: real("mn"))
            => x.layer_norm(w.shape(), Some(w), None, 0.01), "F.layer_norm(x, w.shape, w, None, 0.01)"),
        op!("layer_norm plain", (x: real("mn"))
            => x.layer_norm(&[x.size(-1)?], None, None, 0.01), "F.layer_norm(x, [n], eps=0.01)"),
        op!("rms_norm", (x: real("mn"), w: real("n"))
            => x.rms_norm(w.shape(), Some(w), 0.01), "F.rms_norm(x, w.shape, w, 0.01)"),
        op!("group_norm", (x: real("b4m"), w: real("4"), bias: real("4"))
            => x.group_norm(2, Some(w), Some(bias), 0.01), "F.group_norm(x, 2, w, bias, 0.01)"),
        op!("batch_norm", (x: real("kn"), w: real("n"), bias: real("n"))
            => x.batch_norm(Some(w), Some(bias), 0.01)?.0,
            "F.batch_norm(x, None, None, w, bias, True, eps=0.01)")
        .refuses_empty(),
        op!("batch_norm of sequences", (x: real("bnm"))
            => x.batch_norm(None, None, 0.01)?.0,
            "F.batch_norm(x, None, None, training=True, eps=0.01)")
        .refuses_empty(),
        op!("batch_norm of large planes", (x: real("b266"), w: real("2"), bias: real("2"))
            => x.batch_norm(Some(w), Some(bias), 0.01)?.0,
            "F.batch_norm(x, None, None, w, bias, True, eps=0.01)")
        .refuses_empty(),
        op!("batch_norm_with", (x: real("bnm"), mean: constant("n", -1.0..1.0), var: constant("n", 0.5..2.0),
            w: real("n"), bias: real("n"))
            => x.batch_norm_with(&mean.value(), &var.value(), Some(w), Some(bias), 0.01),
            "F.batch_norm(x, mean, var, w, bias, eps=0.01)"),
    ]
}
