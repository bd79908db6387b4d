//! Runs a formula over tensors: the one driver for broadcasting, tails and threads.
//!
//! Only the innermost loop is compiled for each formula.

use fearless_simd::Simd;

use super::SharedPtr;
use super::lanes::Lanes;
use super::simd::{MAX_LANES, Scalar, copy_part, load, store};
use super::tasks::{ELEMENT_WORK, even_rows_per_task, is_worth_sharing};
use super::traversal::{BLOCK, Reader, Traversal, blocks};
use crate::formula::{Evaluator, Formula, Map};
use crate::storage::Buffer;
use crate::{Result, Tensor, or_panic, parallel_for};

const MAX_OPERANDS: usize = 6;

type Pointers<T> = [SharedPtr<T>; MAX_OPERANDS];

pub fn map<T: Scalar>(op: Map, inputs: &[&Tensor<T>], shape: &[usize]) -> Result<Tensor<T>> {
    let traversal = Traversal::new(shape, inputs.iter().map(|input| input.layout()));
    let mut result = Tensor::recycled_as(traversal.layout.clone())?;
    let mut job = Job::new(op, &traversal, 1);
    job.outputs[0] = SharedPtr(result.storage_mut().as_mut_ptr());
    job.add_inputs(inputs, &traversal)?;
    op.evaluate(&job);
    Ok(result)
}

pub fn update<T: Scalar>(op: Map, targets: &mut [&mut Tensor<T>], inputs: &[&Tensor<T>]) -> Result<()> {
    let traversal = Traversal::new(targets[0].shape(), [targets[0].layout()]);
    let mut job = Job::new(op, &traversal, targets.len());
    for (place, target) in targets.iter_mut().enumerate() {
        if !(target.is_writable() && target.layout().steps_like(&traversal.layout)) {
            **target = target.copy_into(traversal.layout.clone())?;
        }
        let offset = target.layout().offset;
        job.outputs[place] = SharedPtr(target.storage_mut()[offset..].as_mut_ptr());
    }
    (job.inputs, job.input_count) = (job.outputs, targets.len());
    job.add_inputs(inputs, &traversal)?;
    op.evaluate(&job);
    Ok(())
}

/// Each pointer in use is valid for `len` elements, unless a reader stands in for it. The outputs
/// are the job's alone.
struct Job<T> {
    len: usize,
    /// About how many times longer than an addition the formula takes.
    cost: usize,
    inputs: Pointers<T>,
    input_count: usize,
    /// The inputs that are not in the order of the result, each with its place in `inputs`.
    readers: Vec<(usize, Reader<T>)>,
    outputs: Pointers<T>,
    output_count: usize,
}

/// A formula's loop: input pointers, output pointers, and a length that is whole vectors.
type Kernel<'a, T> = dyn Fn(&Pointers<T>, &Pointers<T>, usize) + Sync + 'a;

impl<T: Scalar> Job<T> {
    fn new(op: Map, traversal: &Traversal, output_count: usize) -> Self {
        let unused = [SharedPtr(std::ptr::null_mut()); MAX_OPERANDS];
        let len = traversal.layout.len();
        Self {
            len,
            cost: if op.is_cheap() { 1 } else { 6 },
            inputs: unused,
            input_count: 0,
            readers: Vec::new(),
            outputs: unused,
            output_count,
        }
    }

    fn add_inputs(&mut self, inputs: &[&Tensor<T>], traversal: &Traversal) -> Result<()> {
        for input in inputs {
            if input.layout().steps_like(&traversal.layout) || self.len == 1 {
                self.inputs[self.input_count] =
                    SharedPtr(input.storage()[input.layout().offset..].as_ptr().cast_mut());
            } else {
                self.readers.push((self.input_count, traversal.reader(input)?));
            }
            self.input_count += 1;
        }
        Ok(())
    }

    #[inline(never)]
    fn run(&self, kernel: &Kernel<'_, T>) {
        let advanced = |pointers: &Pointers<T>, by: usize| pointers.map(|pointer| SharedPtr(pointer.at(by)));
        let task_len = even_rows_per_task(self.len.div_ceil(MAX_LANES), MAX_LANES) * MAX_LANES;
        let task = |task: usize| {
            let span = task * task_len..self.len.min((task + 1) * task_len);
            if self.readers.is_empty() {
                let (inputs, outputs) =
                    (advanced(&self.inputs, span.start), advanced(&self.outputs, span.start));
                return self.run_span(kernel, &inputs, &outputs, span.len());
            }
            let mut scratch = or_panic(Buffer::recycled(self.readers.len() * BLOCK));
            for (block, is_first) in blocks(span) {
                let mut inputs = advanced(&self.inputs, block.start);
                for ((place, reader), scratch) in self.readers.iter().zip(scratch.chunks_mut(BLOCK)) {
                    inputs[*place] =
                        SharedPtr(reader.read(block.clone(), scratch, is_first).as_ptr().cast_mut());
                }
                self.run_span(kernel, &inputs, &advanced(&self.outputs, block.start), block.len());
            }
        };
        let tasks = self.len.div_ceil(task_len);
        if tasks > 1 && is_worth_sharing(self.len.saturating_mul(self.cost * ELEMENT_WORK)) {
            parallel_for(tasks, task);
        } else {
            (0..tasks).for_each(task);
        }
    }

    /// Runs the kernel over any length, with the tail padded to a whole vector.
    fn run_span(&self, kernel: &Kernel<'_, T>, inputs: &Pointers<T>, outputs: &Pointers<T>, len: usize) {
        let (body, tail) = (len / MAX_LANES * MAX_LANES, len % MAX_LANES);
        if body > 0 {
            kernel(inputs, outputs, body);
        }
        if tail > 0 {
            let mut vectors = [[T::one(); MAX_LANES]; MAX_OPERANDS];
            let padded = vectors.each_mut().map(|vector| SharedPtr(vector.as_mut_ptr()));
            for (input, copy) in inputs[..self.input_count].iter().zip(padded) {
                // SAFETY: each input has `len` elements, and `tail` is less than a vector.
                unsafe { copy_part(input.at(body), copy.0, tail) };
            }
            kernel(&padded, &padded, MAX_LANES);
            for (output, copy) in outputs[..self.output_count].iter().zip(padded) {
                // SAFETY: as above, and this span of the output belongs to this task.
                unsafe { copy_part(copy.0, output.at(body), tail) };
            }
        }
    }
}

impl<T: Scalar> Evaluator for &Job<T> {
    type Output = ();

    fn evaluate<const INPUTS: usize>(self, formula: impl Formula<INPUTS>) {
        assert!(self.input_count == INPUTS);
        self.run(&|inputs, outputs, len| {
            // SAFETY: `run` passes pointers that are valid for `len` elements.
            vectorized!(|simd| unsafe { apply(simd, formula, inputs, &outputs[..self.output_count], len) });
        });
    }
}

/// # Safety
/// Each pointer must be valid for `len` elements, a whole number of vectors. An output may be
/// an input, but may overlap nothing else.
#[inline(always)]
unsafe fn apply<T: Scalar, S: Simd, const INPUTS: usize>(
    simd: S,
    formula: impl Formula<INPUTS>,
    inputs: &Pointers<T>,
    outputs: &[SharedPtr<T>],
    len: usize,
) {
    // Local copies stay in registers: the compiler knows that no store changes them.
    let inputs: [_; INPUTS] = std::array::from_fn(|i| inputs[i]);
    let outputs: [_; INPUTS] = std::array::from_fn(|i| outputs.get(i).copied());
    let mut position = 0;
    while position < len {
        let mut values = [Lanes::splat(simd, T::zero()); INPUTS];
        for i in 0..INPUTS {
            // SAFETY: the caller's promise.
            values[i] = Lanes(unsafe { load(simd, inputs[i].at(position)) });
        }
        for (result, output) in formula.apply(values).as_ref().iter().zip(&outputs) {
            // SAFETY: the caller's promise.
            unsafe { store(result.0, output.expect("each result has an output").at(position)) };
        }
        position += Lanes::<T, S>::LEN;
    }
}
