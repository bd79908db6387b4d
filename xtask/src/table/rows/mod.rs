//! The families of rows. Each has a fixture of the same name.

use super::Row;

pub struct Family {
    pub name: &'static str,
    pub rows: fn() -> Vec<Row>,
}

macro_rules! families {
    ($($family:ident,)+) => {
        pub const FAMILIES: &[Family] = &[$(Family { name: stringify!($family), rows: $family::rows }),+];
    };
}

mod attention;
mod binary;
mod checkpoint;
mod create;
mod images;
mod index;
mod layers;
mod losses;
mod mask;
mod matmul;
mod norm;
mod recurrent;
mod reduce;
mod transformer;
mod unary;
mod view;

families! {
    attention,
    binary,
    checkpoint,
    create,
    images,
    index,
    layers,
    losses,
    mask,
    matmul,
    norm,
    recurrent,
    reduce,
    transformer,
    unary,
    view,
}
