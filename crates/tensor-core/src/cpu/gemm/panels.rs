//! Feeds the tile kernel in blocks that fit the caches, and packs an operand only where that pays.
//!
//! Operands that are small, or used by few tiles, are read where they lie.

use super::pack::{pack, pack_strips};
use super::tile::{self, Finish, Panels, ROWS};
use super::{Addend, Matrix, MatrixMut, Product};
use crate::Result;
use crate::cpu::simd::Scalar;
use crate::cpu::tasks::pieces;
use crate::storage::{Buffer, Scratch};

/// The most of a row of `a` that a tile sums before it stores. A strip then takes a third of a
/// small first-level cache.
const DEPTH_BYTES: usize = 2 << 10;
/// A block of `b` takes about this much: under half of a small second-level cache.
const BLOCK_BYTES: usize = 192 << 10;
/// An operand up to this size stays in the first-level cache, however it is laid out.
const NEAR_BYTES: usize = 16 << 10;
/// The rows of `a` that are packed at a time, for several blocks of `b`.
const PACKED_ROWS: usize = 256 * ROWS;
/// The same for one block. So few are still in the cache when their turn comes.
const BAND_ROWS: usize = 8 * ROWS;
/// So few rows use each part of `b` only a few times.
const FEW_ROWS: usize = 16 * ROWS;

/// How many terms each tile sums at a time.
pub fn depth<T: Scalar>(a: &Matrix<'_, T>, b: &Matrix<'_, T>) -> usize {
    // One strip reads `b` once, from memory: a few rows at a time is what the prefetcher follows.
    let is_streamed = a.rows <= ROWS && b.column_stride == 1 && b.columns * size_of::<T>() >= 1024;
    let most = if is_streamed { 16 } else { DEPTH_BYTES / size_of::<T>() };
    // Few rows gain less from a strip that stays near than they lose by storing their sums twice.
    let most_at_once = if a.rows <= FEW_ROWS && !is_streamed { 2 * most } else { most };
    let even =
        if a.columns <= most_at_once { a.columns } else { a.columns.div_ceil(a.columns.div_ceil(most)) };
    even.next_multiple_of(4).max(4)
}

pub fn multiply<T: Scalar>(Product { a, b, addend, mut out }: Product<'_, T>, depth: usize) {
    let (lanes, width) = tile::lanes_and_width::<T>();
    let terms = a.columns;
    let is_near = |matrix: Matrix<'_, T>| {
        depth.min(terms) * matrix.row_stride.max(matrix.columns) * size_of::<T>() <= NEAR_BYTES
    };
    let is_small = a.rows <= FEW_ROWS && terms.saturating_mul(b.columns) <= NEAR_BYTES / size_of::<T>();
    let reads_in_place = b.column_stride == 1 && (a.rows <= 2 * ROWS || is_small || is_near(b));
    let in_place_columns = if reads_in_place { b.columns & !(lanes - 1) } else { 0 };
    let packs_strips =
        a.column_stride != 1 && a.row_stride == 1 && b.columns > 2 * width && !is_near(a.transposed());
    if in_place_columns == b.columns && terms <= depth && !packs_strips {
        let panels = Panels::in_place(b, width);
        // SAFETY: the rows of `b` are whole vectors.
        return unsafe { tile::multiply(a, panels, Finish::of(addend, &(0..terms), terms), out) };
    }

    // Strips that are few enough stay in the second-level cache too, if the block leaves them room.
    let are_strips_few = packs_strips && a.rows.saturating_mul(depth * size_of::<T>()) <= 256 << 10;
    let block_bytes = if are_strips_few { BLOCK_BYTES / 2 } else { BLOCK_BYTES };
    let blocks = ((b.columns * depth * size_of::<T>() + block_bytes / 2) / block_bytes).max(1);
    // Pieces of rows that lie whole pages apart crowd into a few sets of the caches.
    let is_crowded =
        a.column_stride == 1 && a.row_stride > 0 && (a.row_stride * size_of::<T>()).is_multiple_of(8 << 10);
    let packs_rows = is_crowded && blocks >= 4 && a.rows > 8 * ROWS;
    let (packs_bands, pitch) = (packs_strips && blocks == 1, depth.next_power_of_two());
    let block_columns = b.columns.div_ceil(blocks).next_multiple_of(width);
    let block_rows =
        if packs_rows || (packs_strips && !packs_bands) { a.rows.min(PACKED_ROWS) } else { a.rows };
    let packed_rows = if packs_bands { BAND_ROWS } else { block_rows.next_multiple_of(ROWS) };
    let scratch = |is_needed: bool, len: usize| is_needed.then(|| Scratch::<T>::new(len));
    let mut b_scratch = scratch(in_place_columns < b.columns, depth * block_columns);
    let mut row_scratch = scratch(packs_rows, pitch * packed_rows);
    let mut strips = scratch(packs_strips, depth * packed_rows);

    for rows in pieces(0..a.rows, block_rows) {
        // An empty sum still takes one pass, which writes its zeros.
        for span in pieces(0..terms, depth).chain((terms == 0).then_some(0..0)) {
            let mut a = a.block(rows.clone(), span.clone());
            if let Some(scratch) = &mut row_scratch {
                pack(a, pitch, scratch);
                a = Matrix::strided(scratch, [a.rows, a.columns], [pitch, 1]);
            }
            if let Some(strips) = strips.as_mut().filter(|_| !packs_bands) {
                pack_strips(a, strips);
            }
            for columns in pieces(0..in_place_columns, block_columns)
                .chain(pieces(in_place_columns..b.columns, block_columns))
            {
                let finish = Finish::of(addend.columns(columns.clone()), &span, terms);
                let block = b.block(span.clone(), columns.clone());
                let panels = match &mut b_scratch {
                    Some(scratch) if columns.start >= in_place_columns => pack(block, width, scratch),
                    _ => Panels::in_place(block, width),
                };
                let out = out.block(rows.clone(), columns);
                let Some(strips) = &mut strips else {
                    // SAFETY: packed panels are padded, and those read in place are whole vectors.
                    unsafe { tile::multiply(a, panels, finish, out) };
                    continue;
                };
                for (band, out) in out.into_bands(packed_rows) {
                    if packs_bands {
                        pack_strips(a.block(band, 0..a.columns), strips);
                    }
                    // SAFETY: as above.
                    unsafe { multiply_strips(strips, a.columns, panels, finish, out) };
                }
            }
        }
    }
}

/// [`tile::multiply`] for a left operand from [`pack_strips`].
unsafe fn multiply_strips<T: Scalar>(
    strips: &[T],
    terms: usize,
    b: Panels<T>,
    finish: Finish<'_, T>,
    out: MatrixMut<'_, T>,
) {
    for (rows, out) in out.into_bands(ROWS) {
        let a = Matrix::strided(&strips[rows.start * terms..], [rows.len(), terms], [1, ROWS]);
        // SAFETY: the caller's promise.
        unsafe { tile::multiply(a, b, finish, out) };
    }
}

/// A right operand that is packed once for many products, each of which stays on its thread.
pub struct Packed<T> {
    values: Buffer<T>,
    shape: [usize; 2],
    width: usize,
}

impl<T: Scalar> Packed<T> {
    pub fn new(b: Matrix<'_, T>) -> Result<Self> {
        let (_, width) = tile::lanes_and_width::<T>();
        let mut values = Buffer::<T>::recycled(b.rows * b.columns.next_multiple_of(width))?;
        pack(b, width, &mut values);
        Ok(Self { values, shape: [b.rows, b.columns], width })
    }

    /// `out = a × self + addend`
    pub fn multiply(&self, a: Matrix<'_, T>, addend: Addend<'_, T>, mut out: MatrixMut<'_, T>) {
        let [terms, columns] = self.shape;
        assert!(a.columns == terms && out.columns == columns && terms > 0);
        for span in pieces(0..terms, DEPTH_BYTES / size_of::<T>()) {
            let start = self.values[span.start * self.width..].as_ptr();
            let panels = Panels { start, row_stride: self.width, panel_stride: terms * self.width };
            let finish = Finish::of(addend, &span, terms);
            // SAFETY: the panels are padded, and have these rows.
            unsafe {
                tile::multiply(a.block(0..a.rows, span), panels, finish, out.block(0..a.rows, 0..columns))
            };
        }
    }
}
