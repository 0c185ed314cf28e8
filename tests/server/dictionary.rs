use wordladder::Dictionary;

use crate::harness::*;

#[tokio::test]
async fn a_dictionary_answers_as_a_server_does_while_another_thread_warms_it() {
    let (server, dictionary) = (start().await, Dictionary::english());
    let mut words = Vec::from_iter(server.export("english").await.into_iter().map(|it| it.0));
    words.retain(|word| word.len() == 4);
    words.extend(strings(&["COLD", "zold", "", "warmer", "a\0"].repeat(100)));
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = || random.choice(&words).unwrap();
    let queries = Vec::from_iter((0..2000).map(|_| query(word(), word())));
    let answers =
        server.solve("english", queries.clone(), SolveOptions::default()).await.unwrap().answers;
    let compare = || {
        for (Query { begin, end }, answer) in queries.iter().zip(&answers) {
            assert_eq!(dictionary.ladder(begin, end), answer.ladder);
            assert_eq!(dictionary.length(begin, end), answer.ladder_length as usize);
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| dictionary.warm());
        compare();
    });
    compare();
}
