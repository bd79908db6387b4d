//! Closures that watch or replace what goes into and comes out of a layer.

use std::any::Any;
use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tensor_core::bail;

use crate::{Float, Layer, Module, Outline, Parameters, Result, Variable, Visitor};

/// A layer with hooks around its `forward`. Its names and its summary are those of the layer.
///
/// A hook returns `Ok(None)` to only watch, or `Ok(Some(value))` to replace what it saw. Hooks run
/// in the order that they were added.
///
/// ```
/// use nn::prelude::*;
///
/// let layer: Hooked<Linear> = Hooked::new(Linear::new(3, 2)?);
/// let silence = layer.register_forward_hook(|_input, output| Ok(Some(output * 0.0)));
///
/// let x = Variable::constant(Tensor::ones([3]));
/// assert_eq!(layer.forward(&x)?.value().to_vec(), [0.0, 0.0]);
/// layer.remove_hook(silence);
/// assert_eq!(layer.forward(&x)?.value(), layer.inner().forward(&x)?.value());
/// # Ok::<(), Error>(())
/// ```
pub struct Hooked<M> {
    inner: M,
    hooks: Mutex<Vec<(HookId, AnyHook)>>,
}

/// Names a hook, so that it can be removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HookId(u64);

/// A `Hook<T>`. Hiding `T` spares `Hooked` a second type parameter.
type AnyHook = Arc<dyn Any + Send + Sync>;

type Replacement<T> = Result<Option<Variable<T>>>;
type PreHook<T> = dyn Fn(&Variable<T>) -> Replacement<T> + Send + Sync;
type PostHook<T> = dyn Fn(&Variable<T>, &Variable<T>) -> Replacement<T> + Send + Sync;

enum Hook<T: Float> {
    Before(Box<PreHook<T>>),
    After(Box<PostHook<T>>),
}

impl<M> Hooked<M> {
    /// `inner`, with no hooks yet.
    pub fn new(inner: M) -> Self {
        Self { inner, hooks: Mutex::default() }
    }

    /// The layer inside. Calling it directly runs no hooks.
    pub fn inner(&self) -> &M {
        &self.inner
    }

    /// Drops the hooks, and gives the layer back.
    pub fn into_inner(self) -> M {
        self.inner
    }

    /// Runs `hook` on each input, before the layer does.
    pub fn register_forward_pre_hook<T: Float>(
        &self,
        hook: impl Fn(&Variable<T>) -> Result<Option<Variable<T>>> + Send + Sync + 'static,
    ) -> HookId
    where
        M: Module<T>,
    {
        self.register(Hook::Before(Box::new(hook)))
    }

    /// Runs `hook` on each input of the layer and the output that it gave.
    pub fn register_forward_hook<T: Float>(
        &self,
        hook: impl Fn(&Variable<T>, &Variable<T>) -> Result<Option<Variable<T>>> + Send + Sync + 'static,
    ) -> HookId
    where
        M: Module<T>,
    {
        self.register(Hook::After(Box::new(hook)))
    }

    /// Removes a hook, and says whether this layer had it.
    pub fn remove_hook(&self, id: HookId) -> bool {
        let removed = self.hooks().extract_if(.., |(held, _)| *held == id).next();
        removed.is_some()
    }

    fn register<T: Float>(&self, hook: Hook<T>) -> HookId {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = HookId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
        self.hooks().push((id, Arc::new(hook)));
        id
    }

    /// A copy of the list, so that no lock is held while the hooks and the layer run.
    fn current_hooks<T: Float>(&self) -> Result<Vec<Arc<Hook<T>>>> {
        let typed = |(_, hook): &(HookId, AnyHook)| match Arc::clone(hook).downcast() {
            Ok(hook) => Ok(hook),
            Err(_) => bail!(DType, "Hooked: the input is {}, but a hook takes another type", T::DTYPE),
        };
        self.hooks().iter().map(typed).collect()
    }

    fn hooks(&self) -> MutexGuard<'_, Vec<(HookId, AnyHook)>> {
        self.hooks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Float, M: Module<T>> Module<T> for Hooked<M> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        let hooks = self.current_hooks()?;
        let mut input = x.clone();
        for hook in &hooks {
            if let Hook::Before(hook) = hook.as_ref() {
                input = hook(&input)?.unwrap_or(input);
            }
        }
        let mut output = self.inner.forward(&input)?;
        for hook in &hooks {
            if let Hook::After(hook) = hook.as_ref() {
                output = hook(&input, &output)?.unwrap_or(output);
            }
        }
        Ok(output)
    }
}

impl<T: Float, M: Parameters<T>> Parameters<T> for Hooked<M> {
    fn visit(&self, visitor: &mut Visitor<T>) {
        self.inner.visit(visitor);
    }
}

impl<M: Layer> Layer for Hooked<M> {
    fn outline(&self) -> Outline {
        self.inner.outline()
    }
}

impl<M: Debug> Debug for Hooked<M> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hooked").field("inner", &self.inner).finish_non_exhaustive()
    }
}
