//! A sliding window over an image, in the plainest terms.

use tensor_core::fused::Window;

use super::Draw;

/// A random window, and an image that it fits.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub image: [usize; 2],
    pub kernel: [usize; 2],
    pub window: Window,
}

impl Geometry {
    /// The padding on each side is at most `most_padding(kernel size)`.
    pub fn draw(draw: &mut Draw, most_padding: fn(usize) -> usize) -> Self {
        let kernel = if draw.one_in(6) { [1, 1] } else { [0; 2].map(|_| 1 + draw.below(4)) };
        let mut step = || [0; 2].map(|_| if draw.one_in(3) { 2 + draw.below(2) } else { 1 });
        let (stride, dilation) = (step(), step());
        let padding = kernel.map(|size| [0; 2].map(|_| draw.below(most_padding(size) + 1)));
        // Long rows take the kernels that run along them.
        let most_slack = [0; 2].map(|_| if draw.one_in(2) { 40 } else { 8 });
        let image = [0, 1].map(|dim| {
            let smallest = ((kernel[dim] - 1) * dilation[dim] + 1).saturating_sub(padding[dim].iter().sum());
            smallest.max(1) + draw.below(most_slack[dim])
        });
        Self { image, kernel, window: Window { stride, padding, dilation } }
    }

    /// How many windows fit in the padded image, down and across.
    pub fn outputs(&self) -> [usize; 2] {
        [0, 1].map(|dim| {
            let padded = self.image[dim] + self.window.padding[dim].iter().sum::<usize>();
            (0..).take_while(|&output| self.position(dim, output, self.kernel[dim] - 1) < padded).count()
        })
    }

    /// For each output pixel, the taps that fall on the image: their numbers, and the pixels they read.
    pub fn windows(&self) -> Vec<Vec<(usize, usize)>> {
        let read = |dim: usize, output, tap| {
            let position = self.position(dim, output, tap).checked_sub(self.window.padding[dim][0])?;
            (position < self.image[dim]).then_some(position)
        };
        let taps = |[row, column]: [usize; 2]| {
            let on_image = grid(self.kernel).enumerate().filter_map(|(number, [down, across])| {
                Some((number, read(0, row, down)? * self.image[1] + read(1, column, across)?))
            });
            on_image.collect()
        };
        grid(self.outputs()).map(taps).collect()
    }

    /// Where a tap lies in the padded image.
    fn position(&self, dim: usize, output: usize, tap: usize) -> usize {
        output * self.window.stride[dim] + tap * self.window.dilation[dim]
    }
}

/// Every pair below `sizes`, in row-major order.
pub fn grid([rows, columns]: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [row, column]))
}
