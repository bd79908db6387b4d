//! Stopping all or part of a model from being trained.

use tensor_core::{ensure, or_panic};

use crate::members::{Member, Members};
use crate::{Float, Result};

impl<T: Float> Members<T> {
    pub fn set_frozen(&self, frozen: bool) {
        self.0.iter().for_each(|(_, member)| apply(member, frozen));
    }

    /// Reaches the parameters and modes at `name` or inside it. `"1"` does not take in `"10.weight"`.
    pub fn set_frozen_named(mut self, name: &str, frozen: bool) -> Result<()> {
        let is_inside =
            |path: &str| path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        self.0.retain(|(path, member)| {
            is_inside(path) && matches!(member, Member::Parameter(_) | Member::Mode(_))
        });
        ensure!(
            !self.0.is_empty(),
            InvalidParameter,
            "`{name}` names no parameter and no layer that has one; see named_parameters()"
        );
        self.set_frozen(frozen);
        Ok(())
    }
}

fn apply<T: Float>(member: &Member<T>, frozen: bool) {
    match member {
        // The result of an op cannot be trained, so there is nothing to freeze.
        Member::Parameter(leaf) if leaf.leaf_id().is_some() => or_panic(leaf.set_requires_grad(!frozen)),
        Member::Mode(mode) => mode.set_frozen(frozen),
        _ => {}
    }
}
