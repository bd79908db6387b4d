//! The one way to set the options of a loss.

/// Sets the options of the loss `L`. Its `build` checks them.
#[derive(Clone, Debug)]
#[must_use = "call `build` to get the loss"]
pub struct Builder<L>(pub(super) L);

/// Declares a loss with its defaults and its builder.
///
/// An option is `name: type = default => check`, where the check takes the two names and the value.
macro_rules! loss {
    (
        $(#[$doc:meta])*
        $name:ident $(<$element:ident>)? {
            $($(#[$option_doc:meta])* $option:ident: $type:ty = $default:expr $(=> $check:path)?,)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name $(<$element: Float = f32>)? {
            reduction: super::Reduction,
            $($option: $type,)*
        }

        impl $(<$element: Float>)? $name $(<$element>)? {
            /// The mean loss, with the default options.
            pub fn new() -> Self {
                Self { reduction: super::Reduction::Mean, $($option: $default,)* }
            }

            /// Starts from the defaults.
            pub fn builder() -> super::Builder<Self> {
                super::Builder(Self::new())
            }
        }

        impl $(<$element: Float>)? Default for $name $(<$element>)? {
            fn default() -> Self {
                Self::new()
            }
        }

        impl $(<$element: Float>)? super::Builder<$name $(<$element>)?> {
            /// How the terms become the result. The default is their mean.
            pub fn reduction(mut self, reduction: super::Reduction) -> Self {
                self.0.reduction = reduction;
                self
            }

            $(
                $(#[$option_doc])*
                pub fn $option(mut self, $option: impl Into<$type>) -> Self {
                    self.0.$option = $option.into();
                    self
                }
            )*

            /// The loss, or an `InvalidParameter` error if an option is out of range.
            pub fn build(self) -> Result<$name $(<$element>)?> {
                $($($check(stringify!($name), stringify!($option), self.0.clone().$option)?;)?)*
                Ok(self.0)
            }
        }
    };
}
