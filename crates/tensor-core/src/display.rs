//! Printing tensors, with the middle of large ones left out.

use std::fmt::{self, Debug, Display, Formatter};

use crate::{Element, Tensor};

/// Tensors with more elements than this show only the edges of each dim.
const PRINT_WHOLE: usize = 1000;
const EDGE: usize = 3;
const LINE_WIDTH: usize = 100;

/// Nested rows with aligned columns. `{:.2}` sets the decimals; the default is four.
impl<T: Element> Display for Tensor<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.numel() == 0 {
            return write!(f, "[]");
        }
        let mut values = Vec::new();
        let outline = self.outline(0, self.layout().offset, &mut values);
        let cells = format_cells(&values, f.precision().unwrap_or(4));
        let width = cells.iter().map(String::len).max().unwrap_or(0);
        Printer { f, cells, width, rank: self.rank() }.write(&outline, 0)
    }
}

/// The element type and shape, then the values.
impl<T: Element> Debug for Tensor<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let separator = if self.rank() > 1 { '\n' } else { ' ' };
        write!(f, "Tensor<{}>{:?}{separator}", T::DTYPE, self.shape())?;
        Display::fmt(self, f)
    }
}

/// The part of a tensor that gets printed.
enum Outline {
    /// A position in the list of printed values.
    Cell(usize),
    Gap,
    List(Vec<Outline>),
}

impl<T: Element> Tensor<T> {
    fn outline(&self, dim: usize, offset: usize, values: &mut Vec<T>) -> Outline {
        let Some(&size) = self.shape().get(dim) else {
            values.push(self.storage()[offset]);
            return Outline::Cell(values.len() - 1);
        };
        let mut item = |index| self.outline(dim + 1, offset + index * self.strides()[dim], values);
        if self.numel() <= PRINT_WHOLE || size <= 2 * EDGE {
            return Outline::List((0..size).map(item).collect());
        }
        let mut items: Vec<_> = (0..EDGE).chain(size - EDGE..size).map(&mut item).collect();
        items.insert(EDGE, Outline::Gap);
        Outline::List(items)
    }
}

/// Floats all take scientific notation if fixed decimals would hide or swamp any of them.
fn format_cells<T: Element>(values: &[T], decimals: usize) -> Vec<String> {
    let is_extreme = |value: &T| value.as_f64().is_normal() && !(1e-4..1e8).contains(&value.as_f64().abs());
    let scientific = values.iter().any(is_extreme);
    let format = |value: &T| match (T::DTYPE.is_float(), scientific) {
        (false, _) => value.to_string(),
        (true, false) => format!("{:.decimals$}", value.as_f64()),
        (true, true) => format!("{:.decimals$e}", value.as_f64()),
    };
    values.iter().map(format).collect()
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    cells: Vec<String>,
    width: usize,
    rank: usize,
}

impl Printer<'_, '_> {
    fn write(&mut self, outline: &Outline, depth: usize) -> fmt::Result {
        let items = match outline {
            Outline::Cell(index) => return write!(self.f, "{:>1$}", self.cells[*index], self.width),
            Outline::Gap => return write!(self.f, "..."),
            Outline::List(items) => items,
        };
        let inner_dims = self.rank - depth - 1;
        let per_line = if inner_dims == 0 { (LINE_WIDTH / (self.width + 2)).max(1) } else { 1 };
        let line_break = "\n".repeat(inner_dims.clamp(1, 2)) + &" ".repeat(depth + 1);
        write!(self.f, "[")?;
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                write!(self.f, ",{}", if position % per_line == 0 { &line_break } else { " " })?;
            }
            self.write(item, depth + 1)?;
        }
        write!(self.f, "]")
    }
}
