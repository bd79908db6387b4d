//! Prints a model as an indented tree.

use std::collections::HashMap;

use crate::Outline;
use crate::outline::LayerId;
use crate::trace::Call;

/// Gives the text of a layer's output shape, if that is known.
type ShapeOf<'a> = &'a dyn Fn(&Outline) -> Option<String>;

pub(crate) fn render(root: &Outline, shape_of: ShapeOf) -> String {
    let mut lines = Vec::new();
    add_lines(&mut lines, "", root, 0, shape_of);
    lines.join("\n")
}

pub(crate) fn with_shapes(root: &Outline, calls: &[Call]) -> String {
    let mut places: HashMap<&LayerId, Vec<&Outline>> = HashMap::new();
    for layer in root.layers() {
        places.entry(&layer.id).or_default().push(layer);
    }
    let mut shapes: HashMap<&LayerId, Vec<String>> = HashMap::new();
    for call in calls {
        shapes.entry(&call.layer).or_default().push(format!("{:?}", call.shape));
    }
    render(root, &|layer| shape_at(layer, &places[&layer.id], shapes.get(&layer.id)?))
}

/// Several places have one id if they share a layer, or if the layer has no size, like `Relu`.
fn shape_at(layer: &Outline, places: &[&Outline], shapes: &[String]) -> Option<String> {
    if places.len() == shapes.len() {
        let place = places.iter().position(|&place| std::ptr::eq(place, layer))?;
        return Some(shapes[place].clone());
    }
    let mut shapes = shapes.to_vec();
    shapes.dedup();
    (places.len() == 1 || shapes.len() == 1).then(|| shapes.join(", "))
}

fn add_lines(lines: &mut Vec<String>, name: &str, layer: &Outline, depth: usize, shape_of: ShapeOf) {
    let indent = "  ".repeat(depth);
    let colon = if name.is_empty() { "" } else { ": " };
    let counts = match layer.counts() {
        (total, trainable) if total == trainable && layer.children.is_empty() => format!("{total} params"),
        (total, trainable) => format!("{total} params, {trainable} trainable"),
    };
    let shape = shape_of(layer).map(|shape| format!(" -> {shape}")).unwrap_or_default();
    lines.push(format!("{indent}{name}{colon}{} [{counts}]{shape}", layer.id.label));
    for (name, child) in &layer.children {
        add_lines(lines, name, child, depth + 1, shape_of);
    }
}
