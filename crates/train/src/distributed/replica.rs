//! One rank's copy of a model, kept equal to the others.

use std::fmt::{self, Debug, Formatter};

use autograd::Variable;
use nn::{Parameters, RESERVED_PREFIX};
use tensor_core::{Float, Generator, Result, StateDict, Tensor, ensure};

use super::World;
use super::agreement::{check_same, describe};
use super::buckets::{Term, weighted_sums};
use super::link::Task;
use crate::metric::Tally;
use crate::ranks::{Place, Ranks};

/// This rank's copy of a model, from [`World::replicate`].
pub struct Replica<'a, T: Float = f32> {
    world: World,
    model: &'a dyn Parameters<T>,
    parameters: Vec<Variable<T>>,
    /// Each buffer, with its value when the ranks last agreed on it.
    buffers: Vec<(Variable<T>, Tensor<T>)>,
    /// During a trainer's step, the generator that all ranks have in common and a checkpoint holds.
    common_generator: Option<Generator>,
}

impl<'a, T: Float> Replica<'a, T> {
    /// `parameters` are those that get gradients, and need not all be the model's.
    pub(crate) fn new(world: &World, model: &'a dyn Parameters<T>, parameters: &[Variable<T>]) -> Self {
        let buffers = model.named_buffers().into_iter().map(|(_, buffer)| (buffer.clone(), buffer.value()));
        Self {
            world: world.clone(),
            model,
            parameters: parameters.to_vec(),
            buffers: buffers.collect(),
            common_generator: None,
        }
    }

    /// Call it between `backward` and the optimizer's step, and before any clipping.
    ///
    /// The gradients of a mean loss over this rank's `rows` become those of the mean over the rows of all
    /// ranks. A parameter that no rank has used keeps no gradient. Buffers that have moved, such as a
    /// batch norm's, are averaged in the same way.
    pub fn average_gradients(&mut self, rows: usize) -> Result<()> {
        self.average_weighted_gradients(rows, rows as f64)
    }

    /// [`average_gradients`](Self::average_gradients) for a loss that is a mean over `weight` rather than
    /// over the rows, such as the divisor that [`nn::loss::with_divisor`] gives.
    pub fn average_weighted_gradients(&mut self, rows: usize, weight: f64) -> Result<()> {
        ensure!(
            weight >= 0.0 && weight.is_finite(),
            InvalidParameter,
            "average_weighted_gradients: the weight must be finite and at least 0, got {weight}"
        );
        if self.world.size() == 1 {
            return Ok(());
        }
        let has_gradient = self.parameters.iter().map(|parameter| parameter.grad().is_some());
        // Averaging the others would round them, and a frozen layer must keep every bit.
        let has_moved = self.buffers.iter().map(|(buffer, agreed)| !buffer.value().shares_storage(agreed));
        let (rows, weight) = (rows as f64, if rows == 0 { 0.0 } else { weight });
        let mut counts = vec![rows, weight];
        counts.extend(has_gradient.chain(has_moved).map(f64::from));
        let totals = self.world.sum_for(Task::Gradients, &counts)?;
        ensure!(totals[1] > 0.0, InvalidParameter, "average_gradients: no rank has any rows that count");
        let averaged = self.average(&totals[2..], rows / totals[0], weight / totals[1]);
        averaged.inspect_err(|_| self.world.link.give_up())
    }

    /// `users` says how many ranks have something to add to each parameter, and then to each buffer.
    fn average(&mut self, users: &[f64], share_of_rows: f64, share_of_weight: f64) -> Result<()> {
        let (parameter_users, buffer_users) = users.split_at(self.parameters.len());
        let parameters = used(self.parameters.iter(), parameter_users);
        let buffers = used(self.buffers.iter().map(|(buffer, _)| buffer), buffer_users);
        let gradient_term = |parameter: &&Variable<T>| {
            // The gradient of a rank without rows may be NaN, which a share of zero would not hide.
            let gradient = parameter.grad().filter(|_| share_of_rows > 0.0);
            Term::new(&gradient.map_or_else(|| Tensor::try_zeros(parameter.shape()), Ok)?, &parameter.value())
        };
        let terms: Vec<_> = parameters.iter().map(gradient_term).collect::<Result<_>>()?;
        let means = weighted_sums(&self.world.link, &terms, share_of_weight)?;
        parameters.iter().zip(means).try_for_each(|(parameter, mean)| parameter.set_grad(mean))?;

        let value_term = |buffer: &&Variable<T>| Term::new(&buffer.value(), &buffer.value());
        let terms: Vec<_> = buffers.iter().map(value_term).collect::<Result<_>>()?;
        let means = weighted_sums(&self.world.link, &terms, share_of_rows)?;
        buffers.iter().zip(means).try_for_each(|(buffer, mean)| buffer.set_value(mean))?;
        self.note_buffers();
        Ok(())
    }

    pub(super) fn synchronize(&mut self) -> Result<()> {
        check_same(&self.world.link, "models", &describe(self.model))?;
        let shapes = self.parameters.iter().map(|parameter| format!("a parameter {:?}\n", parameter.shape()));
        check_same(&self.world.link, "optimizers", &shapes.collect::<String>())?;

        let own: Vec<_> = self.model.parameters().iter().map(Variable::leaf_id).collect();
        let outside = self.parameters.iter().filter(|parameter| !own.contains(&parameter.leaf_id()));
        let outside: Vec<_> = outside.zip((0..).map(|index| format!("{RESERVED_PREFIX}.{index}"))).collect();
        let mut state = self.model.state_dict();
        outside.iter().for_each(|(parameter, name)| state.insert(name, parameter.value()));
        let state = self.world.broadcast(state)?;
        self.model.load_state_dict(&state)?;
        outside.iter().try_for_each(|(parameter, name)| parameter.set_value(state.tensor(name)?))?;
        self.note_buffers();
        Ok(())
    }

    /// While a value is held here, any update of the buffer goes to new storage.
    fn note_buffers(&mut self) {
        self.buffers.iter_mut().for_each(|(buffer, agreed)| *agreed = buffer.value());
    }
}

fn used<'v, T: Float>(
    variables: impl Iterator<Item = &'v Variable<T>>,
    users: &[f64],
) -> Vec<&'v Variable<T>> {
    variables.zip(users).filter(|&(_, &users)| users > 0.0).map(|(variable, _)| variable).collect()
}

impl<T: Float> Ranks for Replica<'_, T> {
    fn place(&self) -> Place {
        self.world.link.place
    }

    fn start(&mut self, plan: &str) -> Result<()> {
        self.synchronize()?;
        check_same(&self.world.link, "trainers", plan)
    }

    fn broadcast(&self, state: StateDict) -> Result<StateDict> {
        self.world.broadcast(state)
    }

    fn any(&self, holds: bool) -> Result<bool> {
        Ok(self.world.sum(&[f64::from(holds)])?[0] > 0.0)
    }

    fn sum(&self, tallies: &mut [Tally]) -> Result<()> {
        let values: Vec<_> = tallies.iter().flat_map(|tally| [tally.sum, tally.count]).collect();
        for (tally, pair) in tallies.iter_mut().zip(self.world.sum(&values)?.chunks(2)) {
            *tally = Tally { sum: pair[0], count: pair[1] };
        }
        Ok(())
    }

    fn begin_step(&mut self, tallies: &mut [Tally]) {
        self.note_buffers();
        self.common_generator = self.world.fork_generator();
        // Rank 0 alone carries the earlier steps into the next sum.
        if !self.world.is_root() {
            tallies.fill(Tally::default());
        }
    }

    fn combine(&mut self, rows: usize, weight: f64) -> Result<()> {
        self.average_weighted_gradients(rows, weight)
    }

    fn end_step(&mut self, tallies: &mut [Tally]) -> Result<()> {
        if let Some(common) = self.common_generator.take() {
            Generator::with_current(|generator| *generator = common);
        }
        self.sum(tallies)
    }
}

impl<T: Float> Debug for Replica<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replica").field("world", &self.world).finish_non_exhaustive()
    }
}
