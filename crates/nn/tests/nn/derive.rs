use std::collections::BTreeMap;
use std::sync::Arc;

use nn::prelude::*;

use crate::support::names;

fn weight_only<T: Float>() -> Result<Linear<T>> {
    Linear::builder(2, 2).bias(false).build()
}

#[test]
fn every_kind_of_field_has_pytorch_names() -> Result<()> {
    #[derive(Parameters)]
    struct Pair(Linear, Linear);

    #[derive(Parameters)]
    struct Everything {
        r#type: Variable,
        list: Vec<Option<Linear>>,
        array: [Variable; 1],
        map: BTreeMap<&'static str, (Relu, Pair)>,
        boxed: Box<dyn Module>,
        shared: Arc<Linear>,
        #[parameters(rename = "LayerNorm")]
        renamed: Linear,
        #[parameters(flatten)]
        flat: Linear,
        #[parameters(buffer)]
        tables: Vec<Variable>,
        steps: IntBuffer,
        width: usize,
        #[parameters(skip)]
        teacher: Linear,
    }

    let model = Everything {
        r#type: Variable::parameter(Tensor::ones([1])),
        list: vec![None, Some(weight_only()?)],
        array: [Variable::parameter(Tensor::ones([1]))],
        map: BTreeMap::from([("key", (Relu, Pair(weight_only()?, weight_only()?)))]),
        boxed: Box::new(weight_only()?),
        shared: Arc::new(weight_only()?),
        renamed: weight_only()?,
        flat: weight_only()?,
        tables: vec![Variable::constant(Tensor::ones([9]))],
        steps: IntBuffer::new(Tensor::scalar(0)),
        width: 2,
        teacher: weight_only()?,
    };
    assert_eq!(
        names(model.named_parameters()).join(" "),
        "type list.1.weight array.0 map.key.1.0.weight map.key.1.1.weight boxed.weight shared.weight \
         LayerNorm.weight weight"
    );
    assert_eq!(names(model.named_buffers()), ["tables.0"]);
    assert!(model.state_dict().get("steps").is_some());
    assert!(model.summary().starts_with("Everything [30 params, 30 trainable]"));

    model.freeze();
    assert!(model.teacher.weight().requires_grad());
    model.unfreeze();
    assert!(!model.tables[0].requires_grad());
    Ok(())
}

#[test]
fn the_element_type_is_that_of_the_fields() -> Result<()> {
    #[derive(Parameters)]
    struct Generic<T: Float = f32>(Linear<T>);

    #[derive(Parameters)]
    struct BoundedLater<T>(Generic<T>)
    where
        T: Float;

    #[derive(Parameters)]
    struct Double(BoundedLater<f64>);

    #[derive(Parameters)]
    struct Borrowing<'a, M, const N: usize>([&'a M; N], Dropout);

    let double = Double(BoundedLater(Generic(weight_only()?)));
    let outer = Borrowing([&double, &double], Dropout::new(0.5)?);
    assert_eq!(size_of_val(&outer.parameters()[0].value().to_vec()[0]), size_of::<f64>());
    assert_eq!(outer.num_parameters(), 4);
    Ok(())
}

#[test]
fn a_struct_may_be_empty_or_hold_itself() -> Result<()> {
    #[derive(Parameters)]
    struct Empty;

    #[derive(Parameters)]
    struct Tree {
        node: Linear,
        branches: Vec<Tree>,
    }

    let tree = Tree { node: weight_only()?, branches: vec![Tree { node: weight_only()?, branches: vec![] }] };
    assert_eq!(names(tree.named_parameters()), ["node.weight", "branches.0.node.weight"]);
    assert_eq!(Empty.summary(), "Empty [0 params]");
    Ok(())
}

#[test]
fn two_tensors_with_one_name_are_not_saved() -> Result<()> {
    #[derive(Parameters)]
    struct Clash(#[parameters(flatten)] Linear, #[parameters(flatten)] Linear);

    let error = Clash(weight_only()?, weight_only()?).to_bytes().unwrap_err();
    assert_eq!(error.to_string(), "the model has two tensors named `weight`");
    Ok(())
}

mod beside_a_struct_named_layer {
    use nn::prelude::*;

    #[derive(Parameters)]
    struct Layer(Relu);

    #[test]
    fn the_methods_of_the_trait_stay_in_scope() {
        assert_eq!(Layer(Relu).summary(), "Layer [0 params, 0 trainable]\n  0: Relu [0 params]");
    }
}
