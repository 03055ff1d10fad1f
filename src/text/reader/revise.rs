//! Carries an outline over an edit inside one body, so that a keystroke does not read the whole module again.

use std::ops::Range;
use std::sync::Arc;

use super::outline::{BLOCK_ADDRESS, Outline};
use super::{foreign, items};
use crate::ir::Source;
use crate::limits;
use crate::report::{Diagnostic, Span};

impl Outline {
    /// Makes it the outline of `text`, which differs from its own only where the bytes of `replaced` were. Gives the
    /// position of the edited definition, or changes nothing if the edit may bear on more than that one body.
    ///
    /// Declarations that were inferred from bodies would outlive their uses, so it must have none.
    pub fn revise(&mut self, text: &Arc<String>, replaced: Range<usize>) -> Option<usize> {
        let old_text = self.module.source.text.clone();
        let globals = &self.module.globals;
        let index = self.definitions.partition_point(|&global| globals[global].span.end as usize <= replaced.start);
        let global = *self.definitions.get(index)?;
        let (old, blocks) = (globals[global].span, self.bodies.get(&global)?.blocks as usize);
        let is_inside = blocks < replaced.start && replaced.end < old.end as usize;
        if !is_inside || text.len() > limits::INPUT_BYTES || foreign::binary_format(text.as_bytes()).is_some() {
            return None;
        }
        let moved = |offset: u32| match offset as usize {
            before if before < replaced.start => offset,
            after => (after + text.len() - old_text.len()) as u32,
        };
        let shift = |span: &mut Span| *span = Span { start: moved(span.start), end: moved(span.end) };
        let new = Span { end: moved(old.end), ..old };
        let stands_alone = |text: &str, span: Span| {
            items::is_plain_definition(text, span, blocks) && !text[span.range()].contains(BLOCK_ADDRESS)
        };
        // An error may name a line, and whether twins are an error depends on the bodies.
        let has_plain_diagnostics = self.twins.is_empty() && !self.diagnostics.iter().any(Diagnostic::is_error);
        if !(has_plain_diagnostics && stands_alone(&old_text, old) && stands_alone(text, new)) {
            return None;
        }

        if let Some(mut counts) = self.use_counts.take() {
            self.for_each_use(&old_text, &[old], &mut |used| counts[used] -= 1);
            self.for_each_use(text, &[new], &mut |used| counts[used] += 1);
            self.use_counts = counts.into();
        }
        self.scope.renew_identity();
        let module = &mut self.module;
        module.source = Source::new(text.clone());
        module.metadata.move_to(text.clone(), shift);
        module.globals.values_mut().for_each(|global| shift(&mut global.span));
        module.assembly.iter_mut().for_each(|(_, span)| shift(span));
        self.diagnostics.iter_mut().for_each(|diagnostic| shift(&mut diagnostic.span));
        for body in self.bodies.values_mut() {
            (body.parameters, body.blocks) = (moved(body.parameters), moved(body.blocks));
            body.taken.iter_mut().for_each(|(_, span)| shift(span));
        }
        Some(index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Function;
    use crate::text::BodyReader;

    const MODULE: &str = "\
define void @first(ptr %p) {
  store ptr @last, ptr %p
  ret void
}
module asm \"\"
define void @last() mystery {
  br label %next
next:
  ret void, !note !0
}
@address = global ptr blockaddress(@last, %next)
!0 = !{i32 7}
";

    /// All that an outline takes from the text's positions and from the bodies.
    fn facts(outline: &Outline) -> String {
        let module = &outline.module;
        let globals = module.globals.iter().map(|(id, global)| {
            let body = outline.bodies.get(&id).map(|body| (body.parameters, body.blocks, &body.taken));
            (global.span, body, outline.use_count(id))
        });
        let nodes = Vec::from_iter(module.metadata.nodes());
        format!("{:?}", (Vec::from_iter(globals), nodes, &module.assembly, &outline.diagnostics))
    }

    fn revise(old: &str, new: &str) -> Option<usize> {
        let (start, text) = (MODULE.find(old).unwrap(), Arc::new(MODULE.replacen(old, new, 1)));
        let mut outline = Outline::read(Arc::new(MODULE.to_owned()));
        let before = facts(&outline);
        let edited = outline.revise(&text, start..start + old.len());
        match edited {
            Some(_) => assert_eq!(facts(&outline), facts(&Outline::read(text))),
            None => assert_eq!(facts(&outline), before),
        }
        edited
    }

    #[test]
    fn an_edit_inside_a_body_gives_the_outline_of_a_fresh_reading() {
        assert_eq!(revise("  store ptr @last, ptr %p", ""), Some(0));
        assert_eq!(revise("  ret void", "  call void @last()\n  call void @undefined()\n  nonsense"), Some(0));
        assert_eq!(revise("next:", "other:"), Some(1));
    }

    #[test]
    fn a_reader_forgets_what_it_cached_of_the_old_text() {
        let module = |sign: &str| {
            format!("declare void @g(i8)\ndefine void @f() {{\n  call void @g(i8 {sign} 1)\n  ret void\n}}\n")
        };
        let print = |outline: &Outline, reader: &mut BodyReader| {
            let mut body = Function::default();
            reader.read(outline, outline.definitions[0], &mut body, &mut Vec::new());
            crate::text::print(&outline.module, &[&body])
        };
        let (old, new) = (module("signext"), module("zeroext"));
        let (mut outline, mut reader) = (Outline::read(Arc::new(old.clone())), BodyReader::default());
        assert!(print(&outline, &mut reader).contains("signext"));
        let start = old.find("sign").unwrap();
        assert_eq!(outline.revise(&Arc::new(new), start..start + 4), Some(0));
        assert!(print(&outline, &mut reader).contains("zeroext"));
    }

    #[test]
    fn an_edit_that_may_reach_further_is_turned_down() {
        assert_eq!(revise("ptr %p) {", "i8 %p) {"), None);
        assert_eq!(revise("  ret void", "}"), None);
        assert_eq!(revise("  ret void", "define void @inner() {"), None);
        assert_eq!(revise("  ret void\n}", "  ret void"), None);
        assert_eq!(revise("  ret void", "  ret ptr blockaddress(@last, %next)"), None);
        assert_eq!(revise("  ret void", "\0"), None);
        assert_eq!(revise("i32 7", "i32 77"), None);
    }
}
