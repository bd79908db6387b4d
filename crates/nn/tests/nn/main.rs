//! Tests of `nn` through its public API.

#[macro_use]
mod support;

mod checkpoints;
mod containers;
mod derive;
mod exchange;
mod images;
mod init;
mod layers;
mod loss;
mod messages;
mod parameters;
mod sequences;
mod summaries;
