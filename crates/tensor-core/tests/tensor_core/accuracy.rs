//! Holds the vector functions to the bounds that `src/cpu/math` states, and each element-wise
//! function to the C library's special values.

use std::f64::consts::FRAC_2_SQRT_PI;

use tensor_core::formula::Unary;
use tensor_core::{Element, Float, Generator, Tensor};

type Reference = fn(f64) -> f64;

/// Every magnitude of both signs, and more densely the range where the functions bend.
fn arguments<T: Float>() -> Tensor<T> {
    let mut random = Generator::new(0);
    let (tiniest, largest) =
        ((T::min_positive_value() * T::epsilon()).as_f64().ln(), T::max_value().as_f64().ln());
    let draw = |i: usize| {
        let (sign, uniform) = (if i.is_multiple_of(2) { 1.0 } else { -1.0 }, random.uniform());
        T::from_f64(match i / 2 % 5 {
            0 => sign * (tiniest + uniform * (largest - tiniest)).exp(),
            1 => sign * uniform * -tiniest,
            2 => sign * uniform * 28.0,
            3 => sign * uniform * 4.0,
            _ => sign * uniform,
        })
    };
    Tensor::from_fn([100_000], draw).unwrap()
}

/// The distance in units of the last place of `expected`.
fn ulps<T: Float>(actual: T, expected: f64) -> f64 {
    let rounded = T::from_f64(expected);
    if !(rounded.is_finite() && actual.is_finite()) {
        return if actual == rounded || (actual.is_nan() && rounded.is_nan()) { 0.0 } else { f64::INFINITY };
    }
    let exponent = libm::ilogb(expected.abs().max(T::min_positive_value().as_f64()));
    (actual.as_f64() - expected).abs() / libm::scalbn(T::epsilon().as_f64(), exponent)
}

#[track_caller]
fn assert_bound<T: Float>(ours: fn(&Tensor<T>) -> Tensor<T>, reference: Reference, bound: Reference) {
    let x = arguments::<T>();
    let errors = x
        .to_vec()
        .into_iter()
        .zip(ours(&x).to_vec())
        .map(|(x, y)| (x.as_f64(), ulps(y, reference(x.as_f64()))));
    let (x, error) = errors.max_by(|a, b| (a.1 / bound(a.0)).total_cmp(&(b.1 / bound(b.0)))).unwrap();
    println!("{}: {error:.2} ULP at {x:e}", T::DTYPE);
    assert!(error <= bound(x), "the bound there is {}", bound(x));
}

/// In `f64` the reference's own rounding counts against the bound too.
macro_rules! bounds {
    ($($function:ident: $reference:expr, $bound:expr;)+) => {$(
        #[test]
        fn $function() {
            assert_bound::<f32>(Tensor::$function, $reference, $bound);
            assert_bound::<f64>(Tensor::$function, $reference, $bound);
        }
    )+};
}

bounds! {
    exp: f64::exp, |_| 2.0;
    expm1: f64::exp_m1, |_| 3.0;
    tanh: f64::tanh, |_| 4.0;
    ln: f64::ln, |_| 2.0;
    log1p: f64::ln_1p, |_| 3.0;
    log2: f64::log2, |_| 3.0;
    log10: f64::log10, |_| 3.0;
    sin: f64::sin, |_| 3.0;
    cos: f64::cos, |_| 3.0;
    atan: f64::atan, |_| 4.0;
    erf: libm::erf, |_| 4.0;
    erfc: libm::erfc, |x| 6.0 + x.clamp(0.0, 30.0).powi(2);
}

/// The Gaussian shows in the slope of `erf`, whose factor is rounded, and rounds once more.
#[test]
fn gaussian() {
    fn check<T: Float>() {
        assert_bound::<T>(
            |x| Tensor::ones(x.shape()).unary_gradient(Unary::Erf, x).unwrap(),
            |x| FRAC_2_SQRT_PI * (-x * x).exp(),
            |x| 4.0 + x.clamp(-30.0, 30.0).powi(2),
        );
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn pow() {
    fn check<T: Float>() {
        // Exact in `f32`, so that the reference raises to the same power.
        assert_bound::<T>(|x| x.powf(0.3125), |x| x.powf(0.3125), |_| 2.4);
        assert_bound::<T>(|x| x.powf(-1.6875), |x| x.powf(-1.6875), |_| 3.7);
        assert_bound::<T>(|x| x.powf(f64::from(7.9_f32)), |x| x.powf(f64::from(7.9_f32)), |_| 9.9);
        assert_bound::<T>(|x| x.powf(7.0), |x| x.powf(7.0), |_| 1.0);
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn atan2_in_every_quadrant_and_at_its_special_points() {
    fn check<T: Float>() {
        let sizes = [0.0, 1e-30, 0.3, 1.0, 7.0, 1e30, f64::INFINITY, f64::NAN];
        let points =
            Tensor::from_vec(sizes.iter().flat_map(|&x| [x, -x]).collect(), [16]).unwrap().cast::<T>();
        let angles = points.unsqueeze(1).unwrap().atan2(&points).unwrap().to_vec();
        let points = points.cast::<f64>().to_vec();
        for (position, angle) in angles.into_iter().enumerate() {
            let (y, x) = (points[position / 16], points[position % 16]);
            assert!(ulps(angle, y.atan2(x)) <= 4.0, "atan2({y}, {x}) is {angle}");
        }
    }
    check::<f32>();
    check::<f64>();
}

/// The functions that are composed from those above keep their digits too, near zero and far out.
#[test]
fn composed_functions_lose_few_digits() {
    fn check<T: Float>() {
        assert_bound::<T>(Tensor::sinh, f64::sinh, |_| 8.0);
        assert_bound::<T>(Tensor::cosh, f64::cosh, |_| 8.0);
        assert_bound::<T>(Tensor::asinh, libm::asinh, |_| 8.0);
        assert_bound::<T>(Tensor::acosh, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }, |_| 8.0);
        assert_bound::<T>(Tensor::atanh, libm::atanh, |_| 8.0);
        assert_bound::<T>(Tensor::tan, f64::tan, |_| 4.0);
        assert_bound::<T>(Tensor::asin, f64::asin, |_| 4.0);
        assert_bound::<T>(Tensor::acos, f64::acos, |_| 4.0);
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn special_values() {
    /// A name, our results, and the reference.
    type Function<'a, T> = (&'a str, Tensor<T>, &'a dyn Fn(f64) -> f64);

    fn check<T: Float>() {
        let tiniest = T::min_positive_value() * T::epsilon();
        let sizes = [T::zero(), tiniest, T::one(), T::from_f64(2.5), T::max_value(), T::infinity(), T::nan()];
        let x = Tensor::from_vec(sizes.iter().flat_map(|&x| [x, -x]).collect(), [14]).unwrap();
        let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
        let softplus = |x: f64| if x > 30.0 { x } else { x.exp().ln_1p() };
        let functions: &[Function<'_, T>] = &[
            ("abs", x.abs(), &f64::abs),
            ("sign", x.sign(), &|x| f64::from(x > 0.0) - f64::from(x < 0.0)),
            ("floor", x.floor(), &f64::floor),
            ("ceil", x.ceil(), &f64::ceil),
            ("round", x.round(), &f64::round_ties_even),
            ("clamp", x.clamp(-2.0, 2.0), &|x| x.clamp(-2.0, 2.0)),
            ("square", x.square(), &|x| x * x),
            ("sqrt", x.sqrt(), &f64::sqrt),
            ("rsqrt", x.rsqrt(), &|x| 1.0 / x.sqrt()),
            ("reciprocal", x.reciprocal(), &f64::recip),
            ("powf 0", x.powf(0.0), &|_| 1.0),
            ("powf 1.5", x.powf(1.5), &|x| x.powf(1.5)),
            ("powf 5", x.powf(5.0), &|x| x.powf(5.0)),
            ("exp", x.exp(), &f64::exp),
            ("expm1", x.expm1(), &f64::exp_m1),
            ("ln", x.ln(), &f64::ln),
            ("log1p", x.log1p(), &f64::ln_1p),
            ("log2", x.log2(), &f64::log2),
            ("log10", x.log10(), &f64::log10),
            ("erf", x.erf(), &libm::erf),
            ("erfc", x.erfc(), &libm::erfc),
            ("sin", x.sin(), &f64::sin),
            ("cos", x.cos(), &f64::cos),
            ("tan", x.tan(), &f64::tan),
            ("asin", x.asin(), &f64::asin),
            ("acos", x.acos(), &f64::acos),
            ("atan", x.atan(), &f64::atan),
            ("sinh", x.sinh(), &f64::sinh),
            ("cosh", x.cosh(), &f64::cosh),
            ("tanh", x.tanh(), &f64::tanh),
            ("asinh", x.asinh(), &libm::asinh),
            ("acosh", x.acosh(), &|x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
            ("atanh", x.atanh(), &libm::atanh),
            ("relu", x.relu(), &|x| x.clamp(0.0, f64::INFINITY)),
            ("relu6", x.relu6(), &|x| x.clamp(0.0, 6.0)),
            ("leaky_relu", x.leaky_relu(0.5), &|x| if x > 0.0 { x } else { x / 2.0 }),
            ("elu", x.elu(1.0), &|x| if x > 0.0 { x } else { x.exp_m1() }),
            ("sigmoid", x.sigmoid(), &sigmoid),
            ("log_sigmoid", x.log_sigmoid(), &|x| -softplus(-x)),
            ("softplus", x.softplus(), &softplus),
            ("silu", x.silu(), &|x| x * sigmoid(x)),
            ("mish", x.mish(), &|x| x * softplus(x).tanh()),
            ("gelu", x.gelu(), &|x| x / 2.0 * libm::erfc(-x / 2_f64.sqrt())),
            ("gelu_tanh", x.gelu_tanh(), &|x| {
                x / 2.0 * (1.0 + ((2.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh())
            }),
            ("hard_sigmoid", x.hard_sigmoid(), &|x| (x + 3.0).clamp(0.0, 6.0) / 6.0),
            ("hard_swish", x.hard_swish(), &|x| x * ((x + 3.0).clamp(0.0, 6.0) / 6.0)),
        ];
        for (name, results, reference) in functions {
            for (x, y) in x.to_vec().into_iter().map(Element::as_f64).zip(results.to_vec()) {
                assert!(
                    ulps(y, reference(x)) <= 64.0,
                    "{name}({x:e}) is {y} in {}, expected {}",
                    T::DTYPE,
                    reference(x)
                );
            }
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn logarithms_of_powers_are_exact() {
    let exponents: Vec<_> = (0..=10).map(f64::from).collect();
    let powers = |base: f64| Tensor::from_fn([11], |i| base.powi(i as i32)).unwrap();
    assert_eq!(powers(2.0).log2().to_vec(), exponents);
    assert_eq!(powers(10.0).log10().to_vec(), exponents);
    assert_eq!(powers(10.0).cast::<f32>().log10().cast::<f64>().to_vec(), exponents);
}
