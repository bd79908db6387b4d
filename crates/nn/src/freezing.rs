//! Stopping all or part of a model from being trained.

use tensor_core::{ensure, or_panic};

use crate::visitor::Member;
use crate::{Float, Parameters, Result, Visitor};

pub(crate) fn set_frozen<T: Float>(model: &(impl Parameters<T> + ?Sized), frozen: bool) {
    Visitor::deep(model).iter().for_each(|(_, member)| apply(member, frozen));
}

/// Reaches the parameters and modes at `name` or inside it. `"1"` does not take in `"10.weight"`.
pub(crate) fn set_frozen_named<T: Float>(
    model: &(impl Parameters<T> + ?Sized),
    name: &str,
    frozen: bool,
) -> Result<()> {
    let is_inside =
        |path: &str| path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    let mut members = Visitor::deep(model);
    members
        .retain(|(path, member)| is_inside(path) && matches!(member, Member::Parameter(_) | Member::Mode(_)));
    ensure!(
        !members.is_empty(),
        InvalidParameter,
        "`{name}` names no parameter and no layer that has one; see named_parameters()"
    );
    members.iter().for_each(|(_, member)| apply(member, frozen));
    Ok(())
}

fn apply<T: Float>(member: &Member<T>, frozen: bool) {
    match member {
        // The result of an op cannot be trained, so there is nothing to freeze.
        Member::Parameter(leaf) if leaf.leaf_id().is_some() => or_panic(leaf.set_requires_grad(!frozen)),
        Member::Mode(mode) => mode.set_frozen(frozen),
        _ => {}
    }
}
