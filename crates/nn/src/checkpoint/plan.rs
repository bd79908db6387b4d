//! Matches saved tensors to a model. All checks come before the first change.

use std::collections::{BTreeMap, HashMap};

use tensor_core::{AnyTensor, StateDict, bail, ensure};

use super::entry::{Entry, Identity, entries};
use super::{LoadOptions, LoadReport, RESERVED_PREFIX};
use crate::members::Members;
use crate::{Error, ErrorKind, Float, Result};

/// Older PyTorch files lack this count, and PyTorch loads them all the same.
const OPTIONAL_BUFFER: &str = "num_batches_tracked";

/// The new values of a model's entries, checked and ready to store.
pub(crate) struct Plan<T: Float> {
    changes: Vec<Change<T>>,
    /// Where each entry's change is in `changes`.
    positions: HashMap<Identity, usize>,
    report: LoadReport,
}

struct Change<T: Float> {
    name: String,
    entry: Entry<T>,
    value: AnyTensor,
}

impl<T: Float> Plan<T> {
    pub fn new(members: Members<T>, state: &StateDict, options: &LoadOptions) -> Result<Self> {
        let mut plan = Self { changes: Vec::new(), positions: HashMap::new(), report: LoadReport::default() };
        let mut saved = plan.rename(state, options)?;
        let mut absent = Vec::new();
        for (name, entry) in entries(members)? {
            match saved.remove(&name) {
                Some(tensor) => {
                    plan.add(&name, entry, tensor).map_err(|error| error.context(format_args!("`{name}`")))?
                }
                None => absent.push((name, entry.identity())),
            }
        }

        // A tied entry needs only one of its names.
        absent.retain(|(name, identity)| {
            let is_loaded = identity.is_some_and(|identity| plan.positions.contains_key(&identity));
            !is_loaded && name.rsplit('.').next() != Some(OPTIONAL_BUFFER)
        });
        plan.report.missing = absent.into_iter().map(|(name, _)| name).collect();
        plan.report.unexpected = saved.into_keys().filter(|name| !is_reserved(name)).collect();

        let report = &plan.report;
        if report.is_exact_match() || (options.partial && !plan.changes.is_empty()) {
            return Ok(plan);
        }
        let kind = if report.misshapen.is_empty() { ErrorKind::Format } else { ErrorKind::Shape };
        Err(Error::new(kind, format!("the tensors do not fit the model: {report}")))
    }

    pub fn store(self) -> Result<LoadReport> {
        self.changes.iter().try_for_each(|change| change.entry.store(&change.value))?;
        Ok(self.report)
    }

    pub fn move_towards(self, fraction: f64) -> Result<()> {
        if fraction == 0.0 {
            return Ok(());
        }
        self.changes.iter().try_for_each(|change| change.entry.move_towards(&change.value, fraction))
    }

    fn rename<'a>(
        &mut self,
        state: &'a StateDict,
        options: &LoadOptions,
    ) -> Result<BTreeMap<String, &'a AnyTensor>> {
        let mut renamed = BTreeMap::new();
        for (saved_name, tensor) in state.iter() {
            let Some(name) = options.new_name(saved_name) else {
                self.report.ignored.push(saved_name.to_owned());
                continue;
            };
            ensure!(
                !renamed.contains_key(&name),
                InvalidParameter,
                "renaming gives both `{saved_name}` and another tensor the name `{name}`"
            );
            renamed.insert(name, tensor);
        }
        Ok(renamed)
    }

    fn add(&mut self, name: &str, entry: Entry<T>, tensor: &AnyTensor) -> Result<()> {
        entry.check_kind(tensor)?;
        let shape = entry.value().shape().to_vec();
        if shape != tensor.shape() {
            self.report.misshapen.push((name.to_owned(), shape, tensor.shape().to_vec()));
            return Ok(());
        }
        let Some(identity) = entry.identity() else {
            bail!(Graph, "expected the model to hold a parameter or a constant, got the result of an op");
        };

        let value = entry.prepare(tensor)?;
        if let Some(&position) = self.positions.get(&identity) {
            let earlier = &self.changes[position];
            ensure!(
                same_values(&earlier.value, &value),
                Format,
                "the model ties it to `{}`, but the two saved values differ; ignore one of them",
                earlier.name
            );
        } else {
            self.positions.insert(identity, self.changes.len());
            self.changes.push(Change { name: name.to_owned(), entry, value });
        }
        Ok(())
    }
}

fn is_reserved(name: &str) -> bool {
    name.split_once('.').is_some_and(|(first, _)| first == RESERVED_PREFIX)
}

/// Unlike `==`, this takes a NaN to be the same as a NaN.
fn same_values(a: &AnyTensor, b: &AnyTensor) -> bool {
    let same = |(a, b): (f64, f64)| a == b || (a.is_nan() && b.is_nan());
    match (a, b) {
        (AnyTensor::F32(a), AnyTensor::F32(b)) if a == b => true,
        (AnyTensor::I64(a), AnyTensor::I64(b)) => a == b,
        _ => a.cast().to_vec().into_iter().zip(b.cast().to_vec()).all(same),
    }
}
