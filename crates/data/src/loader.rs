//! Cutting a dataset into batches, epoch after epoch.

use tensor_core::{Generator, Result, StateDict, ensure};

use crate::Dataset;

/// Serves a [`Dataset`] in batches, in order or shuffled anew for each epoch.
///
/// An epoch's order depends only on the seed and the epoch's number, so a run can be repeated, or
/// resumed in the middle of an epoch.
///
/// ```
/// use data::{DataLoader, TensorDataset};
/// use tensor_core::Tensor;
///
/// let dataset: TensorDataset = TensorDataset::new(Tensor::randn([10, 3]), Tensor::randn([10, 1]))?;
/// let mut loader = DataLoader::builder(dataset, 4).shuffle(true).seed(0).build()?;
/// for _epoch in 0..2 {
///     let mut sizes = Vec::new();
///     for batch in loader.iter() {
///         let (x, _y) = batch?;
///         sizes.push(x.shape()[0]);
///     }
///     assert_eq!(sizes, [4, 4, 2]);
/// }
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DataLoader<D> {
    dataset: D,
    batch_size: usize,
    shuffle: bool,
    drop_last: bool,
    seed: u64,
    epoch: u64,
    /// This epoch's sample indices, of which `position` have been served.
    order: Vec<usize>,
    position: usize,
    just_restored: bool,
}

/// The options of a [`DataLoader`].
#[derive(Debug)]
#[must_use]
pub struct DataLoaderBuilder<D> {
    dataset: D,
    batch_size: usize,
    shuffle: bool,
    drop_last: bool,
    seed: Option<u64>,
}

impl<D: Dataset> DataLoaderBuilder<D> {
    /// Whether each epoch has a new random order. Default: `false`.
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }

    /// Whether a last batch that is short is left out. Default: `false`.
    pub fn drop_last(self, drop_last: bool) -> Self {
        Self { drop_last, ..self }
    }

    /// The seed of the shuffles. Default: drawn from the thread's generator, so that
    /// [`manual_seed`](tensor_core::manual_seed) fixes it.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// The loader, or an `InvalidParameter` error if an epoch would have no batch.
    pub fn build(self) -> Result<DataLoader<D>> {
        let Self { dataset, batch_size, shuffle, drop_last, seed } = self;
        let samples = dataset.len();
        ensure!(batch_size > 0, InvalidParameter, "DataLoader: the batch size must be at least 1");
        ensure!(samples > 0, InvalidParameter, "DataLoader: the dataset has no samples");
        ensure!(
            !drop_last || samples >= batch_size,
            InvalidParameter,
            "DataLoader: drop_last leaves no batch of {batch_size} from {samples} samples"
        );
        // A loader that does not shuffle leaves the thread's generator as it is.
        let seed = seed.or_else(|| shuffle.then(|| Generator::fork().next_u64())).unwrap_or(0);
        let mut loader = DataLoader {
            dataset,
            batch_size,
            shuffle,
            drop_last,
            seed,
            epoch: 0,
            order: Vec::new(),
            position: 0,
            just_restored: false,
        };
        loader.set_epoch(0);
        Ok(loader)
    }
}

impl<D: Dataset> DataLoader<D> {
    /// A loader that keeps the dataset's order, as for validation.
    pub fn new(dataset: D, batch_size: usize) -> Result<Self> {
        Self::builder(dataset, batch_size).build()
    }

    /// A loader that shuffles, as for training, seeded from the thread's generator.
    pub fn shuffled(dataset: D, batch_size: usize) -> Result<Self> {
        Self::builder(dataset, batch_size).shuffle(true).build()
    }

    /// Starts a loader with other options.
    pub fn builder(dataset: D, batch_size: usize) -> DataLoaderBuilder<D> {
        DataLoaderBuilder { dataset, batch_size, shuffle: false, drop_last: false, seed: None }
    }

    /// The dataset that is served.
    pub fn dataset(&self) -> &D {
        &self.dataset
    }

    /// The number of samples in a full batch.
    pub fn batch_size(&self) -> usize {
        self.batch_size
    }

    /// The number of batches in an epoch, which is at least one.
    pub fn num_batches(&self) -> usize {
        self.order.len().div_ceil(self.batch_size)
    }

    /// The number of the current epoch, from zero.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// How many samples this epoch has served.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Moves to the start of an epoch.
    pub fn set_epoch(&mut self, epoch: u64) {
        (self.epoch, self.position, self.just_restored) = (epoch, 0, false);
        self.order.clear();
        self.order.extend(0..self.dataset.len());
        if self.shuffle {
            Generator::with_stream(self.seed, epoch).shuffle(&mut self.order);
        }
        if self.drop_last {
            self.order.truncate(self.order.len() / self.batch_size * self.batch_size);
        }
    }

    /// The batches of one epoch.
    ///
    /// An epoch that was left early is not taken up again, except straight after
    /// [`load_state_dict`](Self::load_state_dict).
    pub fn iter(&mut self) -> impl Iterator<Item = Result<D::Batch>> {
        if self.position > 0 && !self.just_restored {
            self.set_epoch(self.epoch.wrapping_add(1));
        }
        std::iter::from_fn(|| self.next_batch()).fuse()
    }

    /// The next batch, or `None` once at the end of each epoch, which also starts the next.
    ///
    /// Unlike [`iter`](Self::iter), it leaves the loader free to be saved between batches.
    pub fn next_batch(&mut self) -> Option<Result<D::Batch>> {
        self.next_batch_with(D::batch)
    }

    /// [`next_batch`](Self::next_batch), with `fetch` given the batch's indices, to load only some of them.
    pub fn next_batch_with<B>(&mut self, fetch: impl FnOnce(&D, &[usize]) -> B) -> Option<B> {
        self.just_restored = false;
        let remaining = &self.order[self.position..];
        if remaining.is_empty() {
            self.set_epoch(self.epoch.wrapping_add(1));
            return None;
        }
        let indices = &remaining[..remaining.len().min(self.batch_size)];
        self.position += indices.len();
        Some(fetch(&self.dataset, indices))
    }

    /// The seed, the epoch and the position in it.
    pub fn state_dict(&self) -> StateDict {
        let mut state = StateDict::new();
        state.set_value("settings", self.settings());
        state.set_value("seed", self.seed);
        state.set_value("epoch", self.epoch);
        state.set_value("position", self.position);
        state
    }

    /// Goes on from where a loader with the same options and number of samples was saved.
    /// On an error nothing changes.
    pub fn load_state_dict(&mut self, state: &StateDict) -> Result<()> {
        self.restore(state).map_err(|error| error.context("DataLoader"))
    }

    fn restore(&mut self, state: &StateDict) -> Result<()> {
        let (saved, own) = (state.value::<String>("settings")?, self.settings());
        ensure!(saved == own, InvalidParameter, "saved with {saved}, but this one has {own}");
        let (seed, epoch) = (state.value("seed")?, state.value("epoch")?);
        let position = state.value("position")?;
        ensure!(position <= self.order.len(), Format, "position {position} is past the epoch's end");

        self.seed = seed;
        self.set_epoch(epoch);
        (self.position, self.just_restored) = (position, true);
        Ok(())
    }

    /// What must match for a saved position to mean the same batches.
    fn settings(&self) -> String {
        let Self { batch_size, shuffle, drop_last, .. } = self;
        let samples = self.dataset.len();
        format!("samples={samples} batch_size={batch_size} shuffle={shuffle} drop_last={drop_last}")
    }
}
