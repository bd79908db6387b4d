//! The public ways to ask for gradients.

use tensor_core::{Float, Result, Tensor, bail, ensure};

use crate::engine::{self, Goal};
use crate::graph::{Op, Source};
use crate::{Variable, enable_grad, no_grad};

/// [`Variable::backward`] as a function.
pub fn backward<T: Float>(loss: &Variable<T>) -> Result<()> {
    loss.backward()
}

impl<T: Float> Variable<T> {
    /// Adds the gradient of this one-element variable into each parameter's [`grad`](Self::grad),
    /// and frees the graph. On an error no gradient changes.
    pub fn backward(&self) -> Result<()> {
        self.backward_with(self.unit_seed("backward")?, false)
    }

    /// [`backward`](Self::backward), but the graph stays for another pass.
    pub fn backward_keep_graph(&self) -> Result<()> {
        self.backward_with(self.unit_seed("backward")?, true)
    }

    /// [`backward`](Self::backward) for a variable of any shape, whose own gradient is `seed`.
    pub fn backward_with(&self, seed: Tensor<T>, keep_graph: bool) -> Result<()> {
        let (needed, given) = (self.shape(), seed.shape());
        ensure!(needed == given, Shape, "backward: expected a seed of shape {needed:?}, got {given:?}");
        let root = self.root("backward")?;
        let gradients = no_grad(|| engine::run(root, seed.into(), &Goal::AllLeaves, keep_graph))?;
        for (source, gradient) in gradients.into_values() {
            if let Source::Leaf(leaf) = source {
                leaf.add_to_grad(gradient.into_tensor())?;
            }
        }
        Ok(())
    }

    fn unit_seed(&self, op: &str) -> Result<Tensor<T>> {
        let shape = self.shape();
        ensure!(
            self.numel() == 1,
            Shape,
            "{op}: expected one element, got shape {shape:?}: take its sum or mean"
        );
        Tensor::try_full(shape, T::one())
    }

    fn root(&self, op: &str) -> Result<Source<T>> {
        match self.source() {
            Some(source) => Ok(source),
            None => {
                bail!(Graph, "{op}: the variable depends on no parameter, or was computed under `no_grad`")
            }
        }
    }
}

/// The gradient of the one-element `y` with respect to each of `xs`, as variables that can be
/// differentiated again. The graph and each `grad` stay as they are.
///
/// An `x` that is constant, or that `y` does not depend on, is a `Graph` error. A derivative that
/// merely vanishes, such as the second of `3x`, is zeros.
pub fn grad<T: Float>(y: &Variable<T>, xs: &[&Variable<T>]) -> Result<Vec<Variable<T>>> {
    enable_grad(|| {
        // Each result also hangs on `y` by an edge that carries nothing. That is how a derivative
        // that has become constant is told from a variable that never depended on `x`.
        let tie_to_y = |gradient: Variable<T>| {
            Op::new("grad", [&gradient, y])
                .record(gradient.value(), |grad, inputs| inputs.set(0, || Ok(grad)))
        };
        Ok(differentiate(y, xs)?.into_iter().map(tie_to_y).collect())
    })
}

/// [`grad`] as plain tensors, which is faster when you need no second derivative.
pub fn gradients<T: Float>(y: &Variable<T>, xs: &[&Variable<T>]) -> Result<Vec<Tensor<T>>> {
    Ok(no_grad(|| differentiate(y, xs))?.into_iter().map(Variable::into_tensor).collect())
}

fn differentiate<T: Float>(y: &Variable<T>, xs: &[&Variable<T>]) -> Result<Vec<Variable<T>>> {
    let (seed, root) = (y.unit_seed("grad")?, y.root("grad")?);
    let source_of = |(number, x): (usize, &&Variable<T>)| match x.source() {
        Some(source) => Ok(source),
        None => bail!(Graph, "grad: input {number} is a constant: make it with `Variable::parameter`"),
    };
    let targets = xs.iter().enumerate().map(source_of).collect::<Result<Vec<_>>>()?;
    let goal = Goal::only(&root, targets.iter().map(Source::id).collect());
    if let Some(number) = targets.iter().position(|target| !goal.wants(target)) {
        bail!(Graph, "grad: the output does not depend on input {number}");
    }

    let found = engine::run(root, seed.into(), &goal, true)?;
    let gradient_of = |target: &Source<T>| match found.get(&target.id()) {
        Some((_, gradient)) => Ok(gradient.clone()),
        None => Tensor::try_zeros(target.shape()).map(Variable::from),
    };
    targets.iter().map(gradient_of).collect()
}
