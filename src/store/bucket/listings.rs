//! Checks and cleans S3 listings before `object_store` parses them.
//!
//! That library fails a whole listing on one key that it cannot take as a path, such as `lists//x`
//! or `Icon\r`. It also reads any other XML, such as a proxy's page, as an empty bucket.

use std::{io, sync::LazyLock};

use regex::{Captures, Regex};

use crate::store::object::list_name;

/// Removes every entry that is not ours. XML escapes `<` in a key, so no key can pose as a tag.
pub fn only_ours(listing: &str) -> io::Result<String> {
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        let object = "<Contents>.*?<Key>([^<]*)</Key>.*?</Contents>";
        Regex::new(&format!("(?s){object}|<CommonPrefixes>.*?</CommonPrefixes>")).expect("valid")
    });
    if !listing.contains("<ListBucketResult") {
        return Err(io::Error::other("the answer is not a listing of a bucket"));
    }
    let keep_if_ours = |entry: &Captures| {
        let file = entry.get(1).and_then(|key| key.as_str().rsplit('/').next());
        // An edit marker is named after its list, with a number.
        let (list, rest) = file.map_or(("", ""), |it| it.split_once("=edit-").unwrap_or((it, "")));
        let is_ours = list_name(list).is_some() && rest.bytes().all(|it| it.is_ascii_digit());
        if is_ours { entry[0].to_owned() } else { String::new() }
    };
    Ok(ENTRY.replace_all(listing, keep_if_ours).into_owned())
}
