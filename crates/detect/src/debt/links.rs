//! Links in Markdown that lead to no file of the repository. No address is ever fetched.

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};
use recut_index::{FileId, Sources};
use recut_model::line_at;

use super::Signal;
use crate::paths;

/// What a site generator lets a link leave out.
const IMPLIED_ENDINGS: [&str; 4] = ["", ".md", ".mdx", ".rst"];

pub fn broken(sources: &Sources, id: FileId) -> Vec<Signal> {
    let (path, text) = (sources.path(id), sources.text(id));
    if !paths::is_markdown(path) {
        return Vec::new();
    }
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES;
    let events = Parser::new_ext(text, options).into_offset_iter();
    let signals = events.filter_map(|(event, range)| match event {
        Event::Start(Tag::Link {
            link_type: LinkType::Email,
            ..
        }) => None,
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            is_broken(sources, path, &dest_url).then(|| {
                let snippet = format!("dead link: {dest_url}");
                Signal::new("broken_doc_ref", path, line_at(text, range.start), &snippet)
            })
        }
        _ => None,
    });
    signals.collect()
}

fn is_broken(sources: &Sources, doc: &str, link: &str) -> bool {
    let target = link.split(['#', '?']).next().unwrap_or(link);
    let has_scheme = target
        .split('/')
        .next()
        .is_some_and(|first| first.contains(':'));
    let is_template = target.contains(['{', '$']);
    // `/guide/` is a route of a site, and `/docs/guide.md` a file.
    let is_route = target.starts_with('/') && !paths::file_name(target).contains('.');
    if target.is_empty() || target.starts_with("//") || has_scheme || is_template || is_route {
        return false;
    }
    let target = percent_decode_str(target).decode_utf8_lossy();
    // On a forge, `../../issues` is a page of the project.
    let Some(path) = paths::resolve(paths::folder(doc), &target) else {
        return false;
    };
    let page = path.strip_suffix(".html").unwrap_or(&path);
    let exists = |path: &str| sources.root().join(path).symlink_metadata().is_ok();
    !exists(&path)
        && !IMPLIED_ENDINGS
            .iter()
            .any(|end| exists(&format!("{page}{end}")))
}
