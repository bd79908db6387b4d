//! Reads a struct and its attributes.

use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Error, Generics, Ident, LitStr, Member, Result, Type};

/// A struct that derives `Parameters`.
pub struct Model<'a> {
    pub name: &'a Ident,
    pub generics: &'a Generics,
    pub labelled_by_display: bool,
    /// The fields that are not skipped.
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub member: Member,
    pub ty: &'a Type,
    /// Empty if the field is flattened.
    pub saved_name: String,
    pub is_buffer: bool,
}

impl<'a> Model<'a> {
    pub fn parse(input: &'a DeriveInput) -> Result<Self> {
        let Data::Struct(data) = &input.data else {
            let message = "`Parameters` can only be derived for a struct; to choose between layers \
                           at run time, hold a `Box<dyn Module>`";
            return Err(Error::new_spanned(&input.ident, message));
        };

        let mut fields: Vec<Field> = Vec::new();
        for (declared, member) in data.fields.iter().zip(data.fields.members()) {
            let Some(field) = Field::parse(declared, member)? else { continue };
            let name = &field.saved_name;
            if !name.is_empty() && fields.iter().any(|earlier| earlier.saved_name == *name) {
                return Err(Error::new_spanned(declared, format!("two fields are saved as `{name}`")));
            }
            fields.push(field);
        }

        let mut labelled_by_display = false;
        for attribute in ours(&input.attrs) {
            attribute.parse_nested_meta(|option| {
                if !option.path.is_ident("display") {
                    return Err(option.error("unknown option for a struct: expected `display`"));
                }
                labelled_by_display = true;
                Ok(())
            })?;
        }
        Ok(Self { name: &input.ident, generics: &input.generics, labelled_by_display, fields })
    }
}

impl<'a> Field<'a> {
    /// `None` for a skipped field.
    fn parse(declared: &'a syn::Field, member: Member) -> Result<Option<Self>> {
        let (mut is_skipped, mut is_buffer, mut names) = (false, false, Vec::new());
        for attribute in ours(&declared.attrs) {
            attribute.parse_nested_meta(|option| {
                match option.path.require_ident()?.to_string().as_str() {
                    "skip" => is_skipped = true,
                    "buffer" => is_buffer = true,
                    "flatten" => names.push(String::new()),
                    "rename" => names.push(option.value()?.parse::<LitStr>()?.value()),
                    _ => {
                        return Err(option.error(
                            "unknown option for a field: expected `skip`, `buffer`, `flatten` or \
                             `rename = \"name\"`",
                        ));
                    }
                }
                Ok(())
            })?;
        }

        if is_skipped && (is_buffer || !names.is_empty()) {
            return Err(Error::new_spanned(declared, "a skipped field takes no other option"));
        }
        if names.len() > 1 {
            return Err(Error::new_spanned(declared, "a field takes one `rename` or `flatten` at most"));
        }
        let saved_name = names.pop().unwrap_or_else(|| match &member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(position) => position.index.to_string(),
        });
        Ok((!is_skipped).then_some(Self { member, ty: &declared.ty, saved_name, is_buffer }))
    }
}

fn ours(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("parameters"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_of(source: &str) -> String {
        Model::parse(&syn::parse_str(source).unwrap()).err().expect("an error").to_string()
    }

    #[test]
    fn misuse_is_explained() {
        for (source, advice) in [
            ("enum Net { A }", "can only be derived for a struct"),
            ("#[parameters(skip)] struct Net;", "for a struct: expected `display`"),
            ("struct Net { #[parameters(bufer)] a: A }", "for a field: expected `skip`, `buffer`"),
            ("struct Net { #[parameters(skip, buffer)] a: A }", "takes no other option"),
            (r#"struct Net { #[parameters(flatten, rename = "b")] a: A }"#, "one `rename` or `flatten`"),
            (r#"struct Net { #[parameters(rename = 3)] a: A }"#, "expected string literal"),
            (r#"struct Net { a: A, #[parameters(rename = "a")] b: B }"#, "two fields are saved as `a`"),
        ] {
            let error = error_of(source);
            assert!(error.contains(advice), "{source}: {error}");
        }
    }
}
