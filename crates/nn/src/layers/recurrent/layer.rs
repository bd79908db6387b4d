//! A stack of recurrent layers, each read in one direction or in both.

use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;

use autograd::{Cell, Scan};
use tensor_core::{ensure, or_panic};

use super::RecurrentKind;
use super::kind::sealed::Parts;
use crate::layers::uniform_by_fan;
use crate::trace::run;
use crate::{Dropout, Float, Layer, Module, Outline, Parameters, Result, Tensor, Variable, Visitor};

/// An [`Rnn`](crate::Rnn), an [`Lstm`](crate::Lstm) or a [`Gru`](crate::Gru).
///
/// As a [`Module`] it maps `[batch, steps, input_size]` to the last layer's outputs
/// `[batch, steps, directions × hidden_size]`. The batch may be left out. All parameters start
/// uniform within `±1 / √hidden_size`. It has no second derivative.
///
/// ```
/// use nn::prelude::*;
///
/// let lstm: Lstm = Lstm::builder(8, 16).num_layers(2).bidirectional(true).build()?;
/// let x = Variable::constant(Tensor::randn([3, 10, 8]));
/// assert_eq!(lstm.forward(&x)?.shape(), [3, 10, 32]);
///
/// let (_outputs, (hidden, _cell)) = lstm.forward_with(&x, None, Some(&[10, 4, 7]))?;
/// assert_eq!(hidden.shape(), [4, 3, 16]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Recurrent<K, T: Float = f32> {
    pub(super) cell: Cell,
    /// Each layer reads forwards, and then perhaps backwards.
    pub(super) layers: Vec<Vec<Direction<T>>>,
    pub(super) dropout: Option<Dropout>,
    pub(super) kind: PhantomData<K>,
}

#[derive(Debug)]
pub(super) struct Direction<T: Float> {
    pub weight_ih: Variable<T>,
    pub weight_hh: Variable<T>,
    pub bias_ih: Option<Variable<T>>,
    pub bias_hh: Option<Variable<T>>,
}

impl<K: RecurrentKind, T: Float> Recurrent<K, T> {
    /// The number of features of one step of the input.
    pub fn input_size(&self) -> usize {
        self.layers[0][0].weight_ih.shape()[1]
    }

    /// The number of features of one direction's hidden state.
    pub fn hidden_size(&self) -> usize {
        self.layers[0][0].weight_hh.shape()[1]
    }

    /// The outputs and the final state, from an `initial` state that is zeros by default.
    ///
    /// With `lengths`, each row ends after that many steps and its padding is ignored: its later
    /// outputs are zero, its final state is that of its last step, and the backward direction starts there.
    pub fn forward_with(
        &self,
        x: &Variable<T>,
        initial: Option<&K::State<T>>,
        lengths: Option<&[usize]>,
    ) -> Result<(Variable<T>, K::State<T>)> {
        let mut states = Vec::new();
        let outputs = run(self, || self.unroll(x, initial, lengths, &mut states))?;
        let (states, hidden) = (Variable::stack(&states, 0)?, self.hidden_size());
        let part = |part| states.narrow(-1, part * hidden, hidden)?.reshape(self.state_shape(x));
        Ok((outputs, Parts::from_parts(part)?))
    }

    /// Draws the parameters again. Panics only if memory runs out.
    #[track_caller]
    pub fn reset_parameters(&self) {
        or_panic(self.initialize());
    }

    pub(super) fn initialize(&self) -> Result<()> {
        self.parameters().iter().try_for_each(|parameter| uniform_by_fan(parameter, self.hidden_size()))
    }

    /// Gives the outputs, and adds the final state of each direction of each layer to `states`.
    fn unroll(
        &self,
        x: &Variable<T>,
        initial: Option<&K::State<T>>,
        lengths: Option<&[usize]>,
        states: &mut Vec<Variable<T>>,
    ) -> Result<Variable<T>> {
        let mut input = self.batched(x, lengths)?;
        let mut initial = self.initial_states(x, initial, input.shape()[0])?.into_iter();
        for (depth, layer) in self.layers.iter().enumerate() {
            if let Some(dropout) = self.dropout.as_ref().filter(|_| depth > 0) {
                input = dropout.forward(&input)?;
            }
            let mut outputs = Vec::new();
            for ((direction, reverse), state) in layer.iter().zip([false, true]).zip(&mut initial) {
                let scan = Scan { cell: self.cell, reverse, lengths: lengths.map(<[_]>::to_vec) };
                let projected = input.linear(&direction.weight_ih, direction.bias_ih.as_ref())?;
                let (output, state) =
                    projected.scan(scan, &direction.weight_hh, direction.bias_hh.as_ref(), &state)?;
                outputs.push(output);
                states.push(state);
            }
            input = match outputs.as_slice() {
                [forwards] => forwards.clone(),
                both => Variable::cat(both, -1)?,
            };
        }
        if x.rank() == 2 { input.squeeze(0) } else { Ok(input) }
    }

    /// The input in three dims, with zeros for its padding: a NaN there would reach the weight's gradient.
    fn batched(&self, x: &Variable<T>, lengths: Option<&[usize]>) -> Result<Variable<T>> {
        let (features, shape) = (self.input_size(), x.shape());
        ensure!(
            matches!(shape.len(), 2 | 3) && shape.last() == Some(&features),
            Shape,
            "expected shape [batch, steps, {features}] or [steps, {features}], got {shape:?}"
        );
        let x = if shape.len() == 2 { x.unsqueeze(0)? } else { x.clone() };
        let Some(lengths) = lengths else { return Ok(x) };
        let (batch, steps) = (x.shape()[0], x.shape()[1]);
        ensure!(lengths.len() == batch, Shape, "expected {batch} lengths, got {}", lengths.len());
        x.masked_fill(&Tensor::from_fn([batch, steps, 1], |at| at % steps >= lengths[at / steps])?, 0.0)
    }

    /// The state that each direction of each layer starts from, with its parts side by side.
    fn initial_states(
        &self,
        x: &Variable<T>,
        initial: Option<&K::State<T>>,
        batch: usize,
    ) -> Result<Vec<Variable<T>>> {
        let (needed, shape) = (self.state_shape(x), [batch, self.cell.states() * self.hidden_size()]);
        let Some(parts) = initial.map(Parts::parts) else {
            return Ok(vec![Tensor::try_zeros(shape)?.to_device(x.device())?.into(); needed[0]]);
        };
        for given in parts.iter().map(|part| part.shape()) {
            ensure!(needed == given, Shape, "expected an initial state of shape {needed:?}, got {given:?}");
        }
        let states = Variable::cat(&parts, -1)?;
        (0..needed[0]).map(|direction| states.select(0, direction)?.reshape(shape)).collect()
    }

    fn state_shape(&self, x: &Variable<T>) -> Vec<usize> {
        let directions = self.layers.iter().map(Vec::len).sum();
        [&[directions], &x.shape()[..x.rank() - 2], &[self.hidden_size()]].concat()
    }
}

impl<K: RecurrentKind, T: Float> Module<T> for Recurrent<K, T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        run(self, || self.unroll(x, None, None, &mut Vec::new()))
    }
}

impl<K: RecurrentKind, T: Float> Parameters<T> for Recurrent<K, T> {
    fn visit(&self, visitor: &mut Visitor<T>) {
        for (depth, layer) in self.layers.iter().enumerate() {
            for (direction, suffix) in layer.iter().zip(["", "_reverse"]) {
                visitor.field(format_args!("weight_ih_l{depth}{suffix}"), &direction.weight_ih);
                visitor.field(format_args!("weight_hh_l{depth}{suffix}"), &direction.weight_hh);
                visitor.field(format_args!("bias_ih_l{depth}{suffix}"), &direction.bias_ih);
                visitor.field(format_args!("bias_hh_l{depth}{suffix}"), &direction.bias_hh);
            }
        }
        visitor.field("dropout", &self.dropout);
    }
}

impl<K: RecurrentKind, T: Float> Layer for Recurrent<K, T> {
    fn outline(&self) -> Outline {
        Outline::of(self, self)
    }
}

impl<K: RecurrentKind, T: Float> Display for Recurrent<K, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}(in={}, hidden={}, ", K::NAME, self.input_size(), self.hidden_size())?;
        match self.cell {
            Cell::Tanh => write!(f, "nonlinearity=tanh, ")?,
            Cell::Relu => write!(f, "nonlinearity=relu, ")?,
            Cell::Gru | Cell::Lstm => {}
        }
        let (layers, first) = (self.layers.len(), &self.layers[0]);
        write!(f, "layers={layers}, bidirectional={}, bias={})", first.len() == 2, first[0].bias_ih.is_some())
    }
}
