//! Ranks sentences by how close their meaning is to a query's, with MiniLM.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use nn::prelude::*;
use pretrained::bert::Bert;
use pretrained::tokens::Tokenizer;

/// How many sentences are encoded at once, which bounds the memory.
const BATCH: usize = 32;

/// Prints the sentences with their cosine similarity to the query, the closest first.
#[derive(Parser)]
struct Options {
    /// A folder with the files of sentence-transformers/all-MiniLM-L6-v2
    model: PathBuf,
    /// What to look for
    query: String,
    /// The sentences to rank
    #[arg(required_unless_present = "file")]
    sentences: Vec<String>,
    /// A text file with more sentences, one on each line
    #[arg(long)]
    file: Option<PathBuf>,
    /// How many sentences to print
    #[arg(long, default_value_t = 10)]
    top: usize,
}

fn main() -> ExitCode {
    pretrained::finish(rank(&Options::parse()))
}

fn rank(options: &Options) -> Result<()> {
    let text = options.file.as_deref().map(pretrained::read_text).transpose()?.unwrap_or_default();
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let sentences: Vec<_> = options.sentences.iter().map(String::as_str).chain(lines).collect();

    let tokenizer = Tokenizer::from_folder(&options.model)?;
    let model: Bert = Bert::from_folder(&options.model)?;
    let embed = |sentences: &[&str]| no_grad(|| model.embed(&tokenizer.encode(sentences)?));

    let query = embed(&[&options.query])?.t()?;
    let mut ranking = Vec::new();
    for batch in sentences.chunks(BATCH) {
        ranking.extend(embed(batch)?.matmul(&query)?.value().to_vec().into_iter().zip(batch));
    }
    ranking.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    for (similarity, sentence) in ranking.into_iter().take(options.top) {
        println!("{similarity:6.3}  {sentence}");
    }
    Ok(())
}
