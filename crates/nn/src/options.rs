//! What the layers' builders share.

use tensor_core::{Result, ensure};

/// Writes a builder's methods, each of which sets the field of its name.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty),+ $(,)?) => {$(
        $(#[$doc])*
        pub fn $name(mut self, $name: $type) -> Self {
            self.$name = $name;
            self
        }
    )+};
}

/// Refuses a size of zero.
pub(crate) fn check_size(layer: &str, name: &str, size: usize) -> Result<()> {
    ensure!(size > 0, InvalidParameter, "{layer}: {name} must be at least 1, got 0");
    Ok(())
}

/// Refuses a value outside `[0, 1]`.
pub(crate) fn check_fraction(layer: &str, name: &str, value: f64) -> Result<()> {
    ensure!(
        (0.0..=1.0).contains(&value),
        InvalidParameter,
        "{layer}: {name} must be between 0 and 1, got {value}"
    );
    Ok(())
}

/// Refuses an infinite or NaN value.
pub(crate) fn check_finite(layer: &str, name: &str, value: f64) -> Result<()> {
    ensure!(value.is_finite(), InvalidParameter, "{layer}: {name} must be finite, got {value}");
    Ok(())
}

/// Refuses a negative, infinite or NaN value.
pub(crate) fn check_non_negative(layer: &str, name: &str, value: f64) -> Result<()> {
    ensure!(
        value >= 0.0 && value.is_finite(),
        InvalidParameter,
        "{layer}: {name} must be finite and at least 0, got {value}"
    );
    Ok(())
}

/// Refuses a value that is not above zero, or is infinite.
pub(crate) fn check_positive(layer: &str, name: &str, value: f64) -> Result<()> {
    ensure!(
        value > 0.0 && value.is_finite(),
        InvalidParameter,
        "{layer}: {name} must be finite and above 0, got {value}"
    );
    Ok(())
}
