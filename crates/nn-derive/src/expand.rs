//! Writes the two implementations.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Generics, Ident, TypeParamBound, parse_quote};

use crate::model::{Field, Model};

pub fn implementations(model: &Model) -> TokenStream {
    let (layer, parameters) = (layer(model), parameters(model));
    quote!(#layer #parameters)
}

fn layer(model: &Model) -> TokenStream {
    let name = model.name;
    // A field of a concrete type gets no bound, so that a wrong one is an error at that field.
    let is_generic =
        |field: &&Field| model.generics.type_params().any(|parameter| mentions(field, &parameter.ident));
    let mut generics = with_bounds(model, model.fields.iter().filter(is_generic), &quote!(::nn::Outline));
    if model.generics.type_params().next().is_some() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: Send + Sync));
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

    let label = if model.labelled_by_display { quote!(self) } else { quote!(stringify!(#name)) };
    let visits = model.fields.iter().filter(|field| !field.is_buffer).map(|field| {
        let Field { member, saved_name, .. } = field;
        quote_spanned!(field.ty.span()=> outline.field(#saved_name, &self.#member);)
    });
    quote! {
        #[automatically_derived]
        impl #impl_generics ::nn::Layer for #name #type_generics #where_clause {
            fn outline(&self) -> ::nn::Outline {
                #[allow(unused_mut)]
                let mut outline = ::nn::Outline::new(self, #label);
                #(#visits)*
                outline
            }
        }
    }
}

fn parameters(model: &Model) -> TokenStream {
    let name = model.name;
    // Without a `T: Float` of its own, it is any element type that all the fields have.
    let declared = float_parameter(model.generics);
    let element = declared.cloned().unwrap_or_else(|| format_ident!("Element__"));
    let mut generics = with_bounds(model, model.fields.iter(), &quote!(::nn::Visitor<#element>));
    if declared.is_none() {
        generics.params.push(parse_quote!(#element: ::nn::Float));
    }
    generics.make_where_clause().predicates.push(parse_quote!(Self: ::nn::Layer));
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let (_, type_generics, _) = model.generics.split_for_impl();

    let visits = model.fields.iter().map(|Field { member, saved_name, is_buffer, .. }| {
        let method = if *is_buffer { quote!(buffer) } else { quote!(field) };
        quote!(visitor.#method(#saved_name, &self.#member);)
    });
    quote! {
        #[automatically_derived]
        impl #impl_generics ::nn::Parameters<#element> for #name #type_generics #where_clause {
            #[allow(unused_variables)]
            fn visit(&self, visitor: &mut ::nn::Visitor<#element>) {
                #(#visits)*
            }
        }
    }
}

fn float_parameter(generics: &Generics) -> Option<&Ident> {
    let is_float = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(bound) => bound.path.segments.last().is_some_and(|last| last.ident == "Float"),
        _ => false,
    };
    Some(&generics.type_params().find(|parameter| parameter.bounds.iter().any(is_float))?.ident)
}

/// The struct's generics, and for each of `fields` the bound that `visitor` can visit it.
fn with_bounds<'a>(
    model: &Model,
    fields: impl Iterator<Item = &'a Field<'a>>,
    visitor: &TokenStream,
) -> Generics {
    let mut generics = model.generics.clone();
    // The bound on a field that holds the struct itself would be circular.
    let is_recursive = |field| mentions(field, model.name) || mentions(field, &format_ident!("Self"));
    for Field { ty, .. } in fields.filter(|field| !is_recursive(field)) {
        generics.make_where_clause().predicates.push(parse_quote!(#ty: ::nn::Field<#visitor>));
    }
    generics
}

/// Whether `name` is in the field's type, other than after `::`.
fn mentions(field: &Field, name: &Ident) -> bool {
    fn search(tokens: TokenStream, name: &Ident) -> bool {
        let mut follows_path = false;
        tokens.into_iter().any(|token| {
            let is_colon = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':');
            let is_qualified = std::mem::replace(&mut follows_path, is_colon);
            match token {
                TokenTree::Ident(word) => word == *name && !is_qualified,
                TokenTree::Group(group) => search(group.stream(), name),
                _ => false,
            }
        })
    }
    search(field.ty.to_token_stream(), name)
}
