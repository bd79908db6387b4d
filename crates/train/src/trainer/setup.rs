//! Readies a model for a run, and puts it back afterwards.

use std::collections::HashSet;

use autograd::Variable;
use nn::{EvalGuard, Layer, Parameters};
use tensor_core::{Float, Result, or_panic};

/// While this lives, the model is in training mode and what the optimizer does not hold is frozen.
pub struct Setup<'a, T: Float> {
    model: &'a dyn Parameters<T>,
    was_training: bool,
    frozen: Vec<Variable<T>>,
    held_statistics: Vec<EvalGuard>,
}

impl<'a, T: Float> Setup<'a, T> {
    pub fn new(model: &'a dyn Parameters<T>, optimized: &[Variable<T>]) -> Result<Self> {
        let mut setup = Self {
            model,
            was_training: model.is_training(),
            frozen: Vec::new(),
            held_statistics: Vec::new(),
        };
        // Otherwise the user has chosen each layer's mode, or has left them all training.
        if !setup.was_training {
            model.train();
        }
        let optimized: HashSet<_> = optimized.iter().map(Variable::leaf_id).collect();
        let is_optimized = |parameter: &Variable<T>| optimized.contains(&parameter.leaf_id());
        for parameter in model.parameters() {
            if parameter.requires_grad() && !is_optimized(&parameter) {
                parameter.set_requires_grad(false)?;
                setup.frozen.push(parameter);
            }
        }
        setup.hold_statistics(model, true, &is_optimized);
        Ok(setup)
    }

    /// Stops each layer in `parent` that has buffers, and is not being trained, from moving them.
    fn hold_statistics(
        &mut self,
        parent: &dyn Parameters<T>,
        is_parent_trained: bool,
        is_optimized: &impl Fn(&Variable<T>) -> bool,
    ) {
        for (_, layer) in parent.named_children() {
            let parameters = layer.parameters();
            let is_trained =
                if parameters.is_empty() { is_parent_trained } else { parameters.iter().any(is_optimized) };
            let has_own_buffers = layer.named_buffers().iter().any(|(name, _)| !name.contains('.'));
            if has_own_buffers && !is_trained {
                self.held_statistics.push(layer.eval_scope());
            } else {
                self.hold_statistics(&layer, is_trained, is_optimized);
            }
        }
    }
}

impl<T: Float> Drop for Setup<'_, T> {
    fn drop(&mut self) {
        self.held_statistics.clear();
        if !self.was_training {
            self.model.eval();
        }
        or_panic(self.frozen.iter().try_for_each(|parameter| parameter.set_requires_grad(true)));
    }
}
