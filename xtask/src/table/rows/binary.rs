//! Element-wise functions of two tensors, or of a tensor and a number.

use crate::table::{Check, Row};

const NAN: f64 = f64::NAN;

pub fn rows() -> Vec<Row> {
    let mut rows = vec![
        op!("add", (x: real("mn"), y: real("mn")) => x.try_add(y), "x + y"),
        op!("add broadcast", (x: real("m1"), y: real("b1n")) => x.try_add(y), "x + y"),
        op!("add number", (x: real("mn")) => x + 0.7, "x + 0.7"),
        op!("sub", (x: real("mn"), y: real("mn")) => x.try_sub(y), "x - y"),
        op!("sub broadcast", (x: real("mn"), y: real("n")) => x.try_sub(y), "x - y"),
        op!("sub from number", (x: real("mn")) => 0.7 - x, "0.7 - x"),
        op!("mul", (x: real("mn"), y: real("mn")) => x.try_mul(y), "x * y"),
        op!("mul broadcast", (x: real("mn"), y: real("")) => x.try_mul(y), "x * y"),
        op!("mul number", (x: real("mn")) => x * 0.7, "x * 0.7"),
        op!("div", (x: real("mn"), y: positive("mn")) => x.try_div(y), "x / y"),
        op!("div broadcast", (x: real("n"), y: positive("m1")) => x.try_div(y), "x / y"),
        op!("div number", (x: real("mn")) => x / 0.7, "x / 0.7"),
        op!("div_or_zero", (x: real("mn"), y: positive("mn")) => x.div_or_zero(y), "x / y"),
        op!("pow", (x: positive("mn"), y: real("mn")) => x.pow(y), "x ** y"),
        op!("pow broadcast", (x: positive("m1"), y: real("n")) => x.pow(y), "x ** y"),
        op!("maximum", (x: real("mn"), y: real("mn")) => x.maximum(y), "x.maximum(y)"),
        op!("minimum", (x: real("mn"), y: real("n")) => x.minimum(y), "x.minimum(y)"),
        op!("atan2", (x: real("mn"), y: real("mn")) => x.atan2(y), "x.atan2(y)"),
        op!("squared_error", (x: real("mn"), y: real("mn")) => x.squared_error(y), "(x - y).square()"),
        op!("huber", (x: real("mn"), y: real("mn")) => x.huber(y, 0.8), "F.huber_loss(x, y, 'none', 0.8)"),
    ];
    let edges = [
        op!("div by zero", (x: exactly("31", &[-1.0, 0.0, 2.0]), y: exactly("", &[0.0, 2.0]))
            => x / y, "x / y"),
        op!("pow at zero", (x: exactly("", &[0.0, 0.0, 0.0, 0.0, 2.0, -2.0]),
            y: exactly("", &[0.0, 1.0, 2.0, -1.0, 0.0, 2.0]))
            => x.pow(y), "x ** y"),
        op!("maximum of ties", (x: exactly("", &[1.0, NAN, 2.0]), y: exactly("", &[1.0, 0.0, NAN]))
            => x.maximum(y), "x.maximum(y)"),
        op!("minimum of ties", (x: exactly("", &[1.0, NAN, 2.0]), y: exactly("", &[1.0, 0.0, NAN]))
            => x.minimum(y), "x.minimum(y)"),
        op!("atan2 on the axes", (x: exactly("31", &[-1.0, 0.0, 2.0]), y: exactly("", &[-1.0, 0.0, 2.0]))
            => x.atan2(y), "x.atan2(y)"),
    ];
    rows.extend(edges.map(|row| row.check(Check::Edges)));
    rows
}
