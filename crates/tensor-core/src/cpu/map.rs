//! Runs a formula over tensors: the one driver for broadcasting, threads and reuse in place.

use std::ops::Range;

use super::SharedPtr;
use super::simd::{MAX_LANES, Scalar};
use super::span::{Compiled, Kernel, Pointers, run_span};
use super::tasks::{ELEMENT_WORK, even_rows_per_task, is_worth_sharing};
use super::traversal::{BLOCK, Reader, Traversal, blocks};
use crate::formula::{Evaluator, Formula, Map};
use crate::shape::copy_dims;
use crate::storage::Scratch;
use crate::{Result, Tensor, parallel_for};

pub fn map<T: Scalar>(op: Map, inputs: &[&Tensor<T>], shape: &[usize]) -> Result<Tensor<T>> {
    let traversal = Traversal::new(shape, inputs.iter().map(|input| input.layout()));
    traversal.result(|values| {
        let mut job = Job::new(&op, &traversal);
        job.outputs.push(values.as_mut_ptr());
        job.add_inputs(inputs, &traversal)?;
        op.evaluate(&job);
        Ok(())
    })
}

pub fn update<T: Scalar>(op: Map, targets: &mut [&mut Tensor<T>], inputs: &[&Tensor<T>]) -> Result<()> {
    let shape = copy_dims(targets[0].shape());
    let traversal = Traversal::following(&shape, targets[0].layout());
    let mut job = Job::new(&op, &traversal);
    for target in targets {
        if !(target.is_unique() && traversal.is_in_order(target.layout())) {
            **target = target.copy_into(traversal.layout())?;
        }
        let offset = target.layout().offset;
        let start = target.storage_mut()[offset..].as_mut_ptr();
        job.inputs.push(start);
        job.outputs.push(start);
    }
    job.add_inputs(inputs, &traversal)?;
    op.evaluate(&job);
    Ok(())
}

/// Each pointer is valid for `len` elements, unless a reader stands in for it. The outputs are the
/// job's alone.
struct Job<T> {
    len: usize,
    /// About how many times longer than an addition the formula takes.
    cost: usize,
    inputs: Pointers<T>,
    /// The inputs that are not in the order of the result, each with its place in `inputs`.
    readers: Vec<(usize, Reader<T>)>,
    outputs: Pointers<T>,
}

impl<T: Scalar> Job<T> {
    #[inline]
    fn new(op: &Map, traversal: &Traversal<'_>) -> Self {
        let (len, cost) = (traversal.len, if op.is_cheap() { 1 } else { 6 });
        Self { len, cost, inputs: Pointers::new(), readers: Vec::new(), outputs: Pointers::new() }
    }

    #[inline]
    fn add_inputs(&mut self, inputs: &[&Tensor<T>], traversal: &Traversal<'_>) -> Result<()> {
        for input in inputs {
            if self.len > 0 && !traversal.is_in_order(input.layout()) {
                self.readers.push((self.inputs.count, traversal.reader(input)?));
            }
            self.inputs.push(input.storage()[input.layout().offset..].as_ptr());
        }
        Ok(())
    }

    #[inline(never)]
    fn run(&self, kernel: &dyn Kernel<T>, input_count: usize) {
        assert!(self.inputs.count == input_count);
        let passes = (self.cost + self.readers.len()) * size_of::<T>() / size_of::<f32>();
        if !is_worth_sharing(self.len.saturating_mul(passes * ELEMENT_WORK)) {
            return self.run_part(kernel, 0..self.len);
        }
        let task_len = even_rows_per_task(self.len.div_ceil(MAX_LANES), MAX_LANES) * MAX_LANES;
        parallel_for(self.len.div_ceil(task_len), move |task| {
            self.run_part(kernel, task * task_len..self.len.min((task + 1) * task_len));
        });
    }

    fn run_part(&self, kernel: &dyn Kernel<T>, part: Range<usize>) {
        // SAFETY: each input has the span or a reader's copy of it, and no other task has its outputs.
        let run = |inputs: &Pointers<T>, span| unsafe { run_span(kernel, inputs, &self.outputs, span) };
        if self.readers.is_empty() {
            return run(&self.inputs, part);
        }
        let (mut inputs, mut scratch) = (self.inputs, Scratch::new(self.readers.len() * BLOCK));
        for (block, is_first) in blocks(part) {
            for ((place, reader), scratch) in self.readers.iter().zip(scratch.chunks_mut(BLOCK)) {
                let values = reader.read(block.clone(), scratch, is_first);
                inputs.starts[*place] = SharedPtr(values.as_ptr().wrapping_sub(block.start).cast_mut());
            }
            run(&inputs, block);
        }
    }
}

impl<T: Scalar> Evaluator for &Job<T> {
    type Output = ();

    fn evaluate<const INPUTS: usize>(self, formula: impl Formula<INPUTS>) {
        self.run(&Compiled(formula), INPUTS);
    }
}
