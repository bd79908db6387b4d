//! Embeddings and the layers of a transformer.

use nn::prelude::*;

use crate::table::{Check, Row};

pub fn rows() -> Vec<Row> {
    let layers = encoder().into_iter().chain(decoder()).map(|row| row.check(Check::FirstOrder));
    embedding().into_iter().chain(layers).collect()
}

fn embedding() -> Vec<Row> {
    vec![
        layer!("Embedding", (ids: indices("bk", 'm'))
            => |m, n| new Embedding::<T>::new(m, n)?, "nn.Embedding(m, n)";
            layer => layer.forward(ids), "layer(ids)"),
        // Central differences see the padding vector, which gets no gradient on purpose.
        layer!("Embedding with padding", (ids: indices("bk", 'm'))
            => |m, n| new Embedding::<T>::builder(m, n).padding_idx(1).build()?,
            "nn.Embedding(m, n, padding_idx=1)";
            layer => layer.forward(ids), "layer(ids)")
        .check(Check::Edges),
    ]
}

fn encoder() -> Vec<Row> {
    vec![
        layer!("TransformerEncoderLayer", (x: real("bm4"))
            => new TransformerEncoderLayer::<T>::builder(4, 2).feed_forward(5).dropout(0.0).build()?,
            "nn.TransformerEncoderLayer(4, 2, 5, 0.0, batch_first=True)"),
        layer!("TransformerEncoderLayer pre-norm", (x: real("bk4"), padding: mask("bk"))
            => new TransformerEncoderLayer::<T>::builder(4, 2).feed_forward(3).dropout(0.0).activation(Gelu)
                .norm_first(true).layer_norm_eps(0.01).build()?,
            "nn.TransformerEncoderLayer(4, 2, 3, 0.0, 'gelu', 0.01, batch_first=True, norm_first=True)";
            layer => layer.forward_with(x, &AttentionMask::new().causal(true).key_padding_mask(padding)),
            "layer(x, torch.ones(k, k).triu(1) > 0, padding)"),
        layer!("TransformerEncoderLayer unbatched", (x: real("m4"))
            => new TransformerEncoderLayer::<T>::builder(4, 1).feed_forward(3).dropout(0.0)
                .bias(false).build()?,
            "nn.TransformerEncoderLayer(4, 1, 3, 0.0, bias=False)"),
    ]
}

fn decoder() -> Vec<Row> {
    vec![
        layer!("TransformerDecoderLayer", (x: real("bm4"), memory: real("bk4"))
            => new TransformerDecoderLayer::<T>::builder(4, 2).feed_forward(3).dropout(0.0).build()?,
            "nn.TransformerDecoderLayer(4, 2, 3, 0.0, batch_first=True)";
            layer => layer.forward(x, memory), "layer(x, memory)"),
        layer!("TransformerDecoderLayer pre-norm", (x: real("bm4"), memory: real("bk4"), padding: mask("bk"))
            => new TransformerDecoderLayer::<T>::builder(4, 2).feed_forward(3).dropout(0.0).activation(Gelu)
                .norm_first(true).build()?,
            "nn.TransformerDecoderLayer(4, 2, 3, 0.0, 'gelu', batch_first=True, norm_first=True)";
            layer => layer.forward_with(
                x, memory, &AttentionMask::new().causal(true),
                &AttentionMask::new().key_padding_mask(padding)),
            "layer(x, memory, torch.ones(m, m).triu(1) > 0, memory_key_padding_mask=padding)"),
    ]
}
