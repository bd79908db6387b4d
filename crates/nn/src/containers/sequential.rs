//! Layers that run one after another.

use std::any::Any;
use std::error::Error as _;
use std::fmt::{self, Debug, Formatter};

use crate::trace::traced;
use crate::{Error, Float, Layer, Module, Outline, Parameters, Result, Variable, Visitor};

/// Layers that run one after another. Their names are their positions: `0.weight`, `2.bias`.
///
/// ```
/// use nn::prelude::*;
///
/// let mut model: Sequential =
///     Sequential::new().add_layer(Linear::new(4, 8)?).add_layer(Relu).add_layer(Linear::new(8, 10)?);
/// assert_eq!(model.get::<Linear>(0).unwrap().out_features(), 8);
///
/// // Swap the head for one with two outputs.
/// model.pop();
/// model.push(Linear::new(8, 2)?);
/// assert_eq!(model.forward(&Variable::constant(Tensor::randn([5, 4])))?.shape(), [5, 2]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Default)]
pub struct Sequential<T: Float = f32> {
    layers: Vec<Box<dyn AnyModule<T>>>,
}

/// A module that remembers its type.
trait AnyModule<T: Float>: Module<T> + Any {}

impl<T: Float, M: Module<T> + Any> AnyModule<T> for M {}

impl<T: Float> Sequential<T> {
    /// No layers yet: the identity.
    pub fn new() -> Self {
        Self::default()
    }

    /// This model with `layer` at the end.
    #[must_use]
    pub fn add_layer(mut self, layer: impl Module<T> + 'static) -> Self {
        self.push(layer);
        self
    }

    /// Adds `layer` at the end.
    pub fn push(&mut self, layer: impl Module<T> + 'static) {
        self.layers.push(Box::new(layer));
    }

    /// Takes the last layer off.
    pub fn pop(&mut self) -> Option<Box<dyn Module<T>>> {
        Some(self.layers.pop()?)
    }

    /// The number of layers. A nested container counts as one.
    pub fn len(&self) -> usize {
        self.layers.len()
    }

    /// Whether there are no layers.
    pub fn is_empty(&self) -> bool {
        self.layers.is_empty()
    }

    /// The layer at `index`, if it was added as an `M`.
    pub fn get<M: Module<T> + 'static>(&self, index: usize) -> Option<&M> {
        let layer: &dyn Any = self.layers.get(index)?.as_ref();
        layer.downcast_ref()
    }

    /// The layer at `index`, whatever its type.
    pub fn layer(&self, index: usize) -> Option<&dyn Module<T>> {
        Some(self.layers.get(index)?.as_ref())
    }

    /// The layers, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &dyn Module<T>> + ExactSizeIterator {
        self.layers.iter().map(|layer| layer.as_ref() as &dyn Module<T>)
    }
}

impl<T: Float> Module<T> for Sequential<T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        traced(self, || {
            let mut output = None;
            for (index, layer) in self.layers.iter().enumerate() {
                let result = traced(layer, || layer.forward(output.as_ref().unwrap_or(x)));
                output = Some(result.map_err(|error| blame(error, index, layer))?);
            }
            Ok(output.unwrap_or_else(|| x.clone()))
        })
    }
}

/// Says which layer failed, and gives its label once even if the message started with it.
#[cold]
fn blame(error: Error, index: usize, layer: &dyn Layer) -> Error {
    let label = layer.outline().id.label;
    let cause = match error.to_string().strip_prefix(&format!("{label}: ")) {
        Some(rest) if error.source().is_none() => Error::new(error.kind(), rest),
        _ => error,
    };
    cause.context(format_args!("layer {index} ({label})"))
}

impl<T: Float> Parameters<T> for Sequential<T> {
    fn visit(&self, visitor: &mut Visitor<T>) {
        visitor.field("", &self.layers);
    }
}

impl<T: Float> Layer for Sequential<T> {
    fn outline(&self) -> Outline {
        Outline::of(self, "Sequential")
    }
}

impl<T: Float, M: Module<T> + 'static> FromIterator<M> for Sequential<T> {
    fn from_iter<I: IntoIterator<Item = M>>(layers: I) -> Self {
        layers.into_iter().fold(Self::new(), Self::add_layer)
    }
}

impl<T: Float> Debug for Sequential<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary())
    }
}
