//! Collections of samples that can be fetched a batch at a time.

use std::sync::Arc;

use tensor_core::{Element, Result, Tensor, bail, ensure};

/// Numbered samples, which need not fit in memory.
///
/// A whole batch is asked for at once, so that it can be read or gathered in one go.
///
/// ```
/// use data::{DataLoader, Dataset};
/// use tensor_core::{Result, Tensor};
///
/// struct Squares;
///
/// impl Dataset for Squares {
///     type Batch = (Tensor, Tensor);
///
///     fn len(&self) -> usize {
///         1000
///     }
///
///     fn batch(&self, indices: &[usize]) -> Result<Self::Batch> {
///         let x: Vec<f32> = indices.iter().map(|&index| index as f32).collect();
///         let y = x.iter().map(|x| x * x).collect();
///         let shape = [indices.len(), 1];
///         Ok((Tensor::from_vec(x, shape)?, Tensor::from_vec(y, shape)?))
///     }
/// }
///
/// let (_, y) = DataLoader::new(Squares, 4)?.iter().next().unwrap()?;
/// assert_eq!(y.to_vec(), [0.0, 1.0, 4.0, 9.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub trait Dataset {
    /// Several samples together. For supervised training it is `(inputs, target)`.
    type Batch;

    /// The number of samples.
    fn len(&self) -> usize;

    /// Whether there are no samples.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The samples with these indices, in this order.
    fn batch(&self, indices: &[usize]) -> Result<Self::Batch>;
}

macro_rules! forward_dataset {
    ($($pointer:ty),+) => {$(
        impl<D: Dataset + ?Sized> Dataset for $pointer {
            type Batch = D::Batch;

            fn len(&self) -> usize {
                (**self).len()
            }

            fn batch(&self, indices: &[usize]) -> Result<Self::Batch> {
                (**self).batch(indices)
            }
        }
    )+};
}
forward_dataset!(&D, Box<D>, Arc<D>);

/// A tensor, or a tuple of tensors, with one sample in each row of the first dim.
pub trait Rows: Sized {
    /// The number of rows: a `Shape` error if the tensors disagree, or one has no dims.
    fn rows(&self) -> Result<usize>;

    /// The rows with these indices.
    fn select_rows(&self, indices: &Tensor<i64>) -> Result<Self>;
}

impl<T: Element> Rows for Tensor<T> {
    fn rows(&self) -> Result<usize> {
        match self.shape().first() {
            Some(&rows) => Ok(rows),
            None => bail!(Shape, "expected a tensor with a row for each sample, got shape []"),
        }
    }

    fn select_rows(&self, indices: &Tensor<i64>) -> Result<Self> {
        self.index_select(0, indices)
    }
}

macro_rules! tuple_rows {
    ($($part:ident $index:tt),+) => {
        impl<$($part: Rows),+> Rows for ($($part,)+) {
            fn rows(&self) -> Result<usize> {
                common_rows(&[$(self.$index.rows()?),+])
            }

            fn select_rows(&self, indices: &Tensor<i64>) -> Result<Self> {
                Ok(($(self.$index.select_rows(indices)?,)+))
            }
        }
    };
}
tuple_rows!(A 0, B 1);
tuple_rows!(A 0, B 1, C 2);
tuple_rows!(A 0, B 1, C 2, D 3);

fn common_rows(counts: &[usize]) -> Result<usize> {
    ensure!(
        counts.iter().all(|&count| count == counts[0]),
        Shape,
        "expected the same number of rows in every tensor, got {counts:?}"
    );
    Ok(counts[0])
}

/// Inputs and targets that are in memory. Either is a tensor or a tuple of tensors.
///
/// ```
/// use data::{Dataset, TensorDataset};
/// use tensor_core::Tensor;
///
/// let (images, sizes): (Tensor, Tensor) = (Tensor::zeros([3, 8, 8]), Tensor::ones([3, 2]));
/// let labels = Tensor::from_vec(vec![7i64, 8, 9], [3])?;
/// let dataset = TensorDataset::new((images, sizes), labels)?;
///
/// let ((images, _sizes), labels) = dataset.batch(&[2, 0])?;
/// assert_eq!(images.shape(), [2, 8, 8]);
/// assert_eq!(labels.to_vec(), [9, 7]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TensorDataset<Inputs = Tensor, Targets = Tensor> {
    tensors: (Inputs, Targets),
    len: usize,
}

impl<Inputs: Rows, Targets: Rows> TensorDataset<Inputs, Targets> {
    /// Pairs each row of `inputs` with the same row of `targets`.
    pub fn new(inputs: Inputs, targets: Targets) -> Result<Self> {
        let tensors = (inputs, targets);
        let len = tensors.rows().map_err(|error| error.context("TensorDataset"))?;
        Ok(Self { tensors, len })
    }

    /// The inputs of all samples.
    pub fn inputs(&self) -> &Inputs {
        &self.tensors.0
    }

    /// The targets of all samples.
    pub fn targets(&self) -> &Targets {
        &self.tensors.1
    }

    /// A dataset of copies of these samples, such as one side of a [`Split`](crate::Split).
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        Ok(Self { tensors: self.batch(indices)?, len: indices.len() })
    }
}

impl<Inputs: Rows, Targets: Rows> Dataset for TensorDataset<Inputs, Targets> {
    type Batch = (Inputs, Targets);

    fn len(&self) -> usize {
        self.len
    }

    fn batch(&self, indices: &[usize]) -> Result<Self::Batch> {
        self.tensors.select_rows(&index_tensor(indices, self.len)?)
    }
}

/// A tensor alone is a dataset of its rows, for prediction and for training without targets.
impl<T: Element> Dataset for Tensor<T> {
    type Batch = Self;

    fn len(&self) -> usize {
        self.shape().first().copied().unwrap_or(0)
    }

    fn batch(&self, indices: &[usize]) -> Result<Self> {
        self.select_rows(&index_tensor(indices, self.rows()?)?)
    }
}

/// Some of the samples of another dataset, which are not copied.
#[derive(Clone, Debug)]
pub struct Subset<D> {
    dataset: D,
    indices: Vec<usize>,
}

impl<D: Dataset> Subset<D> {
    /// The samples of `dataset` with these indices. Pass a reference to share one dataset.
    pub fn new(dataset: D, indices: &[usize]) -> Result<Self> {
        check_indices(indices, dataset.len())?;
        Ok(Self { dataset, indices: indices.to_vec() })
    }
}

impl<D: Dataset> Dataset for Subset<D> {
    type Batch = D::Batch;

    fn len(&self) -> usize {
        self.indices.len()
    }

    fn batch(&self, indices: &[usize]) -> Result<Self::Batch> {
        check_indices(indices, self.len())?;
        self.dataset.batch(&indices.iter().map(|&index| self.indices[index]).collect::<Vec<_>>())
    }
}

pub(crate) fn check_indices(indices: &[usize], len: usize) -> Result<()> {
    match indices.iter().find(|&&index| index >= len) {
        Some(index) => bail!(Index, "row {index} is out of range for {len} rows"),
        None => Ok(()),
    }
}

fn index_tensor(indices: &[usize], len: usize) -> Result<Tensor<i64>> {
    check_indices(indices, len)?;
    Tensor::try_filled_by([indices.len()], |slots: &mut [i64]| {
        for (slot, &index) in slots.iter_mut().zip(indices) {
            *slot = index as i64;
        }
        Ok(())
    })
}
