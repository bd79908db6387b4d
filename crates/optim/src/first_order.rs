//! What the optimizers that move each parameter by its own gradient have in common.

use std::collections::HashSet;
use std::ops::Range;

use autograd::Variable;
use tensor_core::formula::{Descent, Update};
use tensor_core::{Float, Result, StateDict, ensure};

use crate::Optimizer;
use crate::optimizer::{check_rates, distinct_leaves};
use crate::options::non_negative;
use crate::rules::rule::{Clock, Rule};
use crate::rules::state::State;
use crate::saved;

/// An optimizer that updates each parameter in one pass, by the rule `R`.
///
/// Name it by an alias, such as [`Sgd`](crate::Sgd) or [`Adam`](crate::Adam).
#[derive(Debug)]
pub struct FirstOrder<R, T: Float = f32> {
    parameters: Vec<Variable<T>>,
    /// One for each parameter.
    states: Vec<State<T>>,
    groups: Vec<Group<R>>,
}

/// The options of a [`FirstOrder`] optimizer, or of one group of its parameters.
#[derive(Clone, Debug)]
#[must_use]
pub struct FirstOrderBuilder<R, T: Float = f32> {
    parameters: Vec<Variable<T>>,
    shared: SharedOptions,
    pub(crate) options: R,
}

#[derive(Clone, Copy, Debug)]
struct SharedOptions {
    rate: f64,
    weight_decay: f64,
    maximize: bool,
}

#[derive(Debug)]
struct Group<R> {
    members: Range<usize>,
    shared: SharedOptions,
    rule: R,
}

impl<R: Rule, T: Float> FirstOrderBuilder<R, T> {
    /// How strongly weights are pulled towards zero. Default: `0.0`, and `0.01` for AdamW.
    pub fn weight_decay(mut self, weight_decay: f64) -> Self {
        self.shared.weight_decay = weight_decay;
        self
    }

    /// Whether to raise the objective rather than lower it. Default: `false`.
    pub fn maximize(mut self, maximize: bool) -> Self {
        self.shared.maximize = maximize;
        self
    }

    /// The optimizer, or an `InvalidParameter` error that names the option that is out of range.
    pub fn build(self) -> Result<FirstOrder<R, T>> {
        let mut optimizer = FirstOrder { parameters: Vec::new(), states: Vec::new(), groups: Vec::new() };
        optimizer.push_group(self).map_err(|error| error.context(R::NAME))?;
        Ok(optimizer)
    }
}

impl<R: Rule, T: Float> FirstOrder<R, T> {
    /// An optimizer with the default options. A parameter that is listed twice is stepped once.
    pub fn new(parameters: impl IntoIterator<Item = Variable<T>>, lr: f64) -> Result<Self> {
        Self::builder(parameters, lr).build()
    }

    /// Starts an optimizer with other options.
    pub fn builder(parameters: impl IntoIterator<Item = Variable<T>>, lr: f64) -> FirstOrderBuilder<R, T> {
        FirstOrderBuilder {
            parameters: parameters.into_iter().collect(),
            shared: SharedOptions { rate: lr, weight_decay: R::WEIGHT_DECAY, maximize: false },
            options: R::default(),
        }
    }

    /// Adds parameters with a rate of their own, and the first group's options as `change` leaves them.
    ///
    /// ```
    /// # use autograd::{Tensor, Variable};
    /// # use optim::{AdamW, Optimizer};
    /// # let [weight, bias]: [Variable; 2] = [(); 2].map(|_| Variable::parameter(Tensor::ones([2])));
    /// let mut adam = AdamW::builder([weight], 1e-3).weight_decay(0.1).build()?;
    /// adam.add_param_group([bias], 1e-2, |group| group.weight_decay(0.0))?;
    /// assert_eq!(adam.learning_rates(), [1e-3, 1e-2]);
    /// # Ok::<(), optim::Error>(())
    /// ```
    pub fn add_param_group(
        &mut self,
        parameters: impl IntoIterator<Item = Variable<T>>,
        lr: f64,
        change: impl FnOnce(FirstOrderBuilder<R, T>) -> FirstOrderBuilder<R, T>,
    ) -> Result<()> {
        let first = &self.groups[0];
        let group = change(FirstOrderBuilder {
            parameters: parameters.into_iter().collect(),
            shared: SharedOptions { rate: lr, ..first.shared },
            options: first.rule,
        });
        self.push_group(group).map_err(|error| error.context(format!("{}: add_param_group", R::NAME)))
    }

    fn push_group(&mut self, group: FirstOrderBuilder<R, T>) -> Result<()> {
        let FirstOrderBuilder { parameters, shared, options: rule } = group;
        check_rates(&[shared.rate], 1)?;
        non_negative("weight_decay", shared.weight_decay)?;
        rule.check()?;
        let taken: HashSet<_> = self.parameters.iter().map(Variable::leaf_id).collect();
        for (index, parameter) in parameters.iter().enumerate() {
            let is_new = !taken.contains(&parameter.leaf_id());
            ensure!(is_new, InvalidParameter, "parameter {index} is in another group already");
        }

        let start = self.parameters.len();
        self.parameters.extend(distinct_leaves(&parameters)?);
        self.states.resize_with(self.parameters.len(), State::default);
        self.groups.push(Group { members: start..self.parameters.len(), shared, rule });
        Ok(())
    }

    /// The index of each parameter, with its group's rule.
    fn rules(&self) -> impl Iterator<Item = (usize, &R)> {
        self.groups.iter().flat_map(|group| group.members.clone().map(|index| (index, &group.rule)))
    }

    /// What must match for saved state to belong here.
    fn identity(&self) -> String {
        let sizes: Vec<_> = self.groups.iter().map(|group| group.members.len()).collect();
        format!("{} over groups of {sizes:?} parameters", R::NAME)
    }
}

impl<R: Rule> Group<R> {
    /// The step that follows `clock`, and the clock after it.
    fn next_step(&self, mut clock: Clock) -> (Update, Clock) {
        let SharedOptions { rate, weight_decay, maximize } = self.shared;
        let (coupled_decay, weight_kept) =
            if self.rule.decouples_decay() { (0.0, 1.0 - rate * weight_decay) } else { (weight_decay, 1.0) };
        clock.steps = clock.steps.saturating_add(1);
        (self.rule.update(Descent { rate, maximize, coupled_decay, weight_kept }, &mut clock), clock)
    }
}

impl<R: Rule, T: Float> Optimizer<T> for FirstOrder<R, T> {
    fn step(&mut self) -> Result<()> {
        for group in &self.groups {
            // Parameters nearly always share a clock, so the step's powers and roots are taken once.
            let mut clock = self.states[group.members.start].clock;
            let (mut update, mut next_clock) = group.next_step(clock);
            for index in group.members.clone() {
                let (parameter, state) = (&self.parameters[index], &mut self.states[index]);
                let Some(gradient) = parameter.grad() else { continue };
                if state.clock != clock {
                    clock = state.clock;
                    (update, next_clock) = group.next_step(clock);
                }
                state.prepare(&group.rule, parameter.shape())?;
                state.step(parameter, update, &gradient, next_clock)?;
            }
        }
        Ok(())
    }

    fn parameters(&self) -> &[Variable<T>] {
        &self.parameters
    }

    fn learning_rates(&self) -> Vec<f64> {
        self.groups.iter().map(|group| group.shared.rate).collect()
    }

    fn set_learning_rates(&mut self, rates: &[f64]) -> Result<()> {
        check_rates(rates, self.groups.len()).map_err(|error| error.context(R::NAME))?;
        self.groups.iter_mut().zip(rates).for_each(|(group, &rate)| group.shared.rate = rate);
        Ok(())
    }

    fn set_momentum(&mut self, momentum: f64) -> Result<()> {
        let rules = self.groups.iter().map(|group| group.rule.with_momentum(momentum));
        let rules: Vec<R> = rules.collect::<Result<_>>().map_err(|error| error.context(R::NAME))?;
        self.groups.iter_mut().zip(rules).for_each(|(group, rule)| group.rule = rule);
        Ok(())
    }

    fn state_dict(&self) -> Result<StateDict> {
        let mut saved = saved::with_rates(self.identity(), &self.learning_rates());
        for (index, rule) in self.rules() {
            saved.nest(&index.to_string(), self.states[index].save(rule, self.parameters[index].shape())?);
        }
        Ok(saved)
    }

    fn load_state_dict(&mut self, saved: &StateDict) -> Result<()> {
        let rates = saved::rates(saved, &self.identity())?;
        let states = self.rules().map(|(index, rule)| {
            State::load(&saved.nested(&index.to_string()), rule, self.parameters[index].shape())
                .map_err(|error| error.context(format!("{}: parameter {index}", R::NAME)))
        });
        let states = states.collect::<Result<_>>()?;
        self.set_learning_rates(&rates)?;
        self.states = states;
        Ok(())
    }
}
