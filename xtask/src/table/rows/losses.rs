//! Losses and penalties.

use nn::loss::{self, *};

use crate::table::{Check, Row};

const INF: f64 = f64::INFINITY;

pub fn rows() -> Vec<Row> {
    [regression(), binary(), classes(), embeddings(), edges()].into_iter().flatten().collect()
}

fn regression() -> Vec<Row> {
    vec![
        op!("mse", (x: real("mn"), y: real("mn")) => loss::mse(x, y), "F.mse_loss(x, y)"),
        op!("mse summed", (x: real("mn"), y: real("mn"))
            => MseLoss::builder().reduction(Reduction::Sum).build()?.forward(x, y),
            "F.mse_loss(x, y, reduction='sum')"),
        op!("rmse", (x: real("mn"), y: real("mn")) => loss::rmse(x, y), "F.mse_loss(x, y).sqrt()"),
        op!("l1", (x: real("mn"), y: real("mn")) => loss::l1(x, y), "F.l1_loss(x, y)"),
        op!("huber loss", (x: real("mn"), y: real("mn")) => loss::huber(x, y), "F.huber_loss(x, y)"),
        op!("huber loss unreduced", (x: real("mn"), y: real("mn"))
            => HuberLoss::builder().delta(1.5).reduction(Reduction::None).build()?.forward(x, y),
            "F.huber_loss(x, y, 'none', 1.5)"),
        op!("l1_penalty", (x: real("mn"), y: real("k"))
            => loss::l1_penalty(&[x.clone(), y.clone()]), "x.abs().sum() + y.abs().sum()"),
        op!("l2_penalty", (x: real("mn"), y: real("k"))
            => loss::l2_penalty(&[x.clone(), y.clone()]), "x.square().sum() + y.square().sum()"),
    ]
}

fn binary() -> Vec<Row> {
    vec![
        op!("bce", (x: within("mn", 0.1..0.9), y: within("mn", 0.1..0.9))
            => loss::bce(x, y), "F.binary_cross_entropy(x, y)"),
        op!("bce weighted", (x: within("mn", 0.1..0.9), y: within("mn", 0.1..0.9), w: constant("n", 0.5..2.0))
            => BceLoss::builder().weight(w.value()).build()?.forward(x, y),
            "F.binary_cross_entropy(x, y, w)"),
        op!("bce_with_logits", (x: real("mn"), y: within("mn", 0.1..0.9))
            => loss::bce_with_logits(x, y), "F.binary_cross_entropy_with_logits(x, y)"),
        op!("bce_with_logits weighted", (x: real("mn"), y: within("mn", 0.1..0.9), w: constant("n", 0.5..2.0))
            => BceWithLogitsLoss::builder().pos_weight(w.value()).build()?.forward(x, y),
            "F.binary_cross_entropy_with_logits(x, y, pos_weight=w)"),
        op!("hinge", (x: real("mn"), y: signs("mn")) => loss::hinge(x, y), "(1 - y * x).relu().mean()"),
    ]
}

fn classes() -> Vec<Row> {
    vec![
        op!("cross_entropy", (x: real("kn"), y: indices("k", 'n'))
            => loss::cross_entropy(x, y), "F.cross_entropy(x, y)"),
        op!("cross_entropy of sequences", (x: real("bnm"), y: indices("bm", 'n'))
            => CrossEntropyLoss::builder().reduction(Reduction::None).build()?.forward(x, y),
            "F.cross_entropy(x, y, reduction='none')"),
        op!("cross_entropy with options", (x: real("kn"), y: indices("k", 'n'), w: constant("n", 0.5..2.0))
            => CrossEntropyLoss::builder().weight(w.value()).ignore_index(1).label_smoothing(0.2)
                .build()?.forward(x, y),
            "F.cross_entropy(x, y, w, ignore_index=1, label_smoothing=0.2)"),
        op!("soft_cross_entropy", (x: real("k4"), y: real("k4"))
            => loss::soft_cross_entropy(x, &y.softmax(1)?), "F.cross_entropy(x, y.softmax(1))"),
        op!("soft_cross_entropy with options", (x: real("k4"), y: real("k4"), w: constant("4", 0.5..2.0))
            => CrossEntropyLoss::builder().weight(w.value()).label_smoothing(0.2)
                .build()?.forward_soft(x, &y.softmax(1)?),
            "F.cross_entropy(x, y.softmax(1), w, label_smoothing=0.2)"),
        op!("nll", (x: real("kn"), y: indices("k", 'n')) => loss::nll(x, y), "F.nll_loss(x, y)"),
        op!("nll with options", (x: real("kn"), y: indices("k", 'n'), w: constant("n", 0.5..2.0))
            => NllLoss::builder().weight(w.value()).ignore_index(1).build()?.forward(x, y),
            "F.nll_loss(x, y, w, ignore_index=1)"),
        op!("kl_div loss", (x: within("mn", -3.0..-0.1), y: within("mn", 0.1..0.9))
            => loss::kl_div(x, y), "F.kl_div(x, y)"),
        op!("kl_div loss of logarithms", (x: within("mn", -3.0..-0.1), y: within("mn", -3.0..-0.1))
            => KlDivLoss::builder().log_target(true).reduction(Reduction::BatchMean).build()?.forward(x, y),
            "F.kl_div(x, y, reduction='batchmean', log_target=True)"),
    ]
}

fn embeddings() -> Vec<Row> {
    vec![
        op!("cosine_embedding", (x: real("kn"), y: real("kn"), sign: signs("k"))
            => loss::cosine_embedding(x, y, sign), "F.cosine_embedding_loss(x, y, sign)"),
        op!("triplet_margin", (x: real("kn"), near: real("kn"), far: real("kn"))
            => loss::triplet_margin(x, near, far), "F.triplet_margin_loss(x, near, far)"),
        op!("triplet_margin with options", (x: real("kn"), near: real("kn"), far: real("kn"))
            => TripletMarginLoss::builder().margin(0.5).p(3.0).swap(true).build()?.forward(x, near, far),
            "F.triplet_margin_loss(x, near, far, 0.5, 3, swap=True)"),
    ]
}

fn edges() -> Vec<Row> {
    let rows = [
        op!("bce_with_logits saturated", (x: exactly("", &[100.0, -100.0, 0.0]),
            y: exactly("", &[0.0, 1.0, 1.0]))
            => loss::bce_with_logits(x, y), "F.binary_cross_entropy_with_logits(x, y)"),
        op!("cross_entropy of extremes", (x: exactly("23", &[3e8, 3e8, 0.0, 0.0, 0.0, -INF]),
            y: indices("2", '2'))
            => loss::cross_entropy(x, y), "F.cross_entropy(x, y)"),
        op!("l1 of equals", (x: exactly("", &[1.0, 2.0]), y: exactly("", &[1.0, 0.0]))
            => loss::l1(x, y), "F.l1_loss(x, y)"),
    ];
    rows.map(|row| row.check(Check::Edges)).into()
}
