//! Tells the lines that hold something from blank ones and comments.

/// Trims as the server does, and removes the Ctrl-Z that ends a DOS file.
#[inline]
pub fn trim(text: &str) -> &str {
    // Nearly every line and cell starts and ends with a letter, and this test is far quicker.
    let is_bare = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_bare(text.as_bytes().first()) && is_bare(text.as_bytes().last()) {
        return text;
    }
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{1a}')
}

/// Returns the lines that are not blank, with their numbers and with their padding.
pub fn raw_lines(text: &str) -> impl Iterator<Item = (u64, &str)> + Clone {
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}'));
    (1..).zip(lines).filter(|(_, line)| !trim(line).is_empty())
}

/// Returns the same lines, trimmed.
pub fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> + Clone {
    (1..).zip(text.lines().map(trim)).filter(|(_, line)| !line.is_empty())
}

/// Returns the trimmed lines that are not comments, less any comment at their ends.
pub fn content(text: &str) -> impl Iterator<Item = (u64, &str)> + Clone {
    let lines = lines(text).filter(|(_, line)| !is_comment(line));
    lines.map(|(number, line)| (number, before_comment(line)))
}

/// Whether a trimmed line looks like a comment, a Markdown fence, a ruled line, Excel's `sep=;`,
/// the types below a tibble's header, or the `(5 rows)` below a table of psql's.
#[inline]
pub fn is_comment(line: &str) -> bool {
    match line.as_bytes() {
        [b'#', ..] | [b'/', b'/', ..] | [b'%', b' ', ..] | [b'`', b'`', b'`', ..] => true,
        [b's', b'e', b'p', b'=', _] => true,
        [b'(', b'0'..=b'9', ..] => line.ends_with(" rows)") || line == "(1 row)",
        [b'<', ..] => line.contains("<chr>"),
        // With a later semicolon, this is a row whose first cell is empty.
        [b';', ..] => {
            line.trim_start_matches(';').strip_prefix(' ').is_some_and(|it| !it.contains(';'))
        }
        [b'-' | b'=' | b'|' | b'+' | b':', ..] => is_rule(line),
        _ => false,
    }
}

/// Whether a line is ruled, as Markdown and databases draw one below a header.
pub fn is_rule(line: &str) -> bool {
    (line.contains("--") || line.contains("===")) && line.chars().all(|c| "-=|+: ".contains(c))
}

/// Whether a comment could as well be an entry or a row, as `#tag` and `#,word` could.
pub fn is_tag(comment: &str) -> bool {
    let rest = comment.strip_prefix('#').unwrap_or_default();
    rest.starts_with(|c: char| c.is_alphanumeric() || ",;\t".contains(c))
}

/// Cuts `cat # a pet` before its comment. What could be cells, as in `item # 1,cat`, is no comment.
#[inline]
pub fn before_comment(line: &str) -> &str {
    if !line.bytes().any(|byte| matches!(byte, b'#' | b'/')) {
        return line;
    }
    let starts = [" # ", "\t# ", " // ", "\t// "].into_iter().filter_map(|mark| line.find(mark));
    let (entry, comment) = line.split_at(starts.min().unwrap_or(line.len()));
    let has_cells = comment.split([',', ';', '|']).skip(1).any(|cell| !cell.starts_with(' '));
    let is_quoted = entry.matches('"').count() % 2 == 1;
    if has_cells || is_quoted || comment.trim().contains(['\t', '"']) { line } else { entry }
}
