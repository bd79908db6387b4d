//! Runs a formula over tensors: the one driver for broadcasting, threads and reuse in place.

use std::ops::Range;

use super::SharedPtr;
use super::compiled::{Compiled, Kernel};
use super::sharing::Load;
use super::simd::{MAX_LANES, Scalar};
use super::span::{BROADCAST_INPUTS, Pointers, Rows, run_rows};
use super::stream::{self, Stream};
use super::tasks::{ELEMENT_WORK, even_rows_per_task, is_worth_sharing, pieces};
use super::traversal::{BLOCK, Reader, Traversal, blocks};
use super::walk::Walk;
use crate::formula::{Evaluator, Formula, Map, Unary};
use crate::shape::copy_dims;
use crate::storage::Scratch;
use crate::{Result, Tensor, parallel_for};

pub fn map<T: Scalar>(op: Map, inputs: &[&Tensor<T>], shape: &[usize]) -> Result<Tensor<T>> {
    let traversal = Traversal::new(shape, inputs.iter().map(|input| input.layout()));
    traversal.result(|values| {
        let mut job = Job::new(&op, &traversal);
        job.outputs.push(values.as_mut_ptr());
        // The divider limits `rsqrt`, and would stand idle while results are written.
        if size_of_val(values) >= stream::MIN_BYTES && !matches!(op, Map::Unary(Unary::Rsqrt)) {
            let in_order = inputs.iter().filter(|input| traversal.is_in_order(input.layout()));
            let starts: Vec<_> =
                in_order.map(|input| SharedPtr(input.dense_values().as_ptr().cast_mut())).collect();
            // With no large input to read, plain stores have the memory to themselves, and are faster.
            job.streamed = Some(starts).filter(|starts| !starts.is_empty());
        }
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

/// Each pointer is valid for `len` elements, unless `access` says how else to read it. The outputs are
/// the job's alone.
struct Job<T> {
    len: usize,
    /// About how many times longer than an addition the formula takes.
    cost: usize,
    inputs: Pointers<T>,
    outputs: Pointers<T>,
    access: Access<T>,
    /// If the one output is written past the caches, the inputs to fetch meanwhile.
    streamed: Option<Vec<SharedPtr<T>>>,
}

/// How the inputs are brought into the order of the result.
enum Access<T> {
    /// They are in order, but for those that have one value throughout, whose mask is zero.
    Steady { masks: [usize; BROADCAST_INPUTS] },
    /// They are read where they lie, in runs that fill vectors.
    Runs { walk: Box<Walk<BROADCAST_INPUTS>>, _storage: Vec<Tensor<T>> },
    /// They go through scratch space. Each reader comes with its place among the inputs.
    Copied(Vec<(usize, Reader<T>)>),
}

impl<T: Scalar> Job<T> {
    #[inline]
    fn new(op: &Map, traversal: &Traversal<'_>) -> Self {
        let (len, cost) = (traversal.len, if op.is_cheap() { 1 } else { 6 });
        let access = Access::Steady { masks: [usize::MAX; _] };
        Self { len, cost, inputs: Pointers::new(), outputs: Pointers::new(), access, streamed: None }
    }

    #[inline]
    fn add_inputs(&mut self, inputs: &[&Tensor<T>], traversal: &Traversal<'_>) -> Result<()> {
        let (first, mut masks, mut is_steady) = (self.inputs.count, [usize::MAX; BROADCAST_INPUTS], true);
        let broadcasts = (2..=BROADCAST_INPUTS).contains(&(first + inputs.len()));
        for (place, input) in (first..).zip(inputs) {
            match input.layout() {
                layout if traversal.is_in_order(layout) => {}
                layout if broadcasts && layout.is_constant() => masks[place] = 0,
                _ => is_steady = false,
            }
            self.inputs.push(input.storage()[input.layout().offset..].as_ptr());
        }
        self.access = match is_steady || self.len == 0 {
            true => Access::Steady { masks },
            // A target would be updated twice where the vectors of a run overlap.
            false => self.reorder(inputs, traversal, broadcasts && first == 0)?,
        };
        Ok(())
    }

    #[inline(never)]
    fn reorder(
        &mut self,
        inputs: &[&Tensor<T>],
        traversal: &Traversal<'_>,
        may_use_runs: bool,
    ) -> Result<Access<T>> {
        let aligned = inputs.iter().map(|input| traversal.aligned(input)).collect::<Result<Vec<_>>>()?;
        if may_use_runs {
            let walk = Walk::new(std::array::from_fn(|i| aligned[i % aligned.len()].layout()));
            if walk.run.size >= MAX_LANES && walk.run.strides.iter().all(|&stride| stride <= 1) {
                self.inputs = Pointers::new();
                aligned.iter().for_each(|input| self.inputs.push(input.storage().as_ptr()));
                return Ok(Access::Runs { walk: Box::new(walk), _storage: aligned });
            }
        }
        let mut readers = Vec::new();
        for ((place, input), aligned) in (self.inputs.count - inputs.len()..).zip(inputs).zip(aligned) {
            if !traversal.is_in_order(input.layout()) {
                readers.push((place, Reader::new(aligned)?));
            }
        }
        Ok(Access::Copied(readers))
    }

    #[inline(never)]
    fn run(&self, kernel: &dyn Kernel<T>, input_count: usize) {
        assert!(self.inputs.count == input_count);
        let copies = match &self.access {
            Access::Steady { .. } => 0,
            Access::Runs { .. } => 1,
            Access::Copied(readers) => readers.len(),
        };
        let passes = (self.cost + copies) * size_of::<T>() / size_of::<f32>();
        if !is_worth_sharing(Load::Pass(self.len.saturating_mul(passes * ELEMENT_WORK))) {
            return self.run_task(kernel, 0..self.len);
        }
        let task_len = even_rows_per_task(self.len.div_ceil(MAX_LANES), MAX_LANES) * MAX_LANES;
        parallel_for(self.len.div_ceil(task_len), move |task| {
            self.run_task(kernel, task * task_len..self.len.min((task + 1) * task_len));
        });
    }

    #[inline]
    fn run_task(&self, kernel: &dyn Kernel<T>, part: Range<usize>) {
        match &self.streamed {
            Some(inputs) => self.stream_part(kernel, inputs, part),
            None => self.run_part(kernel, &self.outputs, part),
        }
    }

    #[inline(never)]
    fn stream_part(&self, kernel: &dyn Kernel<T>, inputs: &[SharedPtr<T>], part: Range<usize>) {
        // SAFETY: this part of the output is this task's own.
        let mut stream = Stream(unsafe {
            std::slice::from_raw_parts_mut(self.outputs.starts[0].at(part.start), part.len())
        });
        // Short turns keep reads and writes going together, if a turn costs little to start.
        let len = if matches!(self.access, Access::Steady { .. }) { BLOCK / size_of::<T>() } else { BLOCK };
        let (mut results, mut outputs) = (Scratch::<T>::new(len), self.outputs);
        let mut upcoming: Vec<_> = inputs.iter().map(|input| SharedPtr(input.at(part.start + len))).collect();
        for block in pieces(part, len) {
            outputs.starts[0] = SharedPtr(results.as_mut_ptr().wrapping_sub(block.start));
            self.run_part(kernel, &outputs, block.clone());
            upcoming.iter_mut().for_each(|start| *start = SharedPtr(start.at(len)));
            stream.push(&results[..block.len()], &upcoming);
        }
    }

    /// `outputs` are valid over `part`.
    fn run_part(&self, kernel: &dyn Kernel<T>, outputs: &Pointers<T>, part: Range<usize>) {
        match &self.access {
            // SAFETY: each input has the span or is constant, and no other task has its outputs.
            &Access::Steady { masks } => unsafe {
                run_rows(kernel, &self.inputs, outputs, Rows { masks, ..Rows::span(part) })
            },
            Access::Runs { walk, .. } => self.run_stripes(kernel, walk, outputs, part),
            Access::Copied(readers) => self.run_blocks(kernel, readers, outputs, part),
        }
    }

    fn run_stripes(
        &self,
        kernel: &dyn Kernel<T>,
        walk: &Walk<BROADCAST_INPUTS>,
        outputs: &Pointers<T>,
        part: Range<usize>,
    ) {
        let (strides, masks) = (walk.across().strides, walk.run.strides.map(usize::wrapping_neg));
        for stripe in walk.stripes(part) {
            let (inputs, outputs) = (self.inputs.moved(stripe.offsets), outputs.moved([stripe.start]));
            let rows = Rows { count: stripe.runs, first: 0, len: stripe.len, strides, masks };
            // SAFETY: the walk is that of the inputs, and the one output is new and this task's own.
            unsafe { run_rows(kernel, &inputs, &outputs, rows) };
        }
    }

    fn run_blocks(
        &self,
        kernel: &dyn Kernel<T>,
        readers: &[(usize, Reader<T>)],
        outputs: &Pointers<T>,
        part: Range<usize>,
    ) {
        let (mut inputs, mut scratch) = (self.inputs, Scratch::new(readers.len() * BLOCK));
        for (block, is_first) in blocks::<T>(part) {
            for ((place, reader), scratch) in readers.iter().zip(scratch.chunks_mut(BLOCK)) {
                let values = reader.read(block.clone(), scratch, is_first);
                inputs.starts[*place] = SharedPtr(values.as_ptr().wrapping_sub(block.start).cast_mut());
            }
            // SAFETY: each input has the block or a reader's copy of it, and no other task has its outputs.
            unsafe { run_rows(kernel, &inputs, outputs, Rows::span(block)) };
        }
    }
}

impl<T: Scalar> Evaluator for &Job<T> {
    type Output = ();

    fn evaluate<const INPUTS: usize>(self, formula: impl Formula<INPUTS>) {
        self.run(&Compiled(formula), INPUTS);
    }
}
