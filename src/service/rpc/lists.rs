//! The RPCs that register, edit, describe, delete and export lists.

use std::{borrow::Borrow, sync::Arc};

use prost::Message;
use tokio::task::spawn_blocking;
use tonic::{Status, body::Body};

use crate::{
    catalog::{List, edit::Edited},
    engine::word::{Change, Collector, Dropped, Edit},
    error::{Error, excerpt},
    limits,
    name::{ListName, split_version},
    proto::*,
    scheduler::work::CancelFlag,
    service::{
        Context, Counted, Service,
        call::{Requests, respond},
        wire::{Decode, UploadPart, WORDS_PER_RESPONSE, rules},
    },
};

/// A part this small is read on the current thread, which is quicker than moving it to another.
const SMALL_PART_BYTES: usize = 1024;

pub async fn register(cx: &Context, mut parts: Requests) -> Result<Body, Status> {
    let mut part = next_part(&mut parts, cx).await?;
    let name = ListName::parse(&part.fields.name).map_err(Error::from)?;
    cx.call.log_list(&part.fields.name);
    let (replace, cancel) = (part.fields.replace, CancelFlag::default());
    let _cancel_on_drop = cancel.on_drop();
    cx.service.catalog.check_writable(&name)?;
    let alphabet = part.0.fields.alphabet.take().unwrap_or_default();
    let rules = rules::from_wire(part.fields.rules.unwrap_or_default(), alphabet)?;
    let mut collector = Collector::new(rules, &cx.service.catalog.budget).map_err(Error::from)?;
    loop {
        let commit = part.fields.commit;
        collector = if part.memory() <= SMALL_PART_BYTES {
            collect(collector, part, &cancel)?
        } else {
            let cancel = cancel.clone();
            let collecting = spawn_blocking(move || collect(collector, part, &cancel));
            collecting.await.map_err(Error::from)??
        };
        if commit {
            break;
        }
        part = next_part(&mut parts, cx).await?;
        let first_only = [
            ("name", !part.fields.name.is_empty()),
            ("rules", part.fields.rules.is_some()),
            ("alphabet", part.fields.alphabet.is_some()),
            ("replace", part.fields.replace),
        ];
        if let Some((field, _)) = first_only.iter().find(|(_, is_set)| *is_set) {
            let problem = format!("{field} belongs in the first message of an upload only");
            return Err(Error::BadUpload(problem).into());
        }
    }
    let (words, dropped) = cx.service.catalog.on_indexers(|_, _| Ok(collector.finish()?)).await?;
    let response = registered(&*cx.service.catalog.register(name, words, replace).await?, dropped);
    Ok(respond(|outbox| async move {
        outbox.send(response).await;
        Ok(())
    }))
}

pub async fn edit(
    cx: &Context,
    Counted(request, _reservation): Counted<EditWordListRequest>,
) -> Result<EditWordListResponse, Error> {
    let EditWordListRequest { word_list, save_as, replace, .. } = request;
    let EditWordListRequest { remove, remove_spellings, max_rarity, .. } = request;
    let EditWordListRequest { add, rarities, list_changes, .. } = request;
    cx.call.log_list(&word_list);
    if !rarities.is_empty() && rarities.len() != add.len() {
        let (given, words) = (rarities.len(), add.len());
        let problem = format!("{given} for {words} words in add; send one for each, or none");
        return Err(Error::BadOption { field: "rarities", problem });
    }
    if replace && save_as.is_empty() {
        let problem = "applies only with save_as".to_owned();
        return Err(Error::BadOption { field: "replace", problem });
    }
    let edit = Edit { remove, remove_spellings, max_rarity, add, rarities, list_changes };
    // A copy that replaces its own source must not undo an edit that races with it.
    let is_in_place = save_as.is_empty() || replace && save_as == split_version(&word_list).0;
    let Edited { list, effect } = if is_in_place {
        cx.service.catalog.edit(&word_list, edit, cx.call.deadline).await?
    } else {
        cx.service.catalog.edit_copy(&word_list, edit, ListName::parse(&save_as)?, replace).await?
    };
    let change = |Change { spelling: word, old_rarity, new_rarity }| WordChange {
        word,
        old_rarity,
        new_rarity,
    };
    Ok(EditWordListResponse {
        word_list: Some(describe(&list)),
        added_count: effect.words_added as u32,
        removed_count: effect.words_removed as u32,
        changes: effect.changes.into_iter().map(change).collect(),
    })
}

pub async fn get(
    cx: &Context,
    request: Counted<GetWordListRequest>,
) -> Result<GetWordListResponse, Error> {
    Ok(GetWordListResponse { word_list: Some(describe(&*cx.list(&request.name).await?)) })
}

pub async fn delete(
    cx: &Context,
    Counted(request, _reservation): Counted<DeleteWordListRequest>,
) -> Result<DeleteWordListResponse, Error> {
    cx.call.log_list(&request.name);
    cx.service.catalog.delete(request.name).await.map(|()| DeleteWordListResponse {})
}

/// Adds a read-only list.
pub async fn load<W: AsRef<str>>(
    service: &Service,
    name: &str,
    crate::Spelling(rules): crate::Spelling,
    words: impl IntoIterator<Item = (W, u32)> + Send + 'static,
) -> Result<RegisterWordListResponse, Error> {
    let name = ListName::parse(name)?;
    let collected = service.catalog.on_indexers(move |budget, _| {
        let mut collector = Collector::new(rules, &budget.as_if_empty())?;
        for (word, rarity) in words {
            collector.add(word.as_ref(), rarity)?;
        }
        Ok(collector.finish()?)
    });
    let (words, dropped) = collected.await?;
    Ok(registered(&*service.catalog.add_read_only(name, words).await?, dropped))
}

pub async fn page(
    cx: &Context,
    request: Counted<ListWordListsRequest>,
) -> Result<ListWordListsResponse, Error> {
    // A token is the last name of the page before.
    let after = request.page_token.as_str();
    if !after.is_empty() && ListName::parse(after).is_err() {
        let problem = format!("{:?} is not a token that this server gave out", excerpt(after));
        return Err(Error::BadOption { field: "page_token", problem });
    }
    let size = if request.page_size == 0 { 100 } else { request.page_size.min(1000) };
    let lists = cx.service.catalog.lists().into_iter();
    let mut lists = lists.filter(|(name, _)| Borrow::<str>::borrow(name) > after);
    let describe = |(name, list): (ListName, Option<Arc<List>>)| match list {
        Some(list) => describe(&list),
        None => WordList { name: name.to_string(), ..Default::default() },
    };
    let (mut word_lists, mut bytes) = (Vec::new(), 0);
    for list in lists.by_ref().take(size as usize).map(describe) {
        // With large alphabets, a full page would not fit in a message.
        bytes += list.encoded_len();
        word_lists.push(list);
        if bytes > limits::ANSWER_BYTES {
            break;
        }
    }
    let next_page_token =
        lists.next().and(word_lists.last()).map(|last| last.name.clone()).unwrap_or_default();
    Ok(ListWordListsResponse { word_lists, next_page_token })
}

async fn next_part(parts: &mut Requests, cx: &Context) -> Result<Counted<UploadPart>, Status> {
    let part = tokio::select! {
        biased;
        () = cx.call.drain_started() => return Err(Error::ShuttingDown.into()),
        part = parts.decode_next() => part?,
    };
    let problem = "the upload ended without commit, so nothing was changed";
    part.ok_or_else(|| Error::BadUpload(problem.to_owned()).into())
}

fn collect(
    mut collector: Collector,
    part: Counted<UploadPart>,
    cancel: &CancelFlag,
) -> Result<Collector, Error> {
    let rarities = &part.fields.rarities;
    if !rarities.is_empty() && rarities.len() != part.word_count {
        let (given, words) = (rarities.len(), part.word_count);
        return Err(Error::BadUpload(format!(
            "rarities: a message has {given} for {words} words; send one for each, or none"
        )));
    }
    for (at, word) in part.words().enumerate() {
        cancel.check()?;
        collector.add(word?, rarities.get(at).copied().unwrap_or(0))?;
    }
    Ok(collector)
}

fn registered(list: &List, dropped: Dropped) -> RegisterWordListResponse {
    let [duplicate_count, blank_count] =
        [dropped.duplicates, dropped.blanks].map(|count| count.try_into().unwrap_or(u32::MAX));
    let word_list = Some(describe(list));
    RegisterWordListResponse { word_list, duplicate_count, blank_count }
}

fn describe(list: &List) -> WordList {
    let (rules, alphabet) = rules::to_wire(list.index.words().rules());
    WordList {
        name: list.name.to_string(),
        version: list.version.to_string(),
        rules: Some(rules),
        alphabet,
        word_count: list.index.words().len() as u32,
        // `warming` is read first, so that a list that is reported as warm has its final size.
        warming: list.is_warming(),
        index_bytes: list.memory() as u64,
        cold_word_count: list.cold_words() as u32,
    }
}

pub async fn export(cx: &Context, request: Counted<ExportWordListRequest>) -> Result<Body, Error> {
    let list = cx.list(&request.name).await?;
    Ok(respond(|outbox| async move {
        let words = list.index.words();
        let (mut word_list, mut entries) = (Some(describe(&list)), words.all_entries().peekable());
        while word_list.is_some() || entries.peek().is_some() {
            let part = entries.by_ref().take(WORDS_PER_RESPONSE);
            let (words, rarities) = part.map(|it| (it.spelling.to_owned(), it.rarity)).unzip();
            let word_list = word_list.take();
            outbox.send(ExportWordListResponse { word_list, words, rarities }).await;
        }
        Ok(())
    }))
}
