//! A table of learned vectors.

use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;

use tensor_core::{ensure, or_panic};

use super::zeros;
use crate::options::check_size;
use crate::trace::run;
use crate::{Device, Float, Parameters, Result, Tensor, Variable, init};

/// Looks up a vector for each index, from `[*]` to `[*, embedding_dim]`.
///
/// The weight is `[num_embeddings, embedding_dim]` and starts as N(0, 1). The input holds integers,
/// so this layer has a `forward` of its own and is not a [`Module`](crate::Module).
///
/// ```
/// use nn::prelude::*;
///
/// let words: Embedding = Embedding::builder(100, 2).padding_idx(0).build()?;
/// let vectors = words.forward(&Tensor::from_vec(vec![7, 42, 0], [3])?)?;
/// assert_eq!(vectors.select(0, 2)?.value().to_vec(), [0.0, 0.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct Embedding<T: Float = f32> {
    weight: Variable<T>,
    padding_idx: Option<usize>,
}

/// The options of [`Embedding`].
#[derive(Clone, Debug)]
#[must_use]
pub struct EmbeddingBuilder<T: Float = f32> {
    num_embeddings: usize,
    embedding_dim: usize,
    padding_idx: Option<usize>,
    device: Device,
    element: PhantomData<T>,
}

impl<T: Float> Embedding<T> {
    /// A table with no padding index, on the CPU.
    pub fn new(num_embeddings: usize, embedding_dim: usize) -> Result<Self> {
        Self::builder(num_embeddings, embedding_dim).build()
    }

    /// Starts a layer with other options.
    pub fn builder(num_embeddings: usize, embedding_dim: usize) -> EmbeddingBuilder<T> {
        let (padding_idx, device) = (None, Device::Cpu);
        EmbeddingBuilder { num_embeddings, embedding_dim, padding_idx, device, element: PhantomData }
    }

    /// The table. Call `set_value` on it to start from vectors that you already have.
    pub fn weight(&self) -> &Variable<T> {
        &self.weight
    }

    /// The number of vectors.
    pub fn num_embeddings(&self) -> usize {
        self.weight.shape()[0]
    }

    /// The size of each vector.
    pub fn embedding_dim(&self) -> usize {
        self.weight.shape()[1]
    }

    /// The vectors of `indices`. An index that is negative or too large is an `Index` error.
    pub fn forward(&self, indices: &Tensor<i64>) -> Result<Variable<T>> {
        run(self, || {
            let list = indices.reshape([indices.numel()])?;
            let mut vectors = self.weight.index_select(0, &list)?;
            if let Some(padding) = self.padding_idx.filter(|_| vectors.requires_grad()) {
                let is_padding = list.eq(padding as i64)?.unsqueeze(1)?;
                vectors = Variable::from(vectors.value()).where_(&is_padding, &vectors)?;
            }
            vectors.reshape([indices.shape(), &[self.embedding_dim()]].concat())
        })
    }

    /// Draws the vectors again. Panics only if memory runs out.
    #[track_caller]
    pub fn reset_parameters(&self) {
        or_panic(self.initialize());
    }

    fn initialize(&self) -> Result<()> {
        init::normal(&self.weight, 0.0, 1.0)?;
        let Some(padding) = self.padding_idx else { return Ok(()) };
        let is_padding = Tensor::from_fn([self.num_embeddings(), 1], |row| row == padding)?;
        self.weight.set_value(self.weight.value().masked_fill(&is_padding, 0.0)?)
    }
}

impl<T: Float> EmbeddingBuilder<T> {
    setters! {
        /// Where the table lives. The default is the CPU.
        device: Device,
    }

    /// The index whose vector starts as zeros and gets no gradient. By default there is none.
    pub fn padding_idx(mut self, padding_idx: impl Into<Option<usize>>) -> Self {
        self.padding_idx = padding_idx.into();
        self
    }

    /// Checks the options and makes the layer.
    pub fn build(self) -> Result<Embedding<T>> {
        let Self { num_embeddings, embedding_dim, padding_idx, device, .. } = self;
        check_size("Embedding", "num_embeddings", num_embeddings)?;
        check_size("Embedding", "embedding_dim", embedding_dim)?;
        if let Some(padding) = padding_idx {
            ensure!(
                padding < num_embeddings,
                InvalidParameter,
                "Embedding: padding_idx must be below num_embeddings {num_embeddings}, got {padding}"
            );
        }
        let weight = zeros(&[num_embeddings, embedding_dim], device)?;
        let layer = Embedding { weight, padding_idx };
        layer.initialize()?;
        Ok(layer)
    }
}

impl<T: Float> Display for Embedding<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Embedding(num={}, dim={}", self.num_embeddings(), self.embedding_dim())?;
        if let Some(padding) = self.padding_idx {
            write!(f, ", padding_idx={padding}")?;
        }
        write!(f, ")")
    }
}
