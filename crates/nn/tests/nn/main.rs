//! Tests of `nn` through its public API.

mod checkpoints;
mod containers;
mod derive;
mod exchange;
mod init;
mod layers;
mod messages;
mod parameters;
mod summaries;
mod support;
