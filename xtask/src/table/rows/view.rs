//! Views, and the copies that join or repeat tensors.

use autograd::{Device, Variable};

use crate::table::Row;

pub fn rows() -> Vec<Row> {
    vec![
        op!("reshape", (x: real("bmn"))
            => x.reshape([x.size(2)?, x.size(0)? * x.size(1)?]), "x.reshape(n, b * m)"),
        op!("transpose", (x: real("bmn")) => x.transpose(0, -1), "x.transpose(0, -1)"),
        op!("permute", (x: real("bmn")) => x.permute([1, -1, 0]), "x.permute(1, -1, 0)"),
        op!("expand", (x: real("m1")) => x.expand([2, x.size(0)?, 3]), "x.expand(2, x.shape[0], 3)"),
        op!("contiguous", (x: real("mn")) => x.contiguous(), "x.contiguous()"),
        op!("to_device", (x: real("mn")) => x.to_device(Device::Cpu), "x.to('cpu')"),
        op!("squeeze", (x: real("m1n")) => x.squeeze(1)?.squeeze(0), "x.squeeze(1).squeeze(0)"),
        op!("unsqueeze", (x: real("mn")) => x.unsqueeze(-1), "x.unsqueeze(-1)"),
        op!("flatten", (x: real("bmn")) => x.flatten(0, 1), "x.flatten(0, 1)"),
        op!("narrow", (x: real("mn")) => x.narrow(1, 1, 2), "x.narrow(1, 1, 2)"),
        op!("select", (x: real("bmn")) => x.select(1, 2), "x.select(1, 2)"),
        op!("slice", (x: real("mk")) => x.slice(1, 1.., 2), "x[:, 1::2]"),
        op!("slice from the end", (x: real("km")) => x.slice(0, -9..-1, 3), "x[-9:-1:3]"),
        op!("split", (x: real("mk"))
            => x.split(2, 1)?.pop().expect("there is a last part"), "x.split(2, 1)[-1]"),
        op!("cat", (x: real("mn"), y: real("mk")) => Variable::cat(&[x, y, x], 1), "torch.cat([x, y, x], 1)"),
        op!("cat after a constant", (c: constant("bn", -1.0..1.0), x: real("mn"))
            => Variable::cat(&[c, x], 0), "torch.cat([c, x])"),
        op!("stack", (x: real("mn"), y: real("mn"))
            => Variable::stack(&[x, y], -1), "torch.stack([x, y], -1)"),
        op!("tile", (x: real("mn")) => x.tile([2, 1, 2]), "x.tile(2, 1, 2)"),
        op!("tile last", (x: real("mn")) => x.tile([2]), "x.tile(2)"),
        op!("flip", (x: real("bmn")) => x.flip(1), "x.flip(1)"),
        op!("pad", (x: real("mn")) => x.pad(0, 1, 2, 0.5), "F.pad(x, [0, 0, 1, 2], value=0.5)"),
    ]
}
