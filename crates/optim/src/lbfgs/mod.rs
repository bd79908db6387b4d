//! Limited-memory BFGS.

mod line_search;
mod memory;
mod objective;

use autograd::Variable;
use tensor_core::{Float, Result, StateDict, Tensor, bail};

use self::line_search::{LineSearch, Trial};
use self::memory::{Memory, dot};
use self::objective::Objective;
use crate::optimizer::{check_rates, distinct_leaves};
use crate::options::{at_least_one, checked, non_negative};
use crate::{Optimizer, saved};

const NAME: &str = "Lbfgs";

/// L-BFGS, a quasi-Newton method for smooth losses over a whole data set. The usual rate is 1.
///
/// One step runs many iterations, so it needs [`step_with`](Optimizer::step_with). Most problems
/// want [`strong_wolfe`](LbfgsBuilder::strong_wolfe) and `f64`.
///
/// ```
/// use autograd::{Tensor, Variable};
/// use optim::{Lbfgs, Optimizer};
///
/// let x = Variable::<f64>::parameter(Tensor::zeros([1]));
/// let mut lbfgs = Lbfgs::builder([x.clone()], 1.0).strong_wolfe(true).build()?;
/// lbfgs.step_with(|| Ok((x.exp() - &x * 2.0).sum()))?;
/// assert!((x.item()? - 2f64.ln()).abs() < 1e-5);
/// # Ok::<(), optim::Error>(())
/// ```
#[derive(Debug)]
pub struct Lbfgs<T: Float = f32> {
    parameters: Vec<Variable<T>>,
    rate: f64,
    max_eval: usize,
    options: Options,
    memory: Memory<T>,
}

/// The options of [`Lbfgs`].
#[derive(Clone, Debug)]
#[must_use]
pub struct LbfgsBuilder<T: Float = f32> {
    parameters: Vec<Variable<T>>,
    rate: f64,
    max_eval: Option<usize>,
    options: Options,
}

options! {
    struct Options {
        /// The most iterations in one step.
        max_iter: usize = 20,
        /// A step ends when no element of the gradient is larger than this.
        tolerance_grad: f64 = 1e-7,
        /// A step ends when the loss, or every parameter, changes by less than this.
        tolerance_change: f64 = 1e-9,
        /// How many past moves are kept, each twice the size of the parameters.
        history_size: usize = 100,
        /// Whether a line search finds each move's length, which is otherwise the rate.
        strong_wolfe: bool = false,
    }
    set on LbfgsBuilder<T> where T: Float
}

impl<T: Float> LbfgsBuilder<T> {
    /// A step ends once it has evaluated the loss this many times. Default: 1.25 × `max_iter`.
    pub fn max_eval(self, max_eval: usize) -> Self {
        Self { max_eval: Some(max_eval), ..self }
    }

    /// The optimizer, or an `InvalidParameter` error that names the option that is out of range.
    pub fn build(self) -> Result<Lbfgs<T>> {
        let Self { parameters, rate, max_eval, options } = self;
        let parameters = distinct_leaves(&parameters).map_err(|error| error.context(NAME))?;
        let max_eval = max_eval.unwrap_or(options.max_iter.saturating_add(options.max_iter / 4));
        let checks = [
            check_rates(&[rate], 1),
            at_least_one("max_iter", options.max_iter),
            at_least_one("max_eval", max_eval),
            at_least_one("history_size", options.history_size),
            non_negative("tolerance_grad", options.tolerance_grad),
            non_negative("tolerance_change", options.tolerance_change),
        ];
        checked(NAME, checks, Lbfgs { parameters, rate, max_eval, options, memory: Memory::default() })
    }
}

impl<T: Float> Lbfgs<T> {
    /// An optimizer with the default options.
    pub fn new(parameters: impl IntoIterator<Item = Variable<T>>, lr: f64) -> Result<Self> {
        Self::builder(parameters, lr).build()
    }

    /// Starts an optimizer with other options.
    pub fn builder(parameters: impl IntoIterator<Item = Variable<T>>, lr: f64) -> LbfgsBuilder<T> {
        let parameters = parameters.into_iter().collect();
        LbfgsBuilder { parameters, rate: lr, max_eval: None, options: Options::default() }
    }

    /// Runs the iterations of one step, and returns the loss from before them.
    fn iterate(&self, objective: &mut Objective<T>, memory: &mut Memory<T>) -> Result<f64> {
        let Options { max_iter, tolerance_grad, tolerance_change, history_size, strong_wolfe } = self.options;
        let (first_loss, mut gradient) = objective.evaluate()?;
        let mut loss = first_loss;
        for iteration in 1..=max_iter {
            if largest(&gradient)? <= tolerance_grad {
                break;
            }
            memory.learn(&gradient, history_size)?;
            let direction = memory.direction(&gradient)?;
            let slope = dot(&gradient, &direction)?;
            // Nothing is known of the curvature at first, so the first move is kept short.
            let caution = if memory.last.is_none() { gradient.abs().sum().item()?.as_f64() } else { 1.0 };
            let mut length = self.rate / caution.max(1.0);
            if slope > -tolerance_change {
                memory.last = Some((&direction * 0.0, gradient));
                break;
            }

            let origin = objective.position();
            let mut reached = None;
            if strong_wolfe {
                let start = Trial { length: 0.0, loss, slope, gradient: gradient.clone() };
                let best = self.search(objective, &origin, &direction, start, length)?;
                (length, reached) = (best.length, Some((best.loss, best.gradient)));
            }
            objective.go_along(&origin, &direction, length)?;
            let movement = direction * length;
            let distance = largest(&movement)?;
            memory.last = Some((movement, gradient));
            if iteration == max_iter {
                break;
            }

            let loss_before = loss;
            (loss, gradient) = reached.map_or_else(|| objective.evaluate(), Ok)?;
            let has_stalled = distance <= tolerance_change || (loss - loss_before).abs() < tolerance_change;
            if has_stalled || objective.evaluations >= self.max_eval {
                break;
            }
        }
        Ok(first_loss)
    }

    fn search(
        &self,
        objective: &mut Objective<T>,
        origin: &[Tensor<T>],
        direction: &Tensor<T>,
        start: Trial<Tensor<T>>,
        first_length: f64,
    ) -> Result<Trial<Tensor<T>>> {
        let retries = self.max_eval.saturating_sub(objective.evaluations);
        let resolution = self.options.tolerance_change / largest(direction)?;
        let evaluate = &mut |length| {
            objective.go_along(origin, direction, length)?;
            let (loss, gradient) = objective.evaluate()?;
            Ok(Trial { length, loss, slope: dot(&gradient, direction)?, gradient })
        };
        LineSearch { start, evaluate, retries, resolution }.run(first_length)
    }
}

impl<T: Float> Optimizer<T> for Lbfgs<T> {
    fn step(&mut self) -> Result<()> {
        bail!(InvalidParameter, "{NAME}: a step evaluates the loss several times, so call step_with(|| loss)")
    }

    fn step_with_gradients(&mut self, differentiate: &mut dyn FnMut() -> Result<T>) -> Result<T> {
        let mut objective = Objective { parameters: &self.parameters, differentiate, evaluations: 0 };
        let (origin, mut memory) = (objective.position(), self.memory.clone());
        match self.iterate(&mut objective, &mut memory) {
            Ok(loss) => {
                self.memory = memory;
                Ok(T::from_f64(loss))
            }
            Err(error) => objective.go_to(&origin).and(Err(error)),
        }
    }

    fn parameters(&self) -> &[Variable<T>] {
        &self.parameters
    }

    fn learning_rates(&self) -> Vec<f64> {
        vec![self.rate]
    }

    fn set_learning_rates(&mut self, rates: &[f64]) -> Result<()> {
        check_rates(rates, 1).map_err(|error| error.context(NAME))?;
        self.rate = rates[0];
        Ok(())
    }

    fn state_dict(&self) -> Result<StateDict> {
        let mut saved = saved::with_rates(NAME.into(), &[self.rate]);
        self.memory.save(&mut saved);
        Ok(saved)
    }

    fn load_state_dict(&mut self, saved: &StateDict) -> Result<()> {
        let rates = saved::rates(saved, NAME)?;
        let len = self.parameters.iter().map(Variable::numel).sum();
        let memory = Memory::load(saved, len).map_err(|error| error.context(NAME))?;
        self.set_learning_rates(&rates)?;
        self.memory = memory;
        Ok(())
    }
}

fn largest<T: Float>(vector: &Tensor<T>) -> Result<f64> {
    Ok(vector.abs().max()?.item()?.as_f64())
}
