//! The geometry of the kernels whose vectors run along the rows of an image.

use super::window::Axis;

/// A window over images whose channels lie apart in memory, each as one plane.
#[derive(Clone, Copy, Debug)]
pub struct Planes {
    /// The axis across a plane's rows in memory, and then the one along them.
    pub axes: [Axis; 2],
    /// Whether those rows are the image's columns.
    is_transposed: bool,
    /// How far apart the planes of the input are.
    pub pitch: usize,
}

impl Planes {
    /// `None` if neither axis has enough outputs to fill vectors.
    pub fn of([down, across]: [Axis; 2]) -> Option<Self> {
        const MIN_RUN: usize = 12;
        let pitch = down.inputs * across.inputs;
        match (down.outputs, across.outputs) {
            _ if down.inputs == 0 || across.inputs == 0 => None,
            (_, MIN_RUN..) => Some(Self { axes: [down, across], is_transposed: false, pitch }),
            (MIN_RUN.., _) => Some(Self { axes: [across, down], is_transposed: true, pitch }),
            _ => None,
        }
    }

    pub fn with_pitch(self, pitch: usize) -> Self {
        Self { pitch, ..self }
    }

    /// The memory order of images `[N, C, H, W]`, given that of their first two dims.
    pub fn order(&self, [outer, inner]: [usize; 2]) -> [usize; 4] {
        if self.is_transposed { [outer, inner, 3, 2] } else { [outer, inner, 2, 3] }
    }

    /// Where on each axis a tap lies. Taps are numbered along the rows of the kernel.
    pub fn tap(&self, number: usize) -> [usize; 2] {
        let width = self.axes[usize::from(!self.is_transposed)].kernel;
        if self.is_transposed { [number % width, number / width] } else { [number / width, number % width] }
    }

    pub fn taps(&self) -> usize {
        self.axes[0].kernel * self.axes[1].kernel
    }

    /// The inputs in one plane.
    pub fn inputs(&self) -> usize {
        self.axes[0].inputs * self.axes[1].inputs
    }

    /// The outputs of one plane.
    pub fn outputs(&self) -> usize {
        self.axes[0].outputs * self.axes[1].outputs
    }
}
