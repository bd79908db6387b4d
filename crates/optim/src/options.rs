//! Hyper-parameters: how they are declared, and how they are checked.

use tensor_core::{Result, ensure};

/// Declares a struct of options with their defaults, and a setter for each on a builder that keeps
/// the struct in its field `options`.
macro_rules! options {
    (
        $(#[$doc:meta])*
        $visibility:vis struct $name:ident $(<const $flag:ident: bool>)? {
            $($(#[$option_doc:meta])* $option:ident: $type:ty = $default:expr,)+
        }
        set on $builder:ty $(where $element:ident: Float)?
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name $(<const $flag: bool>)? {
            $($option: $type,)+
        }

        impl $(<const $flag: bool>)? Default for $name $(<$flag>)? {
            fn default() -> Self {
                Self { $($option: $default,)+ }
            }
        }

        impl<$($element: tensor_core::Float,)? $(const $flag: bool)?> $builder {$(
            $(#[$option_doc])*
            #[doc = concat!("Default: `", stringify!($default), "`.")]
            pub fn $option(mut self, $option: $type) -> Self {
                self.options.$option = $option;
                self
            }
        )+}
    };
}

pub fn non_negative(name: &str, value: f64) -> Result<()> {
    let is_valid = value >= 0.0 && value.is_finite();
    ensure!(is_valid, InvalidParameter, "{name} must be finite and at least 0, got {value}");
    Ok(())
}

pub fn fraction(name: &str, value: f64) -> Result<()> {
    ensure!((0.0..=1.0).contains(&value), InvalidParameter, "{name} must be between 0 and 1, got {value}");
    Ok(())
}

pub fn below_one(name: &str, value: f64) -> Result<()> {
    let is_valid = (0.0..1.0).contains(&value);
    ensure!(is_valid, InvalidParameter, "{name} must be at least 0 and below 1, got {value}");
    Ok(())
}

pub fn at_least_one(name: &str, count: usize) -> Result<()> {
    ensure!(count > 0, InvalidParameter, "{name} must be at least 1, got 0");
    Ok(())
}

pub fn positive(name: &str, value: f64) -> Result<()> {
    ensure!(
        value > 0.0 && value.is_finite(),
        InvalidParameter,
        "{name} must be finite and above 0, got {value}"
    );
    Ok(())
}

/// `built`, unless one of the checks on its options failed.
pub fn checked<B>(name: &str, checks: impl IntoIterator<Item = Result<()>>, built: B) -> Result<B> {
    checks.into_iter().try_for_each(|check| check.map_err(|error| error.context(name)))?;
    Ok(built)
}
