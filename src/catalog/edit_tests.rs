//! Groups of edits and their memory, where a test can hold the list's lock or fill the budget.

use std::sync::mpsc;

use futures_util::{
    FutureExt,
    future::{join, join_all},
};

use super::{edit::Edited, tests::catalog, *};
use crate::engine::{
    testing::{every_word, word_set},
    word::Edit,
};

async fn with_list(words: &[String], memory: usize) -> (Arc<Catalog>, Arc<Scheduler>, Arc<List>) {
    let scheduler = Scheduler::start(1).unwrap();
    let catalog = catalog(&Budget::new(memory), &scheduler);
    let words = word_set(words.iter().map(|word| (&**word, 0)), Rules::default());
    let list = catalog.register(ListName::parse("t").unwrap(), words, false).await.unwrap();
    (catalog, scheduler, list)
}

async fn add(catalog: &Arc<Catalog>, reference: &str, words: &[&str]) -> Result<Edited, Error> {
    let edit = Edit { add: words.iter().map(|&word| word.into()).collect(), ..Edit::default() };
    catalog.edit(reference, edit, Instant::now() + Duration::from_secs(600)).await
}

fn words_of(list: &List) -> Vec<&str> {
    list.index.words().all_entries().map(|entry| entry.word).collect()
}

#[tokio::test]
async fn edits_that_wait_share_a_version_and_a_bad_or_cancelled_one_drops_out_alone() {
    let (catalog, scheduler, old) = with_list(&[], 1 << 20).await;
    let pinned = format!("t@{}", old.version);
    // On one thread, all of these are queued before any is stored.
    assert!(add(&catalog, "t", &["cancelled"]).now_or_never().is_none());
    let edits = [("t", &["a"][..]), (&pinned, &["b"]), ("t", &["c\0"]), ("t", &["a", "d"])];
    let results = join_all(edits.map(|(reference, words)| add(&catalog, reference, words))).await;
    let [Ok(first), Err(late), Err(bad), Ok(last)] = &results[..] else { panic!() };
    assert!(matches!((late, bad), (Error::VersionMismatch { .. }, Error::BadWord(_))));
    assert!(Arc::ptr_eq(&first.list, &last.list));
    assert_eq!((first.effect.words_added, last.effect.words_added), (1, 1));
    assert_eq!(words_of(&catalog.get("t").await.unwrap()), ["a", "d"]);
    scheduler.close();
}

#[tokio::test]
async fn an_edit_of_one_version_gives_a_version_with_no_other_change() {
    let (catalog, scheduler, old) = with_list(&[], 1 << 20).await;
    let pinned = format!("t@{}", old.version);
    let (first, second) = tokio::join!(add(&catalog, &pinned, &["a"]), add(&catalog, "t", &["b"]));
    assert_eq!(words_of(&first.unwrap().list), ["a"]);
    assert_eq!(words_of(&second.unwrap().list), ["a", "b"]);
    scheduler.close();
}

#[tokio::test]
async fn a_caller_who_leaves_does_not_make_the_others_start_again() {
    let (catalog, scheduler, old) = with_list(&[], 1 << 20).await;
    // While the only indexer is held, the group stays at the point where it has been chosen.
    let (release, released) = mpsc::channel::<()>();
    let mut held = Box::pin(catalog.indexers.run(move || released.recv()));
    let mut leaving = Box::pin(add(&catalog, "t", &["left"]));
    let mut staying = Box::pin(add(&catalog, "t", &["stayed"]));
    assert!(held.as_mut().now_or_never().is_none());
    assert!(join(&mut leaving, &mut staying).now_or_never().is_none());
    while old.loan.get().is_none() {
        sleep(Duration::from_millis(1)).await;
    }
    drop((leaving, release));
    assert_eq!(words_of(&staying.await.unwrap().list), ["left", "stayed"]);
    scheduler.close();
}

#[tokio::test]
async fn an_edit_that_does_not_fit_fails_no_other() {
    let (catalog, scheduler, _) = with_list(&[], 1 << 20).await;
    // The first fit in a draft, but their patterns' hashes take four times their size.
    for count in [280, 1000] {
        let large = Vec::from_iter((0..count).map(|n| format!("{n:01000}")));
        let large = Vec::from_iter(large.iter().map(String::as_str));
        let results = join_all([&["a"][..], &large, &["b"]].map(|it| add(&catalog, "t", it))).await;
        assert!(matches!(results[..], [Ok(_), Err(Error::OutOfMemory(_)), Ok(_)]), "{count}");
    }
    assert_eq!(words_of(&catalog.get("t").await.unwrap()), ["a", "b"]);
    scheduler.close();
}

#[tokio::test]
async fn an_edit_evicts_nothing_from_a_full_budget_and_returns_what_it_borrowed() {
    let (catalog, scheduler, list) = with_list(&every_word("abcd", 5), 1 << 30).await;
    catalog.warmed().await;
    let (budget, room) = (&catalog.budget, list.index.memory() / 4);
    let _other_distances = budget.evictable_lease(budget.available() - room).unwrap();
    let distances = budget.usage().evictable;
    drop(list);
    for word in ["new", "new", "newer"] {
        add(&catalog, "t", &[word]).await.unwrap();
        catalog.warmed().await;
        assert_eq!(budget.usage().evictable, distances, "{word}");
    }
    // An edit that changes nothing still needs room for the words that it names.
    let unlisted = Edit { remove: every_word("wxyz", 6), ..Edit::default() };
    catalog.edit("t", unlisted, Instant::now() + Duration::from_secs(600)).await.unwrap();
    assert_eq!(budget.usage().evictable, distances);
    let is_repaid = || catalog.in_flight.usage().required == 0;
    timeout(Duration::from_secs(60), catalog.warmer.wait_until(is_repaid)).await.unwrap();
    scheduler.close();
}
