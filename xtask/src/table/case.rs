//! A row with its inputs drawn, and what comes of running it.

use autograd::{Float, Result, Tensor, Variable};
use tensor_core::{Element, Generator, manual_seed};

use super::input::uniform;
use super::row::Function;
use super::{Layout, Precision, Row, Sizes, Value};

pub struct Case<T: Float> {
    pub arguments: Vec<Value<T>>,
    pub function: Function<T>,
}

impl Row {
    /// The same numbers every time, in either precision and in any layout but `Expanded`.
    pub fn case<T: Precision>(&self, sizes: Sizes, layout: Layout) -> Result<Case<T>> {
        let mut random = Generator::new(0);
        let draw = |(_, input): &(_, super::input::Input)| input.draw(sizes, layout, &mut random);
        let arguments = self.inputs.iter().map(draw).collect::<Result<_>>()?;
        let function = T::build(self)(sizes)?;
        // A fresh layer's ones and zeros would hide mistakes.
        for (_, parameter) in &function.parameters {
            parameter.set_value(layout.arrange(&uniform(
                parameter.shape(),
                &(-1.0..1.0),
                &mut random,
            )?)?)?;
        }
        Ok(Case { arguments, function })
    }
}

impl<T: Float> Case<T> {
    pub fn run(&self) -> Result<Value<T>> {
        (self.function.call)(&self.arguments)
    }

    /// The arguments that want a gradient, and then the parameters.
    pub fn leaves(&self) -> Vec<&Variable<T>> {
        let parameters = self.function.parameters.iter().map(|(_, parameter)| parameter);
        self.arguments.iter().filter_map(Value::tracked).chain(parameters).collect()
    }

    /// The result, and the gradients for an upstream gradient of `cos(1), cos(2), …` that `arrange` lays out.
    pub fn outcome(&self, arrange: impl Fn(&Tensor<T>) -> Result<Tensor<T>>) -> Result<Outcome> {
        manual_seed(0);
        let (result, leaves) = (self.run()?, self.leaves());
        let mut gradients = Vec::new();
        if let (Value::Float(result), false) = (&result, leaves.is_empty()) {
            leaves.iter().for_each(|leaf| leaf.zero_grad());
            let upstream = Tensor::from_fn(result.shape(), |i| T::from_f64((i as f64 + 1.0).cos()))?;
            result.backward_with(arrange(&upstream)?, false)?;
            gradients.extend(leaves.iter().map(|leaf| leaf.grad().as_ref().map(Array::of)));
        }
        Ok(Outcome { result: Array::of_value(&result), gradients })
    }
}

pub struct Outcome {
    pub result: Array,
    /// One for each leaf, or none at all if the result is not differentiable.
    pub gradients: Vec<Option<Array>>,
}

impl Outcome {
    /// Says where this differs from `expected` by more than rounding in `T` explains.
    pub fn compare<T: Precision>(&self, expected: &Self) -> Result<(), String> {
        self.result.compare::<T>(&expected.result).map_err(|difference| format!("result: {difference}"))?;
        if self.gradients.len() != expected.gradients.len() {
            return Err(format!("{} gradients, expected {}", self.gradients.len(), expected.gradients.len()));
        }
        self.gradients.iter().zip(&expected.gradients).enumerate().try_for_each(|(leaf, pair)| match pair {
            (Some(actual), Some(expected)) => {
                actual.compare::<T>(expected).map_err(|difference| format!("gradient {leaf}: {difference}"))
            }
            (None, None) => Ok(()),
            _ => Err(format!("gradient {leaf} is missing on one side")),
        })
    }
}

/// A tensor's contents, apart from the code under test.
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

impl Array {
    pub fn of<T: Element>(tensor: &Tensor<T>) -> Self {
        Self { shape: tensor.shape().to_vec(), values: tensor.to_vec().into_iter().map(T::as_f64).collect() }
    }

    pub fn of_value<T: Float>(value: &Value<T>) -> Self {
        match value {
            Value::Float(variable) => Self::of(&variable.value()),
            Value::Indices(indices) => Self::of(indices),
            Value::Mask(mask) => Self::of(mask),
        }
    }

    pub fn compare<T: Precision>(&self, expected: &Self) -> Result<(), String> {
        if self.shape != expected.shape {
            return Err(format!("shape {:?}, expected {:?}", self.shape, expected.shape));
        }
        for (position, (&actual, &expected)) in self.values.iter().zip(&expected.values).enumerate() {
            let expected = T::from_f64(expected).as_f64();
            let is_near = (actual - expected).abs() / (1.0 + expected.abs()) <= T::TOLERANCE;
            if !(is_near || actual == expected || (actual.is_nan() && expected.is_nan())) {
                return Err(format!("element {position} is {actual:e}, expected {expected:e}"));
            }
        }
        Ok(())
    }
}
