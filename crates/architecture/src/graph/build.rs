//! From a tree to its graph. No language server is asked.

use recut_index::{Answers, FileId, Program, Sources, Typing};
use recut_model::Place;
use rustc_hash::FxHashSet;

use super::links::{Declared, Links, Target};
use super::{Edge, Mention, ModuleGraph, Node};

/// [`ModuleGraph::alone`] holds the facts of one part in this many, and of what is imported.
const ROUNDS: usize = 8;
const SMALLEST_ROUND: usize = 256;

struct Builder {
    /// The source files, in the order of the graph's.
    ids: Vec<FileId>,
    graph: ModuleGraph,
}

impl ModuleGraph {
    /// Lowers every source file, and leaves their facts to the program.
    pub fn of(program: &Program) -> Self {
        let mut builder = Builder::new(program.sources);
        let importing = builder.link_referring(program);
        builder.link_importing(program.sources, &importing);
        builder.finish()
    }

    /// The same graph, for a caller that needs no facts afterwards. It takes far less memory where
    /// files name their imports, as most files are imported by none.
    pub fn alone(sources: &Sources) -> Self {
        let mut builder = Builder::new(sources);
        let mut sources = sources.detached();
        let importing = builder.link_referring(&Program::new(&sources, &Answers::default()));
        let mut imported = FxHashSet::default();
        for round in importing.chunks(importing.len().div_ceil(ROUNDS).max(SMALLEST_ROUND)) {
            let known = builder.graph.edges.len();
            builder.link_importing(&sources, round);
            imported.extend(builder.graph.edges[known..].iter().map(|it| it.to.clone()));
            let unused = round
                .iter()
                .filter(|&&id| !imported.contains(sources.path(id)));
            sources.forget(&unused.copied().collect::<Vec<_>>());
        }
        // Freeing the rest on every core is quicker than dropping it here.
        sources.forget(&builder.ids);
        builder.finish()
    }

    fn absorb(&mut self, part: Self) {
        self.edges.extend(part.edges);
        self.outside.extend(part.outside);
        self.unresolved.extend(part.unresolved);
        self.unreadable.extend(part.unreadable);
    }
}

impl Builder {
    fn new(sources: &Sources) -> Self {
        let all: Vec<_> = sources.ids().collect();
        let ids = sources.filter(&all, |id| sources.language(id).is_some());
        let node = |&id: &FileId| {
            Some(Node {
                path: sources.path(id).into(),
                language: sources.language(id)?.id(),
                lines: sources.text(id).lines().count() as u32,
            })
        };
        let shares = sources.in_shares(&ids, |share| {
            share.iter().filter_map(node).collect::<Vec<_>>()
        });
        let graph = ModuleGraph {
            files: shares.concat(),
            ..ModuleGraph::default()
        };
        Self { ids, graph }
    }

    /// Links the files that can use a name without importing it, and returns the others.
    fn link_referring(&mut self, program: &Program) -> Vec<FileId> {
        let is_static =
            |id| (program.sources.language(id)).is_some_and(|it| it.typing() == Typing::Static);
        let (referring, others): (Vec<_>, Vec<_>) = self.ids.iter().partition(|&&id| is_static(id));
        program.sources.preload(&referring);
        let part = self.part(program, &Declared::of(program, &referring), &referring);
        self.graph.absorb(part);
        others
    }

    fn link_importing(&mut self, sources: &Sources, files: &[FileId]) {
        sources.preload(files);
        let parts = sources.in_shares(files, |share| {
            let answers = Answers::default();
            self.part(
                &Program::new(sources, &answers),
                &Declared::default(),
                share,
            )
        });
        parts.into_iter().for_each(|part| self.graph.absorb(part));
    }

    /// What these files add to the graph.
    fn part(&self, program: &Program, declared: &Declared, files: &[FileId]) -> ModuleGraph {
        let mut part = ModuleGraph::default();
        let path = |id| {
            Some(
                self.graph.files[self.ids.binary_search(&id).ok()?]
                    .path
                    .clone(),
            )
        };
        for (id, from) in files.iter().filter_map(|&id| Some((id, path(id)?))) {
            let file = program.file(id);
            part.unreadable
                .extend(file.problem.iter().map(|problem| Place {
                    file: from.to_string(),
                    line: None,
                    note: problem.to_string(),
                }));
            for link in Links::of(program, declared, id) {
                let line = file.line(link.offset);
                let mention = |specifier: &str| Mention {
                    file: from.clone(),
                    line,
                    specifier: specifier.to_owned(),
                };
                match link.target {
                    Target::Outside(specifier) => part.outside.push(mention(specifier)),
                    Target::Unresolved(specifier) => part.unresolved.push(mention(specifier)),
                    Target::File(to) | Target::InPackage(to) => {
                        part.edges
                            .extend(path(to).filter(|_| to != id).map(|to| Edge {
                                from: from.clone(),
                                to,
                                line,
                                kind: link.kind,
                                whole_package: matches!(link.target, Target::InPackage(_)),
                            }));
                    }
                }
            }
        }
        part
    }

    fn finish(self) -> ModuleGraph {
        let mut graph = self.graph;
        (graph.edges).sort_by(|a, b| (a.ends(), a.kind, a.line).cmp(&(b.ends(), b.kind, b.line)));
        graph.edges.dedup_by(|a, b| a.ends() == b.ends());
        graph.outside.sort_by(|a, b| a.file.cmp(&b.file));
        graph.unresolved.sort_by(|a, b| a.file.cmp(&b.file));
        graph.unreadable.sort_by(|a, b| a.file.cmp(&b.file));
        graph
    }
}
