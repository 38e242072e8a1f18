//! `graph`.

use std::fmt;

use anyhow::Result;
use samewise_core::manifest::{Manifest, Node};
use serde::Serialize;

use super::{Exit, report};
use crate::App;
use crate::topology::{FROM_HYDRO, INTO_HYDRO, Topology};

/// A guard's reason is broken into lines of about this many letters.
const LINE_LETTERS: usize = 36;
const GUARDED_FILL: &str = "#fff4d6";
const GUARDED_LINE: &str = "#b7791f";

/// Draw the pipeline as its author wrote it, with its guards marked
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  graph --format dot | dot -Tsvg > pipeline.svg")]
pub(super) struct Graph {
    /// The language to draw it in
    #[arg(long, value_enum, default_value_t = Language::Mermaid)]
    format: Language,
    /// Report the boxes and arrows as JSON
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Mermaid,
    Dot,
}

#[derive(Serialize)]
struct Drawing<'a> {
    #[serde(skip)]
    language: Language,
    nodes: Vec<Drawn<'a>>,
    edges: Vec<(usize, usize)>,
}

#[derive(Serialize)]
struct Drawn<'a> {
    id: usize,
    kind: &'a str,
    name: Option<&'a str>,
    place: String,
    guarded: bool,
    guard: Option<&'a str>,
}

impl Graph {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        let manifest: Manifest = serde_json::from_str(app.program.manifest)?;
        report::print(self.json, &Drawing::of(&manifest, self.format))?;
        Ok(Exit::Done)
    }
}

impl<'a> Drawing<'a> {
    fn of(manifest: &'a Manifest, language: Language) -> Self {
        // Which of Hydro's own operators reads which is not known here, so they are all one box.
        let is_hydro = |node: &Node| [INTO_HYDRO, FROM_HYDRO].contains(&&*node.kind);
        let hydro = manifest.nodes.iter().position(is_hydro);
        let box_of = |index: usize| hydro.filter(|_| is_hydro(&manifest.nodes[index])).unwrap_or(index);
        let (mut nodes, mut edges) = (vec![], vec![]);
        for (id, node) in manifest.nodes.iter().enumerate().filter(|(id, _)| !Topology(manifest).is_part(*id)) {
            edges.extend(Topology(manifest).reads_as_written(id).into_iter().map(|read| (box_of(read), box_of(id))));
            let guard = Topology(manifest).guard_of(node).map(|guard| &*guard.reason);
            let place = format!("{}:{}", node.file, node.line);
            let drawn = Drawn { id, kind: &node.kind, name: node.name.as_deref(), place, guarded: node.guarded, guard };
            if !is_hydro(node) {
                nodes.push(drawn);
            } else if hydro == Some(id) {
                let guard = Some("`guards` lists any that are in here");
                nodes.push(Drawn { kind: "Hydro operators", guarded: true, guard, ..drawn });
            }
        }
        edges.sort_unstable();
        edges.dedup();
        Drawing { language, nodes, edges }
    }
}

impl Drawn<'_> {
    fn lines(&self) -> Vec<String> {
        let mut lines = vec![self.name.map_or(self.kind.to_owned(), |name| format!("{} {name}", self.kind))];
        lines.extend(self.guarded.then(|| "guard:".to_owned()));
        for word in self.guard.or(self.guarded.then_some("passed on")).unwrap_or_default().split_whitespace() {
            match lines.last_mut().filter(|line| line.len() + word.len() < LINE_LETTERS) {
                Some(line) => line.extend([" ", word]),
                None => lines.push(word.to_owned()),
            }
        }
        lines
    }

    fn is_edge(&self) -> bool {
        ["input", "input_on_arrival", "reference", "setting", "output"].contains(&self.kind)
    }
}

impl Drawing<'_> {
    fn mermaid(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escape = |letter: char| match letter.is_alphanumeric() || " _-.,:'".contains(letter) {
            true => letter.to_string(),
            false => format!("#{};", u32::from(letter)),
        };
        writeln!(f, "flowchart TD")?;
        for node in &self.nodes {
            let lines: Vec<String> = node.lines().iter().map(|line| line.chars().map(escape).collect()).collect();
            let (open, close) = if node.is_edge() { ("([", "])") } else { ("[", "]") };
            let class = if node.guarded { ":::guarded" } else { "" };
            writeln!(f, "  n{}{open}\"{}\"{close}{class}", node.id, lines.join("<br>"))?;
        }
        self.edges.iter().try_for_each(|(from, to)| writeln!(f, "  n{from} --> n{to}"))?;
        writeln!(f, "  classDef guarded fill:{GUARDED_FILL},stroke:{GUARDED_LINE},color:#000")
    }

    fn dot(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "digraph pipeline {{\n  node [shape=box, fontname=\"sans-serif\", fillcolor=white]")?;
        for node in &self.nodes {
            let label = node.lines().join("\n").replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            let style = if node.is_edge() { "filled,rounded" } else { "filled" };
            let colors = node.guarded.then(|| format!(", fillcolor=\"{GUARDED_FILL}\", color=\"{GUARDED_LINE}\""));
            let label = label.replace('&', "&amp;");
            writeln!(f, "  n{} [label=\"{label}\", style=\"{style}\"{}]", node.id, colors.unwrap_or_default())?;
        }
        self.edges.iter().try_for_each(|(from, to)| writeln!(f, "  n{from} -> n{to}"))?;
        writeln!(f, "}}")
    }
}

impl fmt::Display for Drawing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.language {
            Language::Mermaid => self.mermaid(f),
            Language::Dot => self.dot(f),
        }
    }
}
