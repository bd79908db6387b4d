//! The layers of a transformer: attention and a feed-forward network, each inside a skip connection.

mod builder;
mod decoder;
mod encoder;
mod parts;

pub use builder::TransformerLayerBuilder;
pub use decoder::TransformerDecoderLayer;
pub use encoder::TransformerEncoderLayer;
