//! The loops that fold a row to one value, or rows to one row.

use super::blocks::{At, Block};
use super::simd::{Scalar, prefetch};
use crate::kernels::Fold;

/// No accumulator takes in more values than this.
pub const CHAIN: usize = 128;
/// A row goes into this many accumulators: the same at each SIMD level, so that sums are too.
const LANES: usize = 8;
/// Each step joins this many values in pairs before the accumulators take them in.
const STEP: usize = 4 * LANES;
/// The most of a row to fold as one stream.
const STREAM: usize = CHAIN * STEP;
/// Several streams keep the memory busier than one can.
const STREAMS: usize = 4;
/// The most of a row for [`Fold::rows`] to fold at once.
pub const ROW_SEGMENT: usize = STREAMS * STREAM;
/// How many bytes ahead short rows are fetched.
const AHEAD: usize = 2048;

/// Expands the body once for each fold, so that its loops have no branch and can be vectorised.
/// `term` is what a value and its centre put in, and `join` folds two terms or results.
macro_rules! for_fold {
    ($fold:expr, |$term:ident, $join:ident| $body:expr) => {{
        let (itself, add) = (|value: T, _: T| value, |a: T, b: T| a + b);
        // Each inner choice is one instruction, which gives `b` if either is NaN.
        let larger = |a: T, b: T| if a.is_nan() { T::ALL_ONES } else if a > b { a } else { b };
        let smaller = |a: T, b: T| if a.is_nan() { T::ALL_ONES } else if a < b { a } else { b };
        for_fold!(@match $fold, $term, $join, $body;
            Sum: itself, add;
            SumOfSquares: |value: T, centre: T| (value - centre) * (value - centre), add;
            Product: itself, |a: T, b: T| a * b;
            Max: itself, larger;
            Min: itself, smaller;
        )
    }};
    (@match $fold:expr, $term:ident, $join:ident, $body:expr; $($name:ident: $terms:expr, $joins:expr;)+) => {
        match $fold {
            $(Fold::$name => {
                let ($term, $join) = ($terms, $joins);
                $body
            })+
        }
    };
}

impl Fold {
    /// The fold that joins this one's partial results.
    pub(super) fn of_results(self) -> Self {
        if self == Self::SumOfSquares { Self::Sum } else { self }
    }

    #[inline(always)]
    pub(super) fn identity<T: Scalar>(self) -> T {
        match self {
            Self::Sum | Self::SumOfSquares => T::zero(),
            Self::Product => T::one(),
            Self::Max => T::neg_infinity(),
            Self::Min => T::infinity(),
        }
    }

    /// Folds a slice to one value.
    #[inline(always)]
    pub(super) fn row<T: Scalar>(self, values: &[T]) -> T {
        self.row_about(values, T::zero())
    }

    /// [`row`](Self::row), with squares taken about `centre`.
    #[inline(always)]
    fn row_about<T: Scalar>(self, values: &[T], centre: T) -> T {
        for_fold!(self, |term, join| {
            finish_row(Block([self.identity(); LANES]), values, |value| term(value, centre), join)
        })
    }

    /// Folds each of `rows` about its centre.
    #[inline(never)]
    pub(super) fn rows<'a, T: Scalar>(self, rows: impl Iterator<Item = (&'a [T], T)>, out: &mut [T]) {
        vectorized!(|_| for (out, (values, centre)) in out.iter_mut().zip(rows) {
            *out = for_fold!(self, |term, join| {
                let (term, start) = (|value| term(value, centre), Block([self.identity(); LANES]));
                let (lanes, rest) = take_streams(start, values, term, join);
                finish_row(lanes, rest, term, join)
            });
        });
    }

    /// Folds the first `out.len()` columns of rows that are `stride` apart.
    #[inline(never)]
    pub(super) fn columns<T: Scalar>(self, rows: &[T], centres: Option<&[T]>, stride: usize, out: &mut [T]) {
        // A band of rows at a time: few enough streams to prefetch, and far fewer stores than rows.
        let band = if stride * size_of::<T>() <= 512 { CHAIN } else { 8 };
        vectorized!(|_| {
            out.fill(self.identity());
            for_fold!(self, |term, join| for band in rows.chunks(band * stride) {
                in_blocks!(out.len(), [16, 4, 1], |at| {
                    let centre = centres.map_or(at.splat(T::zero()), |centres| at.of(centres));
                    let mut accumulators = at.of(out);
                    for row in band.chunks(stride) {
                        accumulators = accumulators.zip(at.of(row).zip(centre, term), join);
                    }
                    at.set(out, accumulators);
                });
            });
        });
    }
}

/// Takes most of a long row into `lanes`, which hold nothing yet, and returns the rest with them.
#[inline(always)]
fn take_streams<T: Scalar>(
    mut lanes: Block<T, LANES>,
    values: &[T],
    term: impl Fn(T) -> T + Copy,
    join: impl Fn(T, T) -> T + Copy,
) -> (Block<T, LANES>, &[T]) {
    if values.len() <= STREAM {
        return (lanes, values);
    }
    let (steps, len) = (values.as_chunks::<STEP>().0, values.len() / (STREAMS * STEP));
    // Short streams would end before the CPU has learnt to fetch them, so they take turns along the row.
    let are_apart = size_of_val(values) >= STREAMS * (8 << 10);
    let mut streams = [lanes; STREAMS];
    for turn in 0..len * STREAMS {
        let (number, position) = (turn % STREAMS, turn / STREAMS);
        let step = &steps[if are_apart { number * len + position } else { turn }];
        streams[number] = take_step(streams[number], step, term, join);
    }
    for stream in streams {
        lanes = lanes.zip(stream, join);
    }
    (lanes, &values[len * STREAMS * STEP..])
}

/// Takes `values` into `lanes`, and folds those to one value.
#[inline(always)]
fn finish_row<T: Scalar>(
    mut lanes: Block<T, LANES>,
    values: &[T],
    term: impl Fn(T) -> T + Copy,
    join: impl Fn(T, T) -> T + Copy,
) -> T {
    let (steps, tail) = values.as_chunks::<STEP>();
    let (blocks, rest) = tail.as_chunks::<LANES>();
    // Along a longer row, the CPU does better by itself.
    let is_short = size_of_val(values) <= AHEAD;
    for step in steps {
        for line in (0..size_of_val(step) / 64).filter(|_| is_short) {
            prefetch(step.as_ptr().wrapping_byte_add(AHEAD + 64 * line));
        }
        lanes = take_step(lanes, step, term, join);
    }
    for &block in blocks {
        lanes = lanes.zip(Block(block).map(term), join);
    }
    // Passing through memory keeps the compiler from splitting the lanes up before this point.
    let Block(mut lanes) = std::hint::black_box(lanes);
    for half in [4, 2, 1] {
        for i in 0..half {
            lanes[i] = join(lanes[i], lanes[i + half]);
        }
    }
    rest.iter().fold(lanes[0], |result, &value| join(result, term(value)))
}

#[inline(always)]
fn take_step<T: Scalar>(
    lanes: Block<T, LANES>,
    step: &[T; STEP],
    term: impl Fn(T) -> T + Copy,
    join: impl Fn(T, T) -> T + Copy,
) -> Block<T, LANES> {
    let terms = |block: usize| At::<LANES>(block * LANES).of(step).map(term);
    lanes.zip(terms(0).zip(terms(1), join).zip(terms(2).zip(terms(3), join), join), join)
}

/// The sum of a row of any length, as accurate as that of a tensor.
#[inline(always)]
pub fn sum_row<T: Scalar>(values: &[T]) -> T {
    add_up(Fold::Sum, values, T::zero())
}

/// [`sum_row`] of the squared distances from `centre`.
#[inline(always)]
pub fn sum_squares_about<T: Scalar>(values: &[T], centre: T) -> T {
    add_up(Fold::SumOfSquares, values, centre)
}

#[inline(always)]
fn add_up<T: Scalar>(sum: Fold, values: &[T], centre: T) -> T {
    let mut total = 0.0;
    for segment in values.chunks(STREAM) {
        let part = sum.row_about(segment, centre);
        if segment.len() == values.len() {
            return part;
        }
        total += part.as_f64();
    }
    T::from_f64(total)
}
