//! Attention, as a function and as a layer. `m` counts the queries and `k` the keys.

use autograd::{AttentionOptions, attention_weights, scaled_dot_product_attention as attend};
use nn::prelude::*;

use crate::table::{Check, Row};

pub fn rows() -> Vec<Row> {
    let fused = function().into_iter().chain(layer()).map(|row| row.check(Check::FirstOrder));
    fused.chain(weights()).collect()
}

fn function() -> Vec<Row> {
    vec![
        op!("attention", (q: real("b2mn"), key: real("b2kn"), v: real("b2k3"))
            => attend(q, key, v, &AttentionOptions::new()), "F.scaled_dot_product_attention(q, key, v)"),
        op!("attention scaled", (q: real("mn"), key: real("mn"), v: real("mn"))
            => attend(q, key, v, &AttentionOptions::new().scale(0.3)),
            "F.scaled_dot_product_attention(q, key, v, scale=0.3)"),
        op!("attention causal, more keys", (q: real("bmn"), key: real("bkn"), v: real("bk2"))
            => attend(q, key, v, &AttentionOptions::new().causal(true)),
            "F.scaled_dot_product_attention(q, key, v, is_causal=True)"),
        op!("attention causal, fewer keys", (q: real("bkn"), key: real("bmn"), v: real("bm2"))
            => attend(q, key, v, &AttentionOptions::new().causal(true)),
            "F.scaled_dot_product_attention(q, key, v, is_causal=True)"),
        op!("attention masked", (q: real("bk2"), key: real("b22"), v: real("b23"), visible: mask("bk2"))
            => attend(q, key, v, &AttentionOptions::new().mask(visible)),
            "F.scaled_dot_product_attention(q, key, v, visible)"),
        op!("attention with a trained bias",
            (q: real("3242"), key: real("32k2"), v: real("32k1"), bias: real("24k"))
            => attend(q, key, v, &AttentionOptions::new().additive_mask(bias)),
            "F.scaled_dot_product_attention(q, key, v, bias)"),
        op!("attention with shared keys",
            (q: real("22232"), key: real("221k2"), v: real("221k1"), bias: real("2111k"))
            => attend(q, key, v, &AttentionOptions::new().additive_mask(bias)),
            "F.scaled_dot_product_attention(q, key, v, bias)"),
    ]
}

fn layer() -> Vec<Row> {
    vec![
        layer!("MultiheadAttention", (x: real("bm6")) => new MultiheadAttention::<T>::new(6, 2)?,
            "nn.MultiheadAttention(6, 2, batch_first=True)";
            layer => layer.forward(x), "layer(x, x, x)[0]"),
        layer!("MultiheadAttention cross", (q: real("bm4"), key: real("bk3"), v: real("bk2"))
            => new MultiheadAttention::<T>::builder(4, 2).kdim(3).vdim(2).bias(false).build()?,
            "nn.MultiheadAttention(4, 2, bias=False, kdim=3, vdim=2, batch_first=True)";
            layer => layer.forward_with(q, key, v, &AttentionMask::new()), "layer(q, key, v)[0]"),
        layer!("MultiheadAttention padded, causal", (x: real("bk4"), padding: mask("bk"))
            => new MultiheadAttention::<T>::new(4, 2)?, "nn.MultiheadAttention(4, 2, batch_first=True)";
            layer => layer.forward_with(
                x, x, x, &AttentionMask::new().key_padding_mask(padding).causal(true)),
            "layer(x, x, x, padding, False, torch.ones(k, k).triu(1) > 0)[0]"),
        layer!("MultiheadAttention masked by head", (q: real("2m4"), kv: real("2k4"), hidden: mask("4mk"))
            => new MultiheadAttention::<T>::new(4, 2)?, "nn.MultiheadAttention(4, 2, batch_first=True)";
            layer => layer.forward_with(q, kv, kv, &AttentionMask::new().attn_mask(hidden)),
            "layer(q, kv, kv, None, False, hidden)[0]"),
        layer!("MultiheadAttention additive", (q: real("bm4"), kv: real("bk4"), bias: real("mk"))
            => new MultiheadAttention::<T>::new(4, 1)?, "nn.MultiheadAttention(4, 1, batch_first=True)";
            layer => layer.forward_with(q, kv, kv, &AttentionMask::new().additive_mask(bias)),
            "layer(q, kv, kv, attn_mask=bias)[0]"),
        layer!("MultiheadAttention unbatched",
            (q: real("m4"), kv: real("k4"), padding: mask("k"), hidden: mask("2mk"))
            => new MultiheadAttention::<T>::new(4, 2)?, "nn.MultiheadAttention(4, 2)";
            layer => layer.forward_with(
                q, kv, kv, &AttentionMask::new().key_padding_mask(padding).attn_mask(hidden)),
            "layer(q, kv, kv, padding, False, hidden)[0]"),
    ]
}

fn weights() -> Vec<Row> {
    vec![
        op!("attention_weights", (q: real("bmn"), key: real("bkn"), visible: mask("bmk"))
            => attention_weights(q, key, &AttentionOptions::new().mask(visible).causal(true).scale(0.7)),
            "F.scaled_dot_product_attention(q, key, torch.eye(k).expand(b, k, k), \
             visible.tril(), scale=0.7)"),
        layer!("MultiheadAttention weights", (q: real("bm4"), key: real("bk4"), bias: real("mk"))
            => new MultiheadAttention::<T>::new(4, 2)?, "nn.MultiheadAttention(4, 2, batch_first=True)";
            layer => layer.attention_weights(q, key, &AttentionMask::new().additive_mask(bias))?
                + layer.forward(q)?.sum(),
            "layer(q, key, key, attn_mask=bias, average_attn_weights=False)[1] + layer(q, q, q)[0].sum()")
        .check(Check::FirstOrder),
    ]
}
