//! What a first-order optimizer remembers of one parameter.

use autograd::Variable;
use smallvec::SmallVec;
use tensor_core::formula::Update;
use tensor_core::{Float, Result, StateDict, Tensor, ensure};

use super::rule::{Clock, Rule};
use crate::saved;

/// What a parameter's past steps left behind. It holds no tensor until the first gradient comes.
#[derive(Clone, Debug, Default)]
pub struct State<T: Float> {
    pub clock: Clock,
    pub tensors: Vec<Tensor<T>>,
}

impl<T: Float> State<T> {
    /// Makes the tensors that `rule` needs. The first update gives them their parameter's layout.
    pub fn prepare(&mut self, rule: &impl Rule, shape: &[usize]) -> Result<()> {
        let needed = rule.state_names().len();
        self.tensors.truncate(needed);
        while self.tensors.len() < needed {
            self.tensors.push(Tensor::try_full(shape, T::from_f64(rule.initial_state()))?);
        }
        Ok(())
    }

    /// Runs `update` on `parameter` and this state, which then stands at `clock`.
    pub fn step(
        &mut self,
        parameter: &Variable<T>,
        update: Update,
        gradient: &Tensor<T>,
        clock: Clock,
    ) -> Result<()> {
        const FLUSH_PERIOD: u64 = 32;
        let mut tensors: SmallVec<_, 3> = self.tensors.iter_mut().collect();
        parameter.update(update, &mut tensors, &[gradient])?;
        self.clock = clock;
        // The state of a weight that gets no gradient would decay into subnormal numbers and stay there.
        if clock.steps.is_multiple_of(FLUSH_PERIOD) {
            tensors
                .into_iter()
                .try_for_each(|tensor| Tensor::update(Update::FlushSubnormals, &mut [tensor], &[]))?;
        }
        Ok(())
    }

    pub fn save(&self, rule: &impl Rule, shape: &[usize]) -> Result<StateDict> {
        let mut state = self.clone();
        if self.clock.steps > 0 {
            // Momentum may have been switched on or off since the last step.
            state.prepare(rule, shape)?;
        }
        let mut saved: StateDict = rule.state_names().iter().copied().zip(state.tensors).collect();
        saved.set_value("step", self.clock.steps);
        saved.set_value("mu_product", self.clock.mu_product);
        Ok(saved)
    }

    pub fn load(saved: &StateDict, rule: &impl Rule, shape: &[usize]) -> Result<Self> {
        let clock = Clock { steps: saved.value("step")?, mu_product: saved.value("mu_product")? };
        let needed = if clock.steps > 0 { rule.state_names() } else { &[] };
        let found: Vec<_> = saved.names().collect();
        ensure!(found.len() == needed.len(), Format, "these options need state {needed:?}, got {found:?}");
        let tensors = needed.iter().map(|name| saved::tensor(saved, name, shape)).collect::<Result<_>>()?;
        Ok(Self { clock, tensors })
    }
}
