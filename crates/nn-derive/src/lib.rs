//! The derive macro of `gradine-nn`. Use it as `nn::Parameters`.

#![forbid(unsafe_code)]

mod expand;
mod model;

/// Implements `Parameters` and `Layer` for a struct, from its fields.
///
/// A field may be a layer, a `Variable`, an `IntBuffer`, a `Mode`, a plain number, flag or string,
/// or an `Option`, `Vec`, array, pair or `BTreeMap` of those. It is saved under its own name.
/// The struct gets the element type of its fields.
///
/// | Attribute | On | Effect |
/// |---|---|---|
/// | `#[parameters(skip)]` | a field | leaves it out |
/// | `#[parameters(buffer)]` | a field | its variables are saved, but not trained |
/// | `#[parameters(rename = "name")]` | a field | saves it under another name |
/// | `#[parameters(flatten)]` | a field | leaves its name out of the names inside it |
/// | `#[parameters(display)]` | the struct | summaries and errors show its `Display` form |
#[proc_macro_derive(Parameters, attributes(parameters))]
pub fn derive_parameters(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    match model::Model::parse(&input) {
        Ok(model) => expand::implementations(&model).into(),
        Err(error) => error.into_compile_error().into(),
    }
}
