//! Groups of edits and their memory, where a test can hold the list's lock or fill the budget.

use futures_util::{FutureExt, future::join_all};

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
    let large = Vec::from_iter((0..1000).map(|n| format!("{n:01000}")));
    let large = Vec::from_iter(large.iter().map(String::as_str));
    // On one thread, all of these are queued before any is stored.
    assert!(add(&catalog, "t", &["cancelled"]).now_or_never().is_none());
    let edits =
        [("t", &["a"][..]), (&pinned, &["b"]), ("t", &["c\0"]), ("t", &large), ("t", &["a", "d"])];
    let results = join_all(edits.map(|(reference, words)| add(&catalog, reference, words))).await;
    let [Ok(first), Err(late), Err(bad), Err(too_large), Ok(last)] = &results[..] else { panic!() };
    assert!(matches!(
        (late, bad, too_large),
        (Error::VersionMismatch { .. }, Error::BadWord(_), Error::OutOfMemory(_))
    ));
    assert!(Arc::ptr_eq(&first.list, &last.list));
    assert_eq!((first.effect.words_added, last.effect.words_added), (1, 1));
    assert_eq!(words_of(&catalog.get("t").await.unwrap()), ["a", "d"]);
    scheduler.close();
}

#[tokio::test]
async fn an_edit_whose_index_does_not_fit_fails_no_other() {
    let (catalog, scheduler, _) = with_list(&[], 1 << 20).await;
    // These fit in a draft. Their patterns' hashes then take four times their size.
    let large = Vec::from_iter((0..280).map(|n| format!("{n:01000}")));
    let large = Vec::from_iter(large.iter().map(String::as_str));
    let results = join_all([&["a"][..], &large, &["b"]].map(|it| add(&catalog, "t", it))).await;
    assert!(matches!(results[..], [Ok(_), Err(Error::OutOfMemory(_)), Ok(_)]));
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
    let is_repaid = || catalog.in_flight.usage().required == 0;
    timeout(Duration::from_secs(60), catalog.warmer.wait_until(is_repaid)).await.unwrap();
    scheduler.close();
}
